"""Makes arguments that take each branch of a function: at its boundary, next to it, and far beyond."""

import ast
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from random import Random
from typing import Any

from assertdebug.inputs.assigning import Arguments, Values
from assertdebug.inputs.conditions import PICK, Conditions, Goal, called, compared
from assertdebug.inputs.literals import Built, items_of
from assertdebug.inputs.patterns import text_matching
from assertdebug.inputs.reckoning import MISFITS, Unknown, reckon

_ROUNDS = 12
_FARTHEST_TURN = 8
_ATTEMPTS = 4
_STRETCHES = ((2, True), (2, False), (0, True), (1, True))
# A number that only may be a threshold is not worth a long run.
_SMALLEST_LIMIT, _LONGEST_LIMIT, _LARGEST_LIMIT = 9, 500, 100_000
OPPOSITES: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
}
OPPOSITES |= {after: before for before, after in OPPOSITES.items()}
_MIRRORS: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_CLASSES = {
    **dict.fromkeys(("isdigit", "isdecimal", "isnumeric"), "0123456789"),
    **dict.fromkeys(("isalpha", "isalnum", "isidentifier", "islower", "isascii"), "abcxyz"),
    "isupper": "ABCXYZ",
    "isspace": " \t",
}


def steered(conditions: Conditions, draw: Callable[[], Values], random: Random) -> Iterator[Values]:
    """Each goal in turn, round after round. The values may not fit the parameters' types."""
    goals, limits = list(conditions.goals), _limits(conditions)
    random.shuffle(goals)
    random.shuffle(limits)
    for turn in range(_ROUNDS):
        for goal in goals:
            yield _towards(goal, turn, draw, random)
        for limit in limits if turn < len(_STRETCHES) else ():
            distance, grows = _STRETCHES[turn]
            helm = _Helm(draw, random, distance)
            helm.stretch(limit, grows)
            yield helm.result


def _limits(conditions: Conditions) -> list[Any]:
    found = []
    for node in conditions.limits:
        with suppress(Unknown, *MISFITS):
            value = reckon(node, {})
            is_size = type(value) in (int, float) and _SMALLEST_LIMIT <= abs(value) <= _LARGEST_LIMIT
            found += [value] * (is_size or (isinstance(value, str) and 1 < len(value) <= 60))
    return list(dict.fromkeys(found))


def _towards(goal: Goal, turn: int, draw: Callable[[], Values], random: Random) -> Values:
    for _ in range(_ATTEMPTS):
        helm = _Helm(draw, random, turn)
        for test, truth in goal[:-1]:
            helm.ensure(test, truth)
        helm.force(*goal[-1])
        for test, truth in goal:
            if helm.outcome(test) is (not truth):
                helm.force(test, truth)
        if all(helm.outcome(test) in (truth, None) for test, truth in goal):
            break
    return helm.result


class _Helm(Arguments):
    """`turn` picks the distance from a boundary: none, one step, or far."""

    def __init__(self, draw: Callable[[], Values], random: Random, turn: int) -> None:
        super().__init__(draw, random)
        self._turn = turn
        self._names = list(self.values)

    @property
    def result(self) -> Values:
        return {name: self.values[name] for name in self._names}

    def outcome(self, test: ast.expr) -> bool | None:
        try:
            return bool(self.of(test))
        except (Unknown, *MISFITS):
            return None

    def ensure(self, test: ast.expr, truth: bool) -> None:
        if self.outcome(test) is not truth:
            self.force(test, truth)

    def force(self, test: ast.expr, truth: bool) -> None:
        for name in {node.id for node in ast.walk(test) if isinstance(node, ast.Name)}:
            if name.startswith(PICK):
                self.values.setdefault(name, self._turn)
        with suppress(Unknown, *MISFITS):
            self._force(test, truth)

    def stretch(self, limit: Any, grows: bool) -> None:
        """Takes some argument, or all, past a number, or puts a text into it. A collection `grows`, or an item does."""
        for name in self._names if self.random.random() < 0.5 else self.random.choices(self._names):
            with suppress(Unknown, *MISFITS):
                self._stretch(ast.Name(name), limit, grows)

    def _stretch(self, node: ast.expr, limit: Any, grows: bool) -> None:
        now, bound = self.of(node), ast.Constant(limit)
        can_grow = isinstance(limit, int) and 0 < limit <= _LONGEST_LIMIT
        if isinstance(now, Built):
            self._stretch(ast.Attribute(node, self.random.choice(now.fields)[0]), limit, grows)
        elif type(now) in (int, float):
            self._force(compared(node, ast.GtE, bound), True)
        elif isinstance(now, str) and isinstance(limit, str):
            self.assign(node, (limit + now, now + limit, now + limit + now)[self._turn])
        elif can_grow and (isinstance(now, str) or grows):
            self._force(compared(called("len", node), ast.GtE, bound), True)
        elif not isinstance(now, str):
            key = self.random.choice(list(now) if isinstance(now, dict) else range(len(now)))
            self._stretch(ast.Subscript(node, ast.Constant(key)), limit, True)

    def _force(self, test: ast.expr, truth: bool) -> None:
        match test:
            case ast.UnaryOp(ast.Not(), inner):
                self._force(inner, not truth)
            case ast.Call(ast.Name("bool"), [inner]):
                self._force(inner, truth)
            case ast.BoolOp(how, parts) if isinstance(how, ast.And) == truth:
                at_boundary = self.random.choice(parts)
                for part in parts:
                    (self.force if part is at_boundary else self.ensure)(part, truth)
                for part in parts:
                    self.ensure(part, truth)
            case ast.BoolOp(_, parts):
                *before, deciding = parts[: 1 + (self._turn + self.random.randrange(len(parts))) % len(parts)]
                for part in before:
                    self.ensure(part, not truth)
                self._force(deciding, truth)
            case ast.Compare(left, [order], [right]):
                self._compare(left, type(order) if truth else OPPOSITES[type(order)], right)
            case ast.Compare(left, orders, rest):
                pairs = zip(pairwise([left, *rest]), orders, strict=True)
                self._force(ast.BoolOp(ast.And(), [compared(a, type(order), b) for (a, b), order in pairs]), truth)
            case ast.Call(ast.Attribute(text, "startswith" | "endswith" as end), [parts]) if truth:
                part = self.random.choice(options) if isinstance(options := self.of(parts), tuple) else options
                self.assign(text, part + self.of(text) if end == "startswith" else self.of(text) + part)
            case ast.Call(ast.Attribute(text, name), []) if truth and name in _CLASSES:
                self.assign(text, "".join(self.random.choices(_CLASSES[name], k=len(self.of(text)) or 1)))
            case ast.Call(ast.Attribute(ast.Name("re")), [pattern, *_, text]) | ast.Call(
                ast.Attribute(ast.Call(ast.Attribute(ast.Name("re"), "compile"), [pattern, *_])), [*_, text]
            ):
                if truth:
                    self.assign(
                        test.args[1] if _has_flags(test) else text, text_matching(self.of(pattern), self.random)
                    )
            case _ if type(self.of(test)) is bool:
                self.assign(test, truth)
            case _ if isinstance(self.of(test), int | float):
                self._compare(test, ast.NotEq if truth else ast.Eq, ast.Constant(0))
            case _ if bool(self.of(test)) != truth:
                self.resize(test, int(truth))

    def _compare(self, left: ast.expr, order: type, right: ast.expr) -> None:
        if order in (ast.Is, ast.IsNot) and isinstance(left, ast.Call) and ast.unparse(right) == "None":
            self._force(left, order is ast.IsNot)
        elif order is ast.In:
            self._include(left, right)
        elif order is ast.NotIn:
            self._exclude(left, right)
        else:
            try:
                self.assign(left, self._beside(self.of(right), order, left))
            except Unknown:
                self.assign(right, self._beside(self.of(left), _MIRRORS.get(order, order), right))

    def _beside(self, bound: Any, order: type, node: ast.expr) -> Any:
        """A value for `node` that stands in this order to `bound`."""
        if order in (ast.Eq, ast.Is) or (isinstance(bound, str) and order in (ast.LtE, ast.GtE)):
            return bound
        if isinstance(bound, str):
            return bound[:-1] if order is ast.Lt else f"{bound}z"
        is_whole = type(self.of(node)) is int
        sign = self.random.choice((1, -1)) if order is ast.NotEq else 1 if order in (ast.Gt, ast.GtE) else -1
        step = 1 if is_whole else min(abs(bound) or 1, 1) / 100
        edge = (math.ceil(bound) if sign > 0 else math.floor(bound)) if is_whole else bound
        edge += sign * step * (edge == bound and order not in (ast.LtE, ast.GtE))
        if self._turn % 3 < 2 or order is ast.NotEq:
            return edge + sign * step * (self._turn % 3 == 1)
        # Far towards zero stops short of it, where other inputs abound.
        far = (
            edge / 2
            if sign * edge < 0
            else edge * (10 if self._turn == _FARTHEST_TURN else 3) + sign * self.random.randint(3, 9)
        )
        return int(far) if is_whole else far

    def _include(self, item: ast.expr, holder: ast.expr) -> None:
        items = self.of(holder)
        with suppress(Unknown, IndexError):
            self.assign(item, self.random.choice(items_of(items)))
            return
        if isinstance(items, dict):
            self.assign(holder, {**items, self.of(item): self.random.choice(list(items.values()))})
            return
        listed = items_of(items)
        listed.insert(self.random.randint(0, len(listed)), self.of(item))
        self.assign(holder, listed)

    def _exclude(self, item: ast.expr, holder: ast.expr) -> None:
        unwanted, items = self.of(item), self.of(holder)
        if unwanted in items:
            kept = [one for one in items_of(items) if one != unwanted]
            self.assign(holder, items.replace(unwanted, "") if isinstance(items, str) else kept)


def _has_flags(call: ast.Call) -> bool:
    """As in `re.match(pattern, text, re.I)`, where the text is not the last argument."""
    return len(call.args) == 3 and ast.unparse(call.func) in ("re.match", "re.fullmatch", "re.search", "re.findall")
