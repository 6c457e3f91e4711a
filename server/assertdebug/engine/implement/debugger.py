"""The debugger agent: decides whether the code, an assertion or a test is wrong, and mends the code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from assertdebug.engine.assertions.triage import blame_test
from assertdebug.engine.cases import survey
from assertdebug.engine.implement.evidence import broken_claims, failures, without_wrong_claims
from assertdebug.engine.implement.program import Program
from assertdebug.engine.model.phase import repair_with_model
from assertdebug.engine.request import Request
from assertdebug.engine.search.localise import localise
from assertdebug.engine.search.phase import search
from assertdebug.engine.session import Session, run_nested
from assertdebug.engine.trust.ranking import rank
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.report import Report
from assertdebug.values.settings import Budget

_MOST_DISPUTES = 2
_MOST_SEARCH_SECONDS = 15


async def debugged(
    session: Session, program: Program, given: Sequence[Case], guessed: Sequence[Case], budget: Budget
) -> Program:
    """The user's cases come first. Code changes for a tester's case only if it is upheld, and theirs still pass."""
    if await failures(session, program.source, given):
        program = await _mended(session, program, given, budget)
    failing = await failures(session, program.source, [*given, *guessed])
    if not failing or failing.keys() & set(given):
        return program
    upheld = await _upheld(session, program, given, [result for result in failing.values() if result], budget)
    cases = [case for case in (*given, *guessed) if case in upheld or case not in failing]
    return await _mended(session, program, cases, budget) if upheld else program


async def _upheld(
    session: Session, program: Program, given: Sequence[Case], disputed: Sequence[CaseResult], budget: Budget
) -> list[Case]:
    """The tester's failing cases for which the code is to blame."""
    upheld = []

    async def triage(inner: Session) -> None:
        inner.add_results(CaseResult(case, "passed", True) for case in given)
        for result in [result for result in disputed if result.failure][:_MOST_DISPUTES]:
            blame = await blame_test(inner, result, inner.budget)
            if blame.who == "code":
                upheld.append(result.case)
            else:
                session.note_checked(f"Kept the code against the model's test `{result.case.id}`: {blame.reason}")

    await run_nested(session, _request(session, program, program.main.qualname), budget, triage)
    return upheld


async def _mended(session: Session, program: Program, cases: Sequence[Case], budget: Budget) -> Program:
    """Starts in the subtask whose assertion broke first. The program changes only if every case then passes."""
    failing = await failures(session, program.source, cases)
    if not failing:
        return program
    program = await without_wrong_claims(session, program, [case for case in cases if case not in failing])
    broken = (await broken_claims(session, program, list(failing))).values() if program.claims else ()
    # A broken input assertion is the fault of the caller.
    blamed = [claim for claim in broken if claim and claim.assertion.kind != "input"][:1]
    places = {c.function: f"This assertion broke, though it may be wrong: {c.assertion.expression}" for c in blamed}
    # The function itself has its specification. A guess beside that would only mislead the model.
    places[program.main.qualname] = ""
    for turn, (qualname, hint) in enumerate(places.items()):
        session.progress(f"Mending {qualname}")
        request = replace(
            _request(session, program, qualname),
            examples=tuple(case for case in cases if case.kind == "example"),
            known_cases=tuple(cases),
            expect=f"{session.request.expect}\n{hint}".strip(),
        )
        report = await run_nested(session, request, budget.share(1 / (len(places) - turn)), _repair)
        mended = _with_first_fix(session, program, report)
        if mended and not await failures(session, mended.source, cases):
            session.note_checked(f"Mended {qualname}, after `{next(iter(failing)).id}` failed")
            return mended
    return program


async def _repair(session: Session) -> None:
    """Any verified fix will do for code that the user has yet to read, so the model is asked only if search fails."""
    await survey(session)
    if session.failing and session.request.strategy.search:
        await localise(session)
        await search(session, session.budget.share(1 / 3, _MOST_SEARCH_SECONDS))
        await rank(session, session.budget.share(0.2))
    if not session.report.fixes:
        await repair_with_model(session, session.budget)


def _with_first_fix(session: Session, program: Program, report: Report) -> Program | None:
    for fix in report.fixes:
        with suppress(UnusableCode):
            if [change.before.path for change in fix.candidate.changes] == [program.source.path]:
                return program.rewritten(fix.candidate.changes[0].after, session.request.strategy.programmer_assertions)
    return None


def _request(session: Session, program: Program, qualname: str) -> Request:
    """The program as an unsaved buffer. It is a model's code, so every run of it is guarded."""
    return replace(session.request, source=program.source, where=qualname, origin="generated")
