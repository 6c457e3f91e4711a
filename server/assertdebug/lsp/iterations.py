"""Picks one pass of each loop from a trace, so that every line has one set of values to show."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from assertdebug.lsp.cursor import Function, function_at, function_named
from assertdebug.lsp.results import View
from assertdebug.lsp.trees import can_open
from assertdebug.present.rows import Row, rows_of
from assertdebug.source.statements import Statement, statements_in
from assertdebug.source.syntax import FunctionNode, own_nodes
from assertdebug.values.calls import TreeCall
from assertdebug.values.report import Finding
from assertdebug.values.text import Location, SourceText
from assertdebug.values.trace import Call, Step, Trace

_Loop = ast.For | ast.AsyncFor | ast.While


@dataclass(frozen=True)
class Passes:
    """The recorded passes of the loop at `line`, within the chosen passes of the loops around it."""

    line: int
    rows: list[list[Row]]
    chosen: int


@dataclass
class Moment:
    """One call of `function`, with the `rows` of one pass of each loop."""

    finding: Finding
    path: Path
    function: FunctionNode
    call: Call
    every_row: list[Row]
    rows: list[Row] = field(default_factory=list)
    loops: list[Passes] = field(default_factory=list)


def shown_moments(view: View) -> list[Moment]:
    """One for each function: of the call that is open, of the first failure, and of the first suspect.

    In a replay, they are instead those of the calls that it is in.
    """
    if view.result.replayed:
        return _replayed_moments(view, *view.result.replayed)
    moments: dict[Location, Moment] = {}
    for finding in filter(None, (view.result.opened, *view.report.findings[:1], view.result.lead)):
        function = traced_function(view, finding)
        place = function and Location(function.source.path, function.line)
        if function and place and place not in moments and (moment := _moment(view, finding, function)):
            moments[place] = moment
    return list(moments.values())


def _replayed_moments(view: View, finding: Finding, position: int, has_run: bool) -> list[Moment]:
    """Each as far as the replay has come. `has_run` is set at the end of a call."""
    trace, moments = finding.trace, dict[FunctionNode, Moment]()
    assert trace
    call: int | None = trace.steps[position].call
    rows = rows_in(view, trace)
    while call is not None:
        own, inner = [row for row in rows if row.step.call == call and row.position <= position], trace.calls[call]
        node = _node_of(view, inner, own[0].step.line) if own else None
        if node and node not in moments:
            moments[node] = moment = Moment(finding, inner.path, node, inner, own)
            _choose(_loops_of(node), own, {}, moment, keeps_the_last=True)
            is_done = has_run and call == trace.steps[position].call
            moment.rows = [row for row in moment.rows if is_done or row.position != own[-1].position]
            moment.loops = []
        call = inner.parent
    return list(moments.values())


def rows_in(view: View, trace: Trace) -> list[Row]:
    def outline(step: Step) -> Sequence[Statement]:
        node = _node_of(view, trace.calls[step.call], step.line)
        return statements_in(node) if node else ()

    return rows_of(trace, outline)


def _node_of(view: View, call: Call, line: int) -> FunctionNode | None:
    return _parsed(view.result.texts[call.path], call.function, line)


@lru_cache(maxsize=512)
def _parsed(source: SourceText, qualname: str, line: int) -> FunctionNode | None:
    """Of namesakes, such as a getter and a setter, the one around the line."""
    around = function_at(source, line)
    function = around if around and around.qualname == qualname else function_named(source, qualname, line)
    return _node_at(source, function.line) if function else None


@lru_cache(maxsize=64)
def _node_at(source: SourceText, line: int) -> FunctionNode | None:
    return Function(source, line).node


def calls_beside(moment: Moment) -> list[TreeCall]:
    """All of its function that can be opened."""
    calls = moment.finding.calls.calls if moment.finding.calls else ()
    return [
        one for one in calls if (one.code.path, one.function) == (moment.path, moment.call.function) and can_open(one)
    ]


def traced_function(view: View, finding: Finding) -> Function | None:
    """In the text that was run."""
    trace, target = finding.trace, view.target
    if not trace or not trace.steps:
        return None
    first = trace.calls[0]
    is_own = finding is not view.result.opened and target.holds(finding.path, finding.span.start.line)
    if view.result.has_function and (is_own or (first.path, first.function) == (target.path, target.qualname)):
        return Function(target.source, target.line)
    return function_named(view.result.texts[first.path], first.function, trace.steps[0].line)


def _moment(view: View, finding: Finding, function: Function) -> Moment | None:
    """Where the user picked no pass of a loop, it is the last."""
    trace, path = finding.trace, function.source.path
    if not trace or not function.node:
        return None
    call = 0 if finding is view.result.opened else _shown_call(trace, function.line, function.last_line)
    if call is None:
        return None
    rows = [row for row in rows_in(view, trace) if row.step.call == call]
    moment = Moment(finding, path, function.node, trace.calls[call], rows)
    _choose(_loops_of(function.node), rows, view.result.iterations, moment)
    return moment


def _loops_of(function: FunctionNode) -> list[_Loop]:
    return [part for part in own_nodes(function) if isinstance(part, _Loop)]


def pass_name(moment: Moment, loop: Passes, number: int) -> str:
    """Passes in the gap of a long run were not counted, so those after it are numbered from the end."""
    trace = moment.finding.trace
    assert trace
    start, last = trace.steps[0].index, loop.rows[-1][0].step.index
    gap = next((step.index for at, step in enumerate(trace.steps) if step.index != start + at), None)
    if not trace.omitted or (gap is not None and not loop.rows[0][0].step.index < gap <= last):
        return f"Iteration {number + 1} of {len(loop.rows)}"
    if gap is None or loop.rows[number][0].step.index < gap:
        return f"Iteration {number + 1}"
    remaining = len(loop.rows) - 1 - number
    return f"Iteration {remaining} before the last" if remaining else "Last iteration"


def _shown_call(trace: Trace, first_line: int, last_line: int) -> int | None:
    """Of the function's calls, the one where the escaping exception began, or else the one named."""
    named = trace.last_outermost
    own = [step for step in trace.steps if first_line <= step.line <= last_line and step.call >= named]
    if not own:
        return None
    escaped = trace.calls[own[-1].call].raised
    raising = [step for step in own if escaped and trace.calls[step.call].raised == escaped]
    return max(step.call for step in raising) if raising else own[0].call


def _choose(
    loops: list[_Loop],
    rows: Sequence[Row],
    picked: Mapping[Location, int],
    moment: Moment,
    keeps_the_last: bool = False,
) -> None:
    """The header runs once more to find that the loop is over. That is no pass, unless a replay has stopped there."""

    def outermost_loop(row: Row) -> _Loop | None:
        line = row.statement.line
        return next((loop for loop in loops if loop.lineno <= line <= (loop.body[-1].end_lineno or 0)), None)

    for loop, group in groupby(rows, outermost_loop):
        if loop is None:
            moment.rows += group
            continue
        passes: list[list[Row]] = []
        for row in group:
            passes += [[]] * (not passes or row.statement.line == loop.lineno)
            passes[-1].append(row)
        is_over = loop.body[0].lineno > loop.lineno and len(passes[-1]) == 1 and not passes[-1][0].step.raised
        if is_over and not (keeps_the_last and passes[-1][0] is moment.every_row[-1]):
            passes.pop()
        if passes:
            chosen = min(picked.get(Location(moment.path, loop.lineno), len(passes)), len(passes) - 1)
            moment.loops.append(Passes(loop.lineno, passes, chosen))
            inner = [other for other in loops if other.lineno > loop.lineno]
            _choose(inner, passes[chosen], picked, moment, keeps_the_last)
