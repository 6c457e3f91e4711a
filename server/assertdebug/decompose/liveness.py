"""The variables that are live and bound at each point of a function's control-flow graph."""

import ast
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from assertdebug.source.control_flow import Point, control_flow
from assertdebug.source.names import Usage, declared, usage_of
from assertdebug.source.syntax import own_nodes, parameters
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target

Names = frozenset[str]
_NO_USAGE = Usage()


class Flow:
    def __init__(self, target: Target) -> None:
        function, graph = function_node(target), control_flow(target)
        statements = {(n.lineno, n.col_offset): n for n in own_nodes(function) if isinstance(n, ast.stmt)}
        self.exit = graph.exit
        self.passages = {statements[place]: passage for place, passage in graph.passages.items()}
        self.usage = {point: _usage_at(point, statements.get(point.place)) for point in graph.points}
        self._by_line = sorted((point for point in graph.points if point.step != "nothing"), key=_line)
        self.closures = [point for point in graph.points if self.usage[point].captures]
        self.readers = Counter(name for usage in self.usage.values() for name in usage.reads)
        self.writers = Counter(name for usage in self.usage.values() for name in usage.writes)
        self.computers = Counter(name for usage in self.usage.values() if usage.reads for name in usage.mentions)
        """For each name, how many points read it, write it, and mention it in more than setting a constant."""
        self.parameters = frozenset(parameter.arg for parameter in parameters(function))
        outer = declared(function, ast.Global) | declared(function, ast.Nonlocal)
        self.variables = self.parameters.union(self.writers) - outer
        self.bound = self.surely_bound(graph.entry, self.parameters, lambda _: True)
        self.maybe_bound = self._spread(graph.entry, self.parameters, lambda _: True, certain=False)
        self.live = self._find_live(graph.points)

    def between(self, first: int, last: int) -> list[Point]:
        """The points on these lines that run something."""
        points = self._by_line
        return points[bisect_left(points, first, key=_line) : bisect_right(points, last, key=_line)]

    def surely_bound(self, start: Point, given: Names, within: Callable[[Point], bool]) -> dict[Point, Names]:
        """For each point that can be reached from `start`, the names that every way there has bound."""
        return self._spread(start, given, within, certain=True)

    def _spread(self, start: Point, given: Names, within: Callable[[Point], bool], certain: bool) -> dict[Point, Names]:
        states, waiting = {start: given}, deque([start])
        while waiting:
            point = waiting.popleft()
            after = interrupted = before = states[point]
            if (usage := self.usage[point]).writes:
                after = (before | (usage.binds if certain else usage.writes)) - usage.deletes
                interrupted = before - usage.deletes if certain else before | usage.writes
            for successor in filter(within, point.exits):
                state = interrupted if successor is point.on_error else after
                if (known := states.get(successor)) is not None:
                    state = state & known if certain else state | known
                if state != known:
                    states[successor] = state
                    waiting.append(successor)
        return states

    def _find_live(self, points: list[Point]) -> dict[Point, Names]:
        live: dict[Point, Names] = dict.fromkeys(points, frozenset())
        changed = True
        while changed:
            changed = False
            for point in points:
                usage = self.usage[point]
                if usage is _NO_USAGE and not point.on_error and len(point.successors) == 1:
                    names = live[point.successors[0]]
                else:
                    names = frozenset().union(*(live[successor] for successor in point.successors)) - usage.binds
                    names = names.union(usage.reads, live[point.on_error] if point.on_error else ())
                changed |= len(names) != len(live[point])
                live[point] = names
        return live


def reachable_from(start: Point) -> set[Point]:
    seen, waiting = {start}, [start]
    while waiting:
        fresh = set(waiting.pop().exits) - seen
        seen |= fresh
        waiting += fresh
    return seen


def _line(point: Point) -> int:
    return point.line


def _usage_at(point: Point, statement: Any) -> Usage:
    match point.step:
        case "nothing":
            return _NO_USAGE
        case "statement":
            return usage_of(statement)
        case "loop":
            return usage_of(statement.test)
        case "items":
            return usage_of(*statement.items)
        case "pattern" | "guard":
            return usage_of(getattr(statement.cases[point.clause], point.step))
        case "catch" | "unbind":
            handler = statement.handlers[point.clause]
            names = {handler.name} if handler.name else set()
            if point.step == "unbind":
                return Usage(writes=names, deletes=names)
            return Usage(reads=usage_of(handler.type).reads, binds=names, writes=names)
    return usage_of(getattr(statement, point.step))
