"""Picks one pass of each loop from a trace, so that every line has one set of values to show."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from assertdebug.lsp.cursor import Function
from assertdebug.lsp.results import View
from assertdebug.source.syntax import own_nodes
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

    function: ast.AST
    call: Call
    steps: list[Step] = field(default_factory=list)
    loops: list[Passes] = field(default_factory=list)


def shown_moment(view: View) -> Moment | None:
    """Of the first failure. Where the user picked no pass of a loop, it is the last."""
    target = view.target
    trace = view.report.findings[0].trace if view.report.findings else None
    call = _shown_call(trace, target.first_line, target.last_line) if trace else None
    node = Function(target.source, target.line).node if call is not None else None
    if not trace or call is None or not node:
        return None
    moment = Moment(node, trace.calls[call])
    loops = [part for part in own_nodes(node) if isinstance(part, _Loop)]
    _choose(loops, [step for step in trace.steps if step.call == call], view.result.iterations, moment)
    return moment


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


def _shown_call(trace: Trace, first_line: int, last_line: int) -> int | None:
    """Of the calls of the function on these lines, the one where the escaping exception began, or else the first."""
    own = [step for step in trace.steps if first_line <= step.line <= last_line]
    if not own:
        return None
    escaped = trace.calls[own[-1].call].raised
    raising = [step for step in own if escaped and trace.calls[step.call].raised == escaped]
    return max(step.call for step in raising) if raising else own[0].call


def _choose(loops: list[_Loop], steps: Sequence[Step], picked: Mapping[int, int], moment: Moment) -> None:
    def outermost_loop(step: Step) -> _Loop | None:
        return next((loop for loop in loops if loop.lineno <= step.line <= (loop.body[-1].end_lineno or 0)), None)

    for loop, group in groupby(steps, outermost_loop):
        if loop is None:
            moment.steps += group
        elif passes := _passes(loop, list(group)):
            chosen = min(picked.get(loop.lineno, len(passes)), len(passes) - 1)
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
