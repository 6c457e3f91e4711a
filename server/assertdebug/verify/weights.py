"""Every number behind the ranking of fixes. `python -m benchmarks.weights` fits them; see docs/repair.md."""

from collections.abc import Mapping

Marks = Mapping[str, float]

WEIGHTS: Marks = {
    # How quickly the odds of an edit fall with its cost.
    "sharpness": 1.5,
    # What each mark adds to the cost of an edit. These are read from its text.
    "rarity": 1.0,
    "distance": 1.0,
    "smell": 1.5,
    "cure": -0.7,
    "removal": 0.3,
    "growth": 0.0,
    "work_twice": 1.5,
    "type_test": 0.5,
    "literal_test": 0.5,
    "way_out": 0.3,
    "dodge": 2.5,
    "model": 2.5,
    # These are seen on the sample of calls.
    "changes_passing": 1.5,
    "changes_working": 1.0,
    "changes_working_after_a_crash": 3.0,
    "dead_code": 2.0,
    "constant": 2.0,
    "not_compared": 1.0,
    "new_crashes": 3.0,
    "breaks_any": 0.5,
    "broken_assertions": 1.0,
    # The cost of the fix being none of those that passed.
    "none": 2.5,
    "passing_checks": 1.0,
    "failing_checks": 0.6,
    "varied_answers": 0.25,
    "only_exceptions": 0.0,
}
PREFERRED_SHARE = 0.87
OFFERED_SHARE = 0.3
"""Of the first offer."""
ALTERNATIVE_SHARE = 0.08
SHOWN_AT_ONCE = 5.0
"""The most that an edit may cost to be shown before it has been compared."""


def cost_of(marks: Marks, weights: Marks = WEIGHTS) -> float:
    return sum(weights[name] * amount for name, amount in marks.items())
