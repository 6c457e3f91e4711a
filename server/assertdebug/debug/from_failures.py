"""Starts with no function: from tests that fail, or from a command. Each cause is taken in turn."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.baseline.selection import Selection
from assertdebug.baseline.steadiness import steadied
from assertdebug.concurrency import side_by_side
from assertdebug.debug.combining import combined_fix
from assertdebug.debug.diagnosis import Diagnosis
from assertdebug.debug.mending import Mending
from assertdebug.debug.prospecting import LEAST_COST, affordable, others_through, prospects_of
from assertdebug.debug.stages import Stages
from assertdebug.present.wording import counted, listed, tests_named
from assertdebug.repair.pipeline import pool_for
from assertdebug.repair.prospects import Prospect, Prospects
from assertdebug.reporting import Reporter
from assertdebug.run import Run
from assertdebug.trace.causes import NEAR_THE_TOP, Cause, Known, find_causes
from assertdebug.trace.findings import describe_at, describe_failure
from assertdebug.trace.leads import Lead
from assertdebug.trace.suspects import suspects_of
from assertdebug.values.baseline import Baseline, SuiteFiles
from assertdebug.values.cases import CaseResult
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location

MAX_CAUSES = 8
_LEAST_SHARE = 0.3


async def debug_failures(stages: Stages, run: Run, selection: Selection, known: Known, reporter: Reporter) -> None:
    failing = selection.failing
    run.remarks.progress(f"Following {counted(len(failing), 'failure')} through the project")
    causes = (await find_causes(run, failing, replace(known, trees=selection.trees)))[:MAX_CAUSES]
    taken = {result.case for cause in causes for result in cause.failing}
    if rest := [result.case for result in failing if result.case not in taken]:
        run.remarks.warn(f"{counted(len(rest), 'more failure')} not looked into yet: {tests_named(rest)}.")
    reporter.record(failing=tuple(result.case for result in failing))
    parts = [reporter.part() for _ in causes]
    for cause, part in zip(causes, parts, strict=True):
        _show_early(run, cause, part)
    debugging = _Debugging(stages, selection, known.files, causes)
    for at, (cause, part) in enumerate(zip(causes, parts, strict=True)):
        is_mended = any(
            fix.tested.mended.issuperset(one.case for one in cause.failing)
            for other in parts
            for fix in other.fixes[:1]
        )
        if not (run.budget.spent or is_mended):
            await debugging.take(
                replace(run.share(max(_LEAST_SHARE, 1 / (len(causes) - at))), remarks=part), cause, part
            )
    if not any(part.findings for part in parts):
        names = listed([result.case.id for result in failing])
        raise RunError(f"Could not tell whether the code fails. {names} failed, and then passed.", "See the warnings.")
    if len(causes) > 1:
        baseline = replace(Baseline.of(failing), others={one.case: one for one in selection.results if not one.failure})
        baseline = replace(baseline, files=known.files, unimportable=selection.unimportable)
        reporter.put_first(await combined_fix(run, baseline, [part.fixes for part in parts]))


def _show_early(run: Run, cause: Cause, part: Reporter) -> None:
    """The suspects and the calls, before any block is recorded."""
    lead = cause.leads[0] if cause.leads else None
    witness = lead.witness if lead else cause.runs[0]
    place = Location(lead.place.path, lead.line) if lead else None
    finding, target = describe_at(run.workspace, witness, place, lead.call if lead else None)
    function = _first_function(cause)
    target = function.place.function if function and function.place.function else target
    cases = tuple(result.case for result in cause.failing)
    part.show(
        target=target,
        findings=(finding,),
        suspects=suspects_of(cause.leads, (), ()),
        cases=cases,
        is_tracing=bool(function),
    )


def _first_function(cause: Cause) -> Lead | None:
    return next((lead for lead in cause.leads if lead.place.function), None)


@dataclass(frozen=True)
class _Debugging:
    stages: Stages
    selection: Selection
    files: SuiteFiles
    causes: Sequence[Cause]

    async def take(self, run: Run, cause: Cause, part: Reporter) -> None:
        lead = _first_function(cause)
        if lead is None or lead.place.function is None:
            return
        function = lead.place.function
        run = replace(run, workspace=run.workspace.at_home_in(function.path))
        if run.asker:
            run.asker.will_edit(function.source.text)
        prospects = [] if lead.visit.is_of_the_tests else prospects_of(cause, cause.leads)
        baseline = _repeatable(run, cause, self._baseline(run, cause, lead, prospects))
        stages = self.stages
        if lead.visit.is_of_the_tests:  # Only a model can tell what is wrong with a test, or with a constant.
            stages = replace(stages, explain=None, repair=replace(stages.repair, search=None, bottom_up=None))
        mending = Mending(stages, run, function, part, is_picked=False)
        mending.diagnosis = Diagnosis(part.findings)
        mending.learn(cause)
        traced, steady = baseline.failing[0], baseline

        async def trace() -> None:
            nonlocal traced
            traced = await mending.traced(function, baseline)
            part.record(is_tracing=False)
            mending.show(Diagnosis((describe_failure(function, traced, cause.tree_of(traced.case)),)))

        async def confirm() -> None:
            nonlocal steady
            steady = await steadied(run, baseline)

        async def ready() -> Sequence[Prospect]:
            return prospects

        async with contextlib.AsyncExitStack() as pools:
            pool = await pools.enter_async_context(pool_for(run, function, baseline))
            await side_by_side(trace(), confirm(), *([pool.warm_up()] if stages.repair.search else []))
            focus = tuple(result.case for result in cause.failing if result.case in steady.results)
            if not focus:
                mending.show(Diagnosis())
                return
            baseline = steady.including([traced] if traced.case in focus else [])
            part.record(cases=baseline.cases)
            if lead.visit.is_of_the_tests:
                names = tests_named(focus)
                run.remarks.warn(f"{names} fails without running any code of the project besides its tests.")
                if not run.can_ask:
                    return
            if pool.cases != baseline.cases:
                await pool.close()
                pool = await pools.enter_async_context(pool_for(run, function, baseline))
            await mending.mend(baseline, pool, focus, Prospects(ready, LEAST_COST), is_known_to_fail=True)

    def _baseline(self, run: Run, cause: Cause, lead: Lead, prospects: Sequence[Prospect]) -> Baseline:
        """Failures of other causes are chosen too, where they may really have this one."""
        own = {result.case: replace(result, reached=True) for result in cause.failing}
        near = (other for other in self.causes if lead.place in [one.place for one in other.leads[:NEAR_THE_TOP]])
        maybe = [replace(result, reached=True) for other in near for result in other.failing]
        selected = {result.case for result in self.selection.results}
        maybe += [one for one in others_through(cause, lead) if _fails_by_itself(one) and one.case not in selected]
        passing = {result.case: result for prospect in prospects for result in prospect.passing}
        chosen = [own[lead.witness.case], *own.values(), *maybe, *affordable(list(passing.values()))]
        guarded = (one for one in cause.spectrum.results.values() if one.status == "passed")
        return Baseline(
            others={result.case: result for result in (*guarded, *self.selection.results)},
            files=self.files,
            unimportable=self.selection.unimportable,
        ).including(chosen)


def _repeatable(run: Run, cause: Cause, baseline: Baseline) -> Baseline:
    """A test that the guard would stop can prove no fix, so it is left to those that can."""
    apart = [result.case for result in baseline.failing if result.has_children]
    if run.workspace.settings.allow_programs or not apart or all(one.has_children for one in cause.failing):
        return baseline
    run.remarks.warn(
        f"Fixes are not tried on {tests_named(apart)}, because edited code may start no program. "
        "The setting allow-programs lifts that."
    )
    return baseline.leaving(apart)


def _fails_by_itself(guarded: CaseResult) -> bool:
    return bool(guarded.failure) and not (guarded.refusals or guarded.is_slow_to_fail)
