"""Runs a decomposition, to see the types that the function's own hints do not give its helpers."""

import ast
import contextlib

from assertdebug.decompose.annotations import SeenTypes, is_typed
from assertdebug.decompose.decomposer import Decomposition
from assertdebug.inputs import Domain
from assertdebug.run import Run
from assertdebug.source.names import bound_in
from assertdebug.source.syntax import parse
from assertdebug.source.targets import function_node
from assertdebug.values.baseline import Baseline
from assertdebug.workspace import direct_calls
from assertdebug.workspace.worker import WorkerLost

_MOST_CASES, _INPUTS = 40, 60


async def types_seen(run: Run, made: Decomposition, baseline: Baseline) -> SeenTypes:
    if not is_typed(function_node(made.original)):
        return {}
    function, domain = made.function(made.original.name), Domain(made.original, [])
    cases = [one.case for one in sorted(baseline.passing, key=lambda one: one.seconds)[:_MOST_CASES]]
    inputs = [] if domain.guessed else domain.generate(_INPUTS // 2) + domain.generate(_INPUTS // 2, wide=True)
    for_checkers = [
        one for one in parse(made.source).body if isinstance(one, ast.If) and "TYPE_CHECKING" in ast.unparse(one.test)
    ]
    hinted = sorted(bound_in(ast.Module(list(for_checkers), [])))
    with contextlib.suppress(WorkerLost):
        async with run.workspace.with_generated([made.source]).worker(function, cases, run.budget) as worker:
            return await direct_calls.seen_types(worker, made.helpers, inputs, hinted)
    return {}
