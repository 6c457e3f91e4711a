"""Where no case reaches a function, its module's own top level may call it, and crash."""

from assertdebug.baseline.relevance import is_independent_in
from assertdebug.run import Run
from assertdebug.source.syntax import parse
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.workspace.job import Batch, Job


async def run_import(run: Run, function: Target) -> Batch:
    """Nobody has asked for it, so it is guarded."""
    workspace = run.workspace
    case = Case.of_import(workspace.project_of(function.path).module, function.path, workspace.project.root)
    return await workspace.guarded().execute(Job((case,), (function,), "failures"), run.budget.share(0.5))


def may_have_crashed(function: Target, importing: CaseResult) -> bool:
    failure = importing.failure
    if not (failure and importing.trace) or failure.kind in ("blocked", "input"):
        return False
    if any(function.holds(frame.path, frame.line) for frame in failure.frames):
        return True
    lines = [frame.line for frame in failure.frames if frame.path == function.path]
    if not lines or importing.is_stopped:
        return False
    callers = {call.caller.line for call in importing.trace.calls if call.caller}
    # Inside another function, there is no telling what it has from this one.
    return len(lines) > 1 or not is_independent_in(parse(function.source).body, callers, lines[0], ())
