"""Sets flaky cases aside, so that they neither block nor prove a fix."""

from collections.abc import Sequence

from assertdebug.engine.session import Session
from assertdebug.present.wording import listed
from assertdebug.values.cases import Case, CaseResult

_REPEATS = 6
_SECONDS_FOR_REPEATS = 0.25
_FRESH_RUNS = 4
_MAX_FAILING = 8
_SLOW_TO_FAIL = ("timeout", "memory", "output", "crash", "exit", "recursion")


async def set_flaky_aside(session: Session) -> None:
    """Repeats the cases in one process. That also trips over leaked state, so fresh processes have the last word."""
    repeatable = [
        result for result in session.results.values() if not result.failure or result.failure.kind not in _SLOW_TO_FAIL
    ]
    if _seconds(repeatable) > _SECONDS_FOR_REPEATS:
        repeatable = [result for result in repeatable if result.failure][:_MAX_FAILING]
    # Failing ones first: if one passes there, it needs the others to have run.
    cases = [result.case for result in sorted(repeatable, key=lambda result: not result.failure)]
    if not cases:
        return
    repeats = max(1, min(_REPEATS, int(_SECONDS_FOR_REPEATS / (_seconds(repeatable) + 1e-6))))
    again = await session.runner.run(cases * repeats, session.budget.share(0.2))
    suspects = [result for result in again if result.blocked or result.status != session.results[result.case].status]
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
        # Generated cases are not the user's own tests.
        guarded = any(case.origin in ("generated", "model") for case in wanted)
        for result in await session.runner.run(wanted, budget, guarded=guarded):
            if result.case in suspects and result.status != session.results[result.case].status:
                suspects.remove(result.case)
                _set_aside(session, result.case)


async def excuse(session: Session, case: Case) -> bool:
    """For a passing case that failed under an edit: sets it aside if it is as unreliable without the edit."""
    if case in session.steady:
        return False
    session.steady.add(case)
    for _ in range(2):
        for result in await session.runner.run([case], session.budget):
            if result.failure and result.blocked:
                warn_of_guard(session, [result])
                return False
            if result.failure:
                _set_aside(session, case)
                return True
    return False


def warn_of_guard(session: Session, results: Sequence[CaseResult]) -> None:
    blocked = {result.case.id: result.blocked for result in results if result.blocked}
    if blocked:
        session.warn(
            f"Fixes cannot be verified against {listed(list(blocked))}: edited code runs guarded, and the guard "
            f"refuses to {next(iter(blocked.values()))}. Settings go under [tool.assertdebug] in pyproject.toml."
        )


def _set_aside(session: Session, case: Case) -> None:
    session.warn(
        f"{listed([case.id])} is flaky: it both passes and fails on the same code. It neither blocks nor proves a fix."
    )
    session.set_aside(case)


def _seconds(results: Sequence[CaseResult]) -> float:
    return sum(result.seconds for result in results)
