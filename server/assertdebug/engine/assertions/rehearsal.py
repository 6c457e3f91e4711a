"""The last check before assertions are offered: the text with them written in behaves as the text without."""

from collections.abc import Sequence

from assertdebug.assertions.writing import write_assertions
from assertdebug.engine.assertions.lab import Lab
from assertdebug.source.targets import outermost, relocate
from assertdebug.source.variants import swappable_text
from assertdebug.values.cases import Outcome
from assertdebug.values.code import Assertion
from assertdebug.workspace.direct_calls import Swap, call

_MOST_INPUTS = 400
_SECONDS_AN_INPUT = 0.5


async def rehearse(lab: Lab, assertions: Sequence[Assertion]) -> tuple[list[Assertion], int]:
    """Those that change no result, on generated inputs in the worker and on the passing cases in a fresh process.

    Then the number of cases that passed with them.
    """
    sound = set(lab.sound(lab.runs))
    runs = [run for run in lab.runs if run.number in sound]
    inputs = [run.input for run in runs[:: 1 + len(runs) // _MOST_INPUTS]]
    expected = list(map(_behaviour, await call(lab.worker, inputs)))
    # A result that differs from one call to the next can only be compared by its kind.
    is_steady = [
        _behaviour(outcome) == first for outcome, first in zip(await call(lab.worker, inputs), expected, strict=True)
    ]
    cases = [result.case for result in lab.session.passing]

    async def passing_with(some: Sequence[Assertion]) -> set[str]:
        sources = [write_assertions(lab.target, some).after]
        results = await lab.session.runner.with_generated(sources).run(cases, lab.session.budget) if cases else []
        return {result.case.id for result in results if result.status == "passed"}

    async def is_invisible(some: Sequence[Assertion], must_pass: set[str]) -> bool:
        outcomes = await call(
            lab.worker,
            inputs,
            _SECONDS_AN_INPUT,
            Swap(outermost(lab.target), swappable_text(relocate(lab.target, write_assertions(lab.target, some).after))),
        )
        for outcome, before, steady in zip(outcomes, expected, is_steady, strict=True):
            width = len(before) if steady and all(is_steady) else 1
            if before[0] != "timeout" and _behaviour(outcome)[:width] != before[:width]:
                return False
        return must_pass <= await passing_with(some)

    if not assertions or await is_invisible(assertions, {case.id for case in cases}):
        return list(assertions), len(cases)
    # Some cases may fail under the guard, whatever the text.
    must_pass = await passing_with([])
    if not must_pass and not inputs:
        return [], 0
    kept: list[Assertion] = []
    for assertion in assertions:
        if await is_invisible([*kept, assertion], must_pass):
            kept.append(assertion)
    return kept, len(must_pass)


def _behaviour(outcome: Outcome) -> tuple[str, ...]:
    return outcome.kind, outcome.result_digest, outcome.effect_digest
