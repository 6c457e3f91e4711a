"""Debug live: debugpy holds a failure for as long as the user wants to look at it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from assertdebug.engine.request import Listener, Request
from assertdebug.engine.session import Session, run_session
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.workspace.debugger import Held, NotHeld

LONGEST_HOLD = 8 * 3600.0


async def hold_live(
    request: Request, listener: Listener, case: Case, look: Callable[[Held], Awaitable[None]]
) -> Report:
    async def work(session: Session) -> None:
        session.progress("Running to the failure")
        try:
            async with session.runner.hold(session.target, [case], session.budget) as held:
                await look(held)
        except NotHeld as reason:
            raise RunError(f"debugpy could not hold the failure: {reason}.", "Use Replay instead.") from None

    return await run_session(replace(request, settings=replace(request.settings, budget=LONGEST_HOLD)), listener, work)
