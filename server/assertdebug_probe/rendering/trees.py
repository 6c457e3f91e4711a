"""Keeps a value as it is now: its text, and those of its parts, so that it can be expanded afterwards."""

from collections.abc import Sequence
from typing import Any

from assertdebug_probe.protocol.events import Value
from assertdebug_probe.rendering.libraries import Verbatim
from assertdebug_probe.rendering.render import (
    ATOMS,
    FIRST_ITEMS,
    LAST_ITEMS,
    MAX_ITEMS,
    MAX_TEXT,
    Ends,
    has_parts,
    parts_of,
    render,
)

USUAL_ROOM, AMPLE_ROOM = 24, 400
"""For parts that are not plain numbers or strings."""


class _Tree(Verbatim):
    parts: Sequence[tuple[str, Any]] | None = ()
    """None if there was no room for them."""


def freeze(value: Any, room: int = 0) -> Any:
    """Something that `render` will show as `value` is now. Plain data is only copied: most of it is never shown."""
    kind = type(value)
    if kind is list and len(value) > MAX_ITEMS:
        ends = Ends(value[:FIRST_ITEMS] + value[-LAST_ITEMS:])
        if ATOMS.issuperset(map(type, ends)):
            ends.append(len(value))
            return ends
    elif kind is list or kind is set or kind is tuple:
        if len(value) <= MAX_ITEMS and ATOMS.issuperset(map(type, value)):
            return kind(value)
    elif kind is dict:
        if len(value) <= MAX_ITEMS and ATOMS.issuperset(map(type, (*value, *value.values()))):
            return value.copy()
    elif kind in ATOMS and (not (kind is str or kind is bytes) or len(value) <= MAX_TEXT):
        return value
    tree = _Tree(render(value))
    if has_parts(value):
        tree.parts = None
        _grow(tree, value, room)
    return tree


def _grow(root: _Tree, whole: Any, room: int) -> None:
    """Level by level. A value gets all its parts, or none."""
    waiting, seen = [(root, whole)], {id(whole)}
    for tree, value in waiting:
        if room <= 0:
            return
        parts = [(label, item, freeze(item)) for label, item in parts_of(value)]
        tree.parts = [(label, frozen) for label, _, frozen in parts]
        inner = [(frozen, item) for _, item, frozen in parts if type(frozen) is _Tree and frozen.parts is None]
        waiting += (one for one in inner if id(one[1]) not in seen)
        seen.update(id(item) for _, item in inner)
        room -= 1 + len(inner)


class Table:
    """Numbers frozen values for the wire. Equal ones share a number, and a part comes before its whole."""

    def __init__(self) -> None:
        self.values: list[Value] = []
        self._numbers: dict[object, int] = {}

    def number(self, frozen: Any) -> int:
        text = render(frozen)
        if type(frozen) is _Tree:
            parts = None if frozen.parts is None else self._numbered(frozen.parts)
            return self._add((text, parts), (text, parts))
        # A copy's text says all that its parts do, unless it is cut.
        key = text if "…" not in text or type(frozen) is Ends else object()
        if key in self._numbers:
            return self._numbers[key]
        return self._add(key, (text, self._numbered(parts_of(frozen)) if has_parts(frozen) else ()))

    def _numbered(self, parts: Sequence[tuple[str, Any]]) -> tuple[tuple[str, int], ...]:
        return tuple((label, self.number(item)) for label, item in parts)

    def _add(self, key: object, value: Value) -> int:
        number = self._numbers.setdefault(key, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number
