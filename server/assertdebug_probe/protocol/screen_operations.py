"""Operations that run the worker's cases on other versions of a function. Checks go by the probe's keys for them."""

# mypy: disable-error-code="empty-body"

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from assertdebug_probe.protocol.requests import Operation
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


class Calibration(TypedDict):
    failing: Sequence[int]
    checks: int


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
def calibrate(
    *, function: OuterFunction, text: str, limits: Sequence[float], failed: Sequence[int], wrong_answers: Sequence[int]
) -> Calibration:
    """Runs the unchanged function. `limits` bounds each case's checks.

    `failed` numbers the cases that failed in a fresh process, and `wrong_answers` those that did so by an assertion.
    """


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
