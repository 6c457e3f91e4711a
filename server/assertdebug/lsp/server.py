"""The language server: binds LSP's methods to the parts that answer them."""

import logging
from collections.abc import Awaitable, Callable, Generator
from typing import Any

from cattrs import Converter
from lsprotocol import converters, types
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    lsp_method,
)

from assertdebug import __version__
from assertdebug.head_start import keeping_warm
from assertdebug.lsp.actions import KINDS, code_actions
from assertdebug.lsp.agent_tools import AgentTools
from assertdebug.lsp.arguments import Argument
from assertdebug.lsp.commands import Commands
from assertdebug.lsp.documents import path_of
from assertdebug.lsp.editor import Editor
from assertdebug.lsp.engines import Engines
from assertdebug.lsp.extension_requests import ExtensionRequests
from assertdebug.lsp.hovers import hover
from assertdebug.lsp.inlay_hints import inlay_hints
from assertdebug.lsp.lenses import code_lenses
from assertdebug.lsp.phrasing import for_the_editor
from assertdebug.lsp.runs import Runs
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location


class _Utf16Protocol(LanguageServerProtocol):
    """pygls would agree to any unit of columns that the editor prefers. Every editor also knows UTF-16."""

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        return result


def _converter() -> Converter:
    """Leaves our own messages as dictionaries, which pygls would turn into named tuples."""
    converter: Converter = converters.get_converter()
    for kind in (JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage):
        converter.register_structure_hook(kind, lambda message, kind: kind(**message))
    return converter


def serve() -> None:
    """On standard input and output, until the editor closes them."""
    logging.basicConfig(format="%(message)s")
    server = LanguageServer(
        "assertdebug",
        __version__,
        # pygls splits lines at form feeds, so incremental changes would corrupt its copy.
        types.TextDocumentSyncKind.Full,
        protocol_cls=_Utf16Protocol,
        converter_factory=_converter,
    )
    with keeping_warm(outlives_runs=True) as warmth:
        _serve(server, Runs(Editor(server), Engines(warmth)))


def _serve(server: LanguageServer, runs: Runs) -> None:
    commands = Commands(runs)
    _follow_workspace(server, runs, commands)
    _show_results(server, runs)
    for name, command in commands.by_name.items():
        server.command(f"assertdebug.{name}")(_telling_errors(command, runs.editor))
    requests = {**ExtensionRequests(runs).by_name, "agentTool": AgentTools(runs, commands.changes).call}
    for name, request in requests.items():
        server.feature(f"assertdebug/{name}")(_returning_errors(request))
    server.start_io()


def _telling_errors(command: Callable[[Argument], Awaitable[None]], editor: Editor) -> Callable[..., Awaitable[None]]:
    async def handler(_server: LanguageServer, *arguments: object) -> None:
        try:
            await command(arguments[0] if arguments and isinstance(arguments[0], dict) else {})
        except RunError as error:
            editor.tell(str(error).strip(), types.MessageType.Error)

    return handler


def _returning_errors(request: Callable[[Argument], Awaitable[object]]) -> Callable[..., Awaitable[object]]:
    async def handler(_server: LanguageServer, params: Any) -> object:
        try:
            return {"value": await request(params)}
        except RunError as error:
            return {"error": for_the_editor(str(error).strip())}

    return handler


def _follow_workspace(server: LanguageServer, runs: Runs, commands: Commands) -> None:
    editor, documents = runs.editor, runs.editor.documents

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        editor.options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
        folders_changed(params)
        runs.engines.warm_up()

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: types.DidChangeWorkspaceFoldersParams | types.InitializeParams) -> None:
        documents.set_folders(
            [folder.uri for folder in server.workspace.folders.values()] or [server.workspace.root_uri or ""]
        )

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        documents.put(params.text_document.uri, params.text_document.version, params.text_document.text)
        runs.publish()

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes:
            documents.put(params.text_document.uri, params.text_document.version, change.text)
        runs.known_cases.file_changed(path_of(params.text_document.uri))
        runs.publish()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        runs.publish()

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            editor.later(commands.debugging.rerun_after_saving(path))

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            runs.known_cases.file_changed(path := path_of(change.uri))
            documents.touched.update(filter(None, [path]))
        runs.publish()


def _show_results(server: LanguageServer, runs: Runs) -> None:
    results, editor = runs.results, runs.editor

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def on_hover(params: types.HoverParams) -> types.Hover | None:
        path = path_of(params.text_document.uri)
        return hover(results, runs.reviews, Location(path, params.position.line + 1)) if path else None

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=KINDS))
    def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        path, line = path_of(params.text_document.uri), params.range.start.line + 1
        return code_actions(runs, Location(path, line), params) if path else []

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def on_code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
        path = path_of(params.text_document.uri)
        return code_lenses(results, path, editor.is_extension) if path else []

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def on_inlay_hint(params: types.InlayHintParams) -> list[types.InlayHint]:
        path = path_of(params.text_document.uri)
        return inlay_hints(results, path, params.range) if path else []
