"""Every number behind the ranking of fixes. `python -m benchmarks.weights` fits them; see docs/repair.md."""

from collections.abc import Mapping

Marks = Mapping[str, float]

WEIGHTS: Marks = {
    # How quickly the odds of an edit fall with its cost.
    "sharpness": 1.2,
    # What each mark adds to the cost of an edit. These are read from its text.
    "rarity": 1.0,
    "distance": 1.5,
    "smell": 1.3,
    "cure": -1.05,
    "removal": 0.5,
    "work_twice": 1.5,
    "type_test": 0.5,
    "literal_test": 0.35,
    "way_out": 0.25,
    "lost_refusal": 1.15,
    "patched_result": 1.8,
    "odd_number": 0.9,
    "dodge": 2.5,
    "model": 2.5,
    # These are seen on the sample of calls.
    "changes_passing": 1.6,
    "changes_working": 0.2,
    "changes_working_after_a_crash": 3.0,
    "dead_code": 1.3,
    "constant": 2.1,
    "not_compared": 1.65,
    "new_crashes": 3.25,
    "breaks_any": 0.45,
    "broken_assertions": 0.7,
    # The cost of the fix being none of those that passed.
    "none": 2.8,
    "passing_checks": 0.45,
    "failing_checks": 1.3,
    "varied_answers": 0.25,
    "unlike_edits": -0.9,
    # At most this much more than the dearest edit that was tried.
    "beyond_the_search": 0.8,
}
PREFERRED_SHARE = 0.8
OFFERED_SHARE = 0.3
"""Of the first offer."""
ALTERNATIVE_SHARE = 0.08
SHOWN_AT_ONCE = 5.0
"""The most that an edit may cost to be shown before it has been compared."""


def cost_of(marks: Marks, weights: Marks = WEIGHTS) -> float:
    return sum(weights[name] * amount for name, amount in marks.items())
