"""Above a function: its last result, which runs it again. Above a loop: the pass whose values are shown."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.cursor import function_named
from assertdebug.lsp.hints import shown_moment
from assertdebug.lsp.iterations import Passes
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


def pass_name(view: View, loop: Passes, number: int) -> str:
    """Passes in the gap of a long run were not counted, so those after it are numbered from the end."""
    trace = view.report.findings[0].trace
    assert trace
    start, last = trace.steps[0].index, loop.steps[-1][0].index
    gap = next((step.index for at, step in enumerate(trace.steps) if step.index != start + at), None)
    if not trace.omitted or (gap is not None and not loop.steps[0][0].index < gap <= last):
        return f"Iteration {number + 1} of {len(loop.steps)}"
    if gap is None or loop.steps[number][0].index < gap:
        return f"Iteration {number + 1}"
    remaining = len(loop.steps) - 1 - number
    return f"Iteration {remaining} before the last" if remaining else "Last iteration"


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
    shown = shown_moment(view)
    for loop in shown[2].loops if shown else ():
        line = view.line(path, loop.line)
        yield line, command(pass_name(view, loop, loop.chosen), "pickIteration", run=run, line=line - 1)
