"""Judges an edit that changes a test. Passing then shows little, so it is never preferred."""

from dataclasses import replace

from assertdebug.present.verdicts import passes, tested
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case
from assertdebug.values.report import Candidate, Fix
from assertdebug.verify.gate import Rejection, rejection
from assertdebug.verify.judge import Depth, verify


async def verify_edit_of_tests(run: Run, baseline: Baseline, candidate: Candidate) -> Fix | Rejection:
    """A test's parameters are part of its id, so one that is gone counts as mended if its function still passes."""
    verdict = await verify(run.workspace, baseline, candidate.changes, run.budget, Depth.SUITE)
    alive = {_function_of(one.case) for one in verdict.those("passes", "mended")}
    renamed = {one.case for one in verdict.cases if one.gap == "gone" and _function_of(one.case) in alive}
    verdict = replace(verdict, cases=tuple(one for one in verdict.cases if one.case not in renamed))
    if rejected := rejection(verdict, {result.case for result in baseline.failing}):
        return rejected
    return Fix(
        candidate, tested(verdict, passes(verdict)), ("it edits a test, so passing does not show that it is right",)
    )


def _function_of(case: Case) -> str:
    return case.id.partition("[")[0]
