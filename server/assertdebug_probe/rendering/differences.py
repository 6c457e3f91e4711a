"""Says where two values differ when their bounded texts are alike. As in `render`, none of the user's code runs."""

from itertools import islice
from typing import Any

from assertdebug_probe.rendering.render import render, stored_attributes

_MAX_ITEMS = 50_000
_MAX_DEPTH = 12
_EXCERPT = 30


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
            at = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(other))
            at = min(at, len(one))
            return f"{path}[{at}:]: {one[at : at + _EXCERPT]!r} against {other[at : at + _EXCERPT]!r}"
        parts = _parts(one, room), _parts(other, room)
        if type(other) is not kind or not parts[0] or parts[0].keys() != parts[1].keys():
            if path and render(one) != render(other):
                return f"{path}: {render(one, 60)} against {render(other, 60)}"
        elif depth < _MAX_DEPTH:
            room -= len(parts[0])
            pending += [(path + step, item, parts[1][step], depth + 1) for step, item in reversed(parts[0].items())]
    return None


def _parts(value: Any, most: int) -> dict[str, Any]:
    kind = type(value)
    if kind is list or kind is tuple:
        return {f"[{index}]": item for index, item in enumerate(value[:most])}
    if kind is dict:
        return {f"[{render(key, 40)}]": item for key, item in islice(value.items(), most)}
    return {f".{name}": item for name, item in islice(stored_attributes(value).items(), most)}
