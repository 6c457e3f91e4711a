"""Real calls with a little changed: a boundary, an empty value, an iterator for a list, an option left out."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import Any

from assertdebug.inputs import clues
from assertdebug.inputs.literals import Opaque, items_of, read, spell
from assertdebug.source.syntax import body_without_docstring, parameters
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Input, Seed
from assertdebug.values.code import Target

_MOST_SEEDS = 12
_MOST_PARTS = 6
_MOST_WORDS = 24
_MOST_CHANGES = 3
_LONGEST = 600
_PIECE = r"[^\W\d]+|\d+|\W"
_MARKS = (" ", "\\", "\n", "é", "0", ".", "-", "/", ",", "_", "#", "'")


def neighbours(versions: Sequence[Target], seeds: Sequence[Seed], count: int) -> list[Input]:
    """`versions` are texts of one function."""
    function = function_node(versions[0])
    constants = constants_of(versions)
    optional = clues.defaults(function)
    hinted = {one.arg for one in parameters(function) if one.annotation and _admits_none(one.annotation)}
    chosen = [*seeds[:3], *seeds[3 :: 1 + len(seeds) // _MOST_SEEDS]]

    def around(seed: Seed, name: str) -> Iterator[Input]:
        text = seed.input.arguments.get(name, "")
        texts = [""] * (name in optional) + ["None"] * (name in hinted or optional.get(name, 0) is None)
        if text and len(text) <= _LONGEST:
            is_starred = name in [one.arg for one in (function.args.vararg, function.args.kwarg) if one]
            others = _near(read(text), constants[:_MOST_WORDS], Random(text))
            texts += (spell(one) for one in others if not is_starred or type(one) is type(read(text)))
        yield from (
            Input({**seed.input.arguments, name: new}, seed.input.seed) for new in texts if new != text or not new
        )

    # Half go deep into the first calls, and half wide.
    streams = [
        _in_turn([around(seed, name) for seed in some for name in seed.shown]) for some in (chosen[:2], chosen[2:])
    ]
    distinct = {repr(given): given for given in islice(_in_turn(streams), 2 * count)}
    return list(distinct.values())[:count]


def strays(versions: Sequence[Target], seeds: Sequence[Seed], count: int, random: Random) -> list[Input]:
    """Further off than `neighbours`: a few changes at once, by chance, some with pieces of other calls."""
    constants, arguments = constants_of(versions)[:_MOST_WORDS], function_node(versions[0]).args
    starred = [one.arg for one in (arguments.vararg, arguments.kwarg) if one]
    values = [
        {name: read(text) for name, text in seed.input.arguments.items() if 0 < len(text) <= _LONGEST} for seed in seeds
    ]
    usable = [at for at, own in enumerate(values) if own]
    found = []
    for at in random.choices(usable, k=count) if usable else ():
        changed = dict(values[at])
        for name in random.choices(list(changed), k=random.randint(1, _MOST_CHANGES)):
            other = _stray(changed[name], random.choice(values).get(name), constants, random)
            changed[name] = other if name not in starred or type(other) is type(changed[name]) else changed[name]
        given = seeds[at].input
        found.append(Input({**given.arguments, **{name: spell(one) for name, one in changed.items()}}, given.seed))
    return found


def _stray(value: Any, donor: Any, constants: Sequence[Any], random: Random) -> Any:
    """`donor` is what another call had in its place."""
    luck = random.random()
    if isinstance(value, str) and luck < 0.7:
        pieces, words = re.findall(_PIECE, value), [one for one in constants if isinstance(one, str)]
        lent = re.findall(_PIECE, donor if isinstance(donor, str) else value)
        at, start = random.randint(0, len(pieces)), random.randint(0, len(lent))
        swapped = "".join(pieces[at : at + 1]).swapcase()
        new = random.choice([*random.choices(words or _MARKS, k=3), "".join(lent[start : start + 3]), swapped, ""])
        return "".join([*pieces[:at], new, *pieces[at + (new in ("", swapped) or random.random() < 0.5) :]])
    if value and luck < 0.7 and type(value) in (dict, list, tuple):
        items = dict(value) if type(value) is dict else dict(enumerate(value))
        key = random.choice(list(items))
        other = _stray(items[key], items[random.choice(list(items))], constants, random)
        items[key] = items[key] if isinstance(other, Opaque) else other
        return items if type(value) is dict else type(value)(items.values())
    if type(donor) is type(value) and luck > 0.9:
        return donor
    return random.choice(list(islice(_near(value, constants, random), _MOST_WORDS)) or [value])


def constants_of(versions: Sequence[Target]) -> list[Any]:
    """The numbers, words and marks in texts of one function. Those that only some of them have come first."""
    mentioned = [Counter(_mentioned(version)) for version in versions]
    return sorted(dict.fromkeys(chain(*mentioned)), key=lambda one: len({each[one] for each in mentioned}) == 1)


def _admits_none(annotation: ast.expr) -> bool:
    return any(word in ast.unparse(annotation) for word in ("None", "Optional"))


def _mentioned(version: Target) -> Iterator[Any]:
    for statement in body_without_docstring(function_node(version)):
        for node in ast.walk(statement):
            value = node.value if isinstance(node, ast.Constant) else None
            if type(value) in (int, float) or (isinstance(value, str) and 0 < len(value) <= 12):
                yield value
            if isinstance(value, str) and len(value) <= 80:
                yield from (mark for mark in value if not mark.isalnum())


def _in_turn(streams: Sequence[Iterator[Any]]) -> Iterator[Any]:
    absent = object()
    return (one for row in zip_longest(*streams, fillvalue=absent) for one in row if one is not absent)


def _near(value: Any, constants: Sequence[Any], random: Random) -> Iterator[Any]:
    """The likeliest to tell two versions apart come first."""
    numbers = [one for one in constants if not isinstance(one, str)]
    match value:
        case None:
            yield from ("", 0.0, [], "a")  # No whole number, which `open` would take for a file.
        case bool():
            yield not value
        case int():
            yield from (0, -value, value + 1, value - 1, 1, -1, 10**18 + 1, Opaque("10**400"))
            yield from (int(number) + step for number in numbers if abs(number) < 1e30 for step in (0, -1, 1))
        case float():
            yield from (0.0, -value, float("nan"), float("inf"), value + 0.5, 1e300)
            yield from (float(number) + step for number in numbers if abs(number) < 1e30 for step in (0, -0.001, 0.001))
        case str():
            yield from _near_text(value, [one for one in constants if isinstance(one, str)], random)
        case bytes():
            yield from (one.encode("latin-1", "replace") for one in _near(value.decode("latin-1"), constants, random))
        case dict():
            yield {}
            keys = sorted(value, key=lambda key: key not in constants)[: 2 * _MOST_PARTS]
            yield from ({name: item for name, item in value.items() if name != key} for key in keys)
            yield from _in_turn([_with_other(value, key, constants, random) for key in keys])
        case list() | tuple() | set():
            kind, items = type(value), items_of(value)
            yield from (kind(), Opaque(f"iter({spell(items)})"), tuple(items) if kind is list else items)
            yield from map(kind, (items[:1], items[:-1], items[::-1], items + items[:1], items[1:]))
            if kind is not set:
                changes = [
                    _with_other(dict(enumerate(items)), at, constants, random) for at in range(len(items))[:_MOST_PARTS]
                ]
                yield from (kind(one.values()) for one in _in_turn(changes))


def _with_other(items: dict[Any, Any], key: Any, constants: Sequence[Any], random: Random) -> Iterator[dict[Any, Any]]:
    return ({**items, key: other} for other in _near(items[key], constants, random) if not isinstance(other, Opaque))


def _near_text(text: str, words: Sequence[str], random: Random) -> Iterator[str]:
    yield from ("", text.swapcase())
    for digits in islice(re.finditer(r"\d{1,4}", text), _MOST_PARTS):
        yield from (text[: digits.start()] + digit * len(digits[0]) + text[digits.end() :] for digit in "90")
    for rank, word in enumerate(dict.fromkeys([*words[:4], *_MARKS[:3], *words, *_MARKS])):
        at = text.find(word) if word in text else random.randint(0, len(text))
        yield from (text[:at] + word + text[at:], word + text, text + word, word)
        if word in text:
            yield text.replace(word, "", 1)
        if rank == 1:
            yield from (text[:1], text[:-1], text[1:], text + text, text + "x")
