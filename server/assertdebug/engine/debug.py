"""Assert & Debug: the engine's main entry."""

import asyncio
from functools import partial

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
    return await run_session(request, listener, debug_in)


async def debug_in(session: Session) -> None:
    unreached = await survey(session, partial(show_first, session))
    if session.failing:
        await set_flaky_aside(session)
        if not session.results:
            unreached = RunError(
                f"Only flaky cases reach {session.target.qualname}.", "Give an example with --example."
            )
    await show_failures(session)
    if unreached and not session.results:
        raise unreached
    if not session.failing:
        return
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
    if has_model and not _is_settled(session):
        offered = session.report.fixes
        await repair_with_model(session, session.budget.share(0.9))
        if session.report.fixes != offered:
            await rank(session, session.budget)


def _is_settled(session: Session) -> bool:
    return any(fix.preferred for fix in session.report.fixes)
