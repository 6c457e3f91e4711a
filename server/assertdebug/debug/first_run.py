"""Runs the tests or the command that a run starts from. It imports little, so that a failure is shown soon."""

from assertdebug.baseline.selection import Selection, run_command, run_selection
from assertdebug.request import Request, StartAtCommand, StartAtTest
from assertdebug.run import Run
from assertdebug.source.discovery import suite_files_of
from assertdebug.source.inherited_tests import ids_of
from assertdebug.values.baseline import SuiteFiles


def files_of(run: Run) -> SuiteFiles:
    return suite_files_of(run.workspace.project.root, run.workspace.texts)


async def first_run(request: Request, run: Run, files: SuiteFiles) -> Selection:
    start = request.start
    if isinstance(start, StartAtCommand):
        from assertdebug.trace.opening import expecting

        case = await expecting(run, start.case, *start.should_return) if start.should_return else start.case
        return await run_command(run, (case, *request.examples), files)
    if isinstance(start, StartAtTest):
        ids = ids_of(request.function, run.workspace.project.root, run.workspace.texts)
        return await run_selection(run, files, tuple(one + start.parameters for one in ids), request.examples)
    return await run_selection(run, files, (), request.examples)
