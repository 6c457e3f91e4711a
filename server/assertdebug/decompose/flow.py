"""A function's control-flow graph, with the variables that are live and bound at each point."""

import ast
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeGuard

from assertdebug.decompose.usage import Usage, called_name, declared, usage_of
from assertdebug.source.syntax import FunctionNode, parameters

Names = frozenset[str]


@dataclass(eq=False)
class Point:
    """A simple statement, or the header of a compound one. A point with no `on_error` runs nothing."""

    line: int
    successors: list["Point"]
    on_error: "Point | None" = None
    usage: Usage = field(default_factory=Usage)
    live: Names = frozenset()

    @property
    def exits(self) -> list["Point"]:
        return [*self.successors, self.on_error] if self.on_error else self.successors

    def leads_straight_to(self, other: "Point | None") -> bool:
        point = self
        while point is not other and not point.on_error and len(point.successors) == 1:
            point = point.successors[0]
        return point is other


@dataclass(frozen=True)
class Landings:
    """Where each kind of jump goes."""

    on_return: Point
    on_error: Point
    on_break: Point | None = None
    on_continue: Point | None = None


@dataclass(frozen=True)
class Passage:
    """The way through one statement. `end` is reached only if it finishes without a jump."""

    start: Point
    end: Point
    landings: Landings


class Flow:
    def __init__(self, function: FunctionNode) -> None:
        self.points: list[Point] = []
        self.passages: dict[ast.stmt, Passage] = {}
        self.exit = self._point(0, [])
        self.escape = self._point(0, [])
        entry = self._block(function.body, self.exit, Landings(self.exit, self.escape))
        self.parameters = frozenset(parameter.arg for parameter in parameters(function))
        written = frozenset(name for point in self.points for name in point.usage.writes)
        self.variables = (self.parameters | written) - declared(function, ast.Global) - declared(function, ast.Nonlocal)
        self.bound = surely_bound(entry, self.parameters, lambda _: True)
        self.maybe_bound = _spread(entry, self.parameters, lambda _: True, certain=False)
        self._find_live()

    def _point(
        self, line: int, successors: list[Point], on_error: Point | None = None, usage: Usage | None = None
    ) -> Point:
        self.points.append(Point(line, successors, on_error, usage or Usage()))
        return self.points[-1]

    def _block(self, statements: Sequence[ast.stmt], after: Point, landings: Landings) -> Point:
        for statement in reversed(statements):
            end = self._point(statement.lineno, [after])
            after = self._point(statement.lineno, [self._statement(statement, end, landings)])
            self.passages[statement] = Passage(after, end, landings)
        return after

    def _statement(self, node: ast.stmt, end: Point, landings: Landings) -> Point:
        def run(successors: list[Point | None], *parts: ast.AST | None) -> Point:
            return self._point(node.lineno, list(filter(None, successors)), landings.on_error, usage_of(*parts))

        if isinstance(node, ast.If):
            return run([self._block(node.body, end, landings), self._block(node.orelse, end, landings)], node.test)
        if isinstance(node, ast.While | ast.For | ast.AsyncFor):
            header = run([], node.test if isinstance(node, ast.While) else None)
            body = self._block(node.body, header, replace(landings, on_break=end, on_continue=header))
            otherwise = self._block(node.orelse, end, landings)
            if isinstance(node, ast.While):
                endless = isinstance(node.test, ast.Constant) and node.test.value
                header.successors += [body] if endless else [body, otherwise]
                return header
            header.successors += [run([body], node.target), otherwise]
            return run([header], node.iter)
        if isinstance(node, ast.With | ast.AsyncWith):
            if not all(_opens_file(item.context_expr) for item in node.items):
                # Any other context manager may swallow an exception.
                landings = replace(landings, on_error=self._point(node.lineno, [end, landings.on_error]))
            return run([self._block(node.body, end, landings)], *node.items)
        if isinstance(node, ast.Match):
            return run([self._cases(node, end, landings)], node.subject)
        if is_try(node):
            return self._try(node, end, landings)
        jumps = {
            ast.Return: landings.on_return,
            ast.Break: landings.on_break,
            ast.Continue: landings.on_continue,
            ast.Raise: None,
        }
        return run([None if _exits(node) else jumps.get(type(node), end)], node)

    def _cases(self, node: ast.Match, end: Point, landings: Landings) -> Point:
        following = end
        for case in reversed(node.cases):
            body = self._block(case.body, end, landings)
            guard = self._point(
                node.lineno, [body, following] if case.guard else [body], landings.on_error, usage_of(case.guard)
            )
            matched = self._point(node.lineno, [guard], landings.on_error, usage_of(case.pattern))
            always = isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern
            following = self._point(node.lineno, [matched] if always else [matched, following])
        return following

    def _try(self, node: ast.Try, end: Point, outer: Landings) -> Point:
        inner = _rerouted(outer, lambda landing: self._block(node.finalbody, landing, outer))
        after = self._block(node.finalbody, end, outer)
        dispatch = self._point(node.lineno, [inner.on_error])
        # Several `except*` clauses can run for one group.
        handled = after if type(node) is ast.Try else self._point(node.lineno, [after, dispatch])
        dispatch.successors += [self._handler(handler, handled, inner) for handler in node.handlers]
        return self._block(node.body, self._block(node.orelse, after, inner), replace(inner, on_error=dispatch))

    def _handler(self, node: ast.ExceptHandler, after: Point, landings: Landings) -> Point:
        names = {node.name} if node.name else set()

        def unbind(landing: Point) -> Point:
            return self._point(node.lineno, [landing], usage=Usage(writes=names, deletes=names))

        body = self._block(node.body, unbind(after), _rerouted(landings, unbind))
        usage = Usage(reads=usage_of(node.type).reads, binds=names, writes=names)
        return self._point(node.lineno, [body], landings.on_error, usage)

    def _find_live(self) -> None:
        changed = True
        while changed:
            changed = False
            for point in self.points:
                live = frozenset().union(*(successor.live for successor in point.successors)) - point.usage.binds
                live |= point.usage.reads | (point.on_error.live if point.on_error else frozenset())
                changed |= live != point.live
                point.live = live


def is_try(node: ast.AST) -> TypeGuard[ast.Try]:
    """True for `try ... except*` too, which has the same fields and which Python 3.10 lacks."""
    return hasattr(node, "finalbody")


def surely_bound(start: Point, given: Names, within: Callable[[Point], bool]) -> dict[Point, Names]:
    """For each point that can be reached from `start`, the names that every way there has bound."""
    return _spread(start, given, within, certain=True)


def reachable_from(start: Point) -> set[Point]:
    seen, waiting = {start}, [start]
    while waiting:
        fresh = set(waiting.pop().exits) - seen
        seen |= fresh
        waiting += fresh
    return seen


def _spread(start: Point, given: Names, within: Callable[[Point], bool], certain: bool) -> dict[Point, Names]:
    states, waiting = {start: given}, deque([start])
    while waiting:
        point = waiting.popleft()
        before, usage = states[point], point.usage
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


def _rerouted(landings: Landings, through: Callable[[Point], Point]) -> Landings:
    return Landings(
        through(landings.on_return),
        through(landings.on_error),
        landings.on_break and through(landings.on_break),
        landings.on_continue and through(landings.on_continue),
    )


def _exits(node: ast.stmt) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) == "sys.exit"


def _opens_file(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and called_name(node) == "open"
