"""Gets the trace that a first run did not bring back."""

from dataclasses import replace

from assertdebug.values.cases import CaseResult
from assertdebug.values.settings import Budget
from assertdebug.workspace.job import Fingerprint, Job
from assertdebug.workspace.workspace import Workspace

_WINDOW = 100


def lacks_its_end(result: CaseResult) -> bool:
    trace = result.trace
    return bool(trace and trace.omitted and not trace.replayed and not trace.has_its_end)


def replay_windows(first: Fingerprint) -> tuple[tuple[int, int], ...]:
    """The start of the run, the start of its last call, and its end."""
    merged: list[tuple[int, int]] = []
    for start in sorted((0, first.last_entry, max(0, first.total - _WINDOW))):
        begin = merged.pop()[0] if merged and start <= merged[-1][1] else start
        merged.append((begin, start + _WINDOW + 1))
    return tuple(merged)


async def with_its_end(
    workspace: Workspace,
    job: Job,
    result: CaseResult,
    first: Fingerprint,
    budget: Budget,
) -> CaseResult | None:
    """Replays the job's long last case, guarded, to record its last blocks. None if the replay went another way."""
    batch = await workspace.guarded().execute(replace(job, windows=replay_windows(first)), budget)
    again = batch.results[-1] if batch.results else None
    if not again or not again.trace or batch.fingerprints.get(result.case) != first or not _end_alike(result, again):
        return None
    return replace(result, trace=replace(again.trace, replayed=True))


def _end_alike(first: CaseResult, second: CaseResult) -> bool:
    if first.failure is None or second.failure is None:
        return first.failure is second.failure
    return (first.failure.exception, first.failure.actual) == (second.failure.exception, second.failure.actual)
