"""Says where two large values first differ. As in `render`, none of the user's code runs."""

from itertools import islice
from typing import Any

from assertdebug_probe.rendering.libraries import Verbatim
from assertdebug_probe.rendering.render import has_parts, parts_of, render

_MAX_ITEMS = 50_000
_MAX_DEPTH = 12
_EXCERPT = 30
_NUMBERS = (int, float, bool)
_ABSENT = Verbatim("nothing")


def first_difference(left: Any, right: Any) -> str | None:
    """Such as "[50]: 1 against 2". None where none is found in the first items."""
    pending: list[tuple[str, Any, Any, int]] = [("", left, right, 0)]
    room = _MAX_ITEMS
    while pending:
        path, one, other, depth = pending.pop()
        kind = type(one)
        if one is other:
            continue
        if (kind is str or kind is bytes) and type(other) is kind and one != other and len(one) > _EXCERPT:
            at = next(
                (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
            )
            return f"{path}[{at}:]: {one[at : at + _EXCERPT]!r} against {other[at : at + _EXCERPT]!r}"
        if one is _ABSENT or other is _ABSENT:
            return f"{path}: {render(one, 60)} against {render(other, 60)}"
        parts = _parts(one, room), _parts(other, room)
        if type(other) is not kind or not (parts[0] and parts[1]):
            is_equal = kind in _NUMBERS and type(other) in _NUMBERS and one == other
            if path and render(one) != render(other) and not is_equal:
                return f"{path}: {render(one, 60)} against {render(other, 60)}"
        elif depth < _MAX_DEPTH and room > 0:
            room -= len(parts[0])
            steps = reversed({**parts[0], **parts[1]})
            pending += [(path + at, parts[0].get(at, _ABSENT), parts[1].get(at, _ABSENT), depth + 1) for at in steps]
    return None


def _parts(value: Any, most: int) -> dict[str, Any]:
    kind = type(value)
    if kind is list or kind is tuple:
        return {f"[{index}]": item for index, item in enumerate(value[:most])}
    if kind is dict:
        return {f"[{render(key, 40)}]": item for key, item in islice(value.items(), most)}
    if kind is set or kind is frozenset:
        return {f"{{{render(item, 40)}}}": item for item in islice(value, most)}
    return {label: item for label, item in parts_of(value) if label != "…"} if has_parts(value) else {}
