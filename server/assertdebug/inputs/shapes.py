"""Shapes of values. Each draws values, and tells whether a value is one that it might have drawn."""

import contextlib
import math
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

from assertdebug.inputs.literals import Built, spell

_AWKWARD_FLOATS = (
    0.1 + 0.2,
    3 * 1.1,
    1.459,
    2.675,
    1 / 3,
    0.999999,
    0.005,
    2.5e-06,
    1.5e-07,
    98765.4321,
    1e9 + 0.5,
    1e16,
)


@dataclass
class Dice:
    """The state of drawing one input. `wide` lifts the limits learnt from examples, leaving only the types."""

    random: Random
    size: int
    wide: bool
    constants: tuple[Any, ...] = ()
    drawn: list[Any] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def length(self, shortest: int, longest: int | None = None) -> int:
        if longest == shortest and not (self.wide and self.chance(0.3)):
            return shortest
        shortest = 0 if self.wide else shortest
        return self.random.randint(shortest, shortest + self.size)

    def atom(self, shape: "Shape") -> Any:
        """Now and then repeats an earlier value: ties, duplicates and hits are where bugs show."""
        if self.drawn and self.chance(0.2):
            earlier = self.random.choice(self.drawn)
            if shape.fits(earlier, self.wide):
                return earlier
        value = shape.draw(self)
        if isinstance(value, int | float | str):
            self.drawn.append(value)
        return value


class Shape(Protocol):
    def draw(self, dice: Dice) -> Any: ...

    def fits(self, value: Any, wide: bool) -> bool: ...


@dataclass(frozen=True)
class Among:
    values: tuple[Any, ...]

    def draw(self, dice: Dice) -> Any:
        return dice.random.choice(self.values)

    def fits(self, value: Any, wide: bool) -> bool:
        return any(type(value) is type(known) and value == known for known in self.values)


@dataclass(frozen=True)
class Either:
    options: tuple[Shape, ...]

    def draw(self, dice: Dice) -> Any:
        return (self.options[0] if dice.chance(0.4) else dice.random.choice(self.options)).draw(dice)

    def fits(self, value: Any, wide: bool) -> bool:
        return any(option.fits(value, wide) for option in self.options)


@dataclass(frozen=True)
class Number:
    kind: type[Any]
    samples: tuple[Any, ...] = ()
    low: float = -math.inf
    high: float = math.inf

    def draw(self, dice: Dice) -> Any:
        if self.kind is float and dice.wide and dice.chance(0.35):
            return self._awkward(dice) * (-1 if dice.chance(0.15) else 1)
        for _ in range(8):
            value = self._any(dice)
            value = float(round(value, 4)) if self.kind is float else int(value)
            if self.fits(value, dice.wide):
                return value
        return dice.random.choice(self.samples or (self.kind(1),))

    def _awkward(self, dice: Dice) -> float:
        """Round numbers hide what rounding does."""
        if dice.chance(0.4):
            return dice.random.choice(_AWKWARD_FLOATS)
        value = abs(self._any(dice)) + dice.random.random()
        return round(value, 3) if dice.chance(0.4) else value

    def _any(self, dice: Dice) -> float:
        random = dice.random
        landmarks = [*self.samples, *(value for value in dice.constants if type(value) in (int, self.kind))]
        if landmarks and dice.chance(0.3):
            return float(random.choice(landmarks)) + random.choice((-1, 0, 0, 1))
        if dice.chance(0.15):
            return random.choice((0, 1, -1, 2))
        reach = 2 + 2 * dice.size
        if dice.chance(0.3):
            reach = max(reach, int(min(10_000, max(map(abs, self.samples), default=0))))
        if dice.size > 4 and dice.chance(0.25):
            reach *= 12 if dice.wide else 3
        value = round(random.uniform(0, reach), random.choice((0, 1, 1, 2)) if self.kind is float else 0)
        if self.kind is float and dice.chance(0.15):
            value = round(random.random(), 2)
        return -value if dice.chance(0.25) else value

    def fits(self, value: Any, wide: bool) -> bool:
        return type(value) is self.kind and (wide or self.low <= value <= self.high)


@dataclass(frozen=True)
class Collection:
    """`ordered`, `distinct` and `grid` (rows of one length) held in every example."""

    kind: type[Any]
    item: Shape
    shortest: int = 0
    longest: int | None = None
    ordered: bool = False
    distinct: bool = False
    grid: bool = False
    square: bool = False

    def draw(self, dice: Dice) -> Any:
        length = dice.length(self.shortest, self.longest)
        outer_size, dice.size = dice.size, dice.size if isinstance(self.item, Number) else min(dice.size, 4)
        items = [dice.atom(self.item) for _ in range(length)]
        if dice.wide and items and isinstance(items[0], float) and dice.chance(0.2):
            items = items[:1] * len(items)  # A sum of equal floats drifts past bounds that hold on paper.
        if not dice.wide or dice.chance(0.6):
            items = self._tidied(items, dice)
        dice.size = outer_size
        try:
            return self.kind(items)
        except TypeError:
            return self.kind()

    def _tidied(self, items: list[Any], dice: Dice) -> list[Any]:
        if self.distinct:
            items = list({spell(item): item for item in items}.values())
        if self.ordered:
            with contextlib.suppress(TypeError):
                items.sort()
        if self.grid and items and isinstance(row := self.item, Collection):
            width = len(items) if self.square else len(items[0])
            items = [row.kind([*item, *(row.item.draw(dice) for _ in range(width))][:width]) for item in items]
        return items

    def fits(self, value: Any, wide: bool) -> bool:
        if type(value) is not self.kind or not all(self.item.fits(item, wide) for item in value):
            return False
        return wide or (
            self.shortest <= len(value) <= (self.longest or len(value))
            and (not self.ordered or is_ordered(value))
            and (not self.distinct or is_distinct(value))
            and (not self.grid or is_grid(value))
            and (not self.square or all(len(row) == len(value) for row in value))
        )


@dataclass(frozen=True)
class Table:
    """A dictionary with any keys."""

    key: Shape
    value: Shape
    shortest: int = 0

    def draw(self, dice: Dice) -> Any:
        length = min(dice.length(self.shortest), self.shortest + 4)
        try:
            return {dice.atom(self.key): dice.atom(self.value) for _ in range(length)}
        except TypeError:
            return {}

    def fits(self, value: Any, wide: bool) -> bool:
        return (
            type(value) is dict
            and (wide or len(value) >= self.shortest)
            and all(self.key.fits(key, wide) and self.value.fits(item, wide) for key, item in value.items())
        )


@dataclass(frozen=True)
class Record:
    """Fixed fields: of a tuple, of a dictionary, or of the class that `kind` names."""

    kind: type | str
    fields: tuple[tuple[Any, Shape], ...]

    def draw(self, dice: Dice) -> Any:
        fields = tuple((name, dice.atom(shape)) for name, shape in self.fields)
        if isinstance(self.kind, str):
            return Built(self.kind, fields)
        return dict(fields) if self.kind is dict else self.kind(value for _, value in fields)

    def fits(self, value: Any, wide: bool) -> bool:
        if (value.name if isinstance(value, Built) else type(value)) != self.kind:
            return False
        found = fields_of(value)
        return len(found) == len(self.fields) and all(
            name in found and shape.fits(found[name], wide) for name, shape in self.fields
        )


def fields_of(value: Any) -> dict[Any, Any]:
    if isinstance(value, Built):
        return dict(value.fields)
    return value if isinstance(value, dict) else dict(enumerate(value))


def either(options: list[Shape]) -> Shape | None:
    return Either(tuple(options)) if len(options) > 1 else next(iter(options), None)


def is_ordered(items: Any) -> bool:
    try:
        return list(items) == sorted(items)
    except TypeError:
        return False


def is_distinct(items: Any) -> bool:
    return len(set(map(spell, items))) == len(items)


def is_grid(rows: Any) -> bool:
    return all(isinstance(row, list | tuple) for row in rows) and len(set(map(len, rows))) <= 1
