"""What the server can ask of the editor. Where standard LSP has nothing to match, the extension does more."""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from assertdebug.lsp.documents import Documents, range_of
from assertdebug.lsp.phrasing import for_the_editor
from assertdebug.values.code import Assertion, Helper
from assertdebug.values.errors import RunError
from assertdebug.values.report import Fix
from assertdebug.values.text import FileChange, Span

NAME = "Assert & Debug"
_SYNC_SECONDS = 10


@dataclass(frozen=True)
class Revision:
    """The parts of a proposal, once the user has dropped or renamed one."""

    parts: tuple[Helper | Assertion, ...]


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.documents = Documents()
        self.options: dict[str, Any] = {}
        self._background: set[asyncio.Task[None]] = set()

    @property
    def is_extension(self) -> bool:
        return bool(self.options.get("extension"))

    def supports(self, capability: str) -> bool:
        value: object = self.server.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return bool(value)

    def later(self, work: Coroutine[Any, Any, object]) -> None:
        """For what nobody waits for, such as a question that the user may never answer."""

        async def reporting() -> None:
            try:
                await work
            except RunError as error:
                self.tell(str(error), types.MessageType.Error)
            except JsonRpcException as error:
                logging.warning("The editor refused a request: %s", error)

        task = asyncio.ensure_future(reporting())
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        message = for_the_editor(message)
        self.log(message, kind)
        self.server.window_show_message(types.ShowMessageParams(kind, message))

    def log(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_log_message(types.LogMessageParams(kind, message))

    def notify(self, method: str, **params: object) -> None:
        if self.is_extension:
            self.server.protocol.notify(f"assertdebug/{method}", params)

    async def request(self, method: str, **params: object) -> Any:
        number = str(uuid.uuid4())
        try:
            return await self.server.protocol.send_request_async(f"assertdebug/{method}", params, number)
        except asyncio.CancelledError:
            self.server.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(number))
            raise

    async def ask(self, message: str, options: Sequence[str]) -> int | None:
        actions = [types.MessageActionItem(option) for option in options]
        params = types.ShowMessageRequestParams(types.MessageType.Info, message, actions)
        chosen = await self.server.window_show_message_request_async(params)
        return options.index(chosen.title) if chosen and chosen.title in options else None

    async def pick(self, title: str, choices: Sequence[tuple[str, str]]) -> int | None:
        """Each choice is a label and a detail."""
        if not self.is_extension:
            return await self.ask(title, [f"{label}: {detail}" for label, detail in choices])
        items = [{"label": label, "detail": detail} for label, detail in choices]
        chosen: int | None = await self.request("pick", title=title, choices=items)
        return chosen

    async def input(self, prompt: str) -> str | None:
        """Standard LSP cannot ask for a text."""
        text: str | None = await self.request("input", prompt=prompt) if self.is_extension else None
        return text

    async def preview(self, title: str, fixes: Sequence[Fix], problem: str = "") -> Fix | Revision | None:
        """`problem` is why the last revision was not taken."""
        if not self.is_extension:
            labels = [f"{n}. {fix.candidate.title} ({'; '.join(fix.checks)})" for n, fix in enumerate(fixes, 1)]
            diffs = (f"{label}\n{_diff(fix)}" for label, fix in zip(labels, fixes, strict=True))
            chosen = await self.ask("\n".join([title, *diffs]), labels)
            return None if chosen is None else fixes[chosen]
        proposals = [self._proposal(fix) for fix in fixes]
        answer = await self.request("preview", title=title, proposals=proposals, problem=problem)
        if answer is None or "part" not in answer:
            return None if answer is None else fixes[answer["proposal"]]
        parts = list(fixes[answer["proposal"]].candidate.parts)
        part = parts.pop(answer["part"])
        if answer.get("name") and isinstance(part, Helper):
            parts.insert(answer["part"], replace(part, name=answer["name"]))
        return Revision(tuple(parts))

    def _proposal(self, fix: Fix) -> dict[str, object]:
        files = [
            {"uri": self.documents.uri(change.before.path), "before": change.before.text, "after": change.after.text}
            for change in fix.candidate.changes
        ]
        parts = [
            {"label": one.name if isinstance(one, Helper) else one.expression, "isNamed": isinstance(one, Helper)}
            for one in fix.candidate.parts
        ]
        return {"title": fix.candidate.title, "checks": fix.checks, "files": files, "parts": parts}

    async def settings(self, path: Path) -> dict[str, Any]:
        if not self.supports("workspace.configuration"):
            return {}
        item = types.ConfigurationItem(self.documents.uri(path), "assertdebug")
        [section] = await self.server.workspace_configuration_async(types.ConfigurationParams([item]))
        return {name: value for name, value in section.items() if value} if isinstance(section, dict) else {}

    @asynccontextmanager
    async def progress(self, title: str, cancel: Callable[[], object]) -> AsyncIterator[Callable[[str], None]]:
        if not self.supports("window.work_done_progress"):
            yield lambda _: None
            return
        bar, token = self.server.work_done_progress, str(uuid.uuid4())
        await bar.create_async(token)
        bar.tokens[token].add_done_callback(lambda _: cancel())
        bar.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
        try:
            yield lambda message: bar.report(token, types.WorkDoneProgressReport(message=message))
        finally:
            bar.end(token, types.WorkDoneProgressEnd())
            bar.tokens.pop(token, None)

    def refresh(self) -> None:
        async def send(request: Callable[[None], Awaitable[None]]) -> None:
            await request(None)

        if self.supports("workspace.code_lens.refresh_support"):
            self.later(send(self.server.workspace_code_lens_refresh_async))
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.later(send(self.server.workspace_inlay_hint_refresh_async))

    async def apply(self, label: str, changes: Sequence[FileChange]) -> None:
        """As one edit, and only to the text that the changes were made for."""
        operations: list[types.TextDocumentEdit | types.CreateFile] = []
        changes = [change for change in changes if change.edits]
        for change in changes:
            path, uri = change.before.path, self.documents.uri(change.before.path)
            if self.documents.text(path).text != change.before.text:
                raise RunError(f"{path.name} has changed since the run, so it was left alone.", "Run again.")
            if self.documents.version(path) is None and not path.exists():
                operations.append(types.CreateFile(uri))
            document = types.OptionalVersionedTextDocumentIdentifier(uri, self.documents.version(path))
            operations.append(types.TextDocumentEdit(document, _text_edits(change)))
        params = types.ApplyWorkspaceEditParams(types.WorkspaceEdit(document_changes=operations), label)
        if not (await self.server.workspace_apply_edit_async(params)).applied:
            raise RunError("The editor refused the edit: the text has changed, or is read-only.", "Run again.")
        # Editors answer before they send the new text.
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._until_changed(changes), _SYNC_SECONDS)

    async def _until_changed(self, changes: Sequence[FileChange]) -> None:
        while any(self.documents.text(change.before.path).text == change.before.text for change in changes):
            await asyncio.sleep(0.02)

    async def activity(self) -> object:
        """A value that stays the same for as long as the user does nothing."""
        return await self.request("activity") if self.is_extension else self.documents.edits

    async def show(self, path: Path, line: int, takes_focus: bool = False) -> None:
        if self.supports("window.show_document.support"):
            start = types.Position(line - 1, 0)
            params = types.ShowDocumentParams(
                self.documents.uri(path), take_focus=takes_focus or None, selection=types.Range(start, start)
            )
            await self.server.window_show_document_async(params)


def _diff(fix: Fix) -> str:
    return "".join(change.diff(change.before.path.name) for change in fix.candidate.changes)


def _text_edits(change: FileChange) -> list[types.TextEdit]:
    source = change.before
    spans = (Span(source.position(edit.start), source.position(edit.end)) for edit in change.edits)
    return [types.TextEdit(range_of(source, span), edit.text) for span, edit in zip(spans, change.edits, strict=True)]
