"""Makes a request of the engine from what the editor knows, and keeps the results up to date as it answers."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types

from assertdebug.lsp.cursor import Function
from assertdebug.lsp.editor import NAME, Editor
from assertdebug.lsp.engines import Engine, Engines
from assertdebug.lsp.memory import Dismissals, KnownCases, Notes, default_storage
from assertdebug.lsp.models import ModelChoice
from assertdebug.lsp.publishing import Publisher
from assertdebug.lsp.results import FunctionKey, Result, Results
from assertdebug.request import Request, StartAtFunction, StartAtTest
from assertdebug.source.config import load_settings
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report

T = TypeVar("T")


class Runs:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.results = Results(editor.documents)
        self._publisher = Publisher(editor, self.results)
        self.engines = Engines()
        self.notes: defaultdict[FunctionKey, Notes] = defaultdict(Notes)
        self.known_cases = KnownCases()
        self._finishing: dict[FunctionKey, asyncio.Future[None]] = {}
        self._active: dict[tuple[FunctionKey, str], asyncio.Future[Any]] = {}

    @property
    def dismissals(self) -> Dismissals:
        return Dismissals(Path(self.editor.options.get("storage") or default_storage()))

    def publish(self) -> None:
        self._publisher.publish()
        self._stop_checking_outdated_fixes()

    async def debug(self, function: Function, reveal: bool) -> Result | None:
        """None if the run is cancelled. With `reveal`, a failure in another file is opened as soon as it is found."""
        began = self.known_cases.clock
        request = await self.request_for(function)
        if function.is_test:
            request = replace(request, start=StartAtTest(function.source, function.line))
        self._stop_finishing(key_of(function))
        buffers = {source.path: source for source in (*request.buffers, request.start.source)}
        result: Result | None = None

        def show(report: Report) -> None:
            nonlocal result, reveal
            if report.target is None:
                return
            if result is None:
                result = Result(report.target, report, buffers, key_of(function))
                self.results.put(result)
            result.update(report)
            self.publish()
            if reveal and report.findings and (first := report.findings[0]).path != function.source.path:
                reveal = False
                self.editor.later(self.editor.show(first.path, first.span.start.line))

        report = None
        try:
            report = await self.run("debug", function, request, show)
            if report:
                show(report)
        finally:
            if result:
                result.running, result.finished = False, report is not None
                if not result.report.findings and (report is None or report.outcome == "error"):
                    self.results.remove(result)
                # A run that was cancelled early has not found all the tests, and a fix must pass them all.
                if result.finished or result.report.fixes:
                    self.known_cases.put(result.key, result.report.cases, began)
            self.publish()
        if report and report.outcome == "error":
            raise RunError(report.error, "")
        if report and report.unfinished and result:
            self._finishing[key_of(function)] = asyncio.ensure_future(self._finish_checking(function, request, result))
        return result if report else None

    async def _finish_checking(self, function: Function, request: Request, result: Result) -> None:
        """The tests for which the run had no time go on in the background, for as long as its fixes are on offer."""
        offered = result.report

        def show(later: Report) -> None:
            result.update(replace(offered, fixes=later.fixes, unfinished=None))
            self.publish()

        async def work(progress: Callable[[str], None]) -> Report:
            async with self.engine(progress=progress, report=show) as engine:
                report: Report = await engine.ask("finish_checking", request, offered)
                return report

        try:
            report = await self.cancellable(function, "finish", work)
        except RunError as error:
            report = Report("error", error=str(error))
        if report and (remarks := " ".join(filter(None, [*report.warnings, report.error]))):
            self.editor.tell(remarks, types.MessageType.Warning)

    def _stop_finishing(self, key: FunctionKey) -> None:
        if task := self._finishing.pop(key, None):
            task.cancel()

    def _stop_checking_outdated_fixes(self) -> None:
        offered = {view.result.started_in for view in self.results.every() if view.exact}
        for key in set(self._finishing) - offered:
            self._stop_finishing(key)

    async def run(
        self, task: str, function: Function, request: Request, show: Callable[[Report], None] = lambda _: None
    ) -> Report | None:
        async def work(progress: Callable[[str], None]) -> Report:
            choice = await self._model()
            async with self.engine(progress=progress, report=show) as engine:
                report: Report = await engine.ask("run", task, request, choice)
                return report

        report = await self.cancellable(function, task, work)
        if report:
            if report.python:
                self.editor.notify(
                    "python", uri=self.editor.documents.uri(request.start.source.path), python=report.python
                )
            self.editor.log(f"{task} {function.qualname} with {report.python or 'no interpreter'}: {report.outcome}")
            if report.warnings:
                # A notification shows one line until it is opened, and the later warnings matter more.
                self.editor.tell(" ".join(reversed(report.warnings)), types.MessageType.Warning)
        return report

    async def cancellable(
        self, function: Function, purpose: str, work: Callable[[Callable[[str], None]], Awaitable[T]]
    ) -> T | None:
        """Shows progress. None if the user cancels, or starts the same again."""
        key = key_of(function), purpose

        async def showing_progress() -> T:
            async with self.editor.progress(f"{NAME}: {function.qualname}", task.cancel) as progress:
                return await work(progress)

        if key in self._active:
            self._active[key].cancel()
        task: asyncio.Future[T] = asyncio.ensure_future(showing_progress())
        self._active[key] = task
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            if self._active.get(key) is task:
                del self._active[key]
        return None if task.cancelled() else task.result()

    def cancel(self, key: FunctionKey | None = None) -> None:
        for (active, _), task in self._active.items():
            if key in (None, active):
                task.cancel()

    @asynccontextmanager
    async def engine(self, **handlers: Callable[..., object]) -> AsyncIterator[Engine]:
        def exchange(text: str) -> None:
            if self.editor.is_extension:
                self.editor.notify("exchange", text=text)
            else:
                self.editor.log(text)

        async def complete(params: dict[str, object]) -> object:
            return await self.editor.request("complete", **params)

        async with self.engines.fresh({"exchange": exchange, "complete": complete, **handlers}) as engine:
            yield engine

    async def request_for(self, function: Function) -> Request:
        path, documents = function.source.path, self.editor.documents
        chosen = await self.editor.settings(path)
        overrides = {"python": "python", "budget": "budget", "assertion_density": "assertionDensity"}
        settings = load_settings(
            path, documents.folder(path), **{key: chosen[name] for key, name in overrides.items() if name in chosen}
        )
        notes = self.notes[key_of(function)]
        return Request(
            StartAtFunction(function.source, function.line),
            replace(settings, python=settings.python or chosen.get("selectedPython")),
            folder=documents.folder(path),
            buffers=tuple(source for source in documents.unsaved() if source.path != path),
            examples=tuple(notes.examples),
            known_cases=self.known_cases.of(key_of(function)),
            expect=notes.expect,
            dismissed=self.dismissals.of(key_of(function)),
        )

    async def _model(self) -> ModelChoice | None:
        if not self.editor.is_extension:
            choice = self.editor.options.get("model")
            if choice is not None and not isinstance(choice, dict):
                raise RunError("The model option is not a table.", "Give it a name and a baseUrl.")
            return choice
        answer = await self.editor.request("model")
        if "error" in answer:
            self.editor.tell(f"{answer['error']} This run goes on without a model.", types.MessageType.Warning)
        chosen: ModelChoice | None = answer.get("value")
        return chosen


def key_of(function: Function) -> FunctionKey:
    return function.source.path, function.qualname
