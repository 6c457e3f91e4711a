"""The one judge. It takes any patch, and returns what it saw."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from assertdebug.concurrency import side_by_side
from assertdebug.source.discovery import find_doctests, has_unusual_name, is_test_file
from assertdebug.source.syntax import parse
from assertdebug.values.baseline import Baseline, SuiteFiles
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget
from assertdebug.values.text import Location
from assertdebug.values.verdict import CaseVerdict, Compared, Gap, Patch, Verdict
from assertdebug.verify.differences import compare
from assertdebug.verify.footprint import Footprint, footprint_of
from assertdebug.verify.independence import independent
from assertdebug.verify.large_suites import files_apart, shares_of
from assertdebug.verify.trial import Trial, try_patch
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.reach_map import file_of, is_large
from assertdebug.workspace.workspace import Workspace

_SHARE_OF_A_SHORT_SUITE = 0.25


class Depth(IntEnum):
    """How far `verify` goes. Each includes those before it, and none goes on once the patch has done harm."""

    FIRST_FAILURE = 1
    """The chosen cases, until one does not pass."""
    CASES = 2
    SUITE = 3
    """Every test of the project."""
    CALLS = 4
    """Old against new, for each function that the patch can change."""


async def verify(
    workspace: Workspace,
    baseline: Baseline,
    patch: Patch,
    budget: Budget,
    depth: Depth = Depth.CALLS,
    covering: Sequence[Location] = (),
) -> Verdict:
    """Loads that exact text in fresh, guarded processes, with no debugger and no instrumentation."""
    try:
        for change in patch:
            parse(change.after)
    except RunError as error:
        return Verdict(objection=error.cause)
    judge = _Judge(workspace, baseline, patch, budget, tuple(covering))
    await judge.run_chosen(stop_at_failure=depth == Depth.FIRST_FAILURE)
    if depth >= Depth.CALLS and not judge.verdict().does_harm:
        await judge.compare()
    # Last, because it may take all the time that there is.
    if depth >= Depth.SUITE and not judge.verdict().does_harm:
        await judge.run_suite()
    return judge.verdict()


async def run_every_test(
    workspace: Workspace, baseline: Baseline, patch: Patch, budget: Budget, covering: Sequence[Location]
) -> Verdict:
    """For somebody's change, of which all the harm is wanted. The verdict says which lines of `covering` ran."""
    judge = _Judge(workspace, baseline, patch, budget, tuple(covering))
    await judge.run_chosen(stop_at_failure=False)
    await judge.run_suite(stops_at_harm=False)
    return judge.verdict()


class _Judge:
    def __init__(
        self,
        workspace: Workspace,
        baseline: Baseline,
        patch: Patch,
        budget: Budget,
        covering: tuple[Location, ...],
    ) -> None:
        self._covering, self._covered = covering, set[Location]()
        self._workspace, self._baseline, self._patch, self._budget = workspace, baseline, patch, budget
        root = workspace.project.root
        self._test_files = [change.before.path for change in patch if is_test_file(change.before.path, root)]
        self._unloaded = [change.before.path for change in patch if change.before.path not in self._test_files]
        others = (one for one in baseline.others.values() if one.status == "passed" or one.is_stopped)
        known = (one.case for one in (*baseline.results.values(), *others) if one.case not in baseline.flaky)
        self._cases = {case: CaseVerdict(case, "not_run", gap="time") for case in known}
        files = baseline.files or SuiteFiles()
        every = tuple(dict.fromkeys([*files.every, *self._test_files])) if baseline.files else ()
        self._files = replace(files, every=every, likely=(), unusual=tuple(filter(has_unusual_name, every)))
        # The baseline ran the likeliest tests first, so not even a suite of chosen cases has run in its own order.
        self._unlisted: Gap | None = "time" if self._files.has_tests or workspace.pytest_arguments else None
        self._objection = ""
        self._compared: tuple[Compared, ...] = ()

    def verdict(self) -> Verdict:
        cases = tuple(self._cases.values())
        return Verdict(
            cases, self._unlisted, self._objection, tuple(self._unloaded), self._compared, frozenset(self._covered)
        )

    async def run_chosen(self, stop_at_failure: bool) -> None:
        cases = self._baseline.cases
        while cases:
            trial = await self._try(self._workspace, Job(cases, stop_at_failure=stop_at_failure))
            # A case that the guard stops says nothing against the patch, so the rest go on without it.
            stopper = trial.last_run
            if not (stop_at_failure and stopper and self._cases[stopper].state == "not_run" and stopper != cases[-1]):
                return
            cases = tuple(case for case in cases if case != stopper)

    async def run_suite(self, stops_at_harm: bool = True) -> None:
        """In the suite's own order and with the chosen cases among the rest, as the user will run it."""
        workspace, baseline, files = self._workspace.with_ample_time(), self._baseline, self._files
        if nearby := self._nearby():
            await self._try(workspace, Job(nearby))
            if stops_at_harm and self.verdict().does_harm:
                return
        self._unlisted = None
        waiting = (case for case, one in self._cases.items() if one.gap == "time" and not case.is_a_test)
        loose = tuple(dict.fromkeys([*waiting, *self._doctests()]))
        deadly = (one.case for one in baseline.others.values() if one.is_slow_to_fail and not one.is_stopped)
        done = frozenset(case.id for case in (*deadly, *baseline.flaky))
        if workspace.pytest_arguments:
            done |= (await self._try(workspace, Job((), search=Search(SuiteFiles(), (), done)))).listed
            workspace = replace(workspace, pytest_arguments=())
        if is_large(files):
            await self._run_large_suite(workspace, loose, done)
        elif files.has_tests:
            # A shared folder's other tests are none of our business.
            search = Search(files, tuple(map(str, files.every)) if files.only else (), done)
            await self._try(workspace, Job(loose, search=search))
        elif loose:
            await self._try(workspace, Job(loose))
        if not self.verdict().does_harm and not self._budget.spent:
            await self._excuse_independent()

    async def _run_large_suite(self, workspace: Workspace, loose: tuple[Case, ...], done: frozenset[str]) -> None:
        files, footprint, apart = self._files, self._footprint, set[Path]()
        if len(footprint.edited) == 1 and not (footprint.modules or footprint.has_new_file or self._test_files):
            chosen = set(map(file_of, self._baseline.results))
            apart = await files_apart(workspace, footprint.edited[0], files, chosen, self._budget) - chosen
        self._cases = {case: one for case, one in self._cases.items() if one.result or file_of(case) not in apart}
        shares = shares_of(workspace, [path for path in files.every if path not in apart])
        searches = [Search(files, (), done, skipping=frozenset(files.every).difference(share)) for share in shares]
        jobs = (Job(() if at else loose, search=search) for at, search in enumerate(searches))
        await side_by_side(*(self._try(workspace, job) for job in jobs))

    def _nearby(self) -> tuple[Case, ...]:
        """Of a suite that may not fit in the time, the failing tests, and those named after what is edited."""
        others = self._baseline.others.values()
        if sum(one.seconds for one in others) < self._budget.remaining * _SHARE_OF_A_SHORT_SUITE:
            return ()
        names = {_plain(part) for function in self._footprint.edited for part in function.qualname.split(".")}
        passed = (one.case for one in others if one.status == "passed" and one.case not in self._baseline.flaky)
        named = (case for case in passed if any(name in _plain(case.id.partition("::")[2]) for name in names))
        return *(one.case for one in others if one.failure and not one.is_slow_to_fail), *named

    def _doctests(self) -> list[Case]:
        """Those of the edited modules."""
        changed = [change.before for change in self._patch if self._baseline.files and change.before.text]
        found = (case for source in changed for case in find_doctests(source, self._workspace.project_of(source.path)))
        return [case for case in found if case not in self._baseline.results and case not in self._baseline.flaky]

    async def _try(self, workspace: Workspace, job: Job) -> Trial:
        job = replace(job, covering=self._covering)
        trial = await try_patch(workspace, self._baseline, self._patch, job, self._budget)
        self._covered |= trial.covered
        for case in trial.idle:
            self._cases.pop(case, None)
        for one in trial.cases:
            earlier = self._cases.get(one.case)
            if earlier is None or earlier.state == "not_run" or one.state == "broken" or one.gap == "child process":
                self._cases[one.case] = one
        self._unlisted = self._unlisted or trial.unlisted
        self._objection = self._objection or trial.objection
        self._unloaded = [path for path in self._unloaded if path not in trial.loaded]
        return trial

    async def _excuse_independent(self) -> None:
        """A test that the guard stops does not count against a patch on which it cannot depend."""
        baseline, stopped = self._baseline, [one.case for one in self._cases.values() if one.gap == "guard"]
        # This runs them unguarded, so it keeps to the tests that the user has asked for.
        askable = [
            case
            for case in stopped
            if case not in baseline.results and (case in baseline.others or self._runs_by_default(case))
        ]
        for case in await independent(self._workspace.with_ample_time(), self._footprint, askable, self._budget):
            del self._cases[case]

    def _runs_by_default(self, case: Case) -> bool:
        is_passed_over = case.is_a_test and case.location is not None and case.location.path in self._files.unusual
        return not (self._workspace.pytest_arguments or is_passed_over)

    async def compare(self) -> None:
        for function in self._footprint.affected:
            compared = await compare(self._workspace, self._baseline, self._patch, function, self._budget)
            self._compared += (compared,)
            if compared.calls:
                self._unloaded = [path for path in self._unloaded if path != function.path]

    @property
    def _footprint(self) -> Footprint:
        return footprint_of([change for change in self._patch if change.before.path not in self._test_files])


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
