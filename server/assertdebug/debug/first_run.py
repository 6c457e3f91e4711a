"""Runs the tests or the command that a run starts from. It imports little, so that a failure is shown soon."""

from assertdebug.baseline.selection import Selection, run_command, run_selection
from assertdebug.request import Request, StartAtCommand, StartAtTest
from assertdebug.run import Run
from assertdebug.source.discovery import suite_files_among, texts_of_tests
from assertdebug.source.inherited_tests import ids_of
from assertdebug.values.baseline import SuiteFiles


async def first_run(request: Request, run: Run) -> tuple[Selection, SuiteFiles]:
    start, root = request.start, run.workspace.project.root
    texts = texts_of_tests(root, run.workspace.texts)
    files = suite_files_among(texts, root)
    if isinstance(start, StartAtCommand):
        from assertdebug.trace.opening import expecting

        case = await expecting(run, start.case, *start.should_return) if start.should_return else start.case
        return await run_command(run, (case, *request.examples), files), files
    ids = [one + start.parameters for one in ids_of(request.function, texts)] if isinstance(start, StartAtTest) else []
    return await run_selection(run, files, tuple(ids), request.examples), files
