"""From a failure that is confirmed and traced to its suspects and fixes. Every kind of start ends here."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from assertdebug.baseline.steadiness import fails_only_when_recorded
from assertdebug.concurrency import side_by_side, stop
from assertdebug.debug.annotating import Annotator
from assertdebug.debug.diagnosis import Diagnosis
from assertdebug.debug.stages import Explainer, Stages
from assertdebug.repair.conversation.opening import Scene
from assertdebug.repair.pipeline import Aids, Repairs, repair
from assertdebug.repair.prospects import Prospects
from assertdebug.reporting import Reporter
from assertdebug.run import Run
from assertdebug.source.targets import constants_of, find_target
from assertdebug.trace.causes import Cause
from assertdebug.trace.findings import describe_failure
from assertdebug.trace.rerunning import blocks_of_call
from assertdebug.trace.suspects import Effect, suspects_of
from assertdebug.values.baseline import Baseline
from assertdebug.values.calls import CallTree, TreeCall
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Finding, Suspect
from assertdebug.workspace.pool import Pool
from assertdebug.workspace.system import cores

_HEAD_START_SECONDS = 1.5
_CORES_FOR_EVERYTHING = 4


class _OnlyWhenRecorded(Exception):
    """The cases passed a limit because of what recording costs, and nothing is wrong with the function."""


class Mending:
    """The findings of a function that the user has picked stay first. Otherwise they follow the first suspect."""

    def __init__(self, stages: Stages, run: Run, function: Target, reporter: Reporter, is_picked: bool) -> None:
        self._stages, self._run, self._function, self._reporter = stages, run, function, reporter
        self._is_picked = is_picked
        self.diagnosis = Diagnosis()
        self._cause: Cause | None = None
        self._repairs: Repairs | None = None
        self._shown = function
        self._moving: asyncio.Future[None] | None = None
        self._has_searched = asyncio.Event()
        self._annotator = Annotator(run, lambda: self.show(self.diagnosis))

    def show(self, diagnosis: Diagnosis) -> None:
        self.diagnosis, suspects = diagnosis, self._suspects() if diagnosis.findings else ()
        findings = tuple(map(self._with_calls, diagnosis.findings))
        if (repairs := self._repairs) and self._has_searched.is_set():
            leads = [one.trace for one in (*diagnosis.failures[:1], diagnosis.elsewhere) if one]
            annotated = partial(self._annotator.annotated, baseline=repairs.baseline, fixes=repairs.fixes)
            findings = tuple(annotated(one) if any(one.trace is lead for lead in leads) else one for one in findings)
        if suspects and not self._is_picked:
            findings = self._on_the_first_suspect(findings, suspects[0])
        debugger = "none" if diagnosis.stack is None else "debugpy"
        self._reporter.show(findings=findings, suspects=suspects, assertions=diagnosis.assertions, debugger=debugger)

    def learn(self, cause: Cause) -> None:
        self._cause = cause
        self.show(self.diagnosis)

    def _suspects(self) -> tuple[Suspect, ...]:
        repairs, effects = self._repairs, []
        if repairs:
            effects = [self._effect(edit, "an edit here mends the failure") for edit in repairs.edits_of_the_code]
            if repairs.withheld:
                effects.append(self._effect(repairs.withheld, "an edit here makes the tests pass"))
            if repairs.trade:
                effects.insert(bool(effects), self._effect(repairs.trade.candidate, repairs.trade.sentence))
        leads = self._cause.leads if self._cause else ()
        return suspects_of(leads, repairs.lines if repairs else (), list(dict.fromkeys(filter(None, effects))))

    def _effect(self, candidate: Candidate, reason: str) -> Effect | None:
        place, function = candidate.place, self._function_at(candidate)
        if place and not function:
            constants = constants_of(self._run.workspace.source_of(place.path))
            function = next((one for one in constants if one.holds(place.path, place.line)), None)
        return Effect(place, function.qualname, reason) if function and place else None

    def _function_at(self, candidate: Candidate) -> Target | None:
        with contextlib.suppress(RunError):
            if place := candidate.place:
                return find_target(self._run.workspace.source_of(place.path), place.line)
        return None

    def _tree_of(self, case: Case) -> CallTree | None:
        return self._cause.tree_of(case) if self._cause else None

    def _with_calls(self, finding: Finding) -> Finding:
        tree = self._tree_of(finding.case)
        if tree is None:
            return finding
        trace = finding.trace
        shown = trace.calls[trace.last_outermost] if trace and trace.calls else None
        same = [one for one in tree.calls if shown and (one.code.path, one.function) == (shown.path, shown.function)]
        alike = [one for one in same if shown and one.arguments == shown.arguments] or same
        alike = [one for one in alike if shown and one.returned == shown.returned] or alike
        call = next((one for one in same if shown and one.occurrence == shown.occurrence), alike[-1] if alike else None)
        return replace(finding, calls=tree, shown_call=call.number if call else None)

    def _on_the_first_suspect(self, findings: Sequence[Finding], suspect: Suspect) -> tuple[Finding, ...]:
        is_at_a_function = self._shown.holds(suspect.path, suspect.line)
        if not is_at_a_function and (self._moving or not self._cause or self._cause.leads[0].place.function):
            return tuple(findings)
        span = self._run.workspace.source_of(suspect.path).line_span(suspect.line)
        first = next((one for one in findings if not one.case.is_generated and one.severity == "error"), None)
        return tuple(replace(one, path=suspect.path, span=span) if one is first else one for one in findings)

    async def traced(self, function: Target, baseline: Baseline) -> CaseResult:
        """A failing case, with the blocks of the function's most telling call."""
        result, call = self._witness(function, baseline)
        return await blocks_of_call(self._run, [function], baseline, result, call.occurrence if call else None)

    def _witness(self, function: Target, baseline: Baseline) -> tuple[CaseResult, TreeCall | None]:
        for lead in self._cause.leads if self._cause else ():
            if lead.place.function == function and (result := baseline.results.get(lead.witness.case)):
                return result, lead.call
        return baseline.failing[0], None

    async def mend(
        self, baseline: Baseline, pool: Pool, focus: tuple[Case, ...], prospects: Prospects, is_known_to_fail: bool
    ) -> None:
        run, stages = self._run, self._stages
        explain = stages.explain if is_known_to_fail else None
        aids = Aids(
            focus,
            partial(self._explained, explain, baseline, self.diagnosis.assertions),
            partial(self._explained, stages.explain_with_model, baseline, ()),
            self._show_repairs,
            prospects,
            self.traced,
            self._scene,
        )
        try:
            # debugpy takes a second to start, an endless loop longer to confirm, and no fix should wait for either.
            await side_by_side(
                self._hold(self._function, baseline),
                self._confirm_limits(baseline),
                repair(run, self._function, baseline, stages.repair, pool, aids),
            )
            while self._moving:
                await self._moving
            await self._annotator.finish()
        except _OnlyWhenRecorded:
            run.remarks.warn(
                "A limit on time or recursion was passed only because of recording: without recording, every case "
                "passes. Raise the setting case-timeout to trace a slow one."
            )
            self._reporter.record(checked=())
            self._show_repairs(Repairs(baseline))
            self.show(Diagnosis())
        finally:
            await stop([self._moving])
            await self._annotator.stop()

    def _scene(self) -> Scene | None:
        failures = (*self.diagnosis.failures, *filter(None, [self.diagnosis.elsewhere]))
        finding = next((one for one in failures if one.trace), next(iter(failures), None))
        if finding is None:
            return None
        return Scene(finding.traced or self._function, self._with_calls(finding), self._suspects())

    async def _let_the_search_lead(self) -> None:
        """Where cores are few, other work would delay the first fix."""
        if self._stages.repair.search and cores() < _CORES_FOR_EVERYTHING:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(
                    self._has_searched.wait(), self._run.budget.share(0.1, _HEAD_START_SECONDS).remaining
                )

    async def _confirm_limits(self, baseline: Baseline) -> None:
        if await fails_only_when_recorded(self._run, baseline):
            raise _OnlyWhenRecorded

    async def _hold(self, function: Target, baseline: Baseline) -> None:
        failing = {result.case: result for result in baseline.failing}
        case = next((finding.case for finding in self.diagnosis.failures if finding.case in failing), None)
        if case and self._stages.hold:
            await self._let_the_search_lead()
            stack = await self._stages.hold(self._run, function, baseline, failing[case])
            if self._is_picked or function == self._shown:
                self.show(replace(self.diagnosis, held=case, stack=stack))

    async def _explained(
        self, explain: Explainer | None, baseline: Baseline, known: Sequence[Assertion], run: Run
    ) -> Sequence[Assertion]:
        if explain is None:
            return known
        await self._let_the_search_lead()
        explained = await explain(run, self._function, baseline.without(self.diagnosis.left_failing))
        diagnosis = self.diagnosis
        if self._is_picked or self._shown == self._function:
            self.show(
                replace(
                    diagnosis,
                    assertions=(*diagnosis.assertions, *explained.assertions),
                    explanation=explained.explanation or diagnosis.explanation,
                )
            )
        return explained.assertions

    def _show_repairs(self, repairs: Repairs) -> None:
        self._repairs = repairs
        if repairs.fixes or repairs.screened:
            self._has_searched.set()
        self._reporter.record(
            cases=repairs.baseline.cases,
            question=repairs.question,
            diagnoses=(repairs.diagnosis,) if repairs.diagnosis else (),
            tree=repairs.tree,
            screened=repairs.screened,
            screening_seconds=repairs.screening_seconds,
        )
        self._reporter.offer(repairs.fixes, repairs.baseline)
        self._follow_the_first_suspect()
        left = repairs.baseline.left_failing
        self.show(replace(self.diagnosis, judged=repairs.judged, opinions=repairs.opinions, left_failing=left))

    def _follow_the_first_suspect(self) -> None:
        if self._moving is None and self._suspected_function() != self._shown:
            self._moving = asyncio.ensure_future(self._move())

    def _suspected_function(self) -> Target:
        """That of the first edit with an effect; else the one that the run began with."""
        repairs = self._repairs
        edits = repairs.edits_of_the_code if repairs else []
        if repairs:
            edits += filter(None, [repairs.withheld, repairs.trade.candidate if repairs.trade else None])
        edited = next(filter(None, map(self._function_at, edits)), None)
        return self._function if edited is None or edited.holds(self._function.path, self._function.line) else edited

    async def _move(self) -> None:
        assert self._repairs
        baseline = self._repairs.baseline
        try:
            while (function := self._suspected_function()) != self._shown and not self._run.budget.spent:
                is_back = self._is_picked and function == self._function
                traced = None if is_back else await self.traced(function, baseline)
                finding = describe_failure(function, traced, self._tree_of(traced.case)) if traced else None
                self._shown = function
                if self._is_picked:
                    self.show(replace(self.diagnosis, elsewhere=finding if finding and finding.trace else None))
                elif finding:
                    self._reporter.record(target=function)
                    self.show(Diagnosis((finding,), left_failing=self.diagnosis.left_failing))
                    await self._hold(function, baseline)
        finally:
            self._moving = None
