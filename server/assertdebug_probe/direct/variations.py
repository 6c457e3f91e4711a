"""Varies the objects that the cases passed, such as `self`, which no generated expression could spell."""

import copy
from collections.abc import Sequence
from random import Random
from typing import Any

from assertdebug_probe.rendering.render import stored_attributes

_MOST_OBJECTS = 500
_MOST_CHANGES = 4


def varied(original: dict[str, Any], random: Random, numbers: Sequence[float]) -> dict[str, Any] | None:
    """A changed copy of the arguments, or None if nothing in them can be changed.

    It may break its class's invariants: it can tell two edits apart, and cannot show that one is wrong.
    """
    memo: dict[int, Any] = {}
    arguments = copy.deepcopy(original, memo)
    # Only what was really copied may be changed: enum members and other singletons are shared.
    copies = [value for key, value in memo.items() if key != id(memo) and value is not arguments]
    places = [place for value in copies[:_MOST_OBJECTS] for place in _places(value)]
    for owner, name in random.sample(places, min(len(places), random.randint(1, _MOST_CHANGES))):
        _change(owner, name, random, numbers)
    return arguments if places else None


def _places(value: Any) -> list[tuple[Any, str | None]]:
    if type(value) is list:
        return [(value, None)] * 2 if value else []
    attributes = {} if isinstance(value, dict | tuple | set) else stored_attributes(value)
    return [(value, name) for name, held in attributes.items() if type(held) in (int, float, bool)]


def _change(owner: Any, name: str | None, random: Random, numbers: Sequence[float]) -> None:
    if name is not None:
        object.__setattr__(owner, name, _other(getattr(owner, name), random, numbers))
    elif owner:
        at, how = random.randrange(len(owner)), random.random()
        if how < 0.5:
            owner.insert(random.randint(0, len(owner)), _other(copy.deepcopy(owner[at]), random, numbers))
        elif how < 0.75:
            random.shuffle(owner)
        else:
            del owner[at]


def _other(value: Any, random: Random, numbers: Sequence[float]) -> Any:
    if type(value) is bool:
        return not value
    if type(value) not in (int, float):
        return value
    near = [number + step for number in numbers for step in (-1, 0, 1)]
    return type(value)(random.choice([0, 1, 2, value - 1, value + 1, 2 * value + 1, 10 * value + 3, *near]))
