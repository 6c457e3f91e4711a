"""Runs a failing case again for what its first run did not bring back: its trace, its last blocks, and its stack."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from assertdebug.run import Run
from assertdebug.trace.replay import lacks_its_end, with_its_end
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Block, Target
from assertdebug.values.trace import Frame
from assertdebug.workspace.debugger import NotHeld
from assertdebug.workspace.job import Fingerprint, Job


async def fully_recorded(
    run: Run, function: Target, baseline: Baseline, result: CaseResult, fingerprints: Mapping[Case, Fingerprint]
) -> CaseResult:
    job = Job(baseline.up_to(result.case), (function,), "all")
    if result.trace is None and result.failure and result.failure.kind not in ("crash", "exit"):
        batch = await run.workspace.execute(job, run.budget)
        if batch.results and batch.results[-1].case == result.case and batch.results[-1].failure:
            result, fingerprints = batch.results[-1], batch.fingerprints
    return await _to_its_end(run, job, result, fingerprints)


async def blocks_of_call(
    run: Run,
    functions: Sequence[Target],
    baseline: Baseline,
    result: CaseResult,
    occurrence: int | None,
    blocks: tuple[Block, ...] | None = None,
) -> CaseResult:
    """Of that call of the first function; or of all its calls, where the run makes fewer this time.

    The result has no trace if the case ends otherwise than before.
    """
    for only_call in dict.fromkeys((occurrence, None)):
        job = Job(baseline.up_to(result.case), tuple(functions), "all", blocks=blocks, only_call=only_call)
        batch = await run.workspace.execute(job, run.budget)
        again = batch.result_of(result.case)
        if again and again.status == result.status and (trace := again.trace or batch.import_trace):
            return await _to_its_end(run, job, replace(again, reached=True, trace=trace), batch.fingerprints)
    return replace(result, trace=None)


async def _to_its_end(run: Run, job: Job, result: CaseResult, fingerprints: Mapping[Case, Fingerprint]) -> CaseResult:
    if lacks_its_end(result) and (first := fingerprints.get(result.case)):
        replayed = await with_its_end(run.workspace, job, result, first, run.budget.share(0.3))
        result = replayed or result
        if not replayed:
            run.remarks.warn("A guarded replay of the long run went another way, so only its first blocks are shown.")
    if result.trace and result.trace.omitted:
        source = "; they come from a guarded replay" if result.trace.replayed else ""
        ends = "first" if lacks_its_end(result) else "first and last"
        run.remarks.warn(f"The run took {result.trace.total:,} blocks, and only the {ends} are kept{source}.")
    return result


async def held_stack(run: Run, function: Target, baseline: Baseline, result: CaseResult) -> tuple[Frame, ...] | None:
    """Has debugpy hold the failure, and reads the stack there over DAP."""
    stack = None
    if result.case in baseline.with_effects and not result.has_children:
        return None  # A stack is not worth doing those again.
    try:
        if result.failure and result.failure.kind == "crash":
            raise NotHeld("the process ends there")
        async with run.workspace.hold(function, baseline.up_to(result.case), run.budget) as held:
            stack = await held.stack()
    except NotHeld as reason:
        if stack is None:
            run.remarks.warn(f"debugpy could not hold the failure ({reason}), so the blocks are shown without a stack.")
    return stack
