"""Picks one pass of each loop from a trace, so that every line has one set of values to show."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from assertdebug.source.syntax import own_nodes
from assertdebug.values.trace import Step, Trace

_Loop = ast.For | ast.AsyncFor | ast.While


@dataclass(frozen=True)
class Passes:
    """The recorded passes of the loop at `line`, within the chosen passes of the loops around it."""

    line: int
    steps: list[list[Step]]
    chosen: int


@dataclass
class Moment:
    steps: list[Step] = field(default_factory=list)
    loops: list[Passes] = field(default_factory=list)


def moment_of(function: ast.AST, steps: Sequence[Step], picked: Mapping[int, int]) -> Moment:
    """`steps` are those of one call. `picked` gives a pass by the loop's line; the default is the last."""
    moment = Moment()
    _choose([node for node in own_nodes(function) if isinstance(node, _Loop)], steps, picked, moment)
    return moment


def shown_call(trace: Trace, first_line: int, last_line: int) -> int | None:
    """Of the calls of the function on these lines, the one that raised first, or else the one that ended last."""
    own = [step for step in trace.steps if first_line <= step.line <= last_line]
    if not own:
        return None
    raising = [step for step in own if step.raised] if trace.calls[own[-1].call].raised else []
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
