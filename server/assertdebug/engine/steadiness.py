"""Sets flaky cases aside, so that they neither block nor prove a fix."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from assertdebug.engine.session import Session
from assertdebug.present.wording import listed
from assertdebug.values.cases import Case, CaseResult
from assertdebug.workspace.job import Batch, Job

_REPEATS = 6
_SECONDS_FOR_REPEATS = 0.25
_FRESH_RUNS = 4
_MAX_FAILING = 8
_SLOW_TO_FAIL = ("timeout", "memory", "output", "crash", "exit", "recursion")


class OnlyWhenRecorded(Exception):
    """The cases passed a limit because of what recording costs, and nothing is wrong with the function."""


async def set_flaky_aside(session: Session) -> None:
    """Repeats the cases in one process. That also trips over leaked state, so fresh processes have the last word."""
    repeatable = [result for result in session.results.values() if not _is_slow_to_fail(result)]
    if _seconds(repeatable) > _SECONDS_FOR_REPEATS:
        repeatable = [result for result in repeatable if result.failure][:_MAX_FAILING]
    # Failing ones first: if one passes there, it needs the others to have run.
    cases = [result.case for result in sorted(repeatable, key=lambda result: not result.failure)]
    if not cases:
        return
    repeats = max(1, min(_REPEATS, int(_SECONDS_FOR_REPEATS / (_seconds(repeatable) + 1e-6))))
    batch = await session.runner.guarded().execute(Job(tuple(cases * repeats)), session.budget.share(0.2))
    for name, failure in batch.import_failures.items():
        if failure.kind == "blocked":
            _warn_of_refusal(session, [name], failure.message.removeprefix("The guard refused to "))
    again = batch.results
    suspects = [result for result in again if result.refusals or result.status != session.results[result.case].status]
    if suspects:
        await _judge(session, {result.case for result in suspects})
        session.order_dependent |= {
            result.case for result in again[: len(cases)] if result in suspects and not result.failure
        }
        warn_of_guard(session, [result for result in suspects if result.failure and result.case in session.results])


async def _judge(session: Session, suspects: set[Case]) -> None:
    session.progress("Checking for flaky tests")
    budget = session.budget.share(0.25)
    for _ in range(_FRESH_RUNS):
        cases = list(session.results)
        if not suspects or budget.spent:
            return
        last = max(map(cases.index, suspects))
        wanted = [case for case in cases[: last + 1] if case in suspects or not session.results[case].failure]
        for result in await session.runner.run(wanted, budget):
            if result.case in suspects and result.status != session.results[result.case].status:
                suspects.remove(result.case)
                _set_aside(session, result.case)


async def excuse(session: Session, case: Case) -> bool:
    """For a passing case that failed under an edit: sets it aside if it is as unreliable without the edit."""
    if case in session.steady:
        return False
    session.steady.add(case)
    for _ in range(2):
        result = (await run_control(session, case)).result_of(case)
        if result is None or result.status == "passed":
            continue
        if result.failure and result.refusals:
            warn_of_guard(session, [result])
            return False
        session.warn(
            f"{listed([case.id])} is flaky, or needs something that a guarded run lacks: it does not pass there on "
            "the unchanged code either. It neither blocks nor proves a fix."
        )
        session.set_aside(case)
        return True
    return False


async def run_control(session: Session, case: Case) -> Batch:
    """Runs the unchanged code as the gate runs an edit: guarded, and after the earlier cases, which it may need."""
    before = takewhile(lambda result: result.case != case, session.results.values())
    cases = (*(result.case for result in before if not _is_slow_to_fail(result)), case)
    return await session.runner.guarded().execute(Job(cases), session.budget)


async def confirm_limits(session: Session) -> None:
    """Recording takes time and stack. Raises OnlyWhenRecorded if the cases pass without it."""
    if not session.failing or not all(map(_may_come_from_recording, session.failing)):
        return
    job = Job(tuple(session.results), stop_at_failure=True)
    results = (await session.runner.guarded().execute(job, session.budget)).results
    if len(results) == len(job.cases) and all(result.status == "passed" and not result.refusals for result in results):
        session.add_results(replace(result, reached=True) for result in results)
        raise OnlyWhenRecorded


def _may_come_from_recording(result: CaseResult) -> bool:
    kind = result.failure.kind if result.failure else None
    return kind == "recursion" or (kind == "timeout" and bool(result.trace and result.trace.omitted))


def warn_of_guard(session: Session, results: Sequence[CaseResult]) -> None:
    blocked = {result.case.id: str(result.refusals[0]) for result in results if result.refusals}
    if blocked:
        _warn_of_refusal(session, list(blocked), next(iter(blocked.values())))


def _warn_of_refusal(session: Session, names: list[str], action: str) -> None:
    session.warn(
        f"Fixes cannot be verified against {listed(names)}: edited code runs guarded, and the guard "
        f"refuses to {action}. Settings go under [tool.assertdebug] in pyproject.toml."
    )


def _is_slow_to_fail(result: CaseResult) -> bool:
    return result.failure is not None and result.failure.kind in _SLOW_TO_FAIL


def _set_aside(session: Session, case: Case) -> None:
    session.warn(
        f"{listed([case.id])} is flaky: it both passes and fails on the same code. It neither blocks nor proves a fix."
    )
    session.set_aside(case)


def _seconds(results: Sequence[CaseResult]) -> float:
    return sum(result.seconds for result in results)
