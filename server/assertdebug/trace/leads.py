"""Weighs the clues, and ranks the places of a group of failing runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assertdebug.trace.clues.scene import Clue
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.trace.places import Place, Visit
from assertdebug.values.calls import TreeCall

WEIGHTS: Mapping[str, float] = {
    "rare": 1.6,
    "uncommon": 1.7,
    "many rare": 0.5,
    "unlike neighbours": 0.6,
    "length": 1.8,
    "decides": 1.2,
    "constructor": -0.5,
    "leaf": -0.4,
    "constant": -0.1,
    "test kit": -2.6,
    "late": 0.8,
    "called by the test": 0.6,
    "passed before": -0.3,
    "uncommitted": 4.0,
    "committed": 1.0,
    "miscalled": 2.0,
    "crashed": 1.3,
    "caught crash": 2.5,
    "raised on purpose": 0.4,
    "on the stack": 1.2,
    "made": 2.0,
    "relayed": -0.3,
    "lost": 1.0,
    "mutated": 1.0,
    "fed": 1.2,
    "first raised": 1.4,
    "named by the test": 1.3,
    "title in its text": 2.1,
    "named in the test": 0.4,
    "words of the test": 0.2,
    "subject of the test": 1.1,
    "picked": 6.0,
}
"""A place's score is about the logarithm of its odds.

They were fitted on the tuning half of the real bugs and on some 30 bugs of other libraries, and rounded. Those projects
have no history, so the weights for git are a judgement. So is that for a caught crash.
"""

NO_REASON = "the failing run comes through it"
_MISSED_BY_A_RUN = -3.0
_MAX_REASONS = 3


@dataclass(frozen=True, eq=False)
class Examined:
    """One failing run, with what was learned of each of its places."""

    run: FailingRun
    visits: Mapping[Place, Visit]
    clues: Sequence[Clue]


@dataclass(frozen=True)
class Lead:
    """`call` is the one of its calls, in the run `witness`, that is most worth a look."""

    place: Place
    score: float
    line: int
    clues: tuple[Clue, ...]
    witness: FailingRun
    visit: Visit
    call: TreeCall | None

    @property
    def reason(self) -> str:
        """A clue about another line would be untrue of this one."""
        reasons = [clue.reason for clue in self.clues if clue.reason and clue.line in (None, self.line)]
        return "; ".join(reasons[:_MAX_REASONS]) or NO_REASON

    @property
    def general_reasons(self) -> list[str]:
        return [clue.reason for clue in self.clues if clue.reason and clue.line is None]

    @property
    def is_changed_line(self) -> bool:
        return any(clue.kind == "uncommitted" and clue.line == self.line for clue in self.clues)


def rank(group: Sequence[Examined]) -> list[Lead]:
    by_run = [_strongest(one) for one in group]
    leads = []
    for place in dict.fromkeys(place for clues in by_run for place in clues):
        scores = [sum(map(_weight, clues[place])) if place in clues else _MISSED_BY_A_RUN for clues in by_run]
        at = next(at for at, clues in enumerate(by_run) if place in clues)
        leads.append(_lead(group[at], by_run[at][place], group[at].visits[place], sum(scores) / len(scores)))
    return sorted(leads, key=lambda lead: (-lead.score, lead.place.path, lead.place.first_line))


def _weight(clue: Clue) -> float:
    return WEIGHTS[clue.kind] * clue.strength


def _strongest(examined: Examined) -> dict[Place, list[Clue]]:
    """Each place's best clue of each kind, the heaviest first."""
    best: dict[Place, dict[str, Clue]] = {place: {} for place in examined.visits}
    for clue in sorted(examined.clues, key=lambda clue: -_weight(clue)):
        best[clue.place].setdefault(clue.kind, clue)
    return {place: list(clues.values()) for place, clues in best.items()}


def _lead(examined: Examined, clues: Sequence[Clue], visit: Visit, score: float) -> Lead:
    place = visit.place
    call = next((clue.call for clue in clues if clue.call), None)
    pointing = next((clue for clue in clues if clue.line and clue.reason), None)
    line = pointing.line if pointing else None
    if call is None or (line and line not in call.lines):
        call = next((one for one in reversed(visit.calls) if not line or line in one.lines), call)
    line = line or (call.lines[-1] if call and call.lines else max(visit.lines, default=place.first_line))
    return Lead(place, score, line, tuple(clues), examined.run, visit, call)
