"""Runs one job on a patch. Where something goes wrong, a control shows whether the patch is to blame.

A control is the same job, guarded in the same way, on the unchanged code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult, Refusal
from assertdebug.values.settings import Budget
from assertdebug.values.text import Location
from assertdebug.values.verdict import CaseVerdict, Gap, Patch, State
from assertdebug.workspace.job import Batch, Job
from assertdebug.workspace.reach_map import file_of
from assertdebug.workspace.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    cases: tuple[CaseVerdict, ...]
    idle: tuple[Case, ...]
    """Those that are skipped with or without the patch, or whose ids change from run to run."""
    listed: frozenset[str]
    last_run: Case | None
    loaded: frozenset[Path]
    unlisted: Gap | None
    objection: str
    covered: frozenset[Location]


async def try_patch(workspace: Workspace, baseline: Baseline, patch: Patch, job: Job, budget: Budget) -> Trial:
    patched = workspace.with_generated(change.after for change in patch)
    reading = _Reading(workspace, baseline, job, await patched.execute(job, budget))
    trial = reading.trial()
    # The first control is short, and settles most. The others also show what depends on order, or on chance.
    for attempt, control in enumerate(reading.control_jobs()):
        if not reading.is_open or budget.spent:
            break
        reading.controls.append(await workspace.control(control, attempt, budget))
        trial = reading.trial()
    if job.search and not budget.spent and any(one.state == "broken" and one.result for one in trial.cases):
        trial = _without_the_flaky(trial, await patched.execute(reading.up_to_the_last_failure(), budget))
    return trial


def _without_the_flaky(trial: Trial, again: Batch) -> Trial:
    """Nobody has repeated the rest of the suite. A test that fails only once has shown nothing either way."""
    passed = {result.case for result in again.results if result.status == "passed"}
    cases = (
        replace(one, state="not_run", gap="chance") if one.state == "broken" and one.case in passed else one
        for one in trial.cases
    )
    return replace(trial, cases=tuple(cases))


class _Reading:
    def __init__(self, workspace: Workspace, baseline: Baseline, job: Job, batch: Batch) -> None:
        self.controls: list[Batch] = []
        self.is_open = False
        """Whether one more control could change the last `trial`."""
        self._root, self._baseline, self._job, self._batch = workspace.project.root, baseline, job, batch
        self._results = {result.case: result for result in batch.results}

    def control_jobs(self) -> list[Job]:
        uneventful = {case for case, one in self._results.items() if one.status == "passed" and not one.refusals}
        endless = {case for case, one in self._baseline.results.items() if one.is_slow_to_fail}
        endless -= {case for case, one in self._results.items() if one.refusals}
        unrun = set(self._batch.collected) - set(self._results)
        whole = _without(self._job, endless | unrun)
        return [_without(whole, uneventful) if self._job.search else whole, whole, whole]

    def up_to_the_last_failure(self) -> Job:
        cases = list(self._results)
        last = max(at for at, case in enumerate(cases) if self._results[case].status != "passed")
        return _without(self._job, set(self._batch.collected) - set(cases[: last + 1]))

    def trial(self) -> Trial:
        self.is_open = False
        batch = self._batch
        cases = [self._of_result(result) for result in batch.results]
        cases += [CaseVerdict(case, "not_run", gap="time") for case in batch.collected if case not in self._results]
        cases += [*self._unimportable(), *map(self._of_missing, self._missing())]
        verdicts = tuple(filter(None, cases))
        covered = reduce(or_, batch.covered.values(), 0)
        judged = {one.case for one in verdicts}
        return Trial(
            verdicts,
            tuple(case for case in (*self._results, *self._missing()) if case not in judged),
            frozenset(case.id for case in batch.collected),
            batch.results[-1].case if batch.results else None,
            frozenset(map(Path, batch.loaded)),
            self._unlisted(),
            self._objection(),
            frozenset(line for bit, line in enumerate(self._job.covering) if covered >> bit & 1),
        )

    def _wants(self, count: int) -> bool:
        """Whether fewer controls than this have run, in which case the trial stays open."""
        self.is_open |= len(self.controls) < count
        return len(self.controls) < count

    def _of_result(self, result: CaseResult) -> CaseVerdict | None:
        case, before = result.case, self._baseline.result_of(result.case)
        unchanged = [control.result_of(case) for control in self.controls]
        if case in self._baseline.flaky:
            return None
        if result.status == "passed":
            return self._of_a_pass(result, before, unchanged)
        if before and before.failure and (case in self._baseline.results or not self._job.search):
            return CaseVerdict(case, "still_failing", result)
        if before and before.status == result.status == "skipped":
            return None
        if result.failure and result.failure.exception == "UnexpectedPass" and not (before and before.failure):
            return CaseVerdict(case, "not_run", result, "mark")
        # The rest of the suite may have failed in the baseline only for its order there, so the control decides.
        state = self._state_of_a_failure(result, before, unchanged)
        if state != "not_run":
            return CaseVerdict(case, state, result) if state else None
        gap: Gap = "child process" if result.started_program else "limit" if result.is_stopped else "guard"
        return CaseVerdict(case, state, result, gap if any(unchanged) else "time")

    def _of_a_pass(
        self, result: CaseResult, before: CaseResult | None, unchanged: Sequence[CaseResult | None]
    ) -> CaseVerdict:
        case = result.case
        # A program may read the files on disk, and never see the patch.
        gap: Gap | None = "child process" if result.started_program else None
        if result.refusals and (self._wants(1) or not self.controls[0].finished):
            return CaseVerdict(case, "not_run", gap="time")
        if not (before and before.failure) or (before.is_stopped and case not in self._baseline.results):
            return CaseVerdict(case, "passes", result, gap)
        # The guard can hide a failure, as by refusing the very deletion that the test complains of.
        # Or it stops a command on the way to its crash, and then only an edit that skips that work ends well.
        is_in_doubt = result.refusals or case in self._baseline.order_dependent or case.command
        if case in self._baseline.results and is_in_doubt:
            if self._wants(1) or unchanged[0] is None:
                return CaseVerdict(case, "not_run", gap="time")
            if not unchanged[0].failure or (case.command and unchanged[0].failure.kind == "blocked"):
                return CaseVerdict(case, "not_run", unchanged[0], "guard")
        return CaseVerdict(case, "mended", result, gap)

    def _state_of_a_failure(
        self, result: CaseResult, before: CaseResult | None, unchanged: Sequence[CaseResult | None]
    ) -> State | None:
        """For a case that fails or is skipped, and that is not known to do so without the patch."""
        has_passed = before is not None and before.status == "passed"
        has_failed = before is not None and before.failure is not None and not before.is_stopped
        for attempt, control in enumerate(unchanged):
            if control is None or control.status == "passed":
                continue
            if control.status == "skipped":
                return "broken" if result.failure else "not_run" if has_passed else None
            if control.is_stopped or (control.refusals and not has_failed):
                return "not_run"
            # In the short control, a test may fail for want of the others.
            if attempt or not self._job.search:
                return "not_run" if has_passed else "still_failing"
        self._wants(3)
        is_new = before is None and not any(unchanged) and any(control.finished for control in self.controls)
        if has_passed or any(one and one.status == "passed" for one in unchanged) or (is_new and result.failure):
            return "broken"
        return "not_run" if result.failure else None

    def _unimportable(self) -> Iterator[CaseVerdict]:
        for name, failure in self._batch.import_failures.items():
            case = Case("pytest", name, location=Location(self._root / name, 1))
            if name in self._baseline.unimportable or case in self._results:
                continue
            result = CaseResult(case, "failed", False, failure=failure)
            if self._wants(1) or not self.controls[0].finished:
                yield CaseVerdict(case, "not_run", result, "time")
            elif (unchanged := self.controls[0].import_failures.get(name)) is None:
                yield CaseVerdict(case, "broken", result)
            elif not unchanged.refusal and not self._known_in(case):
                yield CaseVerdict(case, "still_failing", result)
            elif not self._known_in(case):
                yield CaseVerdict(case, "not_run", result, "guard")

    def _known_in(self, file: Case) -> bool:
        known = (*self._baseline.results, *self._baseline.others)
        return any(case.id.startswith(f"{file.id}::") for case in known)

    def _missing(self) -> list[Case]:
        """The cases that should have been collected, and were not."""
        if not self._batch.finished:
            return []
        wanted, search = list(self._job.cases), self._job.search
        if search and search.files.every:
            known = (*self._baseline.results.values(), *self._baseline.others.values())
            passed = (one.case for one in known if (one.status == "passed" or one.is_stopped) and one.case.is_a_test)
            wanted += [case for case in passed if case.id not in search.done and file_of(case) not in search.skipping]
        collected = set(self._batch.collected)
        # pytest runs a module's doctests in our place, where the project has it do so.
        doctests = {case.id.rpartition("::")[2] for case in collected} if search else set()
        return [case for case in wanted if case not in collected and case.id not in doctests]

    def _of_missing(self, case: Case) -> CaseVerdict | None:
        count = 2 if self._job.search else 1
        if self._wants(count) or not self.controls[count - 1].finished:
            return CaseVerdict(case, "not_run", gap="time")
        control = self.controls[count - 1]
        if case in control.collected:
            return CaseVerdict(case, "not_run", gap="gone")
        is_refused = control.pytest_stopped or {"conftest.py", case.id.partition("::")[0]} & {*control.import_failures}
        return CaseVerdict(case, "not_run", gap="guard") if is_refused or not self._job.search else None

    def _unlisted(self) -> Gap | None:
        batch, outside = self._batch, self._batch.outside_cases
        if outside.started_program:
            return "child process"
        if not self._job.search:
            return None
        if batch.problems or "conftest.py" in batch.import_failures:
            return "guard"
        if not batch.has_pytest and self._baseline.files and self._baseline.files.need_pytest:
            return "no pytest"
        return None if batch.finished or batch.collected else "time"

    def _objection(self) -> str:
        batch, controls = self._batch, self.controls
        if refusal := self._new_refusal():
            return f"It tries to {refusal}."
        known = {problem.cause for control in controls for problem in control.problems}
        if problem := next((problem for problem in batch.problems if problem.cause not in known), None):
            self._wants(1)
            return problem.cause
        known = {failure.exception for control in controls for failure in control.teardown_failures.values()}
        for failure in batch.teardown_failures.values():
            if failure.exception not in known and not failure.refusal:
                self._wants(2)
                return f"It makes the teardown of a shared fixture fail: {failure.message}"
        return ""

    def _new_refusal(self) -> Refusal | None:
        """Swallowed or not. What the unchanged code tries too is the need of a test or of old code."""
        old = list(map(_refusals, self.controls))
        # Where the unchanged code names another file in each run, only the kind of action can be compared.
        varying = {one.setting for one in old[1] ^ old[2]} if len(old) == 3 else set()
        new = [one for one in _refusals(self._batch).difference(*old) if one.setting not in varying]
        if new:
            self._wants(3)
        # With no time for a control, the cases that were refused something stay unjudged.
        return min(new, key=str) if new and any(control.finished for control in self.controls) else None


def _refusals(batch: Batch) -> set[Refusal]:
    return {*batch.outside_cases.refusals, *(refusal for result in batch.results for refusal in result.refusals)}


def _without(job: Job, cases: set[Case]) -> Job:
    search = job.search and replace(job.search, done=job.search.done | {case.id for case in cases})
    return replace(
        job,
        cases=tuple(case for case in job.cases if case not in cases),
        search=search,
        stop_at_failure=False,
        covering=(),
    )
