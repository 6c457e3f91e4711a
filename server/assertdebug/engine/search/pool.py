"""The warm workers of a run, which localisation, search and ranking share."""

import asyncio
import contextlib

from assertdebug.engine.session import Session
from assertdebug.source.targets import outermost
from assertdebug.workspace import screening
from assertdebug.workspace.system import cores
from assertdebug.workspace.worker import Worker

MAX_WORKERS = 16


class Pool:
    """Once a worker is up, `failing` holds the checks that fail on the unchanged code, and `checks` counts all."""

    def __init__(self, session: Session) -> None:
        self._results = dict(session.results)
        self.cases = tuple(self._results)
        self.size = session.request.settings.workers or min(cores(), MAX_WORKERS)
        self.failing: tuple[int, ...] = ()
        self.checks = 0
        self._session = session
        self._slots: dict[int, tuple[Worker, contextlib.AsyncExitStack]] = {}
        session.exits.push_async_callback(self.close)

    async def worker(self, slot: int = 0) -> Worker:
        """Starts it if need be. Raises WorkerLost."""
        if slot not in self._slots:
            session = self._session
            async with contextlib.AsyncExitStack() as stack:
                worker = await stack.enter_async_context(
                    session.runner.worker(session.target, self.cases, session.budget)
                )
                failing, checks = await screening.calibrate(worker, outermost(session.target), self._results)
                if not self.checks:
                    self.failing, self.checks = failing, checks
                self._slots[slot] = worker, stack.pop_all()
        return self._slots[slot][0]

    @property
    def warm_slot(self) -> int:
        """One whose worker is up, if any is."""
        return min(self._slots, default=0)

    async def retire(self, slot: int) -> None:
        if slot in self._slots:
            await self._slots.pop(slot)[1].aclose()

    async def close(self) -> None:
        await asyncio.gather(*map(self.retire, list(self._slots)))


async def pool_of(session: Session) -> Pool:
    """A worker is started with its cases, so new cases need new workers."""
    pool: Pool | None = session.state.get(Pool)
    if pool is None or pool.cases != tuple(session.results):
        if pool:
            await pool.close()
        pool = session.state[Pool] = Pool(session)
    return pool
