"""Groups rival edits by what they do, and weighs each group against the others and against "none of these".

The constants were chosen on the development split of the benchmark; docs/repair.md gives what they achieve there.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.verify.behaviour import Behaviour, behaviour_of, is_crash
from assertdebug.verify.comparison import Sample
from assertdebug.verify.rivals import Showing

PREFERRED_SHARE = 0.87
_SHARPNESS = 1.5
_COST_OF_A_MODELS_EDIT = 2.5
_COST_OF_A_BROKEN_ASSERTION = 1.0
_COST_OF_CHANGING_ALL = 4.0
_MOST_BITS = 5


@dataclass
class Group:
    """Edits that no generated input tells apart, the most plausible first. `share` is its part of all the weight."""

    showings: list[Showing]
    share: float = 0.0


@dataclass(frozen=True)
class Evidence:
    """How many checks passed and failed before, and the cost below which every edit was tried."""

    passing: int
    failing: int
    searched_to: float = math.inf
    has_only_crashes: bool = False
    """Then what worked before is all that is known to be wanted."""


def weigh(showings: Sequence[Showing], sample: Sample, evidence: Evidence) -> list[Group]:
    """The heaviest group first."""
    costs = {showing: _cost(showing, sample) for showing in showings}
    if evidence.has_only_crashes:
        costs = {one: cost + _COST_OF_CHANGING_ALL * _changed(one, sample) for one, cost in costs.items()}
    groups: list[Group] = []
    for showing in sorted(showings, key=costs.__getitem__):
        home = next((group for group in groups if _agree(group.showings[0], showing)), None)
        if home:
            home.showings.append(showing)
        else:
            groups.append(Group([showing]))
    # There are many ways to switch a piece of code off, so more spellings of one behaviour add little.
    weights = [sum(_weight(costs[one]) / order**2 for order, one in enumerate(group.showings, 1)) for group in groups]
    for group, weight in zip(groups, weights, strict=True):
        bits = _bits(group.showings[0].answers[: sample.usual or None])
        group.share = weight / (sum(weights) + _weight(_cost_of_none(evidence, bits)))
    return [group for _, group in sorted(zip(weights, groups, strict=True), key=lambda pair: -pair[0])]


def _weight(cost: float) -> float:
    return math.exp(-_SHARPNESS * cost)


def _cost(showing: Showing, sample: Sample) -> float:
    cost = showing.rival.candidate.cost if showing.rival.candidate.origin == "search" else _COST_OF_A_MODELS_EDIT
    cost += 3 * sum(map(is_crash, showing.outcomes[: sample.usual])) / max(1, sample.usual)
    return (
        cost
        + 0.5 * bool(sample.broken_by(showing.outcomes))
        + _COST_OF_A_BROKEN_ASSERTION * len(showing.broken_assertions)
    )


def _changed(showing: Showing, sample: Sample) -> float:
    """The share of the calls that returned before which now do something else."""
    pairs = [pair for pair in zip(sample.original, showing.answers, strict=False) if pair[0].kind == "returned"]
    return sum(behaviour_of(before) != after for before, after in pairs) / max(1, len(pairs))


def _cost_of_none(evidence: Evidence, bits: float) -> float:
    """That every edit passed by chance is the less likely the more checks there are, and the more answers vary."""
    by_checks = 2.5 + 1.2 * math.log(1 + evidence.passing) + 0.6 * math.log(max(1, evidence.failing))
    return min(by_checks + 0.25 * min(bits, _MOST_BITS), evidence.searched_to + 1)


def _bits(answers: Sequence[Behaviour | None]) -> float:
    """The entropy of the answers. Where there are none to go by, it is taken to be middling."""
    counts = Counter(answer if answer.result == "None" else answer.result for answer in answers if answer)
    total = counts.total()
    return -sum(count / total * math.log2(count / total) for count in counts.values()) if answers else _MOST_BITS / 2


def _agree(first: Showing, second: Showing) -> bool:
    pairs = [pair for pair in zip(first.answers, second.answers, strict=False) if None not in pair]
    return bool(pairs) and all(one == other for one, other in pairs)
