"""Picks one pass of each loop from a trace, so that every line has one set of values to show."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from assertdebug.lsp.cursor import Function, function_named
from assertdebug.lsp.results import View
from assertdebug.source.syntax import FunctionNode, own_nodes
from assertdebug.values.report import Finding
from assertdebug.values.text import Location
from assertdebug.values.trace import Call, Step, Trace

_Loop = ast.For | ast.AsyncFor | ast.While


@dataclass(frozen=True)
class Passes:
    """The recorded passes of the loop at `line`, within the chosen passes of the loops around it."""

    line: int
    steps: list[list[Step]]
    chosen: int


@dataclass
class Moment:
    """One call of `function`, with the steps of one pass of each loop."""

    finding: Finding
    path: Path
    function: FunctionNode
    call: Call
    steps: list[Step] = field(default_factory=list)
    loops: list[Passes] = field(default_factory=list)


def shown_moments(view: View) -> list[Moment]:
    """One for each function: of the call that is open, of the first failure, and of the first suspect."""
    moments: dict[Location, Moment] = {}
    for finding in filter(None, (view.result.opened, *view.report.findings[:1], view.result.lead)):
        function = traced_function(view, finding)
        place = function and Location(function.source.path, function.line)
        if function and place and place not in moments and (moment := _moment(view, finding, function)):
            moments[place] = moment
    return list(moments.values())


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
    moment = Moment(finding, path, function.node, trace.calls[call])
    loops = [part for part in own_nodes(function.node) if isinstance(part, _Loop)]
    _choose(loops, [step for step in trace.steps if step.call == call], view.result.iterations, moment)
    return moment


def pass_name(moment: Moment, loop: Passes, number: int) -> str:
    """Passes in the gap of a long run were not counted, so those after it are numbered from the end."""
    trace = moment.finding.trace
    assert trace
    start, last = trace.steps[0].index, loop.steps[-1][0].index
    gap = next((step.index for at, step in enumerate(trace.steps) if step.index != start + at), None)
    if not trace.omitted or (gap is not None and not loop.steps[0][0].index < gap <= last):
        return f"Iteration {number + 1} of {len(loop.steps)}"
    if gap is None or loop.steps[number][0].index < gap:
        return f"Iteration {number + 1}"
    remaining = len(loop.steps) - 1 - number
    return f"Iteration {remaining} before the last" if remaining else "Last iteration"


def _shown_call(trace: Trace, first_line: int, last_line: int) -> int | None:
    """Of the calls of the function on these lines, the one where the escaping exception began, or else the first."""
    own = [step for step in trace.steps if first_line <= step.line <= last_line]
    if not own:
        return None
    escaped = trace.calls[own[-1].call].raised
    raising = [step for step in own if escaped and trace.calls[step.call].raised == escaped]
    return max(step.call for step in raising) if raising else own[0].call


def _choose(loops: list[_Loop], steps: Sequence[Step], picked: Mapping[Location, int], moment: Moment) -> None:
    def outermost_loop(step: Step) -> _Loop | None:
        return next((loop for loop in loops if loop.lineno <= step.line <= (loop.body[-1].end_lineno or 0)), None)

    for loop, group in groupby(steps, outermost_loop):
        if loop is None:
            moment.steps += group
        elif passes := _passes(loop, list(group)):
            chosen = min(picked.get(Location(moment.path, loop.lineno), len(passes)), len(passes) - 1)
            moment.loops.append(Passes(loop.lineno, passes, chosen))
            _choose([other for other in loops if other.lineno > loop.lineno], passes[chosen], picked, moment)


def _passes(loop: _Loop, steps: list[Step]) -> list[list[Step]]:
    passes: list[list[Step]] = []
    for step in steps:
        if not passes or step.line == loop.lineno:
            passes.append([])
        passes[-1].append(step)
    # The header runs once more to find that the loop is over.
    if loop.body[0].lineno > loop.lineno and len(passes[-1]) == 1 and not passes[-1][0].raised:
        passes.pop()
    return passes
