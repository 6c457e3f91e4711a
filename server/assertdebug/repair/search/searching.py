"""Screens edits on every core, likeliest first, until the evidence settles the matter or none is left."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from assertdebug.concurrency import stop
from assertdebug.present.wording import counted, listed
from assertdebug.repair.prospects import Prospects
from assertdebug.repair.search.cold import search_cold
from assertdebug.repair.search.frontier import Batch, Step
from assertdebug.repair.search.planning import Planner
from assertdebug.repair.search.subjects import Student, Subject
from assertdebug.repair.search.survivors import MAX_COST, Survivors
from assertdebug.run import Run
from assertdebug.source.targets import outermost
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.verify.gate import Gate
from assertdebug.verify.rivals import Rival
from assertdebug.workspace import screening
from assertdebug.workspace.pool import Pool
from assertdebug.workspace.screening import Screened, Version
from assertdebug.workspace.worker import Worker, WorkerLost
from assertdebug.workspace.workspace import Workspace

_SHARE_FOR_RIVALS = 0.4
_COST_OF_BEING_SLOW = 1.5
_COST_AT_WHICH_TO_REPEAT, _MOST_REPEATS = 5.0, 6
_MORE_PATIENCE = 60
_MAX_SECOND_CHANCES = 25
_MAX_LOSSES = 60
_LEAST_SECONDS = 3.0
_FIRST_BATCH, _LARGEST_BATCH = 32, 400
# Most searches are over before a second worker has started, and its start would only delay the first fix.
_SECONDS_BEFORE_MORE_WORKERS = 0.3


@dataclass(frozen=True)
class Studied:
    """The function, or the one that it is nested in, as a warm worker saw it run; or the `trouble` with that."""

    student: Student
    prospects: Prospects
    subject: Subject | None = None
    trouble: str = ""


@dataclass(frozen=True)
class Searched:
    """Every edit that costs less than `searched_to` has been tried. `seconds` is the workers' processor time."""

    survivors: tuple[Rival, ...] = ()
    searched_to: float = MAX_COST
    screened: int = 0
    seconds: float = 0.0
    trades: tuple[Candidate, ...] = ()
    """Edits that mended every failing check and broke others, the most telling first."""


async def study_function(
    workspace: Workspace, function: Target, baseline: Baseline, pool: Pool, prospects: Prospects
) -> Studied:
    student, outer = Student(workspace, function, baseline.failing), outermost(function)
    try:
        worker = await pool.worker()
        subject = await student.study(worker, Version(outer, outer, pool.failing))
    except WorkerLost as loss:
        await pool.retire(0)
        return Studied(student, prospects, trouble=str(loss).splitlines()[-1][:300])
    trouble = "" if pool.failing else _of_strays(pool) or "The failure did not come again there."
    return Studied(student, prospects, subject, trouble)


def _of_strays(pool: Pool) -> str:
    return " ".join(f"{listed([case.id])} {reason[:300]}." for case, reason in islice(pool.strays.items(), 2))


async def search(
    run: Run, baseline: Baseline, pool: Pool, studied: Studied, gate: Gate, seconds: float, enough: asyncio.Event
) -> Searched:
    """Offers the first edit that passes at once, and returns it with its rivals. `enough` ends it early."""
    run.remarks.progress("Searching for a fix")
    budget = run.budget.share(1, seconds)
    if studied.subject and not studied.trouble:
        if pool.strays:
            failures = counted(len(pool.strays), "failure")
            run.remarks.warn(
                f"The search could not repeat {failures}, so it tried edits on the rest. {_of_strays(pool)}"
            )
        return await _Search(
            run,
            baseline,
            pool,
            Planner(studied.student, gate.vetting, studied.subject, studied.prospects),
            gate,
            budget,
        ).run(enough)
    if not budget.spent:
        tried = counted(await search_cold(studied.student, studied.prospects, gate, budget), "edit")
        # Where the guard stops the failing cases, that has been said, and is all that the user needs to know.
        if any(result.case not in baseline.with_effects for result in baseline.failing):
            run.remarks.warn(f"Each edit needed a new process, so the search tried only {tried}. {studied.trouble}")
    # It stops at the first fix, which is therefore never singled out.
    return Searched(searched_to=min((candidate.cost - 0.5 for candidate in gate.verified), default=0.0))


class _Search:
    """Each lane feeds one worker from the shared frontier."""

    def __init__(self, run: Run, baseline: Baseline, pool: Pool, planner: Planner, gate: Gate, budget: Budget) -> None:
        self._remarks, self._pool, self._planner, self._survivors = run.remarks, pool, planner, Survivors(run, gate)
        self._gate, self._main, self._frontier = gate, planner.main, planner.frontier
        self._budget = self._budget_for_rivals = budget
        self._busy = self._losses = self._suspects = self._screened = 0
        self._second_chances: Counter[Screened] = Counter()
        self._seconds = 0.0
        self._is_steady: bool | None = None
        self._changed = asyncio.Event()
        self._frontier.plan(_COST_AT_WHICH_TO_REPEAT, self._repeat_elsewhere, waits=True)
        self._slowest = 3 * sum(result.seconds for result in baseline.results.values() if not result.is_stopped)

    async def run(self, enough: asyncio.Event) -> Searched:
        survivors = self._survivors
        lanes = [asyncio.ensure_future(self._lane(slot)) for slot in range(self._pool.size)]
        lanes.append(asyncio.ensure_future(self._until(enough)))
        try:
            # A lane ends when all is done, so the others are idle or still starting.
            done, _ = await asyncio.wait(lanes, timeout=self._budget.remaining, return_when=asyncio.FIRST_COMPLETED)
            is_complete = True in [lane.result() for lane in done]
            await stop(lanes)
            if survivors.offering:
                await survivors.offering
        finally:
            await stop([*lanes, survivors.offering])
        ending = "" if is_complete else ", and stopped early" if self._losses >= _MAX_LOSSES else " in the time allowed"
        self._remarks.checked(f"Tried {counted(self._screened, 'small edit')}{ending}")
        return Searched(
            tuple(survivors.rivals), self._frontier.cheapest, self._screened, self._seconds, survivors.trades()
        )

    async def _until(self, enough: asyncio.Event) -> bool:
        """The plainest slips are tried all the same, since they are a fix's likeliest rivals."""
        await asyncio.gather(enough.wait(), asyncio.sleep(_LEAST_SECONDS))
        return False

    async def _lane(self, slot: int) -> bool:
        """Whether the search is complete."""
        await asyncio.sleep(_SECONDS_BEFORE_MORE_WORKERS * slot.bit_length())
        survivors, size = self._survivors, _FIRST_BATCH
        while not (self._budget_for_rivals if survivors.rivals else self._budget).spent and self._losses < _MAX_LOSSES:
            try:
                worker = await self._pool.worker(slot)
                self._changed.clear()
                if work := self._frontier.take(1 if self._suspects else size, survivors.horizon, self._busy > 0):
                    size = min(_LARGEST_BATCH, max(size // 2, 2 * await self._work(slot, worker, work) or size))
                elif self._busy:
                    await self._changed.wait()
                elif survivors.offering and not survivors.offering.done():
                    await asyncio.wait([survivors.offering])  # If the gate rejects the edit, there is more to do.
                else:
                    return True
            except WorkerLost:
                self._losses += 1
                await self._pool.retire(slot)
        return False

    async def _repeat_elsewhere(self, _: Worker) -> None:
        for rival in islice(self._planner.repeated_elsewhere(), _MOST_REPEATS):
            if await self._gate.offer(rival.candidate) is None:
                self._survivors.add(rival)
                return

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
                if not self._survivors.rivals:
                    self._budget_for_rivals = self._budget.share(_SHARE_FOR_RIVALS)
                self._survivors.keep(batch.subject, trial)
            elif isinstance(result, tuple):
                failing = batch.subject.version.failing
                if len(result) < len(failing):
                    self._planner.note_progress(batch.subject, trial, result)
                if set(result).isdisjoint(failing):
                    self._survivors.note_trade(batch.subject, trial, len(result))
            elif result == "nearer":
                self._planner.note_progress(batch.subject, trial, batch.subject.version.failing)
