"""Puts a verdict into words."""

from assertdebug.present.wording import counted, listed, shortened
from assertdebug.values.cases import Outcome
from assertdebug.values.report import Tested
from assertdebug.values.verdict import CaseVerdict, Difference, Gap, Verdict

GAPS: dict[Gap, str] = {
    "time": "no time was left",
    "guard": "not repeatable under the guard",
    "child process": "a child process may not see the edit",
    "gone": "no longer collected",
    "limit": "stopped at a limit such as case-timeout",
    "chance": "it both passes and fails on the edit",
    "mark": "it now passes, so its strict xfail mark must go",
    "no pytest": "they need pytest",
}


def tested(verdict: Verdict, brief: str, more: str = "") -> Tested:
    """`brief` and `more` say what the cases that ran have shown."""
    left = verdict.left
    gaps = [gap for gap in dict.fromkeys([*(one.gap for one in left), verdict.unlisted]) if gap]
    amount = f"{'at least ' * bool(verdict.unlisted)}{counted(len(left), 'test')}" if left else "further tests"
    names = f": {listed([one.case.id for one in left], 2)}" * bool(left)
    why = "; ".join(GAPS[gap] for gap in gaps if gap != "time")
    why_left = f"{amount} left to run on it{names}{f' ({why})' * bool(why)}" if gaps else ""
    mended = frozenset(one.case for one in verdict.those("mended"))
    return Tested(brief + more, brief, None if verdict.unlisted else len(left), why_left, "time" in gaps, mended)


def passes(verdict: Verdict) -> str:
    passed = verdict.those("passes", "mended")
    return f"passes {counted(len(passed), 'test' if all(one.case.origin == 'project' for one in passed) else 'case')}"


def tested_repair(verdict: Verdict, left_failing: int) -> Tested:
    if left_failing:
        return tested(verdict, f"{passes(verdict)} but may leave {left_failing:,} failing")
    mended = len(verdict.those("mended"))
    return tested(verdict, passes(verdict), f", {mended:,} of which failed before" * bool(mended))


def why_not(one: CaseVerdict) -> str:
    """For a case that was not seen to pass."""
    name, result = shortened(one.case.id, 200), one.result
    if result and result.failure:
        return f"{name} does not pass: {result.failure.message}"
    if result and result.status == "passed" and one.gap == "guard":
        return f"Guarded, {name} passes without the edit too, so it proves nothing."
    if result and result.status == "skipped":
        return f"{name} does not pass: it was skipped"
    return f"{name} did not run: {GAPS[one.gap or 'time']}"


def difference_text(difference: Difference, room: int = 300) -> str:
    call, before, after = shortened(difference.call, room), told(difference.before), told(difference.after)
    if before != after:
        return f"`{call}` {before} before, and now {after}"
    if difference.effect:
        name, old, new = (shortened(text, 200) for text in difference.effect)
        return f"`{call}` left {name} as {old} before, and now as {new}"
    if difference.before.result_digest != difference.after.result_digest:
        return f"`{call}` gives a result that differs deep inside"
    return (
        f"`{call}` gives the same result, but differs in what it prints, or in how it changes its arguments or module"
    )


def told(outcome: Outcome) -> str:
    has_ended = outcome.kind in ("returned", "raised")
    return f"{outcome.kind} {shortened(outcome.shown, 200)}" if has_ended else "does not finish"
