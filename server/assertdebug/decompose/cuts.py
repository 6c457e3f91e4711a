"""Decides whether statements can move to a helper without changing what the function does, and on what terms."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from assertdebug.decompose.hazards import hazard_in
from assertdebug.decompose.liveness import Flow, Names, reachable_from
from assertdebug.decompose.outline import Outline, Region, first_line, last_line, nodes_in
from assertdebug.source.control_flow import Point
from assertdebug.source.syntax import SCOPES, is_try

Jump = ast.Return | ast.Break | ast.Continue
MAX_STATEMENTS = 25
"""The longest run that is sought. One that is asked for may be longer."""
_NEVER_NONE = (ast.JoinedStr, ast.Tuple, ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


class Uncuttable(Exception):
    """Says why, as the end of a sentence that begins "These lines cannot move:"."""


@dataclass(frozen=True)
class Cut:
    """A region, and how its helper is called.

    plain:     `outputs = helper(inputs)`
    tail:      `return helper(inputs)`
    flag:      `if helper(inputs):`, then the one jump that all of `leaving` make
    optional:  the helper's result is returned unless it is None

    `finishing` are the `continue` statements that do no more than end the region.
    """

    region: Region
    shape: Literal["plain", "tail", "flag", "optional"]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    written: Names
    leaving: tuple[Jump, ...]
    finishing: tuple[Jump, ...]
    falls_through: bool
    ends_function: bool

    @property
    def yields(self) -> bool:
        return self.region.has(ast.Yield, ast.YieldFrom)

    @property
    def awaits(self) -> bool:
        return self.region.has(ast.Await, ast.AsyncFor, ast.AsyncWith) or any(
            isinstance(node, ast.comprehension) and node.is_async for node in self.region.nodes
        )

    @property
    def returns_value(self) -> bool:
        return any(isinstance(jump, ast.Return) and jump.value for jump in self.leaving)


def cut_at(outline: Outline, first: int, last: int) -> Cut:
    """The cut of the whole statements between two lines."""
    for suite in outline.suites:
        inside = [i for i, node in enumerate(suite.statements) if first <= first_line(node) and last_line(node) <= last]
        if inside:
            region = Region(suite, inside[0], inside[-1] + 1)
            if outline.code_lines(first, last) == outline.code_lines(region.first_line, region.last_line):
                return cut_of(outline, region)
    raise Uncuttable("they are not whole statements of one block")


def cut_of(outline: Outline, region: Region) -> Cut:
    flow = outline.flow
    entry, last = flow.passages[region.statements[0]], flow.passages[region.statements[-1]]
    if entry.start not in flow.bound:
        raise Uncuttable("they never run")
    if hazard := hazard_in(outline, region):
        raise Uncuttable(hazard)
    points = flow.between(region.first_line, region.last_line)
    written = frozenset(name for point in points for name in flow.usage[point].writes)
    own = written & flow.variables
    _refuse(own & flow.live[entry.landings.on_error], "code that runs after an exception reads {}")
    _check_closures(outline, region, points, own)

    jumps = [jump for statement in region.statements for jump in _jumps_out_of(statement)]
    ends_pass = last.end.leads_straight_to(entry.landings.on_continue)
    finishing = tuple(jump for jump in jumps if ends_pass and isinstance(jump, ast.Continue))
    leaving = tuple(jump for jump in jumps if jump not in finishing)
    falls_through = last.end in flow.bound
    ends = [point for point in (last.end, *(flow.passages[jump].start for jump in finishing)) if point in flow.bound]
    outputs = own & flow.live[last.end] if ends else frozenset()
    for jump in leaving:
        landing = getattr(entry.landings, f"on_{type(jump).__name__.lower()}")
        _refuse(own & flow.live[landing], "they set {} and also jump elsewhere")
    if outputs and finishing and any(is_try(node) and node.finalbody for node in region.nodes):
        raise Uncuttable("a `finally` may change their results after a `continue`")
    for end in ends:
        _refuse(outputs - flow.bound[end], "they set {} on only some paths")

    ends_function = last.end.leads_straight_to(flow.exit)
    shape = _shape(leaving, outputs, continues=bool(ends), ends_function=ends_function)
    inputs = _inputs(outline, region, points, own, outputs, ends)
    return Cut(
        region,
        shape,
        _in_order(outline, inputs & outputs) + _in_order(outline, inputs - outputs),
        _in_order(outline, outputs),
        written,
        leaving,
        finishing,
        falls_through,
        ends_function,
    )


def _refuse(names: Names | set[str], reason: str) -> None:
    if names:
        raise Uncuttable(reason.format(f"`{min(names)}`"))


@lru_cache(maxsize=1024)
def _jumps_out_of(statement: ast.stmt) -> tuple[Jump, ...]:
    return tuple(_jumps([statement], in_loop=False))


def _jumps(statements: Sequence[ast.AST], in_loop: bool) -> Iterator[Jump]:
    """The jumps that leave these statements."""
    for node in statements:
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break | ast.Continue) and not in_loop):
            yield node
        elif isinstance(node, ast.For | ast.AsyncFor | ast.While):
            yield from _jumps(node.body, in_loop=True)
            yield from _jumps(node.orelse, in_loop)
        elif not isinstance(node, (*SCOPES, ast.expr)):
            yield from _jumps(list(ast.iter_child_nodes(node)), in_loop)


def _shape(
    leaving: Sequence[Jump], outputs: Names, continues: bool, ends_function: bool
) -> Literal["plain", "tail", "flag", "optional"]:
    if not leaving:
        if not continues:
            raise Uncuttable("they never finish normally")
        return "plain"
    returns = [jump.value for jump in leaving if isinstance(jump, ast.Return)]
    if len(returns) == len(leaving) and (ends_function or not continues):
        return "tail"
    _refuse(outputs, "they set {} and also jump elsewhere")
    if continues and len(set(map(ast.dump, leaving))) == 1 and isinstance((returns or [None])[0], ast.Constant | None):
        return "flag"
    if len(returns) == len(leaving) and all(map(_never_none, returns)):
        return "optional"
    raise Uncuttable("they are left in too many different ways")


def _never_none(value: ast.expr | None) -> bool:
    return isinstance(value, _NEVER_NONE) or (isinstance(value, ast.Constant) and value.value is not None)


def _inputs(
    outline: Outline, region: Region, points: list[Point], own: Names, outputs: Names, ends: list[Point]
) -> Names:
    flow = outline.flow
    start = flow.passages[region.statements[0]].start
    reach = max(region.stop, min(len(region.suite.statements), region.start + MAX_STATEMENTS))
    set_here = _set_since(flow, start, last_line(region.suite.statements[reach - 1]))
    needed = {name for point in points if point in set_here for name in flow.usage[point].reads - set_here[point]}
    needed |= {name for end in ends for name in outputs - set_here[end]}
    # What cannot be bound yet stays unbound in the helper, provided that it is a local variable there too.
    inputs = frozenset(needed & flow.variables) - (own - flow.maybe_bound[start])
    _refuse(inputs - flow.bound[start], "{} is set on only some paths before them")
    _refuse({name for point in points for name in flow.usage[point].deletes} & inputs, "they delete {}")
    reads = Counter(name for point in points for name in flow.usage[point].reads)
    writes = Counter(name for point in points for name in flow.usage[point].writes)
    set_only_here = {name for name in own if writes[name] == flow.writers[name]} - flow.parameters - outputs
    read_outside = {name for name in set_only_here if name in inputs or reads[name] < flow.readers[name]}
    _refuse(read_outside, "{} is read before it is set")
    return inputs


@lru_cache(maxsize=16)
def _set_since(flow: Flow, start: Point, last: int) -> dict[Point, Names]:
    """Regions that start at one statement share this, since nothing in a suite runs backwards."""
    return flow.surely_bound(start, frozenset(), lambda point: start.line <= point.line <= last)


def _check_closures(outline: Outline, region: Region, points: list[Point], own: Names) -> None:
    """A closure sees its variables change, so it must stay in one call with all that rebinds them."""
    flow = outline.flow
    inside = set(points)
    repeats = flow.passages[region.statements[0]].landings.on_continue is not None
    mentioned = {name for point in points for name in flow.usage[point].mentions} & flow.variables
    for closure in flow.closures:
        if captured := flow.usage[closure].captures & mentioned:
            here = closure in inside
            across = [flow.usage[point] for point in reachable_from(closure) if (point in inside) != here]
            rebound = own if here and repeats else frozenset()
            _refuse(captured & rebound.union(*(usage.writes for usage in across)), "a closure sees {} change")
            used_across = frozenset().union(*(usage.mentions for usage in across))
            shared = flow.usage[closure].shared & mentioned
            _refuse(shared if here and repeats else shared & used_across, "a closure rebinds {}")


def _in_order(outline: Outline, names: Names) -> tuple[str, ...]:
    order = _first_mentions(outline)
    return tuple(sorted(names, key=lambda name: (order.get(name, len(order)), name)))


@lru_cache(maxsize=4)
def _first_mentions(outline: Outline) -> dict[str, int]:
    nodes = [*ast.walk(outline.function.args), *(node for statement in outline.body for node in nodes_in(statement))]
    named = sorted(
        (node.lineno, node.col_offset, node.arg if isinstance(node, ast.arg) else node.id)
        for node in nodes
        if isinstance(node, ast.arg | ast.Name)
    )
    return {name: index for index, name in enumerate(dict.fromkeys(name for _, _, name in named))}
