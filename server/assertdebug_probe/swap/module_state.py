"""Notices and undoes what a run did to the modules' caches and counters, so that it cannot mislead the next."""

import contextlib
import enum
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from assertdebug_probe.host.places import Places
from assertdebug_probe.rendering.digests import digest_of
from assertdebug_probe.rendering.render import own_dict, render

_MAX_ITEMS = 2000
_MAX_NESTED = 300
_MAX_MODULES = 25
_SCALARS = frozenset((int, float, bool, str, type(None)))
_ABSENT = object()


class _Variables:
    """The names of a module or a class, and what they were bound to."""

    def __init__(self, label: str, owner: Any) -> None:
        self._label, self._owner = label, owner
        self.save()

    def save(self) -> None:
        self.saved = dict(vars(self._owner))
        self._plain = [item for item in self.saved.items() if _is_plain(item[1]) and not _is_special(item[0])]

    def _changed_names(self) -> list[str]:
        now, saved = vars(self._owner), self.saved
        if _are_equal(now, saved):
            return []
        changed = (name for name in {*now, *saved} if now.get(name, _ABSENT) is not saved.get(name, _ABSENT))
        return [name for name in changed if not _is_special(name) and type(now.get(name)) is not ModuleType]

    def changes(self) -> list[tuple[str, Any]]:
        now, saved = vars(self._owner), self.saved
        return [
            (f"{self._label}{name}", now.get(name, ...))
            for name in self._changed_names()
            if digest_of(now.get(name, ...)) != digest_of(saved.get(name, ...))
        ]

    def restore(self) -> None:
        for name in self._changed_names():
            self._bind(name, self.saved.get(name, _ABSENT))

    def restore_plain_data(self) -> None:
        now = vars(self._owner)
        for name, value in self._plain:
            if now.get(name, _ABSENT) is not value:
                self._bind(name, value)

    def _bind(self, name: str, value: object) -> None:
        with contextlib.suppress(Exception):
            if value is _ABSENT:
                delattr(self._owner, name)
            else:
                setattr(self._owner, name, value)


class _Contents:
    """What a container held, or the attributes that an object had."""

    def __init__(self, label: str, live: Any) -> None:
        self._label, self._live = label, live
        self.save()

    def save(self) -> None:
        self._saved = self._live.copy()

    def changes(self) -> list[tuple[str, Any]]:
        live = self._live
        return [] if _are_equal(live, self._saved) else [(self._label, list(live) if type(live) is deque else live)]

    def restore(self) -> None:
        live = self._live
        if not _are_equal(live, self._saved):
            live.clear()
            (live.extend if type(live) in (list, deque) else live.update)(self._saved)


class ModuleState:
    """A module's variables, those of its classes, and the containers and the project's objects that they lead to."""

    def __init__(self, module: ModuleType, places: Places, seen: set[int]) -> None:
        """Containers whose id is in `seen` belong to another state, and this one adds its own."""
        self.module, self._places = module, places
        classes = {id(value): value for value in vars(module).values() if _is_class_of(value, module)}
        self._variables = [_Variables("", module), *(_Variables(f"{one.__name__}.", one) for one in classes.values())]
        named = [item for one in self._variables for item in one.saved.items() if not _is_special(item[0])]
        direct = list(self._containers(named))
        self._direct = [_Contents(label, live) for label, live in direct]
        self.parts: list[_Variables | _Contents] = [*self._variables]
        queue, room = deque(direct), len(direct) + _MAX_NESTED
        own = {id(live): part for (_, live), part in reversed([*zip(direct, self._direct, strict=True)])}
        while queue and room:
            label, live = queue.popleft()
            if id(live) not in seen:
                seen.add(id(live))
                room -= 1
                self.parts.append(own.get(id(live)) or _Contents(label, live))
                if len(queue) < room:
                    queue += self._containers(_items(label, live))

    def _containers(self, named: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
        for label, value in named:
            if _is_container(value):
                yield label, value
            elif self._is_record(value) and _is_container(attributes := own_dict(value)):
                yield label, attributes

    def _is_record(self, value: object) -> bool:
        kind = type(value)
        if issubclass(kind, type | enum.Enum | ModuleType):
            return False
        return kind is SimpleNamespace or bool(_project_path(_home_of(kind), self._places))

    def restore_plain_data(self) -> None:
        """Quick, and spares the objects that a shared fixture has put in place."""
        for variables in self._variables:
            variables.restore_plain_data()
        for contents in self._direct:
            contents.restore()

    def saved_parts(self) -> "set[_Variables | _Contents]":
        return {*self.parts, *self._direct}


class ProjectState:
    """The target's module and the project's modules nearest to it, as they were just after they were imported."""

    def __init__(self, module: ModuleType, places: Places) -> None:
        self._places = places
        self._seen: set[int] = set()
        self._near = [ModuleState(one, places, self._seen) for one in _nearest(module, places)]
        self._far: list[ModuleState] = []
        self._untouched: list[_Variables | _Contents] = []
        self._loaded: set[str] = set()

    def of(self, namespace: dict[str, Any]) -> ModuleState | None:
        """A module that is not among the nearest is taken as it is now, and its changes are not listed."""
        known = next((state for state in (*self._near, *self._far) if vars(state.module) is namespace), None)
        module = sys.modules.get(namespace.get("__name__", ""))
        if known is None and module and vars(module) is namespace:
            self._far.append(known := ModuleState(module, self._places, self._seen))
        return known

    def importing(self, begins: bool) -> None:
        """What a late import does, such as to register a class, is never done again. So it must not be undone."""
        with contextlib.suppress(RuntimeError, KeyError):  # Another thread changed something. The import must go on.
            self._follow_import(begins)

    def _follow_import(self, begins: bool) -> None:
        if begins:
            parts = (part for state in (*self._near, *self._far) for part in state.saved_parts())
            self._untouched, self._loaded = [part for part in parts if not part.changes()], set(sys.modules)
            return
        for part in self._untouched:
            part.save()
        for name in sorted(sys.modules.keys() - self._loaded):
            if len(self._near) < 2 * _MAX_MODULES and _project_path(sys.modules[name], self._places):
                self._near.append(ModuleState(sys.modules[name], self._places, self._seen))

    def changes(self) -> list[str]:
        """The same in any process, whatever else the modules hold."""
        return sorted(digest_of(change) for state in self._near for part in state.parts for change in part.changes())

    def restore(self) -> None:
        _restore((*self._near, *self._far))

    @contextlib.contextmanager
    def put_back_afterwards(self) -> Iterator[None]:
        """Shared fixtures that are still up count on what they have set."""
        changed = [state for state in (*self._near, *self._far) if any(part.changes() for part in state.parts)]
        found = [ModuleState(state.module, self._places, set()) for state in changed]
        try:
            yield
        finally:
            self.restore()
            _restore(found)


def saved_data(values: Iterable[object], places: Places) -> Callable[[], None]:
    """Gives what puts the lists, dicts and sets among them back as they are now, with all that they lead to."""
    holder = ModuleType("data")
    containers = filter(_is_container, (list(value) if type(value) is tuple else value for value in values))
    named = {f"value{number}": container for number, container in enumerate(containers)}
    vars(holder).update(named)
    return partial(_restore, [ModuleState(holder, places, set())] if named else [])


def _restore(states: Iterable[ModuleState]) -> None:
    for state in states:
        for part in state.parts:
            part.restore()


def _nearest(module: ModuleType, places: Places) -> list[ModuleType]:
    found = [module]
    for near in found:
        for value in list(vars(near).values()):
            kind = type(value)
            is_defined = kind is FunctionType or issubclass(kind, type)
            home = value if kind is ModuleType else _home_of(value if is_defined else kind)
            if len(found) < _MAX_MODULES and _project_path(home, places) and home not in found:
                found.append(home)
    return found


def _home_of(definition: object) -> Any:
    name = getattr(definition, "__module__", None)
    return sys.modules.get(name) if type(name) is str else None


def _project_path(module: object, places: Places) -> str | None:
    filename = vars(module).get("__file__") if type(module) is ModuleType else None
    return places.project_path(filename) if isinstance(filename, str) else None


def _items(label: str, container: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(container, set):
        pairs = container.items() if isinstance(container, dict) else enumerate(container)
        yield from ((f"{label}[{render(key, 40)}]", item) for key, item in pairs if type(item) not in _SCALARS)


def _are_equal(live: Any, saved: Any) -> bool:
    try:
        return bool(live == saved)
    except Exception:
        return False  # Items that cannot be compared are not the same items.


def _is_special(name: object) -> bool:
    return not isinstance(name, str) or (name.startswith("__") and name.endswith("__"))


def _is_plain(value: object) -> bool:
    return type(value) in _SCALARS or _is_container(value)


def _is_container(value: Any) -> bool:
    kind = type(value)
    is_known = kind in (list, dict, set, deque) or (issubclass(kind, dict) and kind.__module__ == "collections")
    return is_known and len(value) <= _MAX_ITEMS


def _is_class_of(value: Any, module: ModuleType) -> bool:
    is_class = issubclass(type(value), type) and not issubclass(type(value), enum.EnumMeta)
    return is_class and vars(value).get("__module__") == module.__name__
