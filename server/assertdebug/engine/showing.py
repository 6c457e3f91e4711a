"""Publishes failures: the diagnostic and its trace at once, and the stack from debugpy when it comes."""

from dataclasses import replace

from assertdebug.engine.findings import describe_failure, finding_for
from assertdebug.engine.session import Session
from assertdebug.values.cases import CaseResult
from assertdebug.workspace.debugger import NotHeld

MAX_FINDINGS = 3


async def show_first(session: Session, result: CaseResult) -> None:
    session.update(findings=(describe_failure(session.target, result),))


async def show_failures(session: Session) -> None:
    """One finding for each place that fails. Further cases that fail there would only repeat it."""
    failing = session.failing
    shown = [await finding_for(session, result) for result in failing[:1]]
    for result in failing[1:]:
        finding = describe_failure(session.target, result)
        is_new = all((other.span, other.kind) != (finding.span, finding.kind) for other in shown)
        if result.trace and is_new and len(shown) < MAX_FINDINGS:
            shown.append(finding)
    others = [finding for finding in session.report.findings if finding.assertion or finding.severity == "warning"]
    session.update(findings=(*shown, *others))


async def read_stack(session: Session) -> None:
    """Runs the first failing case again, has debugpy hold its failure, and reads the stack there over DAP."""
    failing = {result.case for result in session.failing}
    finding = next((finding for finding in session.report.findings if finding.case in failing), None)
    if finding is None or not session.request.strategy.debugpy:
        return
    case = finding.case
    try:
        if finding.kind == "crash":
            raise NotHeld("the process ends there")
        async with session.runner.hold(session.target, (*session.cases_before(case), case), session.budget) as held:
            stack = await held.stack()
            findings = (
                replace(other, stack=stack) if other.case == case else other for other in session.report.findings
            )
            session.update(debugger="debugpy", findings=tuple(findings))
    except NotHeld as reason:
        if session.report.debugger == "none":
            session.warn(f"debugpy could not hold the failure ({reason}), so the blocks are shown without a stack.")
