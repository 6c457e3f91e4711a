"""The operations by which a whole program is judged."""

# mypy: disable-error-code="empty-body"

from collections.abc import Sequence
from typing import TypedDict

from assertdebug_probe.protocol.requests import Operation


class Failure(TypedDict):
    kind: str
    message: str


class Answers(TypedDict):
    count: int
    packed: str


@Operation
def missing_packages(*, names: Sequence[str]) -> Sequence[str]:
    """Those that cannot be imported."""


@Operation
def run_test(*, program: str, test: str, cpu_seconds: float) -> Failure | None:
    """Runs `test` in the program's module, and then the unittest classes that it defined."""


@Operation
def answers_of(*, program: str, function: str, inputs: Sequence[str], agreement: str) -> Answers:
    """An input on which the program raises, is slow or breaks `agreement` has no answer, and judges nothing."""


@Operation
def compare(
    *, program: str, function: str, inputs: Sequence[str], packed: str, tolerance: float, agreement: str
) -> Failure | None:
    """Stops at the first input whose answer differs from that in `packed`, which `answers_of` made."""


@Operation
def literal_value(*, program: str, expression: str) -> str | None:
    """None where the expression raises, or its value has no literal."""
