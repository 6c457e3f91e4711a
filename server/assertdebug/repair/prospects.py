"""The further functions in which a fix is sought."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate


@dataclass(frozen=True)
class Prospect:
    """`cost` is added to that of each of its edits. `passing` are the cases that are known to pass through it."""

    function: Target
    cost: float
    passing: tuple[CaseResult, ...]

    def holds(self, candidate: Candidate) -> bool:
        place = candidate.place
        return place is not None and self.function.holds(place.path, place.line)


async def _none() -> Sequence[Prospect]:
    return ()


@dataclass(frozen=True)
class Prospects:
    """They may still be being worked out when the search begins. None costs less than `least_cost`."""

    wait: Callable[[], Awaitable[Sequence[Prospect]]] = _none
    least_cost: float = 0.0
