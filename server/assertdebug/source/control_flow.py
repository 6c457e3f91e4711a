"""A function's control-flow graph, built with astroid. Basic blocks and liveness are both read from it."""

import ast
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from assertdebug.values.code import Target
from assertdebug.values.errors import RunError

Place = tuple[int, int]
"""Where a statement starts: its line, and its column in UTF-8 bytes."""
Step = Literal[
    "nothing", "statement", "test", "loop", "iter", "target", "items", "subject", "pattern", "guard", "catch", "unbind"
]
"""What a point runs: a simple statement, or one part of a compound one. `loop` is the test of a `while`."""

_DEEPEST_COPIED_FINALLY = 2


@dataclass(eq=False, slots=True)
class Point:
    """`clause` numbers the `case` or `except` that it belongs to. A point with no `on_error` cannot raise."""

    place: Place
    successors: list["Point"]
    on_error: "Point | None" = None
    step: Step = "nothing"
    clause: int = 0

    @property
    def line(self) -> int:
        return self.place[0]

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
    """The way through one statement. `end` is reached only if it finishes without a jump.

    `last_line` is that of its header, if it has a body.
    """

    start: Point
    end: Point
    landings: Landings
    last_line: int

    @property
    def first(self) -> Point:
        return self.start.successors[0]


@lru_cache(maxsize=16)
def control_flow(target: Target) -> "Graph":
    """The graph is shared: do not change it."""
    try:
        return Graph(_parse(target))
    except RecursionError:
        raise RunError(f"{target.qualname} is nested too deeply to trace.", "Split its deepest expression.") from None


class Graph:
    """`passages` is in source order, and has every statement but the docstring.

    A `finally` has a copy of its points for each way into it. Its passages are those of the ordinary way.
    """

    def __init__(self, function: Any) -> None:
        self.points: list[Point] = []
        self.passages: dict[Place, Passage] = {}
        self._finally_depth = 0
        self.exit, escape = self._point((0, 0), []), self._point((0, 0), [])
        self.entry = self._block(function.body, self.exit, Landings(self.exit, escape))
        self.passages = dict(sorted(self.passages.items()))

    def _point(
        self,
        place: Place,
        successors: Sequence[Point | None],
        on_error: Point | None = None,
        step: Step = "nothing",
        clause: int = 0,
    ) -> Point:
        self.points.append(Point(place, list(filter(None, successors)), on_error, step, clause))
        return self.points[-1]

    def _block(self, statements: Sequence[Any], after: Point, landings: Landings) -> Point:
        for node in reversed(statements):
            end = self._point(_place(node), [after])
            after = self._point(end.place, [self._statement(node, end, landings)])
            self.passages[end.place] = Passage(after, end, landings, _last_own_line(node))
        return after

    def _statement(self, node: Any, end: Point, landings: Landings) -> Point:
        def run(step: Step, *successors: Point | None) -> Point:
            return self._point(end.place, successors, landings.on_error, step)

        match _kind(node):
            case "If":
                return run("test", self._block(node.body, end, landings), self._block(node.orelse, end, landings))
            case "For" | "While" as kind:
                header = run("loop" if kind == "While" else "nothing")
                body = self._block(node.body, header, replace(landings, on_break=end, on_continue=header))
                otherwise = self._block(node.orelse, end, landings)
                if kind == "While":
                    header.successors += [body] if _is_always_true(node.test) else [body, otherwise]
                    return header
                header.successors += [run("target", body), otherwise]
                return run("iter", header)
            case "With":
                if not all(_opens_file(manager) for manager, _ in node.items):
                    # Any other context manager may swallow an exception.
                    landings = replace(landings, on_error=self._point(end.place, [end, landings.on_error]))
                return run("items", self._block(node.body, end, landings))
            case "Match":
                return run("subject", self._cases(node, end, landings))
            case "Try" | "TryStar":
                return self._try(node, end, landings)
            case "Return" | "Break" | "Continue" as kind:
                return run("statement", getattr(landings, f"on_{kind.lower()}"))
        return run("statement", None if _always_raises(node) else end)

    def _cases(self, node: Any, end: Point, landings: Landings) -> Point:
        following = end
        for number, case in reversed(list(enumerate(node.cases))):
            body = self._block(case.body, end, landings)
            guard = self._point(end.place, [body, case.guard and following], landings.on_error, "guard", number)
            matched = self._point(end.place, [guard], landings.on_error, "pattern", number)
            always = _kind(case.pattern) == "MatchAs" and not case.pattern.pattern
            following = self._point(end.place, [matched] if always else [matched, following])
        return following

    def _try(self, node: Any, end: Point, outer: Landings) -> Point:
        inner, after = self._finally(node.finalbody, end, outer)
        dispatch = self._point(end.place, [inner.on_error])
        # Several `except*` clauses can run for one group.
        handled = after if _kind(node) == "Try" else self._point(end.place, [after, dispatch])
        for number, handler in enumerate(node.handlers):
            dispatch.successors.append(self._handler(end.place, number, handler.body, handled, inner))
        body = self._block(node.body, self._block(node.orelse, after, inner), replace(inner, on_error=dispatch))
        return self._point(end.place, [body])

    def _finally(self, statements: Sequence[Any], end: Point, outer: Landings) -> tuple[Landings, Point]:
        """Where the jumps out of a `try` go first, and where its end goes."""
        self._finally_depth += 1
        if statements and self._finally_depth > _DEEPEST_COPIED_FINALLY:
            # Copies of copies multiply, so here one serves every way.
            after = self._block(statements, self._point(end.place, [end, *vars(outer).values()]), outer)
            inner = _rerouted(outer, lambda _: after)
        else:
            inner = _rerouted(outer, lambda landing: self._block(statements, landing, outer))
            after = self._block(statements, end, outer)
        self._finally_depth -= 1
        return inner, after

    def _handler(self, place: Place, number: int, statements: Sequence[Any], after: Point, landings: Landings) -> Point:
        def unbind(landing: Point) -> Point:
            return self._point(place, [landing], None, "unbind", number)

        body = self._block(statements, unbind(after), _rerouted(landings, unbind))
        return self._point(place, [body], landings.on_error, "catch", number)


def _rerouted(landings: Landings, through: Callable[[Point], Point]) -> Landings:
    return Landings(
        through(landings.on_return),
        through(landings.on_error),
        landings.on_break and through(landings.on_break),
        landings.on_continue and through(landings.on_continue),
    )


def _parse(target: Target) -> Any:
    """Only the function, at its own lines: astroid takes seconds over a large file."""
    import astroid.rebuilder

    lines = [target.source.line(number) for number in range(target.line, target.last_line + 1)]
    indented = lines[0].rpartition("\f")[2][:1] in (" ", "\t")
    padding = "\n" * (target.line - 1 - indented) + ("if 1:\n" if indented else "")
    text = padding + "\n".join(lines) + "\n"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # `astroid.parse` would dedent the text, which moves columns, and first spend 0.15 s on the built-ins.
        module = astroid.rebuilder.TreeRebuilder(astroid.MANAGER, data=text).visit_module(
            ast.parse(text), "", "", False
        )
    return module.body[0].body[0] if indented else module.body[0]


def _kind(node: Any) -> str:
    return type(node).__name__.removeprefix("Async")


def _place(statement: Any) -> Place:
    """astroid puts a decorated function at its first decorator; `ast`, which the probe uses, at its `def`."""
    return (statement.position or statement).lineno, statement.col_offset


def _last_own_line(statement: Any) -> int:
    match _kind(statement):
        case "If" | "While":
            last = statement.test
        case "For":
            last = statement.iter
        case "Match":
            last = statement.subject
        case "With":
            last = statement.items[-1][1] or statement.items[-1][0]
        case "FunctionDef" | "ClassDef" | "Try" | "TryStar":
            return _place(statement)[0]
        case _:
            last = statement
    return int(last.end_lineno)


def _is_always_true(test: Any) -> bool:
    return _kind(test) == "Const" and bool(test.value)


def _always_raises(statement: Any) -> bool:
    if _kind(statement) == "Expr" and _called_name(statement.value) == "exit":
        return bool(statement.value.func.as_string() == "sys.exit")
    return _kind(statement) == "Raise"


def _opens_file(manager: Any) -> bool:
    return _called_name(manager) == "open"


def _called_name(node: Any) -> str:
    return getattr(node.func, "attrname", getattr(node.func, "name", "")) if _kind(node) == "Call" else ""
