"""Fits the weights of the ranking, and reports how well they are calibrated."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from assertdebug.verify.marks import marks_of_calls, marks_of_text
from assertdebug.verify.weighing import grouped, marks_of_none, shares
from assertdebug.verify.weights import OFFERED_SHARE, PREFERRED_SHARE, WEIGHTS, Marks
from benchmarks.libraries import DEFAULT_CACHE
from benchmarks.real_bug_projects import read_manifest
from benchmarks.rivalries import REAL, Exercise, Rivalry, puzzles, rivalries

# `rarity` is the unit. No exercise has a model's edit or a script's crash, and few have a new test of a type.
FIXED = ("rarity", "model", "dodge", "changes_working_after_a_crash", "type_test")
MAY_BE_NEGATIVE = ("cure", "unlike_edits")
REAL_BUGS_COUNT = 5
FOLDS = 5
BANDS = (0.0, 0.15, OFFERED_SHARE, 0.5, PREFERRED_SHARE, 0.9, 1.01)
# A few hundred bugs cannot settle two dozen weights, so each is drawn to a first guess.
PULL = 2.0
FIRST_GUESS = dict.fromkeys(WEIGHTS, 1.0) | {name: WEIGHTS[name] for name in FIXED}
FIRST_GUESS |= {"sharpness": 1.5, "smell": 1.5, "cure": -0.7, "removal": 0.3, "work_twice": 1.5, "literal_test": 0.5}
FIRST_GUESS |= {"way_out": 0.3, "changes_passing": 1.5, "dead_code": 2.0, "constant": 2.0, "new_crashes": 3.0}
FIRST_GUESS |= {"breaks_any": 0.5, "none": 2.5, "failing_checks": 0.6, "varied_answers": 0.25, "unlike_edits": 0.0}


@dataclass(frozen=True)
class Choice:
    """The groups of edits that pass one bug's tests, and which are right."""

    exercise: Exercise
    groups: Sequence[Sequence[Marks]]
    of_none: Sequence[Marks]
    searched_to: float
    right: Sequence[bool]

    @staticmethod
    def of(exercise: Exercise, rivalry: Rivalry) -> "Choice":
        sample = rivalry.sample
        marks = {one: {**marks_of_text(one.rival), **marks_of_calls(one, sample, False)} for one in rivalry.marks}
        groups = grouped(marks)
        return Choice(
            exercise,
            [[marks[showing] for showing in group.showings] for group in groups],
            marks_of_none(groups, sample, rivalry.evidence),
            rivalry.evidence.searched_to,
            [not rivalry.right.isdisjoint(group.showings) for group in groups],
        )

    def first(self, weights: Marks) -> tuple[float, bool]:
        """The share of the leading group, and whether it is right."""
        weighed = shares(self.groups, self.of_none, self.searched_to, weights)
        (_, share), is_right = max(zip(weighed, self.right, strict=True), key=lambda pair: pair[0][0])
        return share, is_right

    def surprise(self, weights: Marks) -> float:
        weighed = [share for _, share in shares(self.groups, self.of_none, self.searched_to, weights)]
        right = sum(share for share, is_right in zip(weighed, self.right, strict=True) if is_right)
        return -math.log(max(1e-4, right if any(self.right) else 1 - sum(weighed)))


def fitted(choices: Sequence[Choice]) -> Marks:
    """By greatest likelihood, one weight at a time."""

    def loss(weights: Marks) -> float:
        surprise = sum(
            one.surprise(weights) * (REAL_BUGS_COUNT if one.exercise.source == REAL else 1) for one in choices
        )
        return surprise + PULL * sum((weights[name] - FIRST_GUESS[name]) ** 2 for name in weights)

    weights, least = FIRST_GUESS, loss(FIRST_GUESS)
    for step in (0.4, 0.4, 0.2, 0.2, 0.1, 0.1, 0.05, 0.05):
        for name in (name for name in WEIGHTS if name not in FIXED):
            for change in (step, -step):
                other = {**weights, name: round(weights[name] + change, 2)}
                if (other[name] >= 0 or name in MAY_BE_NEGATIVE) and (lower := loss(other)) < least:
                    weights, least = other, lower
                    break
    return weights


def held_out(choices: Sequence[Choice]) -> list[tuple[float, bool]]:
    """Each bug is judged by weights that were fitted without it, in any of its guises."""
    numbers = [one.exercise.name.rpartition("/")[2] for one in choices]
    folds = [sorted(set(numbers)).index(number) % FOLDS for number in numbers]
    fits = [fitted([one for one, own in zip(choices, folds, strict=True) if own != fold]) for fold in range(FOLDS)]
    return [one.first(fits[fold]) for one, fold in zip(choices, folds, strict=True)]


def report(title: str, choices: Sequence[Choice], firsts: Sequence[tuple[float, bool]]) -> None:
    print(f"\n{title}\n  share        bugs  mean share  right")
    for low, high in pairwise(BANDS):
        if band := [first for first in firsts if low <= first[0] < high]:
            mean, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            print(f"  {low:.2f}-{min(high, 1):.2f}  {len(band):6}  {mean:10.0%}  {right:5.0%}")
    for source in dict.fromkeys(one.exercise.source for one in choices):
        own = [first for one, first in zip(choices, firsts, strict=True) if one.exercise.source == source]
        levels = {"pass": 0.0, "offered": OFFERED_SHARE, "singled out": PREFERRED_SHARE}
        counts = {name: [right for share, right in own if share >= least] for name, least in levels.items()}
        print(
            f"  {source}:", "; ".join(f"{len(rights)} {name}, {sum(rights)} right" for name, rights in counts.items())
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with humanevalfix, humanevalplus and the ldb-* files")
    parser.add_argument("--budget", type=float, default=10, help="seconds a puzzle; a real bug gets three times that")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for the real bugs, and the recorded edits")
    parser.add_argument("--resume", action="store_true", help="reuse the edits that earlier runs recorded")
    options = parser.parse_args()
    exercises = [
        *(Exercise(REAL, bug.name, bug) for bug in read_manifest() if bug.half == "tune"),
        *puzzles(options.data),
    ]
    recorded = rivalries(exercises, options.cache.resolve(), options.budget, options.resume)
    choices = [Choice.of(one, rivalry) for one, rivalry in zip(exercises, recorded, strict=True) if rivalry]
    report("With the weights in use", choices, [one.first(WEIGHTS) for one in choices])
    report("With fitted weights, on bugs that the fit did not see", choices, held_out(choices))
    print("\nFitted on all, for server/assertdebug/verify/weights.py:", fitted(choices))


if __name__ == "__main__":
    main()
