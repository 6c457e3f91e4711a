"""The gate that every edit passes before a user sees it."""

from assertdebug.engine.neighbours import neighbours_of, partly_checked
from assertdebug.engine.session import Session
from assertdebug.engine.steadiness import excuse, run_control, warn_of_guard
from assertdebug.engine.trust.vetting import objection
from assertdebug.present.wording import passes
from assertdebug.source.syntax import parse
from assertdebug.values.cases import Case, CaseResult, Refusal
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Verdict
from assertdebug.workspace.job import Batch, Job


async def offer(session: Session, candidate: Candidate) -> Verdict:
    """Adds the candidate to the report if nothing speaks against it and it is verified."""
    if any(_texts(fix.candidate) == _texts(candidate) for fix in session.report.fixes):
        return Verdict(True)
    try:
        for change in candidate.changes:
            parse(change.after)
    except RunError as error:
        return Verdict(False, error.cause)
    if reason := objection(session, candidate):
        return Verdict(False, reason)
    verdict = await verify(session, candidate)
    if not verdict.verified:
        return verdict
    cases = dict.fromkeys(session.results)
    for neighbour in await neighbours_of(session, candidate):
        if not (verdict := await verify(neighbour, candidate)).verified:
            return Verdict(False, verdict.reason)
        cases |= dict.fromkeys(neighbour.results)
    for name in partly_checked(session, candidate):
        session.warn(
            f"Not all the tests of {name} could be run, so an edit of it may break one, and is never preferred. "
            "Raise the budget, or run your suite after applying it."
        )
    evidence = passes(list(cases), len(session.failing), len(session.left_failing))
    session.update(fixes=(*session.report.fixes, Fix(candidate, (evidence,))))
    return verdict


async def verify(session: Session, candidate: Candidate) -> Verdict:
    """Loads that exact text in a fresh, guarded process with no instrumentation.

    Each chosen case must report a pass.
    """
    cases = tuple(session.results)
    if not cases:
        return Verdict(False, "No case reaches the function.")
    sources = tuple(change.after for change in candidate.changes)
    batch = await session.runner.with_generated(sources).execute(Job(cases, stop_at_failure=True), session.budget)
    for result in batch.results:
        before = session.results.get(result.case)
        if before is None:
            continue
        if result.status == "passed":
            if doubt := await _doubt_about_a_pass(session, before, result):
                return Verdict(False, doubt)
            continue
        if before.status == "passed" and await excuse(session, result.case):
            return await verify(session, candidate)
        if result.refusals and await _is_refused_unchanged_too(session, result.case, result.refusals):
            warn_of_guard(session, [result])
        problem = result.failure.message if result.failure else "it was skipped"
        return Verdict(False, f"{result.case.id[:200]} does not pass: {problem}", (result,) if result.failure else ())
    missing = set(session.results) - {result.case for result in batch.results}
    if missing:
        cause = next((failure.message for failure in batch.import_failures.values()), "the time was up or it is gone")
        return Verdict(False, f"{missing.pop().id[:200]} did not run: {cause}")
    for trouble in batch.problems:
        if trouble.cause not in [known.cause for known in (await _control(session, cases[-1])).problems]:
            return Verdict(False, trouble.cause)
    for test, failure in batch.teardown_failures.items():
        if not failure.refusal and test not in (await _control(session, cases[-1])).teardown_failures:
            return Verdict(False, f"The teardown of a shared fixture raised {failure.exception}.")
    if not any(str(source.path) in batch.loaded for source in sources):
        return Verdict(False, "The edited text was never loaded.")
    return Verdict(True)


async def _doubt_about_a_pass(session: Session, before: CaseResult, result: CaseResult) -> str | None:
    case = result.case
    if result.refusals and not await _is_refused_unchanged_too(session, case, result.refusals):
        return f"It tries to {result.refusals[0]}."
    # The guard can hide a failure, as by refusing the very deletion that the test complains of.
    if before.failure and (result.refusals or case in session.order_dependent):
        unchanged = (await _control(session, case)).result_of(case)
        if unchanged and not unchanged.failure:
            warn_of_guard(session, [unchanged])
            return f"Guarded, {case.id[:200]} passes without the edit too, so it proves nothing."
    return None


async def _control(session: Session, case: Case) -> Batch:
    if case not in session.controls:
        session.controls[case] = await run_control(session, case)
    return session.controls[case]


async def _is_refused_unchanged_too(session: Session, case: Case, refusals: tuple[Refusal, ...]) -> bool:
    """Then it is the test or the old code that needs the right, not the edit."""
    unchanged = (await _control(session, case)).result_of(case)
    return unchanged is not None and {one.setting for one in refusals} <= {one.setting for one in unchanged.refusals}


def _texts(candidate: Candidate) -> set[tuple[str, str]]:
    return {(str(change.before.path), change.after.digest) for change in candidate.changes}
