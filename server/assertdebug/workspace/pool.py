"""Warm workers that have measured one set of cases on the unchanged code."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from assertdebug.source.targets import outermost
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace import screening
from assertdebug.workspace.job import Job
from assertdebug.workspace.system import cores
from assertdebug.workspace.worker import Worker, WorkerLost
from assertdebug.workspace.workspace import Workspace

MAX_WORKERS = 16


class Pool:
    """Once a worker is up, `failing` holds the checks that fail on the unchanged code, and `checks` counts all.

    `strays` are the failing cases that a worker cannot repeat, each with what it does there. They judge no edit.
    """

    def __init__(
        self, workspace: Workspace, function: Target, results: Mapping[Case, CaseResult], budget: Budget
    ) -> None:
        self.cases = tuple(results)
        self.size = workspace.settings.workers or min(cores(), MAX_WORKERS)
        self.failing: tuple[int, ...] = ()
        self.checks = 0
        self.strays: Mapping[Case, str] = {}
        self._is_measured = False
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
                await self._calibrate(worker)
                self._slots[slot] = worker, stack.pop_all()
        return self._slots[slot][0]

    async def warm_up(self) -> None:
        """Collecting the tests takes as long as a short search does."""
        with contextlib.suppress(WorkerLost):  # The search says why, if it happens again.
            await self.worker()

    async def _calibrate(self, worker: Worker) -> None:
        seen = await screening.calibrate(worker, outermost(self._function), self._results)
        unsteady = await self._with_unsteady_words(seen.reworded)
        steady = [case for case in seen.reworded if case not in unsteady]
        failing = await screening.leave_out(worker, steady) if steady else seen.failing
        strays = {case: reason for case, reason in seen.strays.items() if case not in unsteady}
        if not self._is_measured:
            self.failing, self.checks, self.strays, self._is_measured = failing, seen.checks, strays, True
        elif strays.keys() - self.strays.keys():
            raise WorkerLost("It did not repeat the failures that the first worker did.")

    async def _with_unsteady_words(self, cases: Sequence[Case]) -> set[Case]:
        """Those whose message differs between fresh processes too, as one with the time in it does."""
        if not cases:
            return set()
        again = await self._workspace.control(Job(tuple(cases)), 0, self._budget)
        return {
            result.case
            for result in again.results
            if result.failure
            and (first := self._results[result.case].failure)
            and screening.wording_of(result.failure) != screening.wording_of(first)
        }

    @property
    def warm_slot(self) -> int:
        """One whose worker is up, if any is."""
        return min(self._slots, default=0)

    async def retire(self, slot: int) -> None:
        if slot in self._slots:
            await self._slots.pop(slot)[1].aclose()

    async def close(self) -> None:
        await asyncio.gather(*map(self.retire, list(self._slots)))
