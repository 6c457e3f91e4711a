"""Works out a simple expression over plain values. It knows a few built-ins, and calls nothing of the user's."""

import ast
import math
import operator
import string
from collections.abc import Callable, Mapping
from typing import Any

from assertdebug.inputs.conditions import PICK
from assertdebug.inputs.literals import Built, Opaque, items_of

MISFITS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
"""What an expression raises on values that do not suit it."""
_LARGEST = 10**18
_LONGEST_RANGE = 100_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (abs, bool, chr, dict, float, frozenset, int, len, max, min, ord, range, set)},
    **{one.__name__: one for one in (sorted, str, sum)},
    **dict.fromkeys(("list", "reversed"), items_of),
    "tuple": lambda items: tuple(items_of(items)),
    "round": lambda number, digits=None: round(float(number), digits),
}
_METHODS = frozenset(
    {"lower", "upper", "casefold", "strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "count", "find"}
    | {"startswith", "endswith", "get", "removeprefix", "removesuffix"}
    | {name for name in dir(str) if name.startswith("is")}
)


class Unknown(Exception):
    """Only a run could tell."""


def reckon(node: ast.expr, values: Mapping[str, Any]) -> Any:
    """Raises Unknown, or one of MISFITS."""

    def of(part: ast.expr | None) -> Any:
        return part and reckon(part, values)

    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in values:
            return values[name]
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return {ast.Tuple: tuple, ast.List: list, ast.Set: set}[type(node)](map(of, items))
        case ast.Dict(keys, entries):
            return {of(key): getattr(entry, "value", None) for key, entry in zip(keys, entries, strict=True) if key}
        case ast.Attribute(ast.Name(owner), name) if owner not in values:
            found = getattr({"string": string, "math": math}.get(owner), name, None)
            return found if isinstance(found, str | float) else Opaque(f"{owner}.{name}")
        case ast.Attribute(owner, name) if isinstance(built := of(owner), Built):
            return dict(built.fields)[field_of(built, name)]
        case ast.Subscript(whole, index):
            items = of(whole)
            return items[index_of(index, items, values)]
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](of(operand))
        case ast.BinOp(left, how, right):
            return _arithmetic(of(left), type(how), of(right))
        case ast.BoolOp(how, parts):
            for value in map(of, parts[:-1]):
                if bool(value) == isinstance(how, ast.Or):
                    return value
            return of(parts[-1])
        case ast.Compare(left, orders, rest):
            sides = [of(left), *map(of, rest)]
            return all(_OPERATORS[type(order)](*sides[at : at + 2]) for at, order in enumerate(orders))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*map(of, arguments))
            if not isinstance(result, range) or len(result) <= _LONGEST_RANGE:
                return result
        case ast.Call(ast.Attribute(owner, name), arguments, []) if name in _METHODS:
            return getattr(of(owner), name)(*map(of, arguments))
    raise Unknown


def index_of(index: ast.expr, items: Any, values: Mapping[str, Any]) -> Any:
    match index:
        case ast.Name(name) if name.startswith(PICK):
            return values.get(name, 0) % max(len(items), 1)
        case ast.Slice():
            return slice(*(part and reckon(part, values) for part in (index.lower, index.upper, index.step)))
    return reckon(index, values)


def field_of(built: Built, attribute: str) -> str:
    """An attribute is taken to hold the constructor's argument of that name."""
    for name, _ in built.fields:
        if name.lstrip("_") == attribute.lstrip("_"):
            return name
    raise Unknown


def _arithmetic(left: Any, how: type, right: Any) -> Any:
    """Never builds anything large."""
    if how not in (ast.Add, ast.Sub, ast.BitOr, ast.BitAnd):
        if not all(isinstance(side, int | float) and abs(side) <= _LARGEST for side in (left, right)):
            raise Unknown
        if how is ast.MatMult or (how in (ast.Pow, ast.LShift) and abs(right) > 64):
            raise Unknown
    return _OPERATORS[how](left, right)
