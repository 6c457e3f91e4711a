"""Where the code cannot be run at all, the model imagines a run. That is an opinion, and never leads to a fix."""

from assertdebug.decompose.model_cuts import numbered
from assertdebug.repair.bottom_up.expectations import simulated_steps
from assertdebug.run import Run
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.report import Finding


async def simulate(run: Run, target: Target, case: Case | None) -> Finding | None:
    """A warning at the first line that the model thinks wrong, if there is one."""
    if not run.can_ask:
        return None
    run.remarks.progress("Nothing can be run, so the model simulates a run")
    reply = await run.ask(
        "simulate",
        400,
        code=numbered(target),
        expect=run.expect,
        example=case.code if case else "",
    )
    steps = simulated_steps(reply or "", target)
    if wrong := next((step for step in steps if not step.correct), None):
        message = f"Simulated by the model, not run: {wrong.reason}"
        imagined = case or Case("example", "simulated run", origin="model")
        span = target.source.line_span(wrong.line)
        return Finding(target.path, span, "warning", "assertion", message, imagined, opinions=steps)
    if steps:
        run.remarks.checked("The model simulated a run, without running anything, and saw no fault")
    return None
