"""Sets flaky cases aside, so that they neither block nor prove a fix."""

from collections.abc import Sequence
from dataclasses import replace

from assertdebug.present.wording import guard_warning, listed
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.workspace.job import Job

_REPEATS = 6
_SECONDS_FOR_REPEATS = 0.25
_FRESH_RUNS = 4
_MAX_FAILING = 8


async def steadied(run: Run, baseline: Baseline) -> Baseline:
    """Repeats the cases in one process. That also trips over leaked state, so fresh processes have the last word."""
    repeatable = [result for result in baseline.results.values() if not result.is_slow_to_fail]
    if _seconds(repeatable) > _SECONDS_FOR_REPEATS:
        repeatable = [result for result in repeatable if result.failure][:_MAX_FAILING]
    # Failing ones first: if one passes there, it needs the others to have run.
    cases = [result.case for result in sorted(repeatable, key=lambda result: not result.failure)]
    if not cases:
        return baseline
    repeats = max(1, min(_REPEATS, int(_SECONDS_FOR_REPEATS / (_seconds(repeatable) + 1e-6))))
    again = [case for case in cases if not case.command] * (repeats - 1)  # A command takes a process each time.
    batch = await run.workspace.guarded().execute(Job((*cases, *again)), run.budget.share(0.2))
    for name, failure in batch.import_failures.items():
        if failure.refusal:
            run.remarks.warn(guard_warning([name], failure.refusal))
    refused = {one.case for one in batch.results if one.refusals}
    suspects = [one for one in batch.results if one.refusals or one.status != baseline.results[one.case].status]
    if not suspects:
        return baseline
    # Each unguarded run does again what the guard has refused. A test that passes is not worth that.
    spared = {case for case in refused if case.command or not baseline.results[case].failure}
    unsure = {result.case for result in suspects} - spared
    flaky, dependent = await _unsteady_among(run.share(0.25), baseline.without(spared), unsure, refused)
    for case in flaky:
        run.remarks.warn(
            f"{listed([case.id])} is flaky: it both passes and fails on the same code. "
            "It neither blocks nor proves a fix."
        )
    for case in dependent:
        if baseline.results[case].failure:
            run.remarks.warn(f"{listed([case.id])} is flaky, or fails only after other tests. It proves no fix.")
    # A refusal that the code swallows, and that changes no result, is in nobody's way.
    changed = [one for one in suspects if one.refusals and _ending(one) != _ending(baseline.results[one.case])]
    if stopped := {one.case.id: one.refusals[0] for one in changed if one.failure}:
        run.remarks.warn(guard_warning(list(stopped), next(iter(stopped.values()))))
    passing_alone = {one.case for one in batch.results[: len(cases)] if one in suspects and not one.failure}
    return replace(
        baseline.without([*flaky, *dependent]),
        flaky=frozenset(flaky),
        order_dependent=frozenset(passing_alone),
        with_effects=frozenset(one.case for one in changed),
    )


async def _unsteady_among(
    run: Run, baseline: Baseline, suspects: set[Case], refused: set[Case]
) -> tuple[list[Case], list[Case]]:
    """Those that differ between identical runs; and those that always differ without the rest of the suite."""
    if not suspects:
        return [], []
    run.remarks.progress("Checking for flaky tests")
    cases = baseline.cases[: max(map(baseline.cases.index, suspects)) + 1]
    wanted = [case for case in cases if case in suspects or not baseline.results[case].failure]
    seen: dict[Case, set[str]] = {case: set() for case in cases if case in suspects}
    for _ in range(_FRESH_RUNS):
        confirmed = {case for case in refused if seen.get(case) == {"failed"}}
        if run.budget.spent or all(len(statuses) > 1 or case in confirmed for case, statuses in seen.items()):
            break
        wanted = [case for case in wanted if case not in confirmed]
        for result in await run.workspace.run(wanted, run.budget):
            seen.get(result.case, set()).add(result.status)
    flaky = [case for case, statuses in seen.items() if len(statuses) > 1]
    return flaky, [
        case for case, statuses in seen.items() if statuses and baseline.results[case].status not in statuses
    ]


async def fails_only_when_recorded(run: Run, baseline: Baseline) -> bool:
    """Recording takes time and stack, so it can be what makes a case pass a limit."""
    if not baseline.failing or not all(map(_may_come_from_recording, baseline.failing)):
        return False
    batch = await run.workspace.guarded().execute(Job(baseline.cases, stop_at_failure=True), run.budget)
    return sum(result.status == "passed" and not result.refusals for result in batch.results) == len(baseline.cases)


def _may_come_from_recording(result: CaseResult) -> bool:
    kind = result.failure.kind if result.failure else None
    return kind == "recursion" or (kind == "timeout" and bool(result.trace and result.trace.omitted))


def _ending(result: CaseResult) -> tuple[str, str] | None:
    return (result.failure.kind, result.failure.exception) if result.failure else None


def _seconds(results: Sequence[CaseResult]) -> float:
    return sum(result.seconds for result in results)
