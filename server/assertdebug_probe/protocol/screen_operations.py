"""Operations that run the worker's cases on other versions of a function. Checks go by the probe's keys for them."""

# mypy: disable-error-code="empty-body"

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from assertdebug_probe.protocol.events import FailureKind
from assertdebug_probe.protocol.requests import Operation
from assertdebug_probe.protocol.scratch_files import PREFIX
from assertdebug_probe.protocol.set_up import OuterFunction

Site = tuple[bool, int, int, int, int]
"""Whether it is a statement, and its line, column, end line and end column in the file."""

Screened = Sequence[int] | Literal["invalid", "slow", "promising", "nearer"]
"""The checks that still fail. "promising" is slow after it mended a check; "nearer", a wrong answer for a crash."""


class Version(TypedDict):
    """A function's text, and the checks that fail with it."""

    function: OuterFunction
    text: str
    failing: Sequence[int]


class Ending(TypedDict):
    """How a case failed in a fresh process. `reached` says whether it ran the function."""

    case: int
    kind: FailureKind
    exception: str
    frames: Sequence[tuple[str, int, str]]
    wording: str
    reached: bool


def wording_of(message: str, actual: str | None, expected: str | None) -> str:
    """Without addresses and scratch folders. An assertion goes by its operands, as each runner words it its own way."""
    text = message if actual is None else "\n".join(sorted([actual, expected or ""]))
    return re.sub(rf"0x[0-9a-fA-F]{{6,}}|id='\d+'|{PREFIX}\w+", "", text)


class Stray(TypedDict):
    """A case that failed in a fresh process, and does not do the same in the worker."""

    case: int
    reason: str
    in_words_only: bool


class Calibration(TypedDict):
    """The `strays` are left out from now on, except those that differ in words only."""

    failing: Sequence[int]
    checks: int
    strays: Sequence[Stray]


class Screening(TypedDict):
    """`notable` has, with their positions, the texts that were not plainly rejected."""

    done: int
    notable: Sequence[tuple[int, Screened]]
    seconds: float


class Reach(TypedDict):
    failing: int
    passing: int


class Shape(TypedDict):
    kinds: Sequence[str]
    items: Sequence[str]


class ObservedSite(TypedDict):
    site: Site
    reach: Reach
    shape: Shape
    parameters: Sequence[str]
    oddities: tuple[Sequence[str | int], Sequence[str]]


class Observation(TypedDict):
    """`members` has the kinds of each attribute of each class."""

    sites: Sequence[ObservedSite]
    total: Reach
    variables: Mapping[str, Shape]
    members: Mapping[str, Mapping[str, Sequence[str]]]
    raised: Sequence[str]


class Callee(TypedDict):
    path: str
    line: int
    depth: int
    reach: Reach


class WantedSamples(TypedDict):
    """Without `values`, only the truth of each expression matters."""

    site: Site
    values: bool
    expressions: Sequence[str]


class Sample(TypedDict):
    true: int
    raised: int
    digest: int
    kind: str


class Visits(TypedDict):
    """Each number is a mask of visits. `own` is for the expression that stands at the site."""

    every: int
    failing: Sequence[int]
    passing: int
    own: Sample
    samples: Sequence[Sample]


@Operation
def calibrate(*, function: OuterFunction, text: str, limits: Sequence[float], endings: Sequence[Ending]) -> Calibration:
    """Runs the unchanged function. `limits` bounds each case's checks."""


@Operation
def leave_out(*, cases: Sequence[int]) -> Sequence[int]:
    """They judge no edit from now on. Gives the failing checks of the rest."""


@Operation
def screen(*, function: OuterFunction, texts: Sequence[str], failing: Sequence[int], patience: float) -> Screening:
    """Screens as many texts as fit in a moment. `patience` multiplies the limits."""


@Operation
def is_unspoilt(*, version: Version) -> bool:
    """Whether it still fails just the checks that it did, in the cases that are run most."""


@Operation
def observe(*, version: Version) -> Observation:
    """Which checks reach each statement and expression, and what values pass through."""


@Operation
def callees(*, version: Version) -> Sequence[Callee]:
    """The project's functions that ran under it in a failing check, however they were called."""


@Operation
def sample(*, version: Version, wanted: Sequence[WantedSamples]) -> Sequence[Visits]:
    """Evaluates expressions inside the running function, on some of the visits to each site."""
