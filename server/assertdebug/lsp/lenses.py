"""Above a function: its last result, which runs it again. Above a loop: the pass whose values are shown."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.cursor import function_named
from assertdebug.lsp.iterations import pass_name, shown_moment
from assertdebug.lsp.results import Results, View

_EXTENSION_VIEWS = {"Replay": "replay", "Debug live": "debugLive", "Trace": "showTrace"}


def command(title: str, name: str, **argument: object) -> types.Command:
    return types.Command(title=title, command=f"assertdebug.{name}", arguments=[argument])


def code_lenses(results: Results, path: Path, is_extension: bool) -> list[types.CodeLens]:
    return [
        types.CodeLens(types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0)), action)
        for view in results.every(path)
        if view.target.path == path
        for line, action in _lenses(view, is_extension)
    ]


def _lenses(view: View, is_extension: bool) -> Iterator[tuple[int, types.Command]]:
    path, run = view.target.path, view.result.id
    function = function_named(view.documents.text(path), view.target.qualname, view.target.line)
    if not function:
        return
    title = view.status[0].upper() + view.status[1:] + ("" if view.result.running else " · Run again")
    yield function.line, command(title, "debug", uri=view.documents.uri(path), line=function.line - 1)
    if not view.current or view.report.outcome == "error" or not view.report.findings:
        return
    if is_extension:
        yield from ((function.line, command(title, name, run=run)) for title, name in _EXTENSION_VIEWS.items())
    moment = shown_moment(view)
    for loop in moment.loops if moment else ():
        line = view.line(path, loop.line)
        yield line, command(pass_name(view, loop, loop.chosen), "pickIteration", run=run, line=line - 1)
