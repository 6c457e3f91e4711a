"""What running a function showed about its values, and what its failing tests hint at."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from assertdebug.values.text import SourceText

Place = tuple[int, int, int, int]
"""A node's line, column, end line and end column, as `ast` counts them."""

NUMBERS = frozenset({"int", "float"})
TEXTS = frozenset({"str", "bytes"})
SEQUENCES = frozenset({"list", "tuple", "str", "bytes"})
COLLECTIONS = SEQUENCES | {"set", "dict"}
ITERABLES = COLLECTIONS | {"iterator", "iterable"}


@dataclass(frozen=True)
class Shape:
    """The kinds of value seen: a built-in type's name, "None", "iterator", "iterable", "callable" or a class's name.

    `items` holds the kinds of a collection's items. No kinds means that nothing is known.
    """

    kinds: frozenset[str] = frozenset()
    items: frozenset[str] = frozenset()

    def is_a(self, kinds: frozenset[str] | set[str]) -> bool:
        return not self.kinds.isdisjoint(kinds)

    def may_be(self, kinds: frozenset[str] | set[str]) -> bool:
        return not self.kinds or self.is_a(kinds)

    def resembles(self, other: "Shape") -> bool:
        """Whether one could be mistaken for the other."""
        if not self.kinds or not other.kinds or self.is_a(other.kinds):
            return True
        return any(self.is_a(group) and other.is_a(group) for group in (NUMBERS, {"list", "tuple", "set", "iterable"}))


@dataclass(frozen=True)
class Oddities:
    """What only the failing checks brought to an expression: short `values`, and `marks` of punctuation in texts."""

    values: tuple[str | int, ...] = ()
    marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Facts:
    """`members` gives each class's attributes, and `parameters` those of the function that is called at a place.

    `reached` holds the statements and expressions that a failing check ran; None means that it is not known.
    """

    expressions: Mapping[Place, Shape] = field(default_factory=dict)
    variables: Mapping[str, Shape] = field(default_factory=dict)
    members: Mapping[str, Mapping[str, Shape]] = field(default_factory=dict)
    parameters: Mapping[Place, tuple[str, ...]] = field(default_factory=dict)
    reached: frozenset[Place] | None = None
    oddities: Mapping[Place, Oddities] = field(default_factory=dict)


@dataclass(frozen=True)
class Hints:
    """From the failures: exceptions `raised`, exceptions `wanted` (each with its message, if the test gives one),
    `expected` values as expressions, and `rewordings`: pieces of the actual text with what was expected instead.

    From the project: the function's `earlier` texts, its file as it is loaded (`home`), and `siblings` of that file.
    """

    raised: tuple[str, ...] = ()
    wanted: tuple[tuple[str, str], ...] = ()
    expected: tuple[str, ...] = ()
    rewordings: tuple[tuple[str, str], ...] = ()
    raised_at: frozenset[int] = frozenset()
    marks: tuple[str, ...] = ()
    """Punctuation that only the failing checks' texts have."""
    earlier: tuple[str, ...] = ()
    home: SourceText | None = None
    siblings: tuple[SourceText, ...] = ()


@dataclass(frozen=True)
class Sample:
    """An expression's values on the sampled visits to one place. Bit n of a mask stands for visit n."""

    true: int
    raised: int
    digest: int
    kind: str


@dataclass(frozen=True)
class Visits:
    """The sampled visits to a place, as masks: all, those of each failing check sampled whole, and passing ones.

    `own` holds the values of the expression that stands there, and `samples` those of the expressions tried.
    """

    every: int
    failing: tuple[int, ...]
    passing: int
    own: Sample
    samples: Mapping[str, Sample]
