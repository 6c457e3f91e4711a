"""Warm workers that have measured one set of cases on the unchanged code."""

import asyncio
import contextlib
from collections.abc import Mapping

from assertdebug.source.targets import outermost
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace import screening
from assertdebug.workspace.system import cores
from assertdebug.workspace.worker import Worker
from assertdebug.workspace.workspace import Workspace

MAX_WORKERS = 16


class Pool:
    """Once a worker is up, `failing` holds the checks that fail on the unchanged code, and `checks` counts all."""

    def __init__(
        self, workspace: Workspace, function: Target, results: Mapping[Case, CaseResult], budget: Budget
    ) -> None:
        self.cases = tuple(results)
        self.size = workspace.settings.workers or min(cores(), MAX_WORKERS)
        self.failing: tuple[int, ...] = ()
        self.checks = 0
        self._workspace, self._function, self._results, self._budget = workspace, function, results, budget
        self._slots: dict[int, tuple[Worker, contextlib.AsyncExitStack]] = {}

    async def __aenter__(self) -> "Pool":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def worker(self, slot: int = 0) -> Worker:
        """Starts it if need be. Raises WorkerLost."""
        if slot not in self._slots:
            async with contextlib.AsyncExitStack() as stack:
                starting = self._workspace.worker(self._function, self.cases, self._budget)
                worker = await stack.enter_async_context(starting)
                failing, checks = await screening.calibrate(worker, outermost(self._function), self._results)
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
