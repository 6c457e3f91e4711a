"""Every number behind the ranking of fixes. `python -m benchmarks.weights` fits them."""

from collections.abc import Mapping

Marks = Mapping[str, float]

WEIGHTS: Marks = {
    # How quickly the odds of an edit fall with its cost.
    "sharpness": 1.2,
    # What each mark adds to the cost of an edit. These are read from its text.
    "rarity": 1.0,
    "distance": 1.25,
    "smell": 1.35,
    "cure": -1.0,
    "removal": 0.4,
    "work_twice": 1.5,
    "type_test": 0.5,
    "literal_test": 0.3,
    "way_out": 0.3,
    "lost_refusal": 1.1,
    "patched_result": 1.75,
    "odd_number": 1.0,
    "dodge": 2.5,
    "model": 2.5,
    # These are seen on the sample of calls.
    "changes_passing": 1.55,
    "changes_working": 0.45,
    "changes_working_after_a_crash": 3.0,
    "dead_code": 1.15,
    "constant": 2.05,
    "not_compared": 1.45,
    "new_crashes": 3.25,
    "breaks_any": 0.45,
    "broken_assertions": 0.75,
    # The cost of the fix being none of those that passed.
    "none": 3.05,
    "passing_examples": 1.0,
    "failing_checks": 1.2,
    "varied_answers": 0.3,
    "own_tests": 0.05,
    "least_distance": 0.85,
    "unlike_edits": -1.05,
    # At most this much more than the dearest edit that was tried.
    "beyond_the_search": 0.75,
}
PREFERRED_SHARE = 0.8
OFFERED_SHARE = 0.4
"""Of the first offer."""
ALTERNATIVE_SHARE = 0.08
COST_OF_A_PLAIN_SLIP = 2.8
SHOWN_AT_ONCE = 3.0
"""The most that an edit may cost to be shown before it has been compared."""


def cost_of(marks: Marks, weights: Marks = WEIGHTS) -> float:
    return sum(weights[name] * amount for name, amount in marks.items())
