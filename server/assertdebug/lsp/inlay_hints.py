"""The values at the ends of lines, for the calls that are shown and the loop passes that the user picked."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.iterations import Moment, shown_moments
from assertdebug.lsp.results import Results, View
from assertdebug.present.markdown import one_line
from assertdebug.present.wording import brief_arguments
from assertdebug.source.syntax import own_nodes
from assertdebug.values.text import Position
from assertdebug.values.trace import Step

_WIDTH = 120


def inlay_hints(results: Results, path: Path, visible: types.Range) -> list[types.InlayHint]:
    # A function has room for the values of one call: one that the user opened, or else that of its first cause.
    shown: dict[int, tuple[View, Moment]] = {}
    for view in (view for view in results.current(path) if not view.result.is_roamed):
        for moment in (moment for moment in shown_moments(view) if moment.path == path):
            line = view.line(path, moment.function.lineno)
            if line not in shown or moment.finding is view.result.opened:
                shown[line] = view, moment
    hints = (hint for view, moment in shown.values() for hint in _hints(view, moment))
    return [hint for hint in hints if visible.start.line <= hint.position.line <= visible.end.line]


def _hints(view: View, moment: Moment) -> Iterator[types.InlayHint]:
    source = view.documents.text(moment.path)
    for line, values in _values_by_line(moment).items():
        now = view.line(moment.path, line)
        end = types.Position(now - 1, source.utf16_column(Position(now, len(source.line(now)))))
        label = "→ " + ", ".join(one_line(value, _WIDTH) for value in values.values())
        yield types.InlayHint(end, label, padding_left=True)


def _values_by_line(moment: Moment) -> dict[int, dict[str, str]]:
    names = [part for part in ast.walk(moment.function) if isinstance(part, ast.Name)]
    lines: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for name, value in brief_arguments(moment.call).items():
        lines[moment.function.lineno][name] = f"{name} = {value}"
    for step in moment.steps:
        for line, name, text in _placed(step, [name for name in names if step.line <= name.lineno <= step.end_line]):
            lines[line][name] = text
        if step.raised is not None:
            lines[_raising_line(moment, step)][""] = f"raised {step.raised}"
        elif step.returned is not None:
            lines[_returning_line(moment, step)][""] = f"returned {step.returned}"
    return lines


def _raising_line(moment: Moment, step: Step) -> int:
    """The finding may be on a suspect instead. The tree of calls knows which line ran last."""
    finding = moment.finding
    lines = [finding.span.start.line] if finding.path == moment.path else []
    if finding.calls and finding.shown_call is not None and step.call == 0:
        lines[:0] = finding.calls.calls[finding.shown_call].lines[-1:]
    return next((line for line in lines if step.line <= line <= step.end_line), step.end_line)


def _returning_line(moment: Moment, step: Step) -> int:
    lines = (node.lineno for node in own_nodes(moment.function) if isinstance(node, ast.Return))
    return max((line for line in lines if step.line <= line <= step.end_line), default=step.end_line)


def _placed(step: Step, names: list[ast.Name]) -> Iterator[tuple[int, str, str]]:
    """A block is recorded as it ends, so each value goes on the last line that sets it, or else that uses it."""
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    for variable, value in step.values.items():
        if variable in step.changed or (variable in assigned and step.raised is None):
            mentions = [name for name in names if name.id == re.split(r"\W", variable)[0]]
            stores = [name for name in mentions if isinstance(name.ctx, ast.Store)]
            line = max((name.lineno for name in stores or mentions), default=step.end_line)
            yield line, variable, f"{variable} = {value}"
