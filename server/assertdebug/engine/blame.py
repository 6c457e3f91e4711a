"""Starts from a failing test, and finds the function to blame."""

import contextlib
from dataclasses import replace
from pathlib import Path

from assertdebug.engine.debug import debug
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.session import Session, run_session
from assertdebug.source.discovery import SuiteFiles, is_test_file
from assertdebug.source.targets import find_target
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.workspace.inspection import calls_of_test
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.worker import WorkerLost


async def debug_from_test(request: Request, listener: Listener | None = None) -> Report:
    """`request` names a test. The report is that of the blamed function, or the test's if it passes or cannot run."""
    blamed: list[Request] = []

    async def blame(session: Session) -> None:
        session.progress(f"Running {session.target.qualname}")
        if failed := await _run_test(session):
            function = await _culprit(session, failed[0])
            spent = request.settings.budget - max(1.0, session.budget.remaining)
            buffers = (*request.buffers, request.source)
            moved = replace(request, source=function.source, where=function.line, buffers=buffers, seconds_spent=spent)
            blamed.append(replace(moved, focus=tuple(result.case for result in failed)))
        else:
            session.note_checked(f"{session.target.qualname} passes")

    report = await run_session(request, listener, blame)
    return await debug(blamed[0], listener) if blamed else report


async def _run_test(session: Session) -> list[CaseResult]:
    """Its failing cases."""
    test = session.target
    search = Search(SuiteFiles(every=(test.path,)), (f"{test.path}::{test.qualname.replace('.', '::')}",))
    batch = await session.runner.execute(Job((), traced=(test,), search=search), session.budget)
    results = [result for result in batch.results if result.reached or batch.has_pytest]
    if not results:
        causes = [
            *(f"{failure.message}." for failure in batch.import_failures.values()),
            *(error.cause for error in batch.problems),
        ]
        raise RunError(
            f"{test.qualname} did not run. {' '.join(causes[:1])}".strip(), "See that `python -m pytest` can run it."
        )
    if all(result.status == "skipped" for result in results):
        raise RunError(f"{test.qualname} was skipped, or is expected to fail.", "Take its skip or xfail mark off.")
    return [result for result in results if result.failure]


async def _culprit(session: Session, result: CaseResult) -> Target:
    """Where it raised; else the call whose result the test rejected. The search goes on into callees from there."""
    failure = result.failure
    assert failure
    raised = _functions(session, [(frame.path, frame.line) for frame in reversed(failure.frames)])
    if own := [function for function in raised if not _is_of_the_tests(session, function)]:
        return own[0]
    test_files = {session.target.path}
    while called := await _called_from(session, result, test_files):
        helpers = {function.path for function in called if _is_of_the_tests(session, function)}
        if helpers <= test_files:
            return called[0]
        test_files |= helpers
    raise RunError(
        f"{session.target.qualname} fails without calling a function in another file of the project.",
        "Run Assert & Debug on the function that it tests.",
    )


async def _called_from(session: Session, result: CaseResult, test_files: set[Path]) -> list[Target]:
    """The likeliest culprit first."""
    failure = result.failure
    assert failure
    try:
        async with session.runner.worker(session.target, [result.case], session.budget) as worker:
            calls = (await calls_of_test(worker, session.target.path, test_files))[::-1]
    except WorkerLost:
        return []
    line = failure.place.line if failure.place else 0
    calls.sort(key=lambda call: (call.result != failure.actual, call.calling_line != line))
    return _functions(session, [(call.path, call.first_line) for call in calls])


def _functions(session: Session, places: list[tuple[Path, int]]) -> list[Target]:
    functions = []
    for path, line in dict.fromkeys(places):
        with contextlib.suppress(RunError):
            functions.append(find_target(session.source_of(path), line))
    return functions


def _is_of_the_tests(session: Session, function: Target) -> bool:
    return function.path == session.target.path or is_test_file(function.path, session.project.root)
