"""Makes an input smaller for as long as it keeps a property."""

import math
import re
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice
from typing import Any

from assertdebug.inputs.literals import Built, items_of, read, spell
from assertdebug.values.cases import Input

_MOST_ROUNDS = 40
_BATCH = 48
_MOST_CANDIDATES = 600


def input_size(given: Input) -> tuple[int, int, str]:
    """A sort key: shorter text first, then smaller digits."""
    text = ", ".join(given.arguments.values())
    return len(text), sum(map(int, re.findall("[0-9]", text))), text


async def shrink(
    given: Input,
    still_shows: Callable[[list[Input]], Awaitable[list[bool]]],
    allowed: Callable[[Input], bool] = lambda _: True,
) -> Input:
    """`still_shows` judges a batch of smaller inputs. Pass `Domain.fits` as `allowed` to stay like the examples."""
    tried = set()
    for _ in range(_MOST_ROUNDS):
        size = input_size(given)
        fresh = {key: other for other in islice(_simpler(given), _MOST_CANDIDATES) if (key := input_size(other)) < size}
        keys = list(islice((key for key in sorted(fresh) if key not in tried and allowed(fresh[key])), _BATCH))
        if not keys:
            break
        tried.update(keys)
        verdicts = await still_shows([fresh[key] for key in keys])
        given = next((fresh[key] for key, shows in zip(keys, verdicts, strict=False) if shows), given)
    return given


def _simpler(given: Input) -> Iterator[Input]:
    values = {name: read(text) for name, text in given.arguments.items()}
    sequences = {name: value for name, value in values.items() if isinstance(value, list | tuple | str)}
    if len(sequences) > 1:
        # Arguments that must keep the same length can only shrink together.
        for index in range(min(8, *map(len, sequences.values()))):
            cut = {name: spell(value[:index] + value[index + 1 :]) for name, value in sequences.items()}  # type: ignore[operator]
            yield Input({**given.arguments, **cut}, given.seed)
    for name, value in values.items():
        for smaller in islice(_smaller(value), _MOST_CANDIDATES // len(values)):
            yield Input({**given.arguments, name: spell(smaller)}, given.seed)


def _smaller(value: Any) -> Iterator[Any]:
    match value:
        case bool():
            return
        case int():
            sign = 1 if value > 0 else -1
            yield from (0, 1, 2, sign, abs(value), sign * (abs(value) // 10), sign * (abs(value) // 2))
            yield from (value - sign * step for step in (10, 2, 1))
        case float() if math.isfinite(value):
            yield from (0.0, 1.0, -1.0, 0.5, abs(value), float(int(value)), round(value, 1), round(value / 2, 1))
        case str():
            yield from map("".join, _shorter(list(value)))
            yield from map(" ".join, _shorter(value.split(" ")))
            yield from (value.replace(letter, "a") for letter in sorted(set(value)))
        case bytes():
            yield from map(bytes, _shorter(list(value)))
        case dict():
            yield from map(dict, _shorter(list(value.items())))
            yield from ({**value, key: smaller} for key, item in value.items() for smaller in _smaller(item))
        case Built(name, fields):
            for field, item in fields:
                yield from (Built(name, tuple({**dict(fields), field: smaller}.items())) for smaller in _smaller(item))
        case list() | tuple() | set() | frozenset():
            items, kind = items_of(value), type(value)
            yield from map(kind, _shorter(items))
            for index, item in enumerate(items):
                yield from (kind([*items[:index], smaller, *items[index + 1 :]]) for smaller in _smaller(item))
                if items.count(item) > 1 and items.index(item) == index:
                    yield from (kind(new if old == item else old for old in items) for new in _smaller(item))


def _shorter(items: list[Any]) -> Iterator[list[Any]]:
    """`items` without a run of them, the longest runs first."""
    width = len(items)
    while width:
        step = 1 if width <= 2 else width
        yield from (items[:start] + items[start + width :] for start in range(0, len(items), step))
        width = 2 if width == 3 else width // 2
