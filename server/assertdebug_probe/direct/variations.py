"""Varies the objects that the cases passed, such as `self`, which no generated expression could spell."""

from collections.abc import Collection, Sequence
from itertools import islice
from random import Random
from typing import Any

from assertdebug_probe.direct.copies import copied
from assertdebug_probe.rendering.render import stored_attributes

_MOST_OBJECTS = 500
_MOST_CHANGES = 3
_CONTAINERS = (list, dict, set)
_CHANGEABLE = (int, float, bool, str, tuple, *_CONTAINERS)


def varied(
    original: dict[str, Any], random: Random, constants: Sequence[float | str], names: Collection[str]
) -> dict[str, Any] | None:
    """A changed copy of the arguments, or None if nothing in them can be changed.

    `constants` and attribute `names` are those that the function mentions. A copy may break its class's invariants: it
    can tell two edits apart, and cannot show that one is wrong.
    """
    memo: dict[int, Any] = {}
    arguments = copied(original, memo)
    # Only what was really copied may be changed: enum members and other singletons are shared.
    unvisited, owners = set(map(id, memo.values())), [arguments]
    for owner in islice(owners, _MOST_OBJECTS):
        for held in owner if isinstance(owner, list | tuple) else _held_by(owner).values():
            if id(held) in unvisited:
                unvisited.remove(id(held))
                owners.append(held)
    places = [
        (owner, name)
        for owner in owners[:_MOST_OBJECTS]
        for name, held in _held_by(owner).items()
        if type(name) is str
        and (type(held) in (_CONTAINERS if owner is arguments else _CHANGEABLE) or (held is None and name in names))
    ]
    mentioned = [(owner, name) for owner, name in places if name.rpartition("__")[2] in names or name in names]
    places = mentioned if mentioned and random.random() < 0.75 else places
    for owner, name in random.sample(places, min(len(places), random.randint(1, _MOST_CHANGES))):
        if type(owner) is dict:
            owner[name] = _other(owner.get(name), random, constants)
        else:
            object.__setattr__(owner, name, _other(getattr(owner, name), random, constants))
    return arguments if places else None


def _held_by(owner: Any) -> dict[Any, Any]:
    return owner if type(owner) is dict else {} if isinstance(owner, list | tuple | set) else stored_attributes(owner)


def _other(value: Any, random: Random, constants: Sequence[float | str]) -> Any:
    """A container is changed in place, as others may hold it too."""
    if value is None:
        return random.choice(["", 0.0])
    if type(value) is bool:
        return not value
    if type(value) is str:
        word = random.choice([one for one in constants if isinstance(one, str)] or ["x"])
        return random.choice(["", value.swapcase(), word, word, word + value, value + word, value[:-1]])
    if type(value) in (int, float):
        near = [one + step for one in constants if not isinstance(one, str) for step in (-1, 0, 1)]
        return type(value)(random.choice([0, 1, 2, value - 1, value + 1, 2 * value + 1, 10 * value + 3, *near]))
    if isinstance(value, tuple) and value:
        at = random.choice([at for at, item in enumerate(value) if type(item) is str] or range(len(value)))
        items = [*value[:at], _other(value[at], random, constants), *value[at + 1 :]]
        return tuple.__new__(type(value), items)
    if type(value) is list and random.random() < 0.15:
        return tuple(value)
    if type(value) in _CONTAINERS and value:
        _change_container(value, random, constants)
    return value


def _change_container(value: Any, random: Random, constants: Sequence[float | str]) -> None:
    at, how = random.randrange(len(value)), random.random()
    if how < 0.2 or type(value) is set:
        value.clear()
    elif type(value) is dict:
        del value[list(value)[at]]
    elif how < 0.4:
        value[at] = _other(value[at], random, constants)
    elif how < 0.65:
        value.insert(random.randint(0, len(value)), _other(copied(value[at]), random, constants))
    elif how < 0.8:
        random.shuffle(value)
    else:
        del value[at]
