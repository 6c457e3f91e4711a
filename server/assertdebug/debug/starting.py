"""Goes on from the first run of a start that names no function."""

from dataclasses import replace

from assertdebug.baseline.selection import Selection
from assertdebug.debug.first_run import first_run
from assertdebug.debug.from_failures import debug_failures
from assertdebug.debug.stages import Stages
from assertdebug.reporting import Reporter
from assertdebug.request import Request, StartAtCommand
from assertdebug.run import Run
from assertdebug.trace.causes import Known
from assertdebug.trace.places import Atlas
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import EndedWell

_ROOM_FOR_A_SLOW_CASE = 3


async def go_on_from(selection: Selection, files: SuiteFiles, stages: Stages, run: Run, reporter: Reporter) -> None:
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
    selection, _ = await first_run(request, run)
    results = selection.results
    failing = [result for result in results if result.failure]
    if not failing and len(results) > 1:
        raise RunError("No test fails, so it is not clear whose calls are meant.", "Name one test with --test.")
    return (failing or results)[0].case
