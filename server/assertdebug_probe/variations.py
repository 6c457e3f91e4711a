"""Varies the objects that the cases passed, such as `self`, which no generated expression could spell."""

import contextlib
import copy
from random import Random
from typing import Any

from assertdebug_probe.calls import kept_arguments, parameter_names
from assertdebug_probe.context import Context
from assertdebug_probe.digests import digest_of
from assertdebug_probe.render import render, stored_attributes
from assertdebug_probe.wire import Json

_MOST_OBJECTS = 500
_MOST_CHANGES = 4


def vary(context: Context, seeds: list[int], count: int, numbers: list[float]) -> list[Json]:
    """Adds changed copies of these seeds, and describes them. `numbers` are those that the function mentions.

    A copy may break its class's invariants: it can tell two edits apart, and cannot show that one is wrong.
    """
    kept, random, added = kept_arguments(context), Random(0), []
    names = parameter_names(context)
    for turn in range(count):
        memo: dict[int, Any] = {}
        with contextlib.suppress(Exception):
            arguments = copy.deepcopy(kept[seeds[turn % len(seeds)]], memo)
            # Only what was really copied may be changed: enum members and other singletons are shared.
            copies = [value for key, value in memo.items() if key != id(memo) and value is not arguments]
            places = [place for value in copies[:_MOST_OBJECTS] for place in _places(value)]
            for owner, name in random.sample(places, min(len(places), random.randint(1, _MOST_CHANGES))):
                _change(owner, name, random, numbers)
            if places:
                shown, origin = {name: render(arguments[name]) for name in names}, seeds[turn % len(seeds)]
                added.append({"seed": len(kept), "origin": origin, "shown": shown, "digest": digest_of(arguments)})
                kept.append(arguments)
    return added


def _places(value: Any) -> list[tuple[Any, str | None]]:
    if type(value) is list:
        return [(value, None)] * 2 if value else []
    attributes = {} if isinstance(value, dict | tuple | set) else stored_attributes(value)
    return [(value, name) for name, held in attributes.items() if type(held) in (int, float, bool)]


def _change(owner: Any, name: str | None, random: Random, numbers: list[float]) -> None:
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


def _other(value: Any, random: Random, numbers: list[float]) -> Any:
    if type(value) is bool:
        return not value
    if type(value) not in (int, float):
        return value
    near = [number + step for number in numbers for step in (-1, 0, 1)]
    return type(value)(random.choice([0, 1, 2, value - 1, value + 1, 2 * value + 1, 10 * value + 3, *near]))
