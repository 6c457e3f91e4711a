"""Takes each kind of start to its first failures."""

from dataclasses import replace

from assertdebug.baseline.selection import Selection, run_command, run_selection
from assertdebug.debug.from_failures import debug_failures
from assertdebug.debug.opening import calls_of, chosen_function
from assertdebug.debug.stages import Stages
from assertdebug.reporting import Reporter
from assertdebug.request import CallChoice, Request, StartAtCommand, StartAtTest
from assertdebug.run import Run
from assertdebug.source.discovery import suite_files_of
from assertdebug.trace.causes import Known
from assertdebug.trace.places import Atlas
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case, Expectation
from assertdebug.values.errors import RunError
from assertdebug.values.report import EndedWell

_ROOM_FOR_A_SLOW_CASE = 3


async def debug_from_failures(stages: Stages, request: Request, run: Run, reporter: Reporter) -> None:
    if isinstance(request.start, StartAtTest):
        reporter.record(target=request.function)
    files = _files(run)
    selection = await _first_run(request, run, files)
    if not selection.failing:
        for result in selection.results:
            if result.case.command and (tree := selection.trees.get(result.case)):
                reporter.record(ended_well=EndedWell(result.case, Atlas(run.workspace).named(tree), result.output))
        return
    workspace = run.workspace
    if not any(argument.startswith("-") for argument in workspace.pytest_arguments):
        workspace = replace(workspace, pytest_arguments=())  # They only selected, and now the other tests matter too.
    slowest = _ROOM_FOR_A_SLOW_CASE * max(0 if one.is_stopped else one.seconds for one in selection.failing)
    if slowest > workspace.case_seconds and not workspace.settings.case_timeout:
        workspace = workspace.with_case_timeout(slowest)
    known = Known(
        [result.case for result in selection.results if not result.failure and not result.case.is_a_test], files
    )
    await debug_failures(stages, replace(run, workspace=workspace), selection, known, reporter)


async def first_case(request: Request, run: Run) -> Case:
    """The one whose calls are meant: a command, an example, or else the first test that fails."""
    if isinstance(request.start, StartAtCommand):
        return request.start.case
    if request.examples:
        return request.examples[0]
    results = (await _first_run(request, run, _files(run))).results
    failing = [result for result in results if result.failure]
    if not failing and len(results) > 1:
        raise RunError("No test fails, so it is not clear whose calls are meant.", "Name one test with --test.")
    return (failing or results)[0].case


async def expecting(run: Run, case: Case, choice: CallChoice, value: str) -> Case:
    """The command, made to fail unless that call returns the value."""
    assert case.command
    _, tree = await calls_of(run, case)
    function, code = chosen_function(Atlas(run.workspace), tree, choice, case)
    occurrence = tree.ran[code].starts - 1 if choice.occurrence is None else choice.occurrence
    expectation = Expectation(function.path, function.qualname, occurrence, value)
    return replace(case, command=replace(case.command, expectation=expectation))


def _files(run: Run) -> SuiteFiles:
    return suite_files_of(run.workspace.project.root, run.workspace.texts)


async def _first_run(request: Request, run: Run, files: SuiteFiles) -> Selection:
    start = request.start
    if isinstance(start, StartAtCommand):
        case = await expecting(run, start.case, *start.should_return) if start.should_return else start.case
        return await run_command(run, (case, *request.examples), files)
    if isinstance(start, StartAtTest):
        test = request.function
        return await run_selection(
            run, files, (f"{test.path}::{test.qualname.replace('.', '::')}{start.parameters}",), request.examples
        )
    return await run_selection(run, files, (), request.examples)
