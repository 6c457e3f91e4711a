"""Takes back what recording did to a run, where a decorator reads the function. The unrecorded run is the truth."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from assertdebug.source.decorators import is_compiled, possible_readers
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location, SourceText
from assertdebug.workspace.job import Batch

_MAX_CASES = 200

Rerun = Callable[[Sequence[Case], SourceText | None], Awaitable[Sequence[CaseResult]]]
"""Guarded: unrecorded with the text in place of its file, or else recorded as before."""


async def take_back_intrusion(batch: Batch, function: Target, run: Rerun) -> None:
    failures = [*batch.import_failures.values(), *(one.failure for one in batch.results if one.failure)]
    readers = possible_readers(function)
    if not readers and not any("__assertdebug__" in failure.message for failure in failures):
        return
    reader = f"@{readers[0]}" if readers else "A library"
    if any(_is_in_decorating(function, failure) for failure in failures):
        await _check_the_import(batch, function, reader, run)
        return
    changed = await _changed_by_recording(batch, function, run)
    if changed:
        cause = f"{reader} reads the code of {function.qualname}, which then runs differently when it is recorded"
    else:
        changed = await _reaching_a_copy(batch, function, run)
        cause = f"{reader} replaces {function.qualname} with a copy that cannot be recorded"
    if changed:
        found = {result.case: replace(result, reached=True, trace=None) for result in changed}
        batch.revise(found.get(result.case, result) for result in batch.results)
        batch.problems.append(RunError(f"{cause}, so it ran with no trace.", _next_step(reader)))


def _next_step(reader: str) -> str:
    return f"For a trace, take {reader} off while you debug." if reader[0] == "@" else "Call it directly for a trace."


def _is_in_decorating(function: Target, failure: Failure) -> bool:
    lines = range(function.first_line, function.line + 1)
    return any(
        one.path == function.path and one.line in lines and one.function != function.name for one in failure.frames
    )


async def _check_the_import(batch: Batch, function: Target, reader: str, run: Rerun) -> None:
    importing = replace(Case.example("True"), location=Location(function.path, function.line))
    if [result.status for result in await run([importing], function.source)] != ["passed"]:
        return
    batch.revise(one for one in batch.results if not (one.failure and _is_in_decorating(function, one.failure)))
    batch.import_failures = {
        name: failure for name, failure in batch.import_failures.items() if not _is_in_decorating(function, failure)
    }
    cause = f"{function.qualname} cannot be traced: {reader} reads its code, and rejects the calls that record it."
    batch.problems.insert(0, RunError(f"{cause} Without them it imports.", _next_step(reader)))


async def _changed_by_recording(batch: Batch, function: Target, run: Rerun) -> list[CaseResult]:
    """A compiled function is recorded as plain Python, whose integers never overflow."""
    as_python = is_compiled(function)
    doubtful = [
        one
        for one in batch.results
        if (as_python if one.reached else one.failure and one.failure.kind in ("exception", "assertion"))
    ]
    return [after for _, after in await _differences(doubtful, function.source, run)]


async def _reaching_a_copy(batch: Batch, function: Target, run: Rerun) -> list[CaseResult]:
    """A case runs the function after all if it notices that the function's text begins with a `raise`."""
    if any(one.reached for one in batch.results) or not any(one.failure for one in batch.results):
        return []
    first, source = function_node(function).body[0], function.source
    start = source.ast_offset(first.lineno, first.col_offset)
    is_inline = first.lineno == function.line
    raising = "raise FloatingPointError" + ("; " if is_inline else "\n" + source.text[start - first.col_offset : start])
    broken = replace(source, text=source.text[:start] + raising + source.text[start:])
    results = sorted(batch.results, key=lambda result: not result.failure)
    return [before for before, after in await _differences(results, broken, run) if after.failure]


async def _differences(
    results: Sequence[CaseResult], source: SourceText, run: Rerun
) -> list[tuple[CaseResult, CaseResult]]:
    before = {result.case: result for result in results[:_MAX_CASES]}
    again = await run(list(before), source) if before else []
    pairs = ((before[after.case], after) for after in again if after.case in before and not after.refusals)
    different = [(one, other) for one, other in pairs if _ending(one) != _ending(other)]
    # The guard, or the lack of the other tests, may be the reason.
    control = {one.case: _ending(one) for one in await run(list(before), None)} if different else {}
    return [(one, other) for one, other in different if control.get(one.case) == _ending(one)]


def _ending(result: CaseResult) -> tuple[str, str]:
    return result.status, result.failure.exception if result.failure else ""
