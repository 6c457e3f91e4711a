"""Groups rival edits by what they do, and weighs each group against the others and against "none of these"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.engine.trust.comparison import Comparison, Rival, is_crash

PREFERRED_SHARE = 0.85
_COST_OF_A_MODELS_EDIT = 2.5


@dataclass
class Group:
    """Edits that no generated input tells apart, the most plausible first. `share` is its part of all the weight."""

    rivals: list[Rival]
    share: float = 0.0


@dataclass(frozen=True)
class Evidence:
    """How hard the cases are to pass by chance."""

    checks: int
    failing: int
    searched_to: float = math.inf


def weigh(rivals: Sequence[Rival], comparison: Comparison, evidence: Evidence) -> list[Group]:
    """The heaviest group first."""
    costs = {rival: _cost(rival, comparison) for rival in rivals}
    groups: list[Group] = []
    for rival in sorted(rivals, key=costs.__getitem__):
        home = next((group for group in groups if _agree(group.rivals[0], rival)), None)
        if home:
            home.rivals.append(rival)
        else:
            groups.append(Group([rival]))
    weights = [sum(math.exp(-costs[rival]) / order for order, rival in enumerate(group.rivals, 1)) for group in groups]
    total = sum(weights) + math.exp(-_cost_of_none(evidence))
    for group, weight in zip(groups, weights, strict=True):
        group.share = weight / total
    return sorted(groups, key=lambda group: -group.share)


def _cost(rival: Rival, comparison: Comparison) -> float:
    cost = rival.candidate.cost if rival.candidate.origin == "search" else _COST_OF_A_MODELS_EDIT
    crashes = sum(map(is_crash, rival.outcomes[: comparison.usual]))
    return cost + 3 * crashes / max(1, comparison.usual) + 0.5 * bool(comparison.broken_by(rival))


def _cost_of_none(evidence: Evidence) -> float:
    return 3.0 + 1.5 * math.log(max(1, evidence.checks)) + 0.5 * math.log(max(1, evidence.failing))


def _agree(first: Rival, second: Rival) -> bool:
    pairs = [pair for pair in zip(first.answers, second.answers, strict=False) if None not in pair]
    return bool(pairs) and all(one == other for one, other in pairs)
