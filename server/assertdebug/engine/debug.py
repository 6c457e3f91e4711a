"""Assert & Debug: the engine's main entry."""

import asyncio
import contextlib
from collections.abc import Awaitable
from functools import partial

from assertdebug.engine.assertions.phase import check_assertions, explain_with_model
from assertdebug.engine.bottom_up.phase import mend_bottom_up
from assertdebug.engine.bottom_up.simulation import simulate
from assertdebug.engine.cases import survey
from assertdebug.engine.focus import narrow_to_focus, other_failures
from assertdebug.engine.model.phase import repair_with_model
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.search.localise import localise
from assertdebug.engine.search.phase import search
from assertdebug.engine.search.pool import pool_of
from assertdebug.engine.session import Session, run_session
from assertdebug.engine.showing import read_stack, show_failures, show_first
from assertdebug.engine.steadiness import OnlyWhenRecorded, confirm_limits, set_flaky_aside
from assertdebug.engine.trust.ranking import rank
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.workspace.worker import WorkerLost


async def debug(request: Request, listener: Listener | None = None) -> Report:
    """Findings and fixes reach the listener as they come. Cancelling it ends every child process."""
    return await run_session(request, listener, _debug)


async def _debug(session: Session) -> None:
    try:
        unreached = await _run_cases(session)
        if unreached and (session.request.tests or session.request.examples):
            raise unreached  # The user meant those cases, and generated inputs are no substitute.
        is_known_to_fail = bool(session.failing)
        was_exercised = is_known_to_fail or await check_assertions(session, session.budget.share(0.5))
        if unreached and not was_exercised:
            raise unreached
    except RunError:
        await simulate(session)
        raise
    if unreached:
        session.warn(str(unreached))
    try:
        # debugpy takes a second to start, an endless loop longer to confirm, and no fix should wait for either.
        await _side_by_side(read_stack(session), confirm_limits(session), _repair(session, check=is_known_to_fail))
    except OnlyWhenRecorded:
        session.warn(
            "A limit on time or recursion was passed only because of recording: without recording, every case passes. "
            "Raise the setting case-timeout to trace a slow one."
        )
        session.update(findings=(), fixes=(), suspects=(), question=None, tree=None, checked=(), debugger="none")


async def _run_cases(session: Session) -> RunError | None:
    """Where no steady case reaches the function, returns why."""
    unreached = await survey(session, partial(show_first, session))
    if session.failing:
        await _side_by_side(_confirm_failures(session), _warm_up(session))
    else:
        await show_failures(session)
    if unreached or session.results:
        return unreached
    return RunError(f"Only flaky cases reach {session.target.qualname}.", "Give an example that calls it (--example).")


async def _confirm_failures(session: Session) -> None:
    await set_flaky_aside(session)
    await show_failures(session)


async def _warm_up(session: Session) -> None:
    """Collecting the tests takes as long as a short search does."""
    if session.request.strategy.search:
        with contextlib.suppress(WorkerLost):  # The search says why, if it happens again.
            await (await pool_of(session)).worker()


async def _repair(session: Session, check: bool) -> None:
    """Search goes first: it is instant, free and private. A model gets only what search did not settle."""
    if not session.failing:
        return
    strategy, budget = session.request.strategy, session.budget
    has_model = session.request.model is not None and strategy.repair != "none"
    checking = [check_assertions(session, budget.share(0.3))] if check else []
    share, others = 1 / 3 if has_model else 0.75, other_failures(session)
    await _side_by_side(_search(session, share / 2 if others else share), *checking)
    if others and not session.report.fixes:
        narrow_to_focus(session)
        await _search(session, share)
    await rank(session, budget)
    offered = session.report.fixes
    if has_model and not any(fix.preferred for fix in offered):
        await explain_with_model(session, budget.share(0.2))
        await repair_with_model(session, budget.share(0.6 if strategy.hierarchy else 0.9))
    if not session.report.fixes:
        await mend_bottom_up(session, budget.share(0.85))
    if session.report.fixes != offered:
        await rank(session, budget)


async def _search(session: Session, share: float) -> None:
    if session.request.strategy.search:
        await localise(session)
        await search(session, session.budget.share(share))


async def _side_by_side(*work: Awaitable[object]) -> None:
    """If one fails or is cancelled, the others end too."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
