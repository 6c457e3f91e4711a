"""Assert & Debug: the engine's main entry."""

import asyncio
from functools import partial

from assertdebug.engine.bottom_up.phase import mend_bottom_up
from assertdebug.engine.bottom_up.simulation import simulate
from assertdebug.engine.cases import survey
from assertdebug.engine.model.phase import repair_with_model
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.search.localise import localise
from assertdebug.engine.search.phase import search
from assertdebug.engine.session import Session, run_session
from assertdebug.engine.showing import read_stack, show_failures, show_first
from assertdebug.engine.steadiness import set_flaky_aside
from assertdebug.engine.trust.ranking import rank
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report


async def debug(request: Request, listener: Listener | None = None) -> Report:
    """Findings and fixes reach the listener as they come. Cancelling it ends every child process."""
    return await run_session(request, listener, _debug)


async def _debug(session: Session) -> None:
    try:
        await _find_failures(session)
    except RunError:
        await simulate(session)
        raise
    if session.failing:
        await _hold_and_repair(session)


async def _find_failures(session: Session) -> None:
    unreached = await survey(session, partial(show_first, session))
    if session.failing:
        await set_flaky_aside(session)
        if not session.results:
            name = session.target.qualname
            unreached = RunError(f"Only flaky cases reach {name}.", "Give an example that calls it (--example).")
    await show_failures(session)
    if unreached and not session.results:
        raise unreached


async def _hold_and_repair(session: Session) -> None:
    """Side by side: debugpy takes a second to start, and no fix should wait for it."""
    holding = [
        read_stack(session, finding) for finding in session.report.findings[:1] if session.request.strategy.debugpy
    ]
    tasks = [asyncio.ensure_future(work) for work in (*holding, _repair(session))]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _repair(session: Session) -> None:
    """Search goes first: it is instant, free and private. A model gets only what search did not settle."""
    has_model = session.request.model is not None and session.request.strategy.repair != "none"
    if session.request.strategy.search:
        await localise(session)
        await search(session, session.budget.share(1 / 3 if has_model else 0.75))
        await rank(session, session.budget)
    offered = session.report.fixes
    if has_model and not _is_settled(session):
        share = 0.6 if session.request.strategy.hierarchy else 0.9
        await repair_with_model(session, session.budget.share(share))
    if not session.report.fixes:
        await mend_bottom_up(session, session.budget.share(0.85))
    if session.report.fixes != offered:
        await rank(session, session.budget)


def _is_settled(session: Session) -> bool:
    return any(fix.preferred for fix in session.report.fixes)
