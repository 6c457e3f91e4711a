"""Turns argument expressions into plain values and back."""

import ast
import math
import warnings
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Opaque:
    """An expression that only the user's interpreter can evaluate, such as `Colour.RED`."""

    text: str


@dataclass(frozen=True)
class Built:
    """An object, as the call of its class with keyword arguments."""

    name: str
    fields: tuple[tuple[str, Any], ...]


def parse_expression(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read(text: str) -> Any:
    node = parse_expression(text)
    return value_of(node) if node else Opaque(text)


def value_of(node: ast.expr) -> Any:
    try:
        match node:
            case ast.List(elts=items):
                return [value_of(item) for item in items]
            case ast.Tuple(elts=items):
                return tuple(value_of(item) for item in items)
            case ast.Dict(keys=keys, values=values) if all(keys):
                return {value_of(key): value_of(value) for key, value in zip(keys, values, strict=True) if key}
            case ast.Call(func=ast.Name(id="frozenset"), args=[items]):
                return frozenset(ast.literal_eval(items))
            case ast.Call(func=ast.Name(id=name), args=[], keywords=fields) if fields and all(f.arg for f in fields):
                return Built(name, tuple((str(field.arg), value_of(field.value)) for field in fields))
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return Opaque(ast.unparse(node))


def is_plain(value: Any) -> bool:
    """Whether `value` is made of literals alone."""
    if isinstance(value, dict):
        return all(map(is_plain, value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_plain, value))
    return not isinstance(value, Opaque | Built) and value is not ...


def spell(value: Any) -> str:
    """Like `repr`, but always an expression, and the same in every process."""
    match value:
        case Opaque(text):
            return text
        case Built(name, fields):
            return f"{name}({', '.join(f'{field}={spell(item)}' for field, item in fields)})"
        case list():
            return f"[{', '.join(map(spell, value))}]"
        case tuple():
            return f"({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
        case set():
            return f"{{{', '.join(sorted(map(spell, value)))}}}" if value else "set()"
        case frozenset():
            return f"frozenset({spell(set(value))})"
        case dict():
            return f"{{{', '.join(f'{spell(key)}: {spell(item)}' for key, item in value.items())}}}"
        case float() if not math.isfinite(value):
            return f"float('{value}')"
    return repr(value)


def items_of(collection: Any) -> list[Any]:
    """In an order that does not depend on the hash seed."""
    return sorted(collection, key=spell) if isinstance(collection, set | frozenset) else list(collection)
