"""What a review of a change says, in words and as JSON. The keys are public."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assertdebug.present.verdicts import GAPS, difference_text, told
from assertdebug.present.wording import counted, listed, relative_name
from assertdebug.values.errors import RunError
from assertdebug.values.review import Changed, Lines, Review
from assertdebug.values.verdict import State

_STATES: dict[State, str] = {
    "passes": "pass as before",
    "mended": "mended",
    "broken": "broken",
    "still_failing": "still failing",
    "not_run": "not run",
}


def tests_text(review: Review) -> str:
    counts = ((len(review.verdict.those(state)), words) for state, words in _STATES.items())
    parts = [f"{count:,} {words}".replace("1 pass ", "1 passes ", count == 1) for count, words in counts if count]
    return f"Tests: {', '.join(parts)}" if parts else "No test ran"


def compared_text(changed: Changed, root: Path | None) -> str:
    compared, name = changed.compared, f"{changed.function.qualname} in {relative_name(changed.function.path, root)}"
    if not compared.calls:
        return f"{name} was not compared: {compared.why_none}"
    ending = ", and differs" if compared.difference else ", and no difference was seen"
    return f"{name} ran on {counted(compared.calls, 'call')} through the change{ending}"


def lines_text(lines: Lines, root: Path | None) -> str:
    return f"{relative_name(lines.path, root)}:{lines.first}{f'-{lines.last}' * (lines.last > lines.first)}"


def conclusion(review: Review) -> str:
    broken, differing = len(review.verdict.those("broken")), len(review.differing)
    if not (review.touched or review.verdict.cases):
        return f"There is nothing to check in {review.subject}."
    tests = (
        f"{counted(broken, 'test')} broke." if broken else "No test broke." if review.verdict.cases else "No test ran."
    )
    if differing:
        return f"{tests} {counted(differing, 'function')} now behave{'s' * (differing == 1)} differently."
    compared = sum(bool(one.compared.calls) for one in review.functions)
    if review.functions and not compared:
        return f"{tests} No changed function could be compared with its old self."
    if compared and (changed := len(review.verdict.those("broken", "mended"))):
        return f"{tests} Behaviour has changed in {counted(changed, 'test')}, though in no call that was compared."
    if compared < len(review.functions):
        share = f"{compared} of {counted(len(review.functions), 'function')}"
        return f"{tests} No difference was found, but only {share} could be compared."
    return (
        f"{tests} No difference was found."
        if compared
        else f"{tests} No function has changed, and only functions are compared."
    )


def doubt_of(review: Review, others: Sequence[str], is_a_patch: bool) -> RunError | None:
    """Why no broken test is no all-clear. `others` are the changed files that were the same in both runs."""
    verdict, opening = review.verdict, "Could not tell whether a test broke."
    # The change may remove tests, which has been said.
    left = [
        one
        for one in verdict.left
        if not (one.gap == "gone" and one.case.location and one.case.location.path in review.touched)
    ]
    if refused := [one for one in left if one.result and one.result.refusals]:
        assert refused[0].result
        return RunError(
            f"{opening} A change runs guarded, and in {listed([one.case.id for one in refused])} the guard refuses to "
            f"{refused[0].result.refusals[0]}.",
            "Settings go under [tool.assertdebug] in pyproject.toml.",
        )
    if verdict.objection:
        return RunError(opening, verdict.objection)
    if gap := next(filter(None, [*(one.gap for one in left), verdict.unlisted]), None):
        names = listed([one.case.id for one in left if one.gap == gap]) or "Some tests"
        next_step = "Raise the budget." if gap == "time" else "Run them yourself."
        return RunError(f"{opening} {names} did not run: {GAPS[gap]}.", next_step)
    if others and (is_a_patch or verdict.those("still_failing")):
        next_step = "Apply the patch, and verify the working tree." if is_a_patch else "It may be why tests fail."
        return RunError(f"{opening} The change to {listed(others)} was not tried.", next_step)
    if not (verdict.those("passes", "mended") or any(one.compared.calls for one in review.functions)):
        return RunError("Could not tell what the change does: no test passed, and no call was compared.", "Add a test.")
    return None


def review_json(review: Review, root: Path | None) -> dict[str, Any]:
    def place(changed: Changed) -> dict[str, Any]:
        function = changed.function
        return {"file": relative_name(function.path, root), "function": function.qualname, "line": function.line}

    return {
        "tests": {
            state: [one.case.id for one in review.verdict.those(state)] for state in _STATES if state != "passes"
        },
        "differences": [
            {
                **place(changed),
                "call": difference.call,
                "before": told(difference.before),
                "after": told(difference.after),
                "message": difference_text(difference),
                "test": changed.example(is_new=True),
            }
            for changed, difference in review.differing
        ],
        "compared": [
            {**place(one), "calls": one.compared.calls, "why_none": one.compared.why_none or None}
            for one in review.functions
        ],
        "unrun": [
            {"file": relative_name(one.path, root), "line": one.first, "end_line": one.last} for one in review.unrun
        ],
    }
