"""Screens edits on every core, likeliest first, until the evidence settles the matter or none is left."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from assertdebug.engine.search.cold import search_cold
from assertdebug.engine.search.frontier import Batch, Frontier, Step
from assertdebug.engine.search.harvest import Harvest
from assertdebug.engine.search.localise import main_subject
from assertdebug.engine.search.planning import Planner
from assertdebug.engine.search.pool import Pool, pool_of
from assertdebug.engine.search.subjects import Subject
from assertdebug.engine.session import Session
from assertdebug.present.wording import counted
from assertdebug.values.settings import Budget
from assertdebug.workspace import screening
from assertdebug.workspace.screening import Screened
from assertdebug.workspace.worker import Worker, WorkerLost

_SHARE_FOR_RIVALS = 0.4
_COST_OF_BEING_SLOW = 1.5
_MORE_PATIENCE = 60
_MAX_SECOND_CHANCES = 25
_MAX_LOSSES = 60
_FIRST_BATCH, _LARGEST_BATCH = 32, 400
# Most searches are over before a second worker has started, and its start would only delay the first fix.
_SECONDS_BEFORE_MORE_WORKERS = 0.3


async def search(session: Session, budget: Budget) -> None:
    """Offers the first edit that passes at once. The others wait in the session's Harvest for `rank`."""
    session.progress("Searching for a fix")
    harvest = session.state[Harvest] = Harvest()
    try:
        main = await main_subject(session)
        trouble = "" if main.version.failing else "The failure did not come again there."
    except WorkerLost as loss:
        trouble = str(loss).splitlines()[-1][:300]
    if not trouble:
        await _Search(session, await pool_of(session), main, harvest, budget).run()
    elif not budget.spent:
        harvest.searched_to = 0.0
        tried = await search_cold(session, budget)
        session.warn(f"The search could not use a warm process, so it tried only {counted(tried, 'edit')}. {trouble}")


class _Search:
    """Each lane feeds one worker from the shared frontier."""

    def __init__(self, session: Session, pool: Pool, main: Subject, harvest: Harvest, budget: Budget) -> None:
        self._session, self._pool, self._main, self._harvest = session, pool, main, harvest
        self._budget = self._budget_for_rivals = budget
        self._frontier = Frontier()
        self._planner = Planner(session, self._frontier, main)
        self._busy = self._losses = self._suspects = self._screened = 0
        self._second_chances: Counter[Screened] = Counter()
        self._seconds = 0.0
        self._is_steady: bool | None = None
        self._changed = asyncio.Event()
        self._slowest = 3 * sum(result.seconds for result in session.passing)

    async def run(self) -> None:
        session, harvest = self._session, self._harvest
        lanes = [asyncio.ensure_future(self._lane(slot)) for slot in range(self._pool.size)]
        try:
            # A lane ends when all is done, so the others are idle or still starting.
            done, _ = await asyncio.wait(lanes, timeout=self._budget.remaining, return_when=asyncio.FIRST_COMPLETED)
            is_complete = True in [lane.result() for lane in done]
            await _stop(lanes)
            if harvest.offering:
                await harvest.offering
        finally:
            await _stop([*lanes, harvest.offering])
        harvest.searched_to = self._frontier.cheapest
        ending = "" if is_complete else ", and stopped early" if self._losses >= _MAX_LOSSES else " in the time allowed"
        session.note_checked(f"Tried {counted(self._screened, 'small edit')}{ending}")
        session.update(
            screened=session.report.screened + self._screened,
            screening_seconds=session.report.screening_seconds + self._seconds,
        )

    async def _lane(self, slot: int) -> bool:
        """Whether the search is complete."""
        await asyncio.sleep(_SECONDS_BEFORE_MORE_WORKERS * slot.bit_length())
        harvest, size = self._harvest, _FIRST_BATCH
        while not (self._budget_for_rivals if harvest.survivors else self._budget).spent and self._losses < _MAX_LOSSES:
            try:
                worker = await self._pool.worker(slot)
                self._changed.clear()
                if work := self._frontier.take(1 if self._suspects else size, harvest.horizon, self._busy > 0):
                    size = min(_LARGEST_BATCH, max(size // 2, 2 * await self._work(slot, worker, work) or size))
                elif self._busy:
                    await self._changed.wait()
                elif harvest.offering and not harvest.offering.done():
                    await asyncio.wait([harvest.offering])  # If the gate rejects the edit, there is more to do.
                else:
                    return True
            except WorkerLost:
                self._losses += 1
                await self._pool.retire(slot)
        return False

    async def _work(self, slot: int, worker: Worker, work: Batch | Step) -> int:
        """How many trials it screened."""
        self._busy += 1
        try:
            if isinstance(work, Batch):
                return await self._screen(worker, work)
            await work(worker)
            return 0
        except asyncio.CancelledError:
            await self._pool.retire(slot)  # Its reply would be taken for the answer to the next request.
            raise
        finally:
            self._busy -= 1
            self._changed.set()

    async def _screen(self, worker: Worker, batch: Batch) -> int:
        subject, trials = batch.subject, batch.trials
        if self._is_steady is None:  # Cases that change from run to run cannot show whether a worker is spoilt.
            self._is_steady = await screening.is_unspoilt(worker, self._main.version)
        texts, patience = [trial.text for trial in trials], _MORE_PATIENCE if batch.is_patient else 1
        try:
            done, notable, seconds = await screening.screen(worker, subject.version, texts, patience, self._slowest)
        except WorkerLost as loss:
            self._frontier.put_back(subject, batch.is_patient, trials[: loss.progress] + trials[loss.progress + 1 :])
            raise
        self._suspects = max(0, self._suspects - done)
        try:
            is_spoilt = self._is_steady and not await screening.is_unspoilt(worker, self._main.version)
        except WorkerLost:
            is_spoilt = True
        if is_spoilt and done > 1:
            # The results cannot be trusted. Screening them again one by one finds the edit that did it.
            self._suspects, done = self._suspects + done, 0
        self._frontier.put_back(subject, batch.is_patient, trials[done:])
        if done:
            self._seconds += seconds
            self._screened += 0 if batch.is_patient else done - list(notable.values()).count("invalid")
            self._note(batch, notable)
        if is_spoilt:
            raise WorkerLost("An edit has changed its state.")
        return done

    def _note(self, batch: Batch, notable: dict[int, Screened]) -> None:
        for at, result in notable.items():
            trial = batch.trials[at]
            if result in ("slow", "promising") and not batch.is_patient:
                self._second_chances[result] += 1
                if self._second_chances[result] <= _MAX_SECOND_CHANCES:
                    cost = trial.cost + _COST_OF_BEING_SLOW * (result == "slow")
                    self._frontier.put_back(batch.subject, True, [trial._replace(cost=cost)])
            elif result == ():
                if not self._harvest.survivors:
                    self._budget_for_rivals = self._budget.share(_SHARE_FOR_RIVALS)
                self._harvest.keep(self._session, batch.subject, trial)
            elif isinstance(result, tuple):
                self._planner.note_progress(batch.subject, trial, result)
            elif result == "nearer":
                self._planner.note_progress(batch.subject, trial, batch.subject.version.failing)


async def _stop(tasks: Iterable[asyncio.Future[bool] | asyncio.Future[None] | None]) -> None:
    running = [task for task in tasks if task]
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
