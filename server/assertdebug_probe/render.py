"""Turns values into bounded text without running any of the user's code.

A `__repr__`, a property or an iteration may fill a cache, run a query or never end. So objects are shown by their
stored attributes, containers are read through their built-in base type, and `repr` is left to types known to be inert.
"""

import collections
import enum
import re
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

MAX_TEXT = 240
MAX_ITEMS = 24
MAX_DEPTH = 3
_FIRST_ITEMS, _LAST_ITEMS = 8, 3
_MAX_INT_BITS = 700

SCALARS = frozenset({int, float, bool, complex, type(None)})
_ATOMS = SCALARS | {str, bytes}
_INERT_MODULES = frozenset({"datetime", "decimal", "fractions", "pathlib", "uuid", "re", "ipaddress", "zoneinfo"})
_INERT_TYPES = frozenset(map(id, (float, complex, bool, type(None), range, type(...), type(NotImplemented))))
_NAMED_TYPES: tuple[type, ...] = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.GeneratorType,
    types.CoroutineType,
)
_MANGLING = re.compile(r"^_[A-Z][A-Za-z0-9]*(?=__)")
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", collections.deque: "[]"}
_BRACKETS |= dict.fromkeys(_VIEWS, "[]")


class _Rendered(str):
    __slots__ = ()


class _Ends(list[Any]):
    """Of a long list: its first items, its last items, and its length."""

    __slots__ = ()


def freeze(value: Any) -> Any:
    """Something that `render` will show as `value` is now. Plain data is only copied: most of it is never shown."""
    kind = type(value)
    if kind is str or kind is bytes:
        if len(value) <= MAX_TEXT:
            return value
    elif kind is list and len(value) > MAX_ITEMS:
        ends = _Ends(value[:_FIRST_ITEMS] + value[-_LAST_ITEMS:])
        if _ATOMS.issuperset(map(type, ends)):
            ends.append(len(value))
            return ends
    elif kind is list or kind is set or kind is tuple:
        if len(value) <= MAX_ITEMS and _ATOMS.issuperset(map(type, value)):
            return kind(value)
    elif kind is dict and len(value) <= MAX_ITEMS and _ATOMS.issuperset(map(type, (*value, *value.values()))):
        return value.copy()
    return _Rendered(render(value))


def render(value: Any, limit: int = MAX_TEXT) -> str:
    if type(value) is _Rendered:
        return str(value)
    if type(value) is int and value.bit_length() <= _MAX_INT_BITS:
        return repr(value)
    try:
        text = _text(value, limit, ())
    except Exception:  # Another thread changed it, or the stack is nearly full.
        text = f"<{_name(type(value))}>"
    return text if len(text) <= limit + 60 else f"{text[:limit]}…"


def _name(kind: type) -> str:
    return str(type.__dict__["__name__"].__get__(kind))


def _text(value: Any, room: int, parents: tuple[int, ...]) -> str:
    kind = type(value)
    if kind is int:
        return repr(value) if value.bit_length() <= _MAX_INT_BITS else f"<int of {value.bit_length():,} bits>"
    if kind is str or kind is bytes or kind is bytearray:
        shown = max(room, 20)
        return repr(value) if len(value) <= shown else f"{value[:shown]!r}… (length {len(value):,})"
    if id(kind) in _INERT_TYPES:
        return repr(value)
    if id(value) in parents:
        return "<cycle>"
    inside = (*parents, id(value))
    if kind is _Ends:
        return _sequence("[]", value[:_FIRST_ITEMS], value[_FIRST_ITEMS:-1], value[-1], room, inside)
    if issubclass(kind, enum.Enum):
        return f"{_name(kind)}.{stored_attributes(value).get('_name_')}"
    module = str(type.__dict__["__module__"].__get__(kind))
    package = module.partition(".")[0]
    if package in _INERT_MODULES:
        return repr(value)
    if package in ("numpy", "pandas") and (table := _table(value, package, room, inside)):
        return table
    if module == "unittest.mock":
        return f"<{_name(kind)}>"
    return _container(value, room, inside) or _object(value, room, inside)


def _container(value: Any, room: int, parents: tuple[int, ...]) -> str | None:
    kind = type(value)
    if issubclass(kind, dict):
        ordered: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
        pairs, size = islice(ordered.items(value), MAX_ITEMS), dict.__len__(value)
        entries = (f"{_text(key, 40, parents)}: {_text(item, room // 2, parents)}" for key, item in pairs)
        text = _joined("{}", entries, size, room, parents)
        return text if kind is dict else f"{_name(kind)}({text})"
    base = next((base for base in _BRACKETS if issubclass(kind, base)), None)
    if base is None:
        return None
    size = base.__len__(value)
    fields = _class_attribute(kind, "_fields") if base is tuple else None
    if type(fields) is tuple:
        return _record(kind, dict(zip(fields, base.__iter__(value), strict=False)), room, parents)
    has_end = size > MAX_ITEMS and base in (list, tuple)
    last = base.__getitem__(value, slice(-_LAST_ITEMS, None)) if has_end else ()
    brackets = ("(", ",)") if base is tuple and size == 1 else _BRACKETS[base]
    text = _sequence(
        brackets, islice(base.__iter__(value), _FIRST_ITEMS if has_end else MAX_ITEMS), last, size, room, parents
    )
    if kind is list or kind is tuple or (kind is set and size):
        return text
    return f"{_name(kind)}({text if size else ''})"


def _sequence(
    brackets: Any, first: Iterable[Any], last: Iterable[Any], size: int, room: int, parents: tuple[int, ...]
) -> str:
    each = room if size == 1 else room // 2
    end = [_text(item, 20, parents) for item in last] if len(parents) <= MAX_DEPTH else []
    return _joined(brackets, (_text(item, each, parents) for item in first), size, room, parents, end)


def _joined(
    brackets: Any, parts: Iterator[str], size: int, room: int, parents: tuple[int, ...], end: Iterable[str] = ()
) -> str:
    if size and len(parents) > MAX_DEPTH:
        return f"{brackets[0]}…{brackets[1]}"
    shown = []
    room -= sum(map(len, end))
    for part in parts:
        shown.append(part)
        room -= len(part) + 2
        if room < 0:
            break
    if len(shown) == size:
        return f"{brackets[0]}{', '.join(shown)}{brackets[1]}"
    count = "" if brackets == ("", "") else f" ({size:,} items)"
    return f"{brackets[0]}{', '.join([*shown, '…', *end])}{brackets[1]}{count}"


def _record(kind: type, fields: dict[str, Any], room: int, parents: tuple[int, ...]) -> str:
    each = room if len(fields) == 1 else room // 2
    parts = (f"{name}={_text(item, each, parents)}" for name, item in fields.items())
    return f"{_name(kind)}({_joined(('', ''), parts, len(fields), room, parents)})"


def _object(value: Any, room: int, parents: tuple[int, ...]) -> str:
    kind = type(value)
    if issubclass(kind, type):
        return f"<class {_name(value)}>"
    if any(kind is named for named in _NAMED_TYPES):
        return f"<{_name(kind)} {value.__name__}>"
    if kind is types.MethodType:
        return _text(value.__func__, room, parents)
    if issubclass(kind, types.ModuleType):
        return f"<module {stored_attributes(value).get('__name__')}>"
    if kind is slice:
        return f"slice{_text((value.start, value.stop, value.step), room, parents)}"
    if issubclass(kind, BaseException):
        arguments = BaseException.__dict__["args"].__get__(value)
        return _name(kind) + _sequence("()", arguments, (), len(arguments), room, parents)
    plain: dict[type, Callable[[Any], Any]] = {str: str.__str__, int: int.__int__, float: float.__float__}
    for base, exact in plain.items():
        if issubclass(kind, base):
            return f"{_name(kind)}({_text(exact(value), room, parents)})"
    attributes = stored_attributes(value).items()
    fields = {_MANGLING.sub("", name): item for name, item in attributes if not name.startswith("__")}
    return _record(kind, fields, room, parents) if fields else f"<{_name(kind)}>"


def _class_attribute(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def stored_attributes(value: Any) -> dict[str, Any]:
    """What is in its `__dict__` and its slots; no property runs."""
    kind, attributes = type(value), {}
    descriptor = _class_attribute(kind, "__dict__")
    if type(descriptor) in (types.GetSetDescriptorType, types.MemberDescriptorType):
        attributes.update(descriptor.__get__(value))
    for base in kind.__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is types.MemberDescriptorType:
                try:
                    attributes[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return attributes


def _table(value: Any, package: str, room: int, parents: tuple[int, ...]) -> str | None:
    """Shape, type and head, at a cost that does not grow with the data."""
    library, kind = sys.modules[package], type(value)
    if package == "numpy":
        if issubclass(kind, library.ndarray):
            small = value.size <= MAX_ITEMS
            items = _text(value.tolist() if small else value.flat[:8].tolist(), room // 2, parents[-1:])
            return f"array({items if small else items[:-1] + ', …]'}, shape={value.shape}, dtype={value.dtype})"
        return repr(value) if issubclass(kind, library.number | library.bool_ | library.dtype) else None
    if issubclass(kind, library.DataFrame):
        head = value.iloc[:3, :6]
        columns = (
            f"{_text(name, 20, parents)} {column.dtype}: {_text(column.tolist(), 40, parents[-1:])}"
            for name, column in head.items()
        )
        return f"DataFrame(shape={value.shape}, head={_joined('{}', columns, value.shape[1], room - 60, parents[-1:])})"
    if issubclass(kind, library.Series | library.Index):
        head = (value.iloc if issubclass(kind, library.Series) else value)[:5].tolist()
        return f"{_name(kind)}(length={len(value)}, dtype={value.dtype}, head={_text(head, room // 2, parents[-1:])})"
    return repr(value) if issubclass(kind, library.Timestamp | library.Timedelta) else None
