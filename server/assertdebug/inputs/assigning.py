"""Changes the arguments of one input, so that an expression over them takes a given value."""

import ast
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import Any

from assertdebug.inputs.literals import Built, items_of
from assertdebug.inputs.reckoning import MISFITS, Unknown, field_of, index_of, reckon

LONGEST = 20_000
_DRAWS_FOR_ITEMS = 8
_KEEPS_THE_VALUE = ("abs", "bool", "dict", "float", "int", "round", "str")
_KEEPS_THE_ITEMS = ("frozenset", "list", "reversed", "set", "sorted", "tuple")
_TIDIES = ("casefold", "lower", "lstrip", "removeprefix", "removesuffix", "replace", "rstrip", "strip", "upper")

Values = dict[str, Any]


class Arguments:
    """`draw` gives fresh arguments, from which new items are taken. Methods raise Unknown, or one of MISFITS."""

    def __init__(self, draw: Callable[[], Values], random: Random) -> None:
        self.values, self.random = draw(), random
        self._draw = draw

    def of(self, node: ast.expr) -> Any:
        return reckon(node, self.values)

    def assign(self, node: ast.expr, value: Any) -> None:
        with suppress(Unknown, *MISFITS):
            value = _like(self.of(node), value)
        match node:
            case ast.Name(name) if name in self.values:
                self.values[name] = value
            case ast.Tuple(parts):
                for part, item in zip(parts, value, strict=True):
                    self.assign(part, item)
            case ast.Attribute(owner, name) if isinstance(built := self.of(owner), Built):
                self.assign(
                    owner, Built(built.name, tuple({**dict(built.fields), field_of(built, name): value}.items()))
                )
            case ast.Subscript(ast.Call(ast.Name("range"), limits), ast.Name(pick)):
                start = self.of(limits[0]) if len(limits) > 1 else 0
                if self.of(stop := limits[len(limits) > 1]) <= value:
                    self.assign(stop, value + 1)
                self.values[pick] = value - start
            case ast.Subscript(whole, index) | ast.Call(ast.Attribute(whole, "get"), [index, *_]):
                self._assign_item(whole, index, value)
            case ast.UnaryOp(ast.USub(), operand):
                self.assign(operand, -value)
            case ast.BinOp(left, how, right):
                self._assign_operand(left, how, right, value)
            case ast.Call(ast.Name(name), [argument, *_]):
                self._assign_argument(name, argument, value)
            case ast.Call(ast.Attribute(owner, name), arguments):
                self._assign_owner(owner, name, [*map(self.of, arguments)], value)
            case _:
                raise Unknown

    def _assign_item(self, whole: ast.expr, index: ast.expr, value: Any) -> None:
        key = index_of(index, self.of(whole), self.values)
        if isinstance(self.of(whole), dict):
            self.assign(whole, {**self.of(whole), key: value})
            return
        if isinstance(key, int) and not -len(self.of(whole)) <= key < len(self.of(whole)):
            self.resize(whole, abs(key) + 1)
        items = list(self.of(whole))
        items[key] = value
        self.assign(whole, items)

    def _assign_operand(self, left: ast.expr, how: ast.operator, right: ast.expr, value: Any) -> None:
        try:
            self.assign(left, self._left_operand(left, how, self.of(right), value))
        except Unknown:
            if isinstance(how, ast.Sub):
                self.assign(right, self.of(left) - value)
            elif isinstance(how, ast.Add | ast.Mult | ast.BitAnd):
                self.assign(right, self._left_operand(right, how, self.of(left), value))
            else:
                raise

    def _left_operand(self, left: ast.expr, how: ast.operator, right: Any, value: Any) -> Any:
        match how:
            case ast.Add():
                return value - right
            case ast.Sub():
                return value + right
            case ast.Mult():
                return value / right
            case ast.Div() | ast.FloorDiv():
                return value * right
            case ast.Mod():
                return (self.of(left) // right + self.random.randint(0, 3)) * right + value
            case ast.BitAnd():
                return self.of(left) & ~right | value
            case ast.Pow() if value >= 0:
                return value ** (1 / right)
        raise Unknown

    def _assign_argument(self, function: str, argument: ast.expr, value: Any) -> None:
        if function == "len":
            self.resize(argument, value)
        elif function in _KEEPS_THE_VALUE + _KEEPS_THE_ITEMS:
            self.assign(argument, value * self.random.choice((1, -1)) if function == "abs" else value)
        elif function == "ord":
            self.assign(argument, chr(value))
        elif function in ("sum", "min", "max"):
            first, *rest = items_of(self.of(argument)) or self.new_items(argument, 1)
            if function == "sum":
                self.assign(argument, [_like(first, value - sum(rest)), *rest])
            else:
                limit = min if function == "max" else max
                self.assign(argument, [_like(first, item) for item in (value, *(limit(one, value) for one in rest))])
        else:
            raise Unknown

    def _assign_owner(self, owner: ast.expr, method: str, arguments: list[Any], value: Any) -> None:
        if method in _TIDIES:
            self.assign(owner, value)
        elif method in ("split", "rsplit", "splitlines"):
            separator = "\n" if method == "splitlines" else next(iter(arguments), None)
            words = (word.replace(separator, "") if separator else "".join(word.split()) for word in value)
            self.assign(owner, (separator or " ").join(word or "a" for word in words))
        elif method == "count" and value <= LONGEST:
            items = [item for item in self.of(owner) if item != arguments[0]]
            self.assign(owner, items + arguments[:1] * value)
        else:
            raise Unknown

    def resize(self, node: ast.expr, length: int) -> None:
        now = self.of(node)
        if not 0 <= length <= LONGEST:
            raise ValueError("no such length")
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "str" and type(self.of(node.args[0])) is int:
            self.assign(node.args[0], int("".join(self.random.choices("123456789", k=min(length, 100)))))
            return
        items = items_of(now)[:length]
        more = self.new_items(node, length - len(items))
        if isinstance(now, str) and self.random.random() < 0.4:
            more[1:-1:3] = self.random.choice("   \n") * len(more[1:-1:3])  # A long text is mostly one of many words.
        if isinstance(now, set | frozenset | dict):
            more = list(islice(_others(more, set(items)), len(more)))
        self.assign(node, items + more)

    def new_items(self, node: ast.expr, number: int) -> list[Any]:
        """Like those that it holds in other inputs."""
        pool: list[Any] = []
        for _ in range(_DRAWS_FOR_ITEMS if number else 0):
            with suppress(*MISFITS):
                pool += items_of(reckon(node, self._draw()))
        # A text that is measured is often stripped first.
        pool = [item for item in pool if item not in ("\n", "\t", "")] or pool
        if not number:
            return []
        # Drawn from all of the pool, every long value would hold every item.
        return self.random.choices(self.random.choices(pool, k=self.random.choice((1, 3, 50))), k=number)


def _others(samples: list[Any], taken: set[Any]) -> Iterator[Any]:
    """Items like `samples` that all differ."""
    for number, sample in zip(count(), samples * 3):
        if sample in taken and isinstance(sample, str):
            sample += str(number)
        elif sample in taken and isinstance(sample, int | float):
            sample += len(taken) + number
        if sample not in taken:
            taken.add(sample)
            yield sample


def _like(now: Any, value: Any) -> Any:
    """`value` as the type of what it replaces."""
    if type(now) is type(value) or value is None or isinstance(now, bool):
        return value
    if isinstance(now, int) and isinstance(value, float):
        return math.ceil(value) if value > now else math.floor(value)
    if isinstance(now, str | bytes) and isinstance(value, list):
        return "".join(value) if isinstance(now, str) else bytes(value)
    if isinstance(now, dict):
        entries = list(now.values()) or [None]
        return {key: now.get(key, entries[index % len(entries)]) for index, key in enumerate(value)}
    return type(now)(value) if isinstance(now, int | float | str | list | tuple | set | frozenset) else value
