"""Runs a version of a function to see which checks reach each part of it, and what values pass through."""

import contextlib
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from assertdebug_probe.protocol.screen_operations import Observation, Reach, Shape, Version
from assertdebug_probe.screen.expression_probes import Watcher, visible_variables
from assertdebug_probe.screen.rig import Rig

_PLAIN = (int, float, bool, str, bytes, list, tuple, set, dict)
_LOOKS_A_CHECK = 3
_MAX_MEMBERS = 120
_MOST_VALUES, _LONGEST_VALUE, _MOST_ODDITIES = 5000, 24, 5


def kind_of(value: object) -> str:
    kind = type(value)
    if kind in _PLAIN:
        return kind.__name__
    if value is None:
        return "None"
    if inspect.iscoroutine(value):
        return "coroutine"
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        for base, name in ((dict, "dict"), (frozenset, "set"), (Iterator, "iterator"), (Callable, "callable")):
            if issubclass(kind, base):  # type: ignore[arg-type]
                return name
        if kind.__name__ in ("range", "dict_keys", "dict_values", "dict_items"):
            return "iterable"
    return kind.__name__


class _ShapeWatcher(Watcher):
    def __init__(self, failing: Sequence[int]) -> None:
        super().__init__()
        self._failing = set(failing)
        self._hits: Counter[int] = Counter()
        self._looks: Counter[int] = Counter()
        self._turns: set[tuple[int, bool]] = set()
        self._reach = {True: Counter[object](), False: Counter[object]()}
        self.checks = {True: 0, False: 0}
        self.shapes: dict[int | str, tuple[set[str], set[str]]] = {}
        self.members: dict[str, dict[str, list[str]]] = {}
        self.parameters: dict[int, list[str]] = {}
        self.raised: set[str] = set()
        self._values: dict[tuple[int, str | int], None] = {}
        self._earlier: dict[bool, dict[int, dict[str | int, None]]] = {True: {}, False: {}}

    def enter(self, site: int) -> int:
        self._hits[site] += 1
        if self._hits[site] > _LOOKS_A_CHECK or self._looks[site] > 100:
            return ~site
        self._looks[site] += 1
        if self.sites[site][0] and self._looks[site] < 30:
            for name, value in visible_variables(sys._getframe(1)).items():
                self._see(name, value)
        return site

    def leave(self, entered: int, value: Any) -> Any:
        if type(value) is bool:
            self._turns.add((max(entered, ~entered), value))
        elif (type(value) is str or type(value) is int) and len(self._values) < _MOST_VALUES:
            self._values[max(entered, ~entered), value] = None
        if entered >= 0:
            self._see(entered, value)
            if callable(value) and entered not in self.parameters:
                self.parameters[entered] = _parameters(value)
        return value

    def reach(self, site: int) -> Reach:
        """How many failing and passing checks came here. At a test that always went one way in the failing checks,
        only the passing checks that went the same way count: it is as suspicious as the branch that it chose.
        """
        failing, passing = self._reach[True], self._reach[False]
        ways = [way for way in (site, (site, True), (site, False)) if failing[way] == failing[site]]
        return {"failing": failing[site], "passing": min(passing[way] for way in ways)}

    def oddities(self, site: int) -> tuple[list[str | int], list[str]]:
        """The last short values that only failing checks brought here, and the punctuation that only theirs had."""
        failing, passing = (self._earlier[has_failed].get(site, {}) for has_failed in (True, False))
        odd = [value for value in reversed(failing) if value not in passing]
        short = [one for one in odd if (len(one) <= _LONGEST_VALUE if isinstance(one, str) else abs(one) < 1 << 32)]
        texts = ["".join(one[:200] for one in side if isinstance(one, str)) for side in (odd, passing)]
        marks = [mark for mark in dict.fromkeys(texts[0]) if not mark.isalnum() and mark not in texts[1]]
        return short[:_MOST_ODDITIES], marks[:_MOST_ODDITIES]

    def shape(self, key: int | str) -> Shape:
        kinds, items = self.shapes.get(key, ((), ()))
        return {"kinds": sorted(kinds), "items": sorted(items)}

    def _see(self, key: int | str, value: Any) -> None:
        kinds, items = self.shapes.setdefault(key, (set(), set()))
        kind = kind_of(value)
        kinds.add(kind)
        items.update(_item_kinds(value))
        if type(value) not in _PLAIN and kind == type(value).__name__ and not inspect.ismodule(value):
            members = self.members.setdefault(kind, {})
            for name, member in _members(value, with_class=not members):
                members[name] = sorted({*members.get(name, ()), *member})

    def end_check(self, key: int, error: BaseException | None) -> None:
        for site, value in self._values:
            self._earlier[key in self._failing].setdefault(site, {})[value] = None
        self._values = {}
        if self._hits:
            self._reach[key in self._failing].update([*self._hits, *self._turns])
            self.checks[key in self._failing] += 1
            self._hits, self._turns = Counter(), set()
        if key in self._failing and isinstance(error, Exception) and not isinstance(error, AssertionError):
            self.raised.add(type(error).__name__)


def _item_kinds(value: Any) -> list[str]:
    if type(value) in (list, tuple, set, dict):
        return [kind_of(item) for item in islice(value, 5)]
    return ["str"] if type(value) is str else []


def _members(value: object, with_class: bool) -> Iterator[tuple[str, list[str]]]:
    """Reads no attribute in the ordinary way, which could run a property."""
    with contextlib.suppress(Exception):
        stored = object.__getattribute__(value, "__dict__")
        yield from (
            (name, [kind_of(member)]) for name, member in islice(stored.items(), _MAX_MEMBERS) if name[:2] != "__"
        )
    inherited = (
        (name, member) for base in type(value).__mro__[:-1] for name, member in vars(base).items() if name[:2] != "__"
    )
    for name, member in islice(inherited, _MAX_MEMBERS if with_class else 0):
        is_method = callable(member) or isinstance(member, classmethod)
        yield name, ["callable"] if is_method else [] if hasattr(type(member), "__get__") else [kind_of(member)]


def _parameters(function: Any) -> list[str]:
    if not isinstance(function, type) and type(function).__module__ not in ("builtins", "functools"):
        return []
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return []
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]


def observe(rig: Rig, version: Version) -> Observation:
    watcher = _ShapeWatcher(version["failing"])
    watcher.watch(rig, version, patience=60)
    return {
        "sites": [
            {
                "site": site,
                "reach": watcher.reach(number),
                "shape": watcher.shape(number),
                "parameters": watcher.parameters.get(number, ()),
                "oddities": watcher.oddities(number),
            }
            for number, site in enumerate(watcher.sites)
        ],
        "total": {"failing": watcher.checks[True], "passing": watcher.checks[False]},
        "variables": {name: watcher.shape(name) for name in watcher.shapes if isinstance(name, str)},
        "members": watcher.members,
        "raised": sorted(watcher.raised),
    }
