"""Where a failing run first parts from two others: the nearest that passes, and its own with a fix."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from assertdebug.present.rows import Row, rows_of
from assertdebug.present.wording import case_named, shared_start, told_apart
from assertdebug.run import Run
from assertdebug.source.statements import statements_in
from assertdebug.source.targets import function_node
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.trace import Aside, Trace
from assertdebug.values.verdict import Patch
from assertdebug.workspace.job import Job

_MOST_PASSING, _BLOCKS_OF_EACH = 12, 100
_LONGEST_EFFECT = 60


async def parting_from_a_pass(run: Run, function: Target, trace: Trace, passing: Sequence[Case]) -> Aside | None:
    """The nearest is the call that keeps to the same path for longest."""
    own = [row for row in _rows(function, trace) if row.step.call == trace.last_outermost]
    if not (own and passing):
        return None
    cases = tuple(passing[:: -(-len(passing) // _MOST_PASSING)])
    batch = await run.workspace.guarded().execute(Job(cases, (function,), "all", ((0, _BLOCKS_OF_EACH),)), run.budget)
    lines, longest, nearest = [row.statement.line for row in own], 0, None
    for result in batch.results:
        for other in _paths(function, result.trace) if result.trace and result.status == "passed" else ():
            shared = shared_start(lines, other)
            if shared > longest:
                longest, nearest = shared, result.case if shared < min(len(lines), len(other)) else None
    # A loop that only has more items, or fewer, explains nothing.
    if nearest is None or (row := own[longest - 1]).statement.is_a_for or not _can_branch(row):
        return None
    text = f"{case_named(nearest)} passes, and goes the other way here"
    return Aside("passing", row.step.index, row.statement.line, text)


def _can_branch(row: Row) -> bool:
    return hasattr(row.statement.nodes[0], "orelse") or hasattr(row.statement.nodes[0], "cases")


def _paths(function: Target, trace: Trace) -> list[list[int]]:
    paths: dict[int, list[int]] = {}
    for row in _rows(function, trace):
        paths.setdefault(row.step.call, []).append(row.statement.line)
    return list(paths.values())


async def parting_from_the_mended(
    run: Run, function: Target, trace: Trace, baseline: Baseline, case: Case, patch: Patch
) -> Aside | None:
    workspace, first = run.workspace.with_generated(change.after for change in patch), trace.calls[0]
    try:
        edited = workspace.locate(function)
    except RunError:
        return None
    only_call = first.occurrence if trace.last_outermost == 0 else None
    batch = await workspace.execute(Job(baseline.up_to(case), (function,), "all", only_call=only_call), run.budget)
    result = batch.result_of(case)
    if not (result and result.trace and result.trace.calls):
        return None
    was, now = ([line.strip() for line in one.source.lines[one.line - 1 : one.last_line]] for one in (function, edited))
    runs = SequenceMatcher(None, was, now, autojunk=False).get_matching_blocks()
    same = {edited.line + run.b + at: function.line + run.a + at for run in runs for at in range(run.size)}
    old, new = _rows(function, trace), _rows(edited, result.trace)
    kept = {line: line for line in same.values()}
    for before, after in zip_longest(_happenings(old, kept), _happenings(new, same)):
        if before is None or after is None:  # The recording of a long run has a gap here.
            return None
        if before[1] != after[1]:
            return _aside(old, new, _from_the_edit(old, before[0], kept), _from_the_edit(new, after[0], same), after[0])
    return None


def _happenings(rows: Sequence[Row], unedited: dict[int, int]) -> Iterator[tuple[int, object]]:
    """What would be alike in two runs that do the same, each with its row."""
    for at, row in enumerate(rows):
        if row.step.index - rows[0].step.index != row.position - rows[0].position:
            return
        if _is_unedited(row, unedited):
            yield at, unedited[row.statement.line]
        yield from ((at, one.text) for one in row.effects if one.kind in ("set", "returned", "raised"))


def _is_unedited(row: Row, unedited: dict[int, int]) -> bool:
    return all(line in unedited for line in range(row.statement.line, row.statement.end_line + 1))


def _from_the_edit(rows: Sequence[Row], at: int, unedited: dict[int, int]) -> int:
    """An edited condition shows only in the row after it."""
    return at - 1 if at and rows[at - 1].tests and not _is_unedited(rows[at - 1], unedited) else at


def _aside(old: Sequence[Row], new: Sequence[Row], here: int, first: int, last: int) -> Aside:
    effects = [one.text for row in new[first : last + 1] for one in row.effects if one.kind != "read"]
    before = [one.text for one in old[here].effects]
    said = ", ".join(told_apart([text, *before], _LONGEST_EFFECT)[0] for text in effects[-3:])
    text = f"with the fix: {said}" if said else "with the fix, the run goes another way here"
    return Aside("mended", old[here].step.index, old[here].statement.line, text)


def _rows(function: Target, trace: Trace) -> list[Row]:
    return rows_of(trace, lambda _: statements_in(function_node(function)))
