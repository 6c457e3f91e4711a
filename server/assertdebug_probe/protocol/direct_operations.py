"""Operations that call the worker's function directly, and that try assertions on snapshots of its runs."""

# mypy: disable-error-code="empty-body"

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from assertdebug_probe.protocol.events import Refusal, Trace
from assertdebug_probe.protocol.requests import Operation
from assertdebug_probe.protocol.set_up import OuterFunction


class Input(TypedDict):
    arguments: Mapping[str, str]
    seed: int | None


class Seed(TypedDict):
    """The worker keeps its arguments under `number`. `literals` are those that an expression can spell.

    `objects` is the digest of the others. It was `drawn` if its case is a Hypothesis test.
    """

    number: int
    literals: Mapping[str, str]
    shown: Mapping[str, str]
    digest: str
    objects: str
    case: int
    passed: bool
    drawn: bool


class Swap(TypedDict):
    function: OuterFunction
    text: str


class Variant(TypedDict):
    """`additions` are statements that come with the text, each after the dotted name of its class or ""."""

    text: str
    additions: Sequence[tuple[str, str]]


class _OutcomeDetails(TypedDict, total=False):
    shown: str
    literal: str | None
    result_digest: str
    effect_digest: str
    exception: str
    deliberate: bool
    raised_at: int | None
    refusals: Sequence[Refusal]
    lines: Sequence[int]
    has_all_lines: bool
    captured: str


class Outcome(_OutcomeDetails):
    kind: Literal["returned", "raised", "timeout", "blocked", "invalid"]


class Recorded(TypedDict):
    """`effects` has what was printed, and each part of the arguments afterwards, by the expression that reads it."""

    trace: Trace
    effects: Mapping[str, str]


class Claim(TypedDict):
    """`point` is "input", "output" or a loop's number. One that is not `trusted` may hang or change a value."""

    point: str
    expression: str
    helpers: str
    trusted: bool


class Break(TypedDict):
    order: int
    line: int
    call: int
    passes: int
    values: Mapping[str, str]


@Operation
def seeds(*, skip: Sequence[int]) -> Sequence[Seed]:
    """Runs the cases, and keeps a copy of the arguments of their outermost calls to the function."""


@Operation
def vary(
    *, origins: Sequence[int | None], constants: Sequence[float | str], names: Sequence[str], turn: int
) -> Sequence[Seed]:
    """Adds a changed copy of each of these seeds, alike in any worker at that turn. The function names the rest."""


@Operation
def call(*, inputs: Sequence[Input], swap: Swap | None, seconds: float) -> Sequence[Outcome]:
    """Each call starts from the modules' first state. After a few endless calls, the rest are not made."""


@Operation
def record_call(*, given: Input, seconds: float) -> Recorded:
    """For a worker whose function is traced."""


@Operation
def watch_only(*, exit_number: int) -> None:
    """From now on, output is seen at this exit alone. They count the returns in the text, and then the end."""


@Operation
def snapshot_inputs(
    *, variant: Variant, inputs: Sequence[Input], kept: int, seconds: float
) -> Sequence[tuple[int, Outcome]]:
    """The number of each input's run, and its outcome. It stops early once `seconds` are spent."""


@Operation
def snapshot_cases(*, text: str, numbers: Sequence[int], kept: int, seconds: float) -> Sequence[int]:
    """The number of each case's run. It stops early once `seconds` are spent."""


@Operation
def seen_types(*, names: Sequence[str], inputs: Sequence[Input], hinted: Sequence[str]) -> dict[str, dict[str, str]]:
    """Runs the cases and the inputs. For each function named, a hint for each parameter and for "return".

    A hint uses only what the module has, the names that are `hinted` for type checkers, and Any.
    """


@Operation
def untried_lines(*, text: str, runs: Sequence[int]) -> Sequence[int]:
    """The lines of the ways through this version of the function that none of these runs took."""


@Operation
def kinds(*, runs: Sequence[int]) -> dict[str, dict[str, list[str]]]:
    """For each point, the kinds of value that each variable had, such as "int" or "list[str]".

    Under "changed" are those whose number or length differed at the exit.
    """


@Operation
def tally(
    *, claims: Sequence[Claim], runs: Sequence[int], first_only: bool, outermost: bool
) -> Sequence[tuple[str, str]]:
    """For each claim, two sets of runs as hexadecimal bit masks: where it was false, and where it raised.

    With `first_only`, a claim is dropped at its first break. One that hangs or changes a value raises everywhere.
    """


@Operation
def first_breaks(*, claims: Sequence[Claim], run: int) -> Sequence[Break | None]:
    """Where in one run each claim is first false, and the values of the names in it."""
