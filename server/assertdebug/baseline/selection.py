"""Runs the tests that the user has selected, or all of them, to see which fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.baseline.obstacles import Hindrances
from assertdebug.present.wording import counted, first_word_of, listed
from assertdebug.run import Run
from assertdebug.source.discovery import is_test_file, last_failures
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.calls import CallTree
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location
from assertdebug.workspace.job import Batch, Job, Search

_SHARE_OF_A_FRUITLESS_RUN = 0.9
_SHARE_ONCE_A_TEST_FAILS = 0.25


@dataclass(frozen=True)
class Selection:
    results: Sequence[CaseResult]
    trees: Mapping[Case, CallTree] = field(default_factory=dict)
    unimportable: frozenset[str] = frozenset()

    @property
    def failing(self) -> list[CaseResult]:
        return [result for result in self.results if result.failure]


async def run_selection(
    run: Run, files: SuiteFiles, arguments: tuple[str, ...], examples: tuple[Case, ...]
) -> Selection:
    """`arguments` narrow the workspace's own. With no failure, it raises unless all has run and passed."""
    named = (*run.workspace.pytest_arguments, *arguments)
    if files.only and not named:
        arguments = tuple(map(str, files.every))
    is_one_test = len(named) == 1 and "::" in named[0]
    hints = () if is_one_test else last_failures(run.workspace.project.root)
    run.remarks.progress(f"Running {named[0].rpartition('::')[2]}" if is_one_test else "Running the tests")
    job = Job(examples, search=Search(files, arguments, hints=hints), calls=is_one_test)
    batch = await _execute(run, job)
    # Recording takes time and stack, and the order of tests can hide a failure or cause one.
    if job.calls:
        is_doubtful = any(one.is_slow_to_fail for one in batch.results)
    else:
        moved = [result for result in batch.results if result.case.id.startswith(hints)] or batch.results
        is_doubtful = bool(hints) and not any(result.failure for result in moved)
    if is_doubtful and not run.budget.spent:
        batch = await _execute(run, Job(examples, search=Search(files, arguments)))
    return _selection(run, files, batch)


async def run_command(run: Run, cases: tuple[Case, ...], files: SuiteFiles) -> Selection:
    """The first of the cases is the command."""
    run.remarks.progress(f"Running {cases[0].id}")
    batch = await _execute(run, Job(cases, calls=True))
    if any(result.is_slow_to_fail for result in batch.results) and not run.budget.spent:
        batch = await _execute(run, Job(cases))
    if batch.problems or not batch.results:
        raise next(
            iter(batch.problems), RunError(f"The time was up before {cases[0].id} had ended.", "Raise the budget.")
        )
    failure = batch.results[0].failure
    if failure and failure.missing_module:
        raise Hindrances(run.workspace, [batch], files).import_error(failure.missing_module, failure)
    if failure and failure.kind == "input":
        raise RunError(f"{cases[0].id}: {failure.message.rstrip('.')}.", "Give it as standard input.")
    run.remarks.checked(f"{cases[0].id} {'failed' if failure else 'ended well'}")
    return Selection(batch.results, batch.trees)


async def _execute(run: Run, job: Job) -> Batch:
    budget = run.budget.share(_SHARE_OF_A_FRUITLESS_RUN)
    fruitful = run.budget.share(_SHARE_ONCE_A_TEST_FAILS)

    def heard(result: CaseResult) -> None:
        nonlocal budget
        hints = job.search.hints if job.search else ()
        is_certain = not result.is_slow_to_fail and (not hints or result.case.id.startswith(hints))
        if result.failure and result.case.is_a_test and is_certain and budget is not fruitful:
            run.remarks.failed(result.failure.place, first_word_of(result.case, result.failure))
        budget = fruitful if result.failure else budget

    batch = await run.workspace.execute(job, lambda: budget, heard)
    stopped = tuple(one.case for one in batch.results if one.failure and one.failure.kind == "timeout")
    if stopped and not job.calls and all(one.case in stopped for one in batch.results if one.failure):
        seconds = min(run.workspace.with_ample_time().case_seconds, run.budget.remaining * 0.25)
        if seconds > run.workspace.case_seconds:  # They may only be slow.
            again = await run.workspace.with_case_timeout(seconds).execute(Job(stopped), run.budget.share(0.5))
            batch.revise(again.result_of(one.case) or one for one in batch.results)
    return batch


def _selection(run: Run, files: SuiteFiles, batch: Batch) -> Selection:
    root, hindrances = run.workspace.project.root, Hindrances(run.workspace, [batch], files)
    crashed = {name: failure for name, failure in batch.import_failures.items() if _is_a_crash(name, failure, root)}
    results = [*batch.results, *(_of_a_file(root, name, failure) for name, failure in crashed.items())]
    problems = [
        *batch.problems,
        *(hindrances.import_error(name, one) for name, one in batch.import_failures.items() if name not in crashed),
        *(hindrances.teardown_error(test, failure) for test, failure in batch.teardown_failures.items()),
        *filter(None, [hindrances.lack_of_pytest(batch), None if crashed else hindrances.cut_short()]),
    ]
    selection = Selection(results, batch.trees, frozenset(batch.import_failures))
    ran = [result for result in results if result.status != "skipped"]
    if selection.failing:
        for problem in problems[:3]:
            run.remarks.warn(str(problem))
    elif problems:
        raise problems[0]
    elif not results:
        raise RunError(
            "Found no test to run.", "Name a test with --test, a function, or a script with `assertdebug run`."
        )
    elif not ran:
        skipped = listed([result.case.id.rpartition("::")[2] for result in results])
        raise RunError(f"{skipped} was skipped, or is expected to fail.", "Take its skip or xfail mark off.")
    run.remarks.checked(f"{counted(len(ran), 'test')} ran; {len(selection.failing) or 'none'} failed")
    return selection


def _is_a_crash(name: str, failure: Failure, root: Path) -> bool:
    """Whether the project's own code failed as a file of tests imported it."""
    is_inside = bool(failure.frames) and not is_test_file(failure.frames[-1].path, root)
    return is_inside and name != "conftest.py" and not failure.missing_module and failure.exception != "SyntaxError"


def _of_a_file(root: Path, name: str, failure: Failure) -> CaseResult:
    case = Case("pytest", name, location=Location(root / name, 1))
    return CaseResult(case, "failed", False, failure=failure)
