"""Where the code cannot be run at all, the model imagines a run. That is an opinion, and never leads to a fix."""

from assertdebug.decompose.model_cuts import numbered
from assertdebug.engine.model.asking import ask, can_ask
from assertdebug.engine.session import Session
from assertdebug.repair.bottom_up.expectations import simulated_steps
from assertdebug.values.cases import Case
from assertdebug.values.report import Finding


async def simulate(session: Session) -> None:
    """Adds a warning at the first line that the model thinks wrong, if there is one."""
    request, target = session.request, session.target
    if not request.strategy.simulation or not can_ask(session):
        return
    session.progress("Nothing can be run, so the model simulates a run")
    case = next(iter(request.examples), None)
    reply = await ask(
        session,
        "simulate",
        max_tokens=400,
        code=numbered(target),
        expect=request.expect,
        example=case.code if case else "",
    )
    steps = simulated_steps(reply or "", target)
    if wrong := next((step for step in steps if not step.correct), None):
        message = f"Simulated by the model, not run: {wrong.reason}"
        imagined = case or Case("example", "simulated run", origin="model")
        span = target.source.line_span(wrong.line)
        finding = Finding(target.path, span, "warning", "assertion", message, imagined, opinions=steps)
        session.update(findings=(*session.report.findings, finding))
    elif steps:
        session.note_checked("The model simulated a run, without running anything, and saw no fault")
