"""Runs the tests for which a run had no time, on the fixes that it offered."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assertdebug.present.verdicts import tested_repair
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.report import Fix
from assertdebug.verify.gate import rejection
from assertdebug.verify.judge import Depth, verify


async def finish_testing(
    run: Run, baseline: Baseline, fixes: Sequence[Fix], on_change: Callable[[tuple[Fix, ...]], None]
) -> None:
    """A fix that breaks a test is dropped. One that was singled out becomes preferred once no test is left."""
    standing, wanted = list(fixes), {result.case for result in baseline.failing}
    for fix in (fix for fix in fixes if fix.tested.needs_time):
        run.remarks.progress(f"Running the remaining tests on “{fix.candidate.title}”")
        verdict = await verify(run.workspace, baseline, fix.candidate.changes, run.budget, Depth.SUITE)
        rejected = rejection(verdict, wanted)
        if rejected is None:
            checks = tested_repair(verdict, len(baseline.left_failing))
            standing[standing.index(fix)] = replace(fix, tested=checks)
        elif verdict.does_harm or not run.budget.spent:
            standing.remove(fix)
            run.remarks.warn(f"Withdrew “{fix.candidate.title}”. {rejected.reason}")
        on_change(tuple(standing))
