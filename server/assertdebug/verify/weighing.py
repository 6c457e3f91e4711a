"""Groups rival edits by what they do, and weighs each group against the others and against "none of these"."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assertdebug.verify.behaviour import Behaviour
from assertdebug.verify.comparison import Sample
from assertdebug.verify.rivals import Showing
from assertdebug.verify.weights import WEIGHTS, Marks, cost_of

_MOST_BITS = 5
_NEARLY = 0.9
_MOST_CHECKS = 20
"""Further checks mostly repeat what these show."""


@dataclass
class Group:
    """Edits that no call tells apart, the most plausible first. `share` is the chance that they are right."""

    showings: list[Showing]
    share: float = 0.0


@dataclass(frozen=True)
class Evidence:
    """How many checks passed and failed before, and the cost below which every edit was tried."""

    passing: int
    failing: int
    searched_to: float = math.inf


def grouped(marks: Mapping[Showing, Marks]) -> list[Group]:
    groups: list[Group] = []
    for showing in sorted(marks, key=lambda showing: cost_of(marks[showing])):
        home = next((group for group in groups if _agree(group.showings[0], showing)), None)
        if home:
            home.showings.append(showing)
        else:
            groups.append(Group([showing]))
    for group in groups:
        # Of edits that are about as plausible, the one that mends the whole kind of crash speaks for the rest.
        near = [one for one in group.showings if cost_of(marks[one]) <= cost_of(marks[group.showings[0]]) + _NEARLY]
        speaker = min(near, key=lambda showing: showing.answers.count(None))
        group.showings.sort(key=lambda showing: showing is not speaker)
    return groups


def weigh(marks: Mapping[Showing, Marks], sample: Sample, evidence: Evidence) -> list[Group]:
    """The heaviest group first."""
    groups = grouped(marks)
    of_none = marks_of_none(groups, sample, evidence)
    members = [[marks[showing] for showing in group.showings] for group in groups]
    weighed = shares(members, of_none, evidence.searched_to)
    for group, (_, share) in zip(groups, weighed, strict=True):
        group.share = share
    return [group for _, group in sorted(zip(weighed, groups, strict=True), key=lambda pair: -pair[0][0])]


def shares(
    groups: Sequence[Sequence[Marks]], of_none: Sequence[Marks], searched_to: float, weights: Marks = WEIGHTS
) -> list[tuple[float, float]]:
    """Each group's odds, and its share of all the odds."""

    def odds_at(cost: float) -> float:
        return math.exp(-weights["sharpness"] * cost)

    # There are many ways to switch a piece of code off, so more spellings of one behaviour add little.
    costs = [sorted(cost_of(marks, weights) for marks in group) for group in groups]
    odds = [sum(odds_at(cost) / order**2 for order, cost in enumerate(group, 1)) for group in costs]
    doubts = [odds_at(min(cost_of(marks, weights), searched_to + weights["beyond_the_search"])) for marks in of_none]
    return [(own, own / (sum(odds) + doubt)) for own, doubt in zip(odds, doubts, strict=True)]


def marks_of_none(groups: Sequence[Group], sample: Sample, evidence: Evidence) -> list[Marks]:
    """For each group. That all passed by chance is the less likely the more checks there are, and answers vary."""
    # How many of a project's tests pass through a function says little of how closely they look.
    has_own_tests = any(case.is_a_test or case.command for case in sample.calls.cases)
    shared = {
        "none": 1,
        "passing_examples": 0 if has_own_tests else math.log(1 + min(evidence.passing, _MOST_CHECKS)),
        "failing_checks": math.log(max(1, min(evidence.failing, _MOST_CHECKS))),
        "own_tests": has_own_tests,
        "unlike_edits": math.log(len(groups) or 1),
        # That the suspects were ranked badly says little against the nearest edit that passes.
        "least_distance": min((one.rival.distance for group in groups for one in group.showings), default=0),
    }
    answers = (group.showings[0].answers[: sample.usual or None] for group in groups)
    return [{**shared, "varied_answers": min(_bits(own), _MOST_BITS)} for own in answers]


def _bits(answers: Sequence[Behaviour | None]) -> float:
    """The entropy of the answers. Where there are none to go by, it is taken to be middling."""
    counts = Counter(answer if answer.result == "None" else answer.result for answer in answers if answer)
    total = counts.total()
    return -sum(count / total * math.log2(count / total) for count in counts.values()) if answers else _MOST_BITS / 2


def _agree(first: Showing, second: Showing) -> bool:
    pairs = [pair for pair in zip(first.answers, second.answers, strict=False) if None not in pair]
    return bool(pairs) and all(one == other for one, other in pairs)
