"""Runs the tests for which a run had no time, on the fixes that it offered."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assertdebug.values.report import Fix
from assertdebug.verify.gate import Gate


async def finish_testing(gate: Gate, fixes: Sequence[Fix], on_change: Callable[[tuple[Fix, ...]], None]) -> None:
    """A fix that breaks a test is dropped. One that was singled out becomes preferred once no test is left."""
    standing = list(fixes)
    for fix in (fix for fix in fixes if fix.tested.needs_time):
        rejected = await gate.offer(fix.candidate) or await gate.confirm(fix.candidate)
        if tested := not rejected and gate.tested(fix.candidate):
            standing[standing.index(fix)] = replace(fix, tested=tested)
        else:
            standing.remove(fix)
        on_change(tuple(standing))
