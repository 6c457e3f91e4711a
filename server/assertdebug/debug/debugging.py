"""Takes a start through the stages: baseline, recording, assertions and repair. It alone says what they found."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from assertdebug.assertions import checking
from assertdebug.assertions.checking import Explained, Sought, Tester
from assertdebug.assertions.tester import write_tests
from assertdebug.baseline.steadiness import fails_only_when_recorded, steadied
from assertdebug.baseline.survey import Leads, Survey, TestFinder, find_tests, survey
from assertdebug.concurrency import side_by_side
from assertdebug.debug.diagnosis import Diagnosis, distinct_failures
from assertdebug.present.wording import listed
from assertdebug.repair.bottom_up.simulation import simulate
from assertdebug.repair.pipeline import Aids, Methods, Repairs, pool_for, repair
from assertdebug.reporting import Reporter
from assertdebug.run import Run
from assertdebug.trace.blame import culprit, failures_of_test
from assertdebug.trace.findings import describe_failure
from assertdebug.trace.rerunning import fully_recorded, held_stack
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding
from assertdebug.values.trace import Frame
from assertdebug.workspace.pool import Pool
from assertdebug.workspace.worker import WorkerLost

Explainer = Callable[[Run, Target, Baseline], Awaitable[Explained]]


@dataclass(frozen=True)
class Stages:
    """What a run consists of. One that is None is left out."""

    find_tests: TestFinder = find_tests
    hold: Callable[[Run, Target, Baseline, CaseResult], Awaitable[tuple[Frame, ...] | None]] | None = held_stack
    seek_failure: Callable[[Run, Target, Baseline, Tester | None], Awaitable[Sought]] | None = checking.seek_failure
    tester: Tester | None = write_tests
    explain: Explainer | None = checking.explain
    explain_with_model: Explainer | None = checking.explain_with_model
    simulate: Callable[[Run, Target, Case | None], Awaitable[Finding | None]] | None = simulate
    repair: Methods = Methods()  # noqa: RUF009 - it is frozen


class _CouldNotTell(RunError):
    """Some cases ran and passed, and something that was meant to run did not."""


class _OnlyWhenRecorded(Exception):
    """The cases passed a limit because of what recording costs, and nothing is wrong with the function."""


async def debug_test(stages: Stages, leads: Leads, run: Run, test: Target, reporter: Reporter) -> None:
    """The report is that of the blamed function, or the test's if it passes or cannot run."""
    failed = await failures_of_test(run, test)
    if not failed:
        run.remarks.checked(f"{test.qualname} passes")
        return
    function = await culprit(run, test, failed[0])
    reporter.record(target=function)
    run = replace(run, workspace=run.workspace.at_home_in(function.path))
    await debug_function(stages, replace(leads, focus=tuple(one.case for one in failed)), run, function, reporter)


async def debug_function(stages: Stages, leads: Leads, run: Run, function: Target, reporter: Reporter) -> None:
    await _Debugging(stages, leads, run, function, reporter).debug()


class _Debugging:
    def __init__(self, stages: Stages, leads: Leads, run: Run, function: Target, reporter: Reporter) -> None:
        self._stages, self._leads, self._run, self._function, self._reporter = stages, leads, run, function, reporter
        self._diagnosis = Diagnosis()

    def _show(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        debugger = "none" if diagnosis.stack is None else "debugpy"
        self._reporter.show(findings=diagnosis.findings, assertions=diagnosis.assertions, debugger=debugger)

    async def debug(self) -> None:
        async with contextlib.AsyncExitStack() as pools:
            try:
                found = await self._survey()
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

    async def _survey(self) -> Survey:
        run, function = self._run, self._function

        def show_first(result: CaseResult) -> None:
            self._show(Diagnosis((describe_failure(function, result),)))

        found = await survey(run, function, self._stages.find_tests(run.workspace, function), self._leads, show_first)
        for sentence in found.set_aside:
            run.remarks.warn(sentence)
        self._reporter.record(cases=found.baseline.cases)
        return found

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

        async def warm_up() -> None:
            """Collecting the tests takes as long as a short search does."""
            with contextlib.suppress(WorkerLost):  # The search says why, if it happens again.
                await pool.worker()

        await side_by_side(confirm(), *([warm_up()] if self._stages.repair.search else []))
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
        if doubt and not any(finding.severity == "error" for finding in self._diagnosis.findings):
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
            self._show(Diagnosis((*self._diagnosis.failures, imagined)))

    async def _mend(self, baseline: Baseline, pool: Pool, is_known_to_fail: bool) -> None:
        run, stages = self._run, self._stages
        aids = Aids(
            self._leads.focus,
            partial(
                self._explained, stages.explain if is_known_to_fail else None, baseline, self._diagnosis.assertions
            ),
            partial(self._explained, stages.explain_with_model, baseline, ()),
            self._show_repairs,
        )
        try:
            # debugpy takes a second to start, an endless loop longer to confirm, and no fix should wait for either.
            await side_by_side(
                self._hold(baseline),
                self._confirm_limits(baseline),
                repair(run, self._function, baseline, stages.repair, pool, aids),
            )
        except _OnlyWhenRecorded:
            run.remarks.warn(
                "A limit on time or recursion was passed only because of recording: without recording, every case "
                "passes. Raise the setting case-timeout to trace a slow one."
            )
            self._reporter.record(checked=())
            self._show_repairs(Repairs(baseline))
            self._show(Diagnosis())

    async def _confirm_limits(self, baseline: Baseline) -> None:
        if await fails_only_when_recorded(self._run, baseline):
            raise _OnlyWhenRecorded

    async def _hold(self, baseline: Baseline) -> None:
        failing = {result.case: result for result in baseline.failing}
        case = next((finding.case for finding in self._diagnosis.failures if finding.case in failing), None)
        if case and self._stages.hold:
            stack = await self._stages.hold(self._run, self._function, baseline, failing[case])
            self._show(replace(self._diagnosis, held=case, stack=stack))

    async def _explained(
        self, explain: Explainer | None, baseline: Baseline, known: Sequence[Assertion], run: Run
    ) -> Sequence[Assertion]:
        if explain is None:
            return known
        explained = await explain(run, self._function, baseline.without(self._diagnosis.left_failing))
        diagnosis = self._diagnosis
        self._show(
            replace(
                diagnosis,
                assertions=(*diagnosis.assertions, *explained.assertions),
                explanation=explained.explanation or diagnosis.explanation,
            )
        )
        return explained.assertions

    def _show_repairs(self, repairs: Repairs) -> None:
        self._reporter.record(
            cases=repairs.baseline.cases,
            suspects=repairs.suspects,
            question=repairs.question,
            tree=repairs.tree,
            screened=repairs.screened,
            screening_seconds=repairs.screening_seconds,
        )
        self._reporter.offer(repairs.fixes, repairs.baseline)
        left = repairs.baseline.left_failing
        self._show(replace(self._diagnosis, judged=repairs.judged, opinions=repairs.opinions, left_failing=left))
