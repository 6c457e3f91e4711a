"""Undoes what a run did to a module's caches and counters, so that one candidate cannot mislead the next."""

import contextlib
from types import SimpleNamespace
from typing import Any

_MAX_ITEMS = 2000
_SCALARS = (int, float, bool, str, type(None))


class ModuleState:
    """Covers the module's own variables and those of its classes and their instances, one level deep."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        classes = [
            value
            for value in namespace.values()
            if issubclass(type(value), type) and vars(value).get("__module__") == namespace.get("__name__")
        ]
        self._globals = _data(namespace)
        self._attributes = [(owner, name, value) for owner in classes for name, value in _data(vars(owner))]
        values = [value for _, value in self._globals] + [value for _, _, value in self._attributes]
        values += [vars(value) for value in namespace.values() if _is_record(value, namespace.get("__name__"))]
        self._contents = [(value, value.copy()) for value in values if type(value) not in _SCALARS]

    def restore(self) -> None:
        self._namespace.update(self._globals)
        for owner, name, value in self._attributes:
            if vars(owner).get(name) is not value:
                with contextlib.suppress(Exception):
                    setattr(owner, name, value)
        for live, saved in self._contents:
            try:
                if live == saved:
                    continue
            except Exception:
                pass  # Items that cannot be compared are not the same items.
            live.clear()
            (live.extend if type(live) is list else live.update)(saved)


def _data(namespace: Any) -> list[tuple[str, Any]]:
    return [
        (name, value)
        for name, value in namespace.items()
        if not name.startswith("__")
        and (type(value) in _SCALARS or (_is_container(value) and len(value) <= _MAX_ITEMS))
    ]


def _is_container(value: object) -> bool:
    kind = type(value)
    return kind in (list, dict, set) or (issubclass(kind, dict) and kind.__module__ == "collections")


def _is_record(value: object, module: object) -> bool:
    kind = type(value)
    return (
        (kind is SimpleNamespace or kind.__module__ == module)
        and bool(kind.__dictoffset__)
        and not isinstance(value, type)
    )
