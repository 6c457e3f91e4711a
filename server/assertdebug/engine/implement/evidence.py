"""Runs a program's cases, with and without its assertions."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.engine.implement.claims import Claim, with_claims
from assertdebug.engine.implement.program import Program
from assertdebug.engine.session import Session
from assertdebug.source.syntax import parse, text_of
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.text import SourceText

_TAG = re.compile(r"claim_number_(\d+)")


async def failures(session: Session, source: SourceText, cases: Sequence[Case]) -> dict[Case, CaseResult | None]:
    """Every case that was not seen to pass, with its result if it has one."""
    results = (
        {result.case: result for result in await session.runner.with_generated([source]).run(cases, session.budget)}
        if cases
        else {}
    )
    passed = {case for case, result in results.items() if result.status == "passed"}
    return {case: results.get(case) for case in cases if case not in passed}


async def broken_claims(session: Session, program: Program, cases: Sequence[Case]) -> dict[Case, Claim | None]:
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

    return {case: culprit(result) for case, result in (await failures(session, source, cases)).items()}


async def without_wrong_claims(session: Session, program: Program, passing: Sequence[Case]) -> Program:
    """An assertion that stops a run which would have ended well is itself what is wrong."""
    while program.claims and (broken := await broken_claims(session, program, passing)):
        wrong = {claim: case for case, claim in broken.items() if claim}
        for claim, case in wrong.items():
            session.note_checked(f"Withdrew the assertion {claim}: it fails on `{case.id}`, which passes without it")
        if not wrong:
            session.warn("The assertions were all withdrawn: with them in, a case fails that passes without them.")
        program = replace(program, claims=tuple(claim for claim in program.claims if wrong and claim not in wrong))
    return program
