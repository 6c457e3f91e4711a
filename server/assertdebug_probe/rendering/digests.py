"""Forms of a value that the server can compare: a literal for plain data, and a digest for anything."""

import ast
import contextlib
import enum
import hashlib
import inspect
import math
import re
import sys
from collections import OrderedDict
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

from assertdebug_probe.protocol.scratch_files import PREFIX
from assertdebug_probe.rendering.render import render, stored_attributes

_MAX_LITERAL = 2000
_MAX_DIGESTED = 20_000
_MAX_PARTS, _SMALL = 2000, 12
_ATOMS = (str, bytes, int, float, complex, bool, range, type(None))
_HEAP_TYPE = 1 << 9
_MAX_ATTRIBUTES = 30
_BUILT_IN = (dict, list, tuple, set, frozenset, str, bytes, int, float, BaseException)
_SCRATCH_NAME = re.compile(rf"{PREFIX}\w+")


def literal_of(value: Any) -> str | None:
    """An expression for plain data."""
    if not _is_plain(value, [_MAX_LITERAL]):
        return None
    with contextlib.suppress(ValueError, SyntaxError, RecursionError):
        text = repr(value)
        ast.literal_eval(text)
        return text if len(text) <= _MAX_LITERAL else None
    return None


def _is_plain(value: Any, room: list[int]) -> bool:
    room[0] -= 1
    kind = type(value)
    if kind in (list, tuple, set, dict):
        items = [*value, *value.values()] if kind is dict else value
        return room[0] > _MAX_LITERAL // 2 and all(_is_plain(item, room) for item in items)
    return kind in (int, bool, str, bytes, complex, type(None)) or (kind is float and math.isfinite(value))


def digest_of(value: Any) -> str:
    text = _SCRATCH_NAME.sub("", _canonical(value, [_MAX_DIGESTED], 0))  # It is in every `tmp_path`.
    return hashlib.sha1(text.encode("utf-8", "replace")).hexdigest()[:16]


def digests_by_attribute(variables: dict[str, object]) -> dict[str, str]:
    """To tell what a call changes. What it leaves alone, such as a time of creation, may differ in each call."""
    found: dict[str, str] = {}
    for name, value in variables.items():
        is_whole = (
            issubclass(type(value), _BUILT_IN) or type(value).__module__.partition(".")[0] in sys.stdlib_module_names
        )
        attributes = {} if is_whole or callable(value) else stored_attributes(value)
        parts = attributes if 0 < len(attributes) <= _MAX_ATTRIBUTES else {"": value}
        found |= {f"{name}.{attribute}": digest_of(part) for attribute, part in parts.items()}
    return found


def parts_of(variables: dict[str, object]) -> dict[str, str]:
    """The innermost values, each by the expression that reads it. Shallow ones come first."""
    parts: dict[str, str] = {}
    pending, seen = list(variables.items()), set[int]()
    for name, value in islice(pending, _MAX_PARTS):
        if isinstance(value, dict):
            inner = [(f"{name}[{render(key)}]", item) for key, item in dict.items(value)]
        elif isinstance(value, list | tuple):
            inner = [(f"{name}[{index}]", item) for index, item in enumerate(value)]
        else:
            attributes = {} if callable(value) or inspect.ismodule(value) else stored_attributes(value)
            inner = [(f"{name}.{attribute}", item) for attribute, item in attributes.items()]
        if not inner or _is_plain(value, [_MAX_LITERAL // 2 + _SMALL]):
            parts[name] = render(value)
        elif id(value) not in seen:
            seen.add(id(value))
            pending += inner
    return parts


def whole_digest_of(value: Any) -> str | None:
    """None unless equal digests mean equal values: nothing is cut short, hidden in C code, or out of its order."""
    parts: list[object] = []
    numbers: dict[int, int] = {}
    pending = [value]
    for one in pending:
        kind = type(one)
        if len(pending) > _MAX_DIGESTED:
            return None
        if kind in _ATOMS or issubclass(kind, type | enum.Enum):
            parts.append(hex(one) if kind is int else repr(one))
        elif kind is re.Pattern:
            parts.append((one.pattern, one.flags))
        elif kind is ModuleType or (kind is FunctionType and "<" not in one.__qualname__):
            parts.append(id(one))
        elif id(one) in numbers:
            parts.append(numbers[id(one)])
        elif (contents := _contents(one)) is None:
            return None
        else:
            numbers[id(one)] = len(numbers)
            parts.append((kind.__qualname__, len(contents)))
            pending += contents
    return hashlib.sha1(ascii(parts).encode()).hexdigest()


def _contents(value: Any) -> list[Any] | None:
    kind = type(value)
    if kind is MethodType:
        return [value.__self__, value.__func__]
    built_in = [base for base in kind.__mro__[:-1] if not base.__flags__ & _HEAP_TYPE]
    if built_in[-1:] not in ([], [list], [tuple], [set], [frozenset], [dict], [str], [int]) or kind is object:
        return None
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names and not built_in:
        return None
    own = [*value.keys(), *value.values()] if isinstance(value, dict) else []
    own += [repr(value)] if isinstance(value, str | int) else list(value) if built_in and not own else []
    return own + [part for item in stored_attributes(value).items() for part in item]


def _canonical(value: Any, room: list[int], depth: int) -> str:
    room[0] -= 1
    kind = type(value)
    if room[0] < 0 or depth > 12:
        return "…"

    def each(items: Any) -> list[str]:
        return [_canonical(item, room, depth + 1) for item in islice(items, max(room[0], 0))]

    if kind in (str, bytes, float, bool, type(None)):
        return repr(value)
    if kind is int:
        return hex(value)
    if issubclass(kind, OrderedDict):
        return f"{kind.__name__}{each(OrderedDict.items(value))}"
    if issubclass(kind, dict):
        return f"{kind.__name__}{sorted(each(dict.items(value)))}"
    if issubclass(kind, set | frozenset):
        return f"{kind.__name__}{sorted(each(value))}"
    if issubclass(kind, list | tuple):
        return f"{kind.__name__}{each(value)}"
    attributes = {} if callable(value) or inspect.ismodule(value) else stored_attributes(value)
    if (
        attributes
        and not issubclass(kind, str | int | float | BaseException)
        and kind.__module__.partition(".")[0] not in sys.stdlib_module_names
    ):
        return kind.__name__ + _canonical(attributes, room, depth + 1)
    return render(value, 2000)
