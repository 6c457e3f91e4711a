"""Turns values into bounded text without running any of the user's code.

A `__repr__`, a property or an iteration may fill a cache, run a query or never end. So objects are shown by their
stored attributes, containers are read through their built-in base type, and `repr` is left to types known to be inert.
"""

import collections
import contextlib
import enum
import re
import types
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice, repeat
from typing import Any

from assertdebug_probe.protocol.scratch_files import PREFIX
from assertdebug_probe.rendering.libraries import Verbatim, module_of, name_of, view_of

MAX_TEXT = 240
MAX_ITEMS = 24
MAX_DEPTH = 3
FIRST_ITEMS, LAST_ITEMS = 8, 3
_MAX_INT_BITS = 700

SCALARS = frozenset({int, float, bool, complex, type(None)})
ATOMS = SCALARS | {str, bytes}
_INERT_MODULES = frozenset({"datetime", "decimal", "fractions", "pathlib", "uuid", "re", "ipaddress", "zoneinfo"})
_INERT_TYPES = frozenset(map(id, (float, complex, bool, type(None), range, type(...), type(NotImplemented))))
_NAMED_TYPES: tuple[type, ...] = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.GeneratorType,
    types.CoroutineType,
)
_MANGLING = re.compile(r"^_[A-Z][A-Za-z0-9]*(?=__)")
_SCRATCH = re.compile(rf"(?:\b[A-Za-z]:)?[/\\][^\s'\"]*?{PREFIX}\w+[/\\]+pytest(?=[/\\])")
_LONGEST_WITH_PATHS = 4000
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", collections.deque: "[]"}
_BRACKETS |= dict.fromkeys(_VIEWS, "[]")
_EXACT: dict[type, Callable[[Any], Any]] = {str: str.__str__, int: int.__int__, float: float.__float__}
_EXACT[bytes] = lambda value: bytes.__getitem__(value, slice(None))
_SHOWING = ("__str__", "__getattribute__", "as_posix", "parts")
_SLOT = types.MemberDescriptorType
_LEAST_ROOM = 16

Parents = tuple[int, ...]


class Ends(list[Any]):
    """Of a long list: its first items, its last items, and its length."""

    __slots__ = ()


def render(value: Any, limit: int = MAX_TEXT) -> str:
    if issubclass(type(value), Verbatim):
        return str(value)
    if type(value) is int and value.bit_length() <= _MAX_INT_BITS:
        return repr(value)
    try:
        text = _text(value, limit, ())
    except Exception:  # Another thread changed it, or the stack is nearly full.
        text = f"<{name_of(type(value))}>"
    return text if len(text) <= limit + 60 else f"{text[:limit]}…"


def _text(value: Any, room: int, parents: Parents) -> str:
    kind = type(value)
    if kind is int:
        return repr(value) if value.bit_length() <= _MAX_INT_BITS else f"<int of {value.bit_length():,} bits>"
    if kind is str or kind is bytes or kind is bytearray:
        shown = max(room, 20)
        value = _without_scratch(value) if kind is str and len(value) <= _LONGEST_WITH_PATHS else value
        return repr(value) if len(value) <= shown else f"{value[:shown]!r}… (length {len(value):,})"
    if id(kind) in _INERT_TYPES:
        return repr(value)
    if kind is Verbatim:
        return value if len(value) <= 2 * room + _LEAST_ROOM else f"{value[: 2 * room + _LEAST_ROOM]}…"
    if id(value) in parents:
        return "<cycle>"
    return _plan(kind).show(value, room, (*parents, id(value)))


def _without_scratch(text: str) -> str:
    """The start of a `tmp_path` is new in each run, and would crowd out the end that tells."""
    return _SCRATCH.sub("<tmp>", text) if PREFIX in text else text


class _Plan:
    """How to show the values of one type. It is worked out once, as it costs more than showing one."""

    def __init__(self, kind: type) -> None:
        self.name = name_of(kind)
        descriptor = _class_attribute(kind, "__dict__")
        self.has_dict = type(descriptor) in (types.GetSetDescriptorType, types.MemberDescriptorType)
        slotted = [vars(base) for base in kind.__mro__ if "__slots__" in vars(base)]
        self.slots = [name for members in slotted for name, slot in members.items() if type(slot) is _SLOT]
        self.show, self.view = _shower(kind), view_of(kind)
        # A plan must not keep its class alive, nor outlive it.
        self._owner = weakref.ref(kind, partial(_plans.pop, id(kind)))


_plans: dict[int, _Plan] = {}


def _plan(kind: type) -> _Plan:
    return _plans.get(id(kind)) or _plans.setdefault(id(kind), _Plan(kind))


def _shower(kind: type) -> Callable[[Any, int, Parents], str]:
    name, module, package = name_of(kind), module_of(kind), _package_of(kind)
    if kind is Ends:
        return lambda ends, *rest: _sequence("[]", ends[:FIRST_ITEMS], ends[FIRST_ITEMS:-1], ends[-1], *rest)
    if issubclass(kind, enum.Enum):
        return lambda value, *_: f"{name}.{stored_attributes(value).get('_name_')}"
    if issubclass(kind, type):
        return lambda value, *_: f"<class {name_of(value)}>"
    if issubclass(kind, BaseException):
        return _exception
    if package in ("numpy", "pandas") and not {"ndarray", "DataFrame", "Series", "Index"} & _names_in(kind):
        is_inert = {"number", "bool", "bool_", "dtype", "Timestamp", "Timedelta", "NaTType", "NAType"} & _names_in(kind)
        return lambda value, *_: repr(value) if is_inert else f"<{name}>"
    if inert := next((base for base in kind.__mro__ if _package_of(base) in _INERT_MODULES), None):
        return partial(_as_its_base, inert)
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


def _package_of(kind: type) -> str:
    return module_of(kind).partition(".")[0]


def _names_in(kind: type) -> set[str]:
    return set(map(name_of, kind.__mro__))


def _as_its_base(base: Any, value: Any, room: int, parents: Parents) -> str:
    """A date, a decimal or a path, also of a class that the user has derived."""
    if base.__repr__ is object.__repr__:  # Such as a time zone's. It gives an address, which differs in each run.
        return f"<{name_of(type(value))}>"
    zone = base.tzinfo.__get__(value) if "tzinfo" in vars(base) else None
    if zone is not None and _package_of(type(zone)) not in _INERT_MODULES:
        names = [name for name in ("year", "month", "day", "hour", "minute", "second") if hasattr(base, name)]
        numbers = ", ".join(str(getattr(base, name).__get__(value)) for name in names)
        return f"{name_of(type(value))}({numbers}, tzinfo={_text(zone, _LEAST_ROOM, parents)})"
    if type(value) is base or _package_of(base) == "decimal" or _package_of(base) == "datetime":
        return _without_scratch(base.__repr__(value))
    # These are written in Python, and would call methods that a subclass may have replaced.
    is_untouched = not any(
        name in vars(base_of) for base_of in type(value).__mro__[: type(value).__mro__.index(base)] for name in _SHOWING
    )
    return _without_scratch(base.__repr__(value)) if is_untouched else _object(value, room, parents)


def _exception(value: Any, room: int, parents: Parents) -> str:
    arguments = BaseException.__dict__["args"].__get__(value)
    return name_of(type(value)) + _sequence("()", arguments, (), len(arguments), room, parents)


def _mapping(value: Any, room: int, parents: Parents) -> str:
    kind = type(value)
    base: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
    entries = ((f"{_text(key, 40, parents)}: ", item) for key, item in islice(base.items(value), MAX_ITEMS))
    text = _joined("{}", entries, dict.__len__(value), room, parents)
    return text if kind is dict else f"{name_of(kind)}({text})"


def _collection(base: Any, value: Any, room: int, parents: Parents) -> str:
    kind, size = type(value), base.__len__(value)
    if kind is list and size <= MAX_ITEMS and SCALARS.issuperset(map(type, value)):
        with contextlib.suppress(ValueError):  # An int with too many digits.
            if len(text := repr(value)) <= room:
                return text
    if base is tuple and kind is not tuple and type(fields := _class_attribute(kind, "_fields")) is tuple:
        entries = zip((f"{field}=" for field in fields), base.__iter__(value), strict=False)
        return name_of(kind) + _joined("()", entries, size, room, parents)
    has_end = size > MAX_ITEMS and base in (list, tuple)
    first = islice(base.__iter__(value), FIRST_ITEMS if has_end else MAX_ITEMS)
    last = base.__getitem__(value, slice(-LAST_ITEMS, None)) if has_end else ()
    text = _sequence(("(", ",)") if base is tuple and size == 1 else _BRACKETS[base], first, last, size, room, parents)
    if kind is list or kind is tuple or (kind is set and size):
        return text
    return f"{name_of(kind)}({text if size else ''})"


def _object(value: Any, room: int, parents: Parents) -> str:
    name = _plan(type(value)).name.replace("ndarray", "array")
    if len(parents) > MAX_DEPTH or room < _LEAST_ROOM:
        return f"{name}(…)"
    fields = _fields(value)
    entries = ((f"{field[1:-1]}: " if field[:1] == "[" else field and f"{field}=", item) for field, item in fields)
    return name + _joined("()", entries, len(fields), room, parents, counted=False) if fields else f"<{name}>"


def _fields(value: Any) -> list[tuple[str, Any]]:
    fields = _plan(type(value)).view(value, stored_attributes(value))
    return [(_MANGLING.sub("", name) if name[:1] == "_" else name, item) for name, item in fields.items()]


def has_parts(value: Any) -> bool:
    if type(value) in ATOMS:
        return False
    show = _plan(type(value)).show
    return type(value) is Ends or show in (_object, _mapping) or getattr(show, "func", None) is _collection


def parts_of(value: Any) -> list[tuple[str, Any]]:
    """Of a value that `has_parts`. Each label is what would follow the value's name to read that part."""
    kind = type(value)
    if kind is Ends:
        return _at_both_ends(value[:FIRST_ITEMS], value[FIRST_ITEMS:-1], value[-1])
    with contextlib.suppress(Exception):  # Another thread changed it.
        if issubclass(kind, dict):
            base: Any = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
            entries = [(f"[{render(key, 60)}]", item) for key, item in islice(base.items(value), MAX_ITEMS)]
            return entries + _and_more(dict.__len__(value) - len(entries))
        if (base := next((base for base in _BRACKETS if issubclass(kind, base)), None)) is None:
            fields = _fields(value)
            shown = fields[: 2 * MAX_ITEMS]
            labelled = [(name if name[:1] == "[" else f".{name or 'items'}", item) for name, item in shown]
            return labelled + _and_more(len(fields) - len(shown))
        size, items = base.__len__(value), list(islice(base.__iter__(value), MAX_ITEMS))
        if base is tuple and type(names := _class_attribute(kind, "_fields")) is tuple:
            return [(f".{name}", item) for name, item in zip(names, items, strict=False)]
        if size > MAX_ITEMS and base in (list, tuple):
            return _at_both_ends(items[:FIRST_ITEMS], base.__getitem__(value, slice(-LAST_ITEMS, None)), size)
        return [(f"[{at}]", item) for at, item in enumerate(items)] + _and_more(size - len(items))
    return []


def _at_both_ends(first: Sequence[Any], last: Sequence[Any], size: int) -> list[tuple[str, Any]]:
    head, tail = (
        [(f"[{at}]", item) for at, item in enumerate(*part)] for part in ((first, 0), (last, size - len(last)))
    )
    return head + _and_more(size - len(first) - len(last)) + tail


def _and_more(count: int) -> list[tuple[str, Any]]:
    return [("…", Verbatim(f"{count:,} more"))] if count else []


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
