"""Where no case reaches a function, its module's own top level may call it, and crash."""

import ast

from assertdebug.baseline.relevance import is_independent_in
from assertdebug.run import Run
from assertdebug.source.syntax import FunctionNode, parse
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.workspace.job import Batch, Job


async def crashed_import(run: Run, function: Target) -> Batch | None:
    """The run of the import, if the function may be why it fails. Nobody has asked for it, so it is guarded."""
    statements = parse(function.source).body
    if not any(map(_may_call, statements)):
        return None
    project = run.workspace.project_of(function.path)
    job = Job((Case.of_import(project.module, function.path, run.workspace.project.root),), (function,), "failures")
    batch = await run.workspace.guarded().execute(job, run.budget.share(0.5))
    for result in batch.results:
        failure = result.failure
        if not (failure and result.trace) or failure.kind in ("blocked", "input"):
            continue
        if any(function.holds(frame.path, frame.line) for frame in failure.frames):
            return batch
        own = [frame.line for frame in failure.frames if frame.path == function.path]
        callers = {call.caller.line for call in result.trace.calls if call.caller}
        # Inside another function, there is no telling what it has from this one.
        if own and not result.is_stopped and (len(own) > 1 or not is_independent_in(statements, callers, own[0], ())):
            return batch
    return None


def _may_call(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ClassDef):
        return bool(statement.decorator_list) or any(map(_may_call, statement.body))
    if isinstance(statement, FunctionNode):
        return bool(statement.decorator_list)
    is_for_a_run = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
    return not is_for_a_run and any(isinstance(node, ast.Call) for node in ast.walk(statement))
