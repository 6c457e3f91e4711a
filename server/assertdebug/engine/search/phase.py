"""Screens edits on every core, likeliest first, until the evidence settles the matter or none is left."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from assertdebug.engine.gate import offer
from assertdebug.engine.search.frontier import Batch, Frontier, Trial
from assertdebug.engine.search.localise import main_subject
from assertdebug.engine.search.planning import Planner
from assertdebug.engine.search.pool import Pool, pool_of
from assertdebug.engine.search.subjects import Subject
from assertdebug.engine.session import Session
from assertdebug.engine.trust.smells import smell_cost
from assertdebug.engine.trust.vetting import objection
from assertdebug.present.wording import counted
from assertdebug.runtime import screening
from assertdebug.runtime.screening import Version
from assertdebug.runtime.worker import Worker, WorkerLost
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget

MAX_COST = 10.0
MAX_SURVIVORS = 80
RIVAL_MARGIN = 3.0
"""Once an edit passes, the search goes on only through edits that are at most this much less plausible."""
_SHARE_FOR_RIVALS = 0.4
_COST_OF_BEING_SLOW = 1.5
_MORE_PATIENCE = 40
_MAX_SECOND_CHANCES = 25
_MAX_LOSSES = 12
_MAX_EARLY_OFFERS = 3
_LARGEST_BATCH = 400
_BATCHES_BETWEEN_CHECKUPS = 4


@dataclass(frozen=True)
class Survivor:
    """An edit that passed every case in a warm worker, as the `text` of a function. It is not verified yet."""

    candidate: Candidate
    version: Version
    text: str


@dataclass
class Harvest:
    """What a search leaves for ranking. `near_misses` holds the costs of edits that mended some checks and not all."""

    survivors: list[Survivor] = field(default_factory=list)
    near_misses: list[float] = field(default_factory=list)
    is_complete: bool = False


async def search(session: Session, budget: Budget) -> None:
    """Offers the first edit that passes at once. The others wait in the session's Harvest for `rank`."""
    session.progress("Searching for a fix")
    harvest = session.state[Harvest] = Harvest()
    try:
        main = await main_subject(session)
    except WorkerLost as loss:
        if not session.budget.spent:
            session.warn(
                f"No fix was sought, because the cases could not be run again in one process. {str(loss).splitlines()[-1][:300]}"
            )
        return
    if not main.version.failing:
        session.warn("No fix was sought, because the failure did not come again under the guard.")
        return
    before = session.report.screened
    await _Search(session, await pool_of(session), main, harvest, budget).run()
    ending = "" if harvest.is_complete else " before the time was up"
    session.note_checked(f"Tried {counted(session.report.screened - before, 'small edit')}{ending}")


class _Search:
    def __init__(self, session: Session, pool: Pool, main: Subject, harvest: Harvest, budget: Budget) -> None:
        self._session, self._pool, self._main, self._harvest, self._budget = session, pool, main, harvest, budget
        self._frontier = Frontier()
        self._planner = Planner(session, self._frontier, main)
        self._horizon = MAX_COST
        self._busy = self._losses = self._screened = 0
        self._second_chances: Counter[object] = Counter()
        self._seconds = 0.0
        self._changed = asyncio.Event()
        self._offering: asyncio.Future[None] | None = None
        self._slowest = 3 * sum(result.seconds for result in session.passing)

    async def run(self) -> None:
        lanes = [asyncio.ensure_future(self._lane(slot)) for slot in range(self._pool.size)]
        try:
            # A lane ends when all is done, so the others are idle or still starting.
            done, _ = await asyncio.wait(lanes, timeout=self._budget.remaining, return_when=asyncio.FIRST_COMPLETED)
            for lane in done:
                lane.result()
            await self._stop(lanes)
            if self._offering:
                await self._offering
        finally:
            await self._stop([*lanes, *filter(None, [self._offering])])
            report = self._session.report
            self._session.update(
                screened=report.screened + self._screened, screening_seconds=report.screening_seconds + self._seconds
            )

    async def _stop(self, tasks: list[asyncio.Future[None]] | list[asyncio.Task[None]]) -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _lane(self, slot: int) -> None:
        size, batches = 32, 0
        while not self._budget.spent and self._losses < _MAX_LOSSES:
            try:
                worker = await self._pool.worker(slot)
                self._changed.clear()
                work = self._frontier.take(size, self._horizon)
                if work is None and not self._busy:
                    self._harvest.is_complete = True
                    return
                if work is None:
                    await self._changed.wait()
                    continue
                self._busy += 1
                try:
                    if isinstance(work, Batch):
                        batches += 1
                        size = min(_LARGEST_BATCH, max(size // 2, 2 * await self._screen(worker, work)))
                        if batches % _BATCHES_BETWEEN_CHECKUPS == 0 and not await screening.is_unspoilt(
                            worker, self._main.version
                        ):
                            raise WorkerLost("An edit has changed its state.")
                    else:
                        await work(worker)
                except asyncio.CancelledError:
                    await self._pool.retire(slot)  # Its reply would be taken for the answer to the next request.
                    raise
                finally:
                    self._busy -= 1
                    self._changed.set()
            except WorkerLost:
                self._losses += 1
                await self._pool.retire(slot)

    async def _screen(self, worker: Worker, batch: Batch) -> int:
        subject, trials = batch.subject, batch.trials
        patience = _MORE_PATIENCE if batch.is_patient else 1
        try:
            done, notable, seconds = await screening.screen(
                worker, subject.version, [trial.text for trial in trials], patience, self._slowest
            )
        except WorkerLost as loss:
            self._frontier.put_back(subject, batch.is_patient, trials[: loss.progress] + trials[loss.progress + 1 :])
            raise
        self._frontier.put_back(subject, batch.is_patient, trials[done:])
        self._seconds += seconds
        self._screened += 0 if batch.is_patient else done - sum(result == "invalid" for result in notable.values())
        for at, result in notable.items():
            if result in ("slow", "promising") and not batch.is_patient:
                self._second_chances[result] += 1
                if self._second_chances[result] > _MAX_SECOND_CHANCES:
                    continue
                self._frontier.put_back(
                    subject, True, [trials[at]._replace(cost=trials[at].cost + _COST_OF_BEING_SLOW)]
                )
            elif result == ():
                self._keep(subject, trials[at])
            elif isinstance(result, tuple):
                self._harvest.near_misses.append(trials[at].cost)
                self._planner.note_progress(subject, trials[at], result)
        return done

    def _keep(self, subject: Subject, trial: Trial) -> None:
        survivors, loaded = self._harvest.survivors, subject.version.loaded
        if len(survivors) >= MAX_SURVIVORS:
            self._horizon = min(self._horizon, trial.cost)
            return
        place = "" if loaded == self._main.version.loaded else f" in `{loaded.qualname}`"
        cost = subject.cost_of(trial.mutation) + smell_cost(loaded, trial.text)
        candidate = subject.candidate(trial.mutation, cost, place)
        if objection(self._session, candidate):
            return
        if not survivors:
            self._budget = self._budget.share(_SHARE_FOR_RIVALS)
        survivors.append(Survivor(candidate, subject.version, trial.text))
        self._horizon = min(self._horizon, max(cost, trial.cost) + RIVAL_MARGIN)
        self._offering = self._offering or asyncio.ensure_future(self._offer_first())

    async def _offer_first(self) -> None:
        survivors = self._harvest.survivors
        for _ in range(_MAX_EARLY_OFFERS):
            best = min(survivors, key=lambda survivor: survivor.candidate.cost, default=None)
            if best is None or (await offer(self._session, best.candidate)).verified:
                return
            survivors.remove(best)
            if not survivors:
                self._horizon, self._offering = MAX_COST, None
