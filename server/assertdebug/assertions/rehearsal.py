"""The last check before assertions are offered: the text with them written in behaves as the text without."""

from collections.abc import Sequence
from dataclasses import replace

from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.writing import write_assertions
from assertdebug.values.code import Assertion
from assertdebug.values.verdict import Verdict
from assertdebug.verify.comparison import Sample, compare_on
from assertdebug.verify.judge import Depth, verify

_MOST_INPUTS = 400
_SECONDS_AN_INPUT = 0.05


async def rehearse(observed: ObservedRuns, assertions: Sequence[Assertion]) -> tuple[list[Assertion], Verdict]:
    """Those that change no result, on the inputs that the function is for and in the project's tests."""
    if not assertions:
        return [], Verdict()
    sound = set(observed.sound(observed.runs))
    runs = [one for one in observed.runs if one.number in sound]
    inputs = [one.input for one in runs[:: 1 + len(runs) // _MOST_INPUTS]]
    sample = await observed.caller.sample(inputs, _SECONDS_AN_INPUT, observed.run.budget.share(0.3))
    if verdict := await _invisible(observed, sample, assertions):
        return list(assertions), verdict
    kept: list[Assertion] = []
    verdict = Verdict()
    for assertion in assertions if len(assertions) > 1 else ():
        if latest := await _invisible(observed, sample, [*kept, assertion]):
            kept, verdict = [*kept, assertion], latest
    return kept, verdict


async def _invisible(observed: ObservedRuns, sample: Sample, assertions: Sequence[Assertion]) -> Verdict | None:
    run, patch = observed.run, (write_assertions(observed.target, assertions),)
    if run.budget.spent:
        return None
    compared = await compare_on(run.workspace, patch, sample, run.budget)
    if compared.difference or compared.is_lost:
        return None
    verdict = await verify(run.workspace, observed.baseline, patch, run.budget, Depth.SUITE)
    was_tried = compared.calls or (not verdict.unloaded and verdict.those("passes"))
    return replace(verdict, compared=(compared,)) if was_tried and not verdict.does_harm else None
