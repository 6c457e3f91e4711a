"""Turns values into bounded text without running any of the user's code.

A `__repr__`, a property or an iteration may fill a cache, run a query or never end. So objects are shown by their
stored attributes, containers are read through their built-in base type, and `repr` is left to types known to be inert.
"""

import collections
import contextlib
import enum
import re
import sys
import types
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, repeat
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
_EXACT: dict[type, Callable[[Any], Any]] = {str: str.__str__, int: int.__int__, float: float.__float__}
_SLOT = types.MemberDescriptorType
_LEAST_ROOM = 16

Parents = tuple[int, ...]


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


def _text(value: Any, room: int, parents: Parents) -> str:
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
    return _plan(kind).show(value, room, (*parents, id(value)))


class _Plan:
    """How to show the values of one type. It is worked out once, as it costs more than showing one."""

    def __init__(self, kind: type) -> None:
        self.name = _name(kind)
        descriptor = _class_attribute(kind, "__dict__")
        self.has_dict = type(descriptor) in (types.GetSetDescriptorType, types.MemberDescriptorType)
        slotted = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
        self.slots = [name for members in slotted for name, slot in members.items() if type(slot) is _SLOT]
        self.show = _shower(kind)
        # A plan must not keep its class alive, nor outlive it.
        self._owner = weakref.ref(kind, partial(_plans.pop, id(kind)))


_plans: dict[int, _Plan] = {}


def _plan(kind: type) -> _Plan:
    return _plans.get(id(kind)) or _plans.setdefault(id(kind), _Plan(kind))


def _shower(kind: type) -> Callable[[Any, int, Parents], str]:
    name, module = _name(kind), str(type.__dict__["__module__"].__get__(kind))
    package = module.partition(".")[0]
    if kind is _Ends:
        return lambda ends, *rest: _sequence("[]", ends[:_FIRST_ITEMS], ends[_FIRST_ITEMS:-1], ends[-1], *rest)
    if issubclass(kind, enum.Enum):
        return lambda value, *_: f"{name}.{stored_attributes(value).get('_name_')}"
    if issubclass(kind, type):
        return lambda value, *_: f"<class {_name(value)}>"
    if issubclass(kind, BaseException):
        return _exception
    if package in _INERT_MODULES:
        return lambda value, *_: repr(value)
    if package in ("numpy", "pandas"):
        return lambda value, *rest: _table(value, package, *rest) or f"<{name}>"
    if module == "freezegun.api" and name in ("FakeDate", "FakeDatetime"):
        return lambda value, *_: repr(value)
    if module == "unittest.mock":
        return lambda *_: f"<{name}>"
    if issubclass(kind, dict):
        return _mapping
    if base := next((base for base in _BRACKETS if issubclass(kind, base)), None):
        return partial(_collection, base)
    if any(kind is named for named in _NAMED_TYPES):
        return lambda value, *_: f"<{name} {value.__name__}>"
    if kind is types.MethodType:
        return lambda value, *rest: _text(value.__func__, *rest)
    if issubclass(kind, types.ModuleType):
        return lambda value, *_: f"<module {stored_attributes(value).get('__name__')}>"
    if kind is slice:
        return lambda value, *rest: f"slice{_text((value.start, value.stop, value.step), *rest)}"
    if exact := next((exact for base, exact in _EXACT.items() if issubclass(kind, base)), None):
        return lambda value, *rest: f"{name}({_text(exact(value), *rest)})"
    return _object


def _exception(value: Any, room: int, parents: Parents) -> str:
    arguments = BaseException.__dict__["args"].__get__(value)
    return _name(type(value)) + _sequence("()", arguments, (), len(arguments), room, parents)


def _mapping(value: Any, room: int, parents: Parents) -> str:
    kind = type(value)
    base: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
    entries = ((f"{_text(key, 40, parents)}: ", item) for key, item in islice(base.items(value), MAX_ITEMS))
    text = _joined("{}", entries, dict.__len__(value), room, parents)
    return text if kind is dict else f"{_name(kind)}({text})"


def _collection(base: Any, value: Any, room: int, parents: Parents) -> str:
    kind, size = type(value), base.__len__(value)
    if kind is list and size <= MAX_ITEMS and SCALARS.issuperset(map(type, value)):
        with contextlib.suppress(ValueError):  # An int with too many digits.
            if len(text := repr(value)) <= room:
                return text
    if base is tuple and kind is not tuple and type(fields := _class_attribute(kind, "_fields")) is tuple:
        entries = zip((f"{field}=" for field in fields), base.__iter__(value), strict=False)
        return _name(kind) + _joined("()", entries, size, room, parents)
    has_end = size > MAX_ITEMS and base in (list, tuple)
    first = islice(base.__iter__(value), _FIRST_ITEMS if has_end else MAX_ITEMS)
    last = base.__getitem__(value, slice(-_LAST_ITEMS, None)) if has_end else ()
    text = _sequence(("(", ",)") if base is tuple and size == 1 else _BRACKETS[base], first, last, size, room, parents)
    if kind is list or kind is tuple or (kind is set and size):
        return text
    return f"{_name(kind)}({text if size else ''})"


def _object(value: Any, room: int, parents: Parents) -> str:
    name = _plan(type(value)).name
    if len(parents) > MAX_DEPTH or room < _LEAST_ROOM:
        return f"{name}(…)"
    fields = [field for field in stored_attributes(value).items() if not field[0].startswith("__")]
    entries = ((f"{_MANGLING.sub('', field) if field[:1] == '_' else field}=", item) for field, item in fields)
    return name + _joined("()", entries, len(fields), room, parents, counted=False) if fields else f"<{name}>"


def _sequence(brackets: Any, first: Iterable[Any], last: Iterable[Any], size: int, room: int, parents: Parents) -> str:
    return _joined(brackets, zip(repeat(""), first), size, room, parents, last)


def _joined(
    brackets: Any,
    entries: Iterable[tuple[str, Any]],
    size: int,
    room: int,
    parents: Parents,
    last: Iterable[Any] = (),
    counted: bool = True,
) -> str:
    """Each item gets at most half the room that is left, so the cost follows the length of the text."""
    if size and len(parents) > MAX_DEPTH:
        return f"{brackets[0]}…{brackets[1]}"
    shown: list[str] = []
    end = [_text(item, _LEAST_ROOM, parents) for item in last]
    room -= sum(map(len, end))
    for label, item in entries:
        shown.append(label + _text(item, room if len(shown) == size - 1 else room // 2, parents))
        room -= len(shown[-1]) + 2
        if room < 0:
            break
    if len(shown) == size:
        return f"{brackets[0]}{', '.join(shown)}{brackets[1]}"
    return f"{brackets[0]}{', '.join([*shown, '…', *end])}{brackets[1]}" + f" ({size:,} items)" * counted


def _class_attribute(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def own_dict(value: Any) -> Any:
    """The object's `__dict__` itself, or None; no property runs."""
    return object.__getattribute__(value, "__dict__") if _plan(type(value)).has_dict else None


def stored_attributes(value: Any) -> dict[str, Any]:
    """What is in its `__dict__` and its slots; no property runs."""
    kind = type(value)
    plan = _plan(kind)
    attributes = dict(object.__getattribute__(value, "__dict__")) if plan.has_dict else {}
    for name in plan.slots:
        with contextlib.suppress(AttributeError):
            if type(slot := _class_attribute(kind, name)) is _SLOT:
                attributes[name] = slot.__get__(value)
    return attributes


def _table(value: Any, package: str, room: int, parents: Parents) -> str | None:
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
        columns = ((f"{_text(name, 20, parents)} {column.dtype}: ", column.tolist()) for name, column in head.items())
        return f"DataFrame(shape={value.shape}, head={_joined('{}', columns, value.shape[1], room - 60, parents[-1:])})"
    if issubclass(kind, library.Series | library.Index):
        head = (value.iloc if issubclass(kind, library.Series) else value)[:5].tolist()
        return f"{_name(kind)}(length={len(value)}, dtype={value.dtype}, head={_text(head, room // 2, parents[-1:])})"
    return repr(value) if issubclass(kind, library.Timestamp | library.Timedelta) else None
