"""Goes on from the survey of a function's cases. If none fails, it seeks a failure among generated inputs."""

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence

from assertdebug.baseline.steadiness import steadied
from assertdebug.baseline.survey import Leads, Survey
from assertdebug.concurrency import meanwhile, side_by_side
from assertdebug.debug.diagnosis import Diagnosis, distinct_failures
from assertdebug.debug.mending import Mending
from assertdebug.debug.prospecting import beside, prospects_of
from assertdebug.debug.stages import Stages
from assertdebug.present.wording import listed
from assertdebug.repair.pipeline import pool_for
from assertdebug.repair.prospects import Prospect, Prospects
from assertdebug.reporting import Reporter
from assertdebug.run import Run
from assertdebug.trace.causes import Known
from assertdebug.trace.rerunning import fully_recorded
from assertdebug.values.baseline import Baseline, SuiteFiles
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.workspace.pool import Pool

_COST_OF_LOOKING_ELSEWHERE = 1.2


class _CouldNotTell(RunError):
    """Some cases ran and passed, and something that was meant to run did not."""


async def debug_function(
    stages: Stages, leads: Leads, surveying: Awaitable[Survey], run: Run, function: Target, reporter: Reporter
) -> None:
    await _Debugging(stages, leads, run, function, reporter).debug(surveying)


class _Debugging:
    def __init__(self, stages: Stages, leads: Leads, run: Run, function: Target, reporter: Reporter) -> None:
        self._stages, self._leads, self._run, self._function, self._reporter = stages, leads, run, function, reporter
        self._mending = Mending(stages, run, function, reporter, is_picked=True)
        self._show = self._mending.show

    async def debug(self, surveying: Awaitable[Survey]) -> None:
        async with contextlib.AsyncExitStack() as pools:
            try:
                found = await surveying
                baseline = found.baseline
                pool = await pools.enter_async_context(pool_for(self._run, self._function, baseline))
                if baseline.failing:
                    baseline = await self._confirmed(found, pool)
                is_known_to_fail = bool(baseline.failing)
                if not is_known_to_fail:
                    baseline = await self._seek_failure(found, baseline)
            except RunError as error:
                if not isinstance(error, _CouldNotTell):
                    await self._simulate()
                raise
            self._reporter.record(cases=baseline.cases)
            if not baseline.failing:
                return
            if pool.cases != baseline.cases:
                await pool.close()
                pool = await pools.enter_async_context(pool_for(self._run, self._function, baseline))
            await self._mend(baseline, pool, is_known_to_fail)

    async def _confirmed(self, found: Survey, pool: Pool) -> Baseline:
        """Without flaky cases, and with the whole trace of the first failure."""
        run, baseline = self._run, found.baseline

        async def confirm() -> None:
            nonlocal baseline
            baseline = await steadied(run, baseline)
            for first in baseline.failing[:1]:
                recorded = await fully_recorded(run, self._function, baseline, first, found.fingerprints)
                baseline = baseline.including([recorded])
            self._show(Diagnosis(distinct_failures(self._function, baseline.failing)))

        await side_by_side(confirm(), *([pool.warm_up()] if self._stages.repair.search else []))
        return baseline

    async def _seek_failure(self, found: Survey, baseline: Baseline) -> Baseline:
        """Where it finds none, it raises unless all that was meant to run has run and passed."""
        run, stages, unreached = self._run, self._stages, found.unreached
        self._show(Diagnosis())
        if not (unreached or baseline.results):
            name = self._function.qualname
            unreached = RunError(f"Only flaky cases reach {name}.", "Give an example that calls it (--example).")
        if unreached and (run.workspace.pytest_arguments or self._leads.examples):
            raise unreached  # The user meant those cases, and generated inputs are no substitute.
        doubt, was_exercised = found.doubt, False
        if stages.seek_failure:
            sought = await stages.seek_failure(run.share(0.5), self._function, baseline, stages.tester)
            self._show(Diagnosis(sought.found.findings, assertions=sought.assertions))
            baseline = baseline.including(sought.found.results)
            doubt, was_exercised = doubt or sought.found.doubt, bool(sought.ended_well or baseline.failing)
            was_exercised |= any(finding.severity == "error" for finding in sought.found.findings)
        if unreached and not was_exercised:
            raise unreached
        if found.baseline.failing:  # They were set aside since.
            names = listed([result.case.id for result in found.baseline.failing])
            doubt = RunError(f"{names} failed, and then passed.", "See the warnings.")
        if doubt and not any(finding.severity == "error" for finding in self._mending.diagnosis.findings):
            raise _CouldNotTell(
                f"Could not tell whether {self._function.qualname} fails. {doubt.cause}", doubt.next_step
            )
        if unreached:
            run.remarks.warn(str(unreached))
        return baseline

    async def _simulate(self) -> None:
        """The model imagines a run only where there was no real one."""
        simulate, example = self._stages.simulate, next(iter(self._leads.examples), None)
        if simulate and (imagined := await simulate(self._run, self._function, example)):
            self._show(Diagnosis((*self._mending.diagnosis.failures, imagined)))

    async def _mend(self, baseline: Baseline, pool: Pool, is_known_to_fail: bool) -> None:
        async with meanwhile(self._look_around(baseline)) as looking:
            prospects = Prospects(lambda: asyncio.shield(looking), _COST_OF_LOOKING_ELSEWHERE)
            await self._mending.mend(baseline, pool, (), prospects, is_known_to_fail)
            await looking

    async def _look_around(self, baseline: Baseline) -> Sequence[Prospect]:
        if self._stages.look_around is None:
            return ()
        passing = [result.case for result in baseline.passing if not result.case.is_a_test]
        known = Known(passing, baseline.files or SuiteFiles(), picked=self._function)
        (cause,) = await self._stages.look_around(self._run, baseline.failing, known)
        self._mending.learn(cause)
        return prospects_of(cause, beside(cause, self._function), _COST_OF_LOOKING_ELSEWHERE)
