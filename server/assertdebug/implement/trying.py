"""Has the judge run a program's cases, with and without its assertions."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.implement.claims import Claim, with_claims
from assertdebug.implement.program import Program
from assertdebug.run import Run
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import parse, text_of
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.text import SourceText
from assertdebug.verify.judge import Depth, verify

_TAG = re.compile(r"claim_number_(\d+)")


def unmet(cases: Sequence[Case]) -> list[CaseResult]:
    """On the user's own text there is nothing to pass yet."""
    return [CaseResult(case, "failed", True) for case in cases]


async def failures(run: Run, source: SourceText, cases: Sequence[Case]) -> dict[Case, CaseResult | None]:
    """Every case that was not seen to pass, with its result if it has one."""
    patch = (minimal_change(run.workspace.source_of(source.path), source.text),)
    verdict = await verify(run.workspace, Baseline.of(unmet(cases)), patch, run.budget, Depth.CASES)
    passed = {one.case for one in verdict.those("passes", "mended")}
    results = {one.case: one.result for one in verdict.cases}
    return {case: results.get(case) for case in cases if case not in passed}


async def broken_claims(run: Run, program: Program, cases: Sequence[Case]) -> dict[Case, Claim | None]:
    """For each case that fails with the assertions in, the one at which it stopped, if any."""
    tagged = [
        replace(c, assertion=replace(c.assertion, reason=f"claim_number_{n}")) for n, c in enumerate(program.claims)
    ]
    source = with_claims(program.source, tagged)
    tags = {
        line: program.claims[int(tag[1])]
        for node in ast.walk(parse(source))
        if isinstance(node, ast.Assert) and (tag := _TAG.search(text_of(source, node)))
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }

    def culprit(result: CaseResult | None) -> Claim | None:
        frames = reversed(result.failure.frames) if result and result.failure else ()
        return next((tags[frame.line] for frame in frames if frame.path == source.path and frame.line in tags), None)

    return {case: culprit(result) for case, result in (await failures(run, source, cases)).items()}


async def without_wrong_claims(run: Run, program: Program, passing: Sequence[Case]) -> Program:
    """An assertion that stops a run which would have ended well is itself what is wrong."""
    while program.claims and (broken := await broken_claims(run, program, passing)):
        wrong = {claim: case for case, claim in broken.items() if claim}
        for claim, case in wrong.items():
            run.remarks.checked(f"Withdrew the assertion {claim}: it fails on `{case.id}`, which passes without it")
        if not wrong:
            run.remarks.warn("The assertions were all withdrawn: with them in, a case fails that passes without them.")
        program = replace(program, claims=tuple(claim for claim in program.claims if wrong and claim not in wrong))
    return program
