"""Starts from a failing test, and finds the function to blame."""

import contextlib
from pathlib import Path

from assertdebug.run import Run
from assertdebug.source.discovery import is_test_file
from assertdebug.source.targets import find_target
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.workspace.inspection import calls_of_test
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.worker import WorkerLost


async def failures_of_test(run: Run, test: Target) -> list[CaseResult]:
    """Raises RunError unless all of its cases have run."""
    run.remarks.progress(f"Running {test.qualname}")
    search = Search(SuiteFiles(every=(test.path,)), (f"{test.path}::{test.qualname.replace('.', '::')}",))
    batch = await run.workspace.execute(Job((), traced=(test,), search=search), run.budget)
    results = [result for result in batch.results if result.reached or batch.has_pytest]
    failed = [result for result in results if result.failure]
    if not failed and run.budget.spent:
        raise RunError(f"The time was up before {test.qualname} had run.", "Raise the budget.")
    if not results or (batch.teardown_failures and not failed):
        failures = (*batch.import_failures.values(), *batch.teardown_failures.values())
        causes = [*(f"{failure.message}." for failure in failures), *(error.cause for error in batch.problems)]
        what = "passed, and the teardown of a shared fixture failed" if results else "did not run"
        raise RunError(
            f"{test.qualname} {what}. {' '.join(causes[:1])}".strip(), "See that `python -m pytest` can run it."
        )
    if all(result.status == "skipped" for result in results):
        raise RunError(f"{test.qualname} was skipped, or is expected to fail.", "Take its skip or xfail mark off.")
    return failed


async def culprit(run: Run, test: Target, result: CaseResult) -> Target:
    """Where it raised; else the call whose result the test rejected. The search goes on into callees from there."""
    failure = result.failure
    assert failure

    def is_of_the_tests(function: Target) -> bool:
        return function.path == test.path or is_test_file(function.path, run.workspace.project.root)

    raised = _functions(run, [(frame.path, frame.line) for frame in reversed(failure.frames)])
    if own := [function for function in raised if not is_of_the_tests(function)]:
        return own[0]
    test_files = {test.path}
    while called := await _called_from(run, test, result, test_files):
        helpers = {function.path for function in called if is_of_the_tests(function)}
        if helpers <= test_files:
            return called[0]
        test_files |= helpers
    raise RunError(
        f"{test.qualname} fails without calling a function in another file of the project.",
        "Run Assert & Debug on the function that it tests.",
    )


async def _called_from(run: Run, test: Target, result: CaseResult, test_files: set[Path]) -> list[Target]:
    """The likeliest culprit first."""
    failure = result.failure
    assert failure
    try:
        async with run.workspace.worker(test, [result.case], run.budget) as worker:
            calls = list(reversed(await calls_of_test(worker, test.path, test_files)))
    except WorkerLost:
        return []
    line = failure.place.line if failure.place else 0
    calls.sort(key=lambda call: (call.result != failure.actual, call.calling_line != line))
    return _functions(run, [(call.path, call.first_line) for call in calls])


def _functions(run: Run, places: list[tuple[Path, int]]) -> list[Target]:
    functions = []
    for path, line in dict.fromkeys(places):
        with contextlib.suppress(RunError):
            functions.append(find_target(run.workspace.source_of(path), line))
    return functions
