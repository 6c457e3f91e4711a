"""Asks a run what its recording does not hold: the value of an expression, or where a value came from."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.present.wording import counted
from assertdebug.run import Run
from assertdebug.source.blocks import line_blocks
from assertdebug.source.targets import all_targets, find_target
from assertdebug.trace.opening import calls_of, chosen_function
from assertdebug.trace.places import Atlas
from assertdebug.trace.provenance import Provenance
from assertdebug.trace.rerunning import blocks_of_call
from assertdebug.values.baseline import Baseline
from assertdebug.values.calls import TreeCall
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.spots import CallChoice, Spot
from assertdebug.values.text import Location
from assertdebug.values.trace import Answer, Hop, Step, Trace
from assertdebug.workspace.job import WHOLE_RUN, Batch, Job, Watch

_AROUND = 40


async def evaluate_at_step(
    run: Run, case: Case, trace: Trace, position: int, is_at_the_end: bool, expression: str
) -> Answer:
    """Before a recorded step, or as its call ends. The case runs again, guarded, and must come there the same way."""
    _check(expression)
    root = trace.outermost_above(trace.steps[position].call)
    steps = [step for step in trace.steps[: position + 1] if trace.outermost_above(step.call) == root]
    wanted = {step.index - steps[0].index: step.line for step in steps}
    index, functions = max(wanted), {_function_of(run, trace, step): None for step in _one_of_each(trace, steps[0])}
    if trace.calls[root].occurrence is None:
        raise RunError("The start of that call was not recorded, so it cannot be found again.", "Open it from Trace.")
    watch = Watch(expression=expression, index=index, is_at_the_end=is_at_the_end, line=steps[-1].line)
    job = Job((case,), tuple(functions), "all", only_call=trace.calls[root].occurrence, watch=watch)
    # The end of a call comes after all the blocks of the calls under it.
    is_far = trace.omitted and not is_at_the_end
    job = replace(job, windows=((max(0, index - _AROUND), index + _AROUND),)) if is_far or index > WHOLE_RUN else job
    batch = await run.workspace.guarded().execute(job, run.budget)
    again = _trace_in(batch, case)
    if not (again and again.answers) or any(wanted.get(step.index, step.line) != step.line for step in again.steps):
        raise _went_another_way(batch, case)
    return again.answers[0]


def _one_of_each(trace: Trace, first: Step) -> list[Step]:
    steps = {(call.path, call.function): step for step in (first, *trace.steps) if (call := trace.calls[step.call])}
    return list(steps.values())


def _function_of(run: Run, trace: Trace, step: Step) -> Target:
    call = trace.calls[step.call]
    named = (one for one in all_targets(run.workspace.source_of(call.path)) if one.qualname == call.function)
    return next(one for one in named if one.holds(call.path, step.line))


async def evaluate_at_line(
    run: Run, case: Case, place: Location, choice: CallChoice | None, expression: str
) -> Sequence[Answer]:
    """Each time that the line is about to run: in one call of its function, or in all."""
    _check(expression)
    function, line = _statement_at(run, place)
    occurrence = (await _chosen_call(run, case, function, choice)).occurrence if choice else None
    job = Job((case,), (function,), "all", blocks=line_blocks(function), only_call=occurrence)
    plain = await run.workspace.execute(job, run.budget)
    first = _trace_in(plain, case)
    if first is None:
        raise next(iter(plain.problems), RunError(f"{case.id} never calls {function.qualname}.", "Pick another line."))
    watch = Watch(expression=expression, index=None, is_at_the_end=False, line=line)
    batch = await run.workspace.guarded().execute(replace(job, watch=watch), run.budget)
    again = _trace_in(batch, case)
    if again is None or (again.total, [one.line for one in again.steps]) != (
        first.total,
        [one.line for one in first.steps],
    ):
        raise _went_another_way(batch, case)
    if again.total > WHOLE_RUN:
        run.remarks.warn(f"Only the first {WHOLE_RUN:,} of the function's {counted(again.total, 'step')} were watched.")
    if not again.answers:
        raise RunError(f"{case.id} does not come to line {line} of {function.qualname}.", "Pick a line that runs.")
    return again.answers


def last_time_at(run: Run, place: Location, choice: CallChoice | None) -> Spot:
    function, line = _statement_at(run, place)
    return Spot(choice or CallChoice(function.qualname, None, function.path), line)


async def origin_of(run: Run, case: Case, spot: Spot, expression: str) -> list[Hop]:
    atlas, (result, tree) = Atlas(run.workspace), await calls_of(run, case)
    _, code = chosen_function(atlas, tree, spot.call, case)
    own = [call for call in tree.calls if call.code == code and spot.call.occurrence in (None, call.occurrence)]
    if not own:
        raise RunError(f"That call of {spot.call.function} is past those that are kept.", "Pick an earlier one.")

    async def record(call: TreeCall) -> tuple[Target, Trace] | None:
        place = atlas.place_of(call.code, call.code.line) if call.code.name.isidentifier() else None
        if not (place and place.function) or call.occurrence is None:
            return None
        run.remarks.progress(f"Recording {call.function}")
        blocks, baseline = line_blocks(place.function), Baseline.of([result])
        # Guarded first, so that no side effect is repeated without need.
        for workspace in (run.workspace.guarded(), run.workspace):
            again = await blocks_of_call(
                replace(run, workspace=workspace), [place.function], baseline, result, call.occurrence, blocks
            )
            if again.trace and again.trace.calls and not again.refusals:
                return place.function, again.trace
        return None

    call = next((one for one in reversed(own) if spot.line in one.lines), own[-1])
    return await Provenance(atlas, tree, record).follow(call, spot, expression)


def _statement_at(run: Run, place: Location) -> tuple[Target, int]:
    function = find_target(run.workspace.source_of(place.path), place.line)
    block = next((one for one in line_blocks(function) if one.line <= place.line <= one.end_line), None)
    if block is None:
        raise RunError(f"No statement is at line {place.line} of {place.path.name}.", "Pick a line of the body.")
    return function, block.line


async def _chosen_call(run: Run, case: Case, function: Target, choice: CallChoice) -> CallChoice:
    _, tree = await calls_of(run, case)
    named, code = chosen_function(Atlas(run.workspace), tree, choice, case)
    if (named.path, named.line) != (function.path, function.line):
        raise RunError(f"That line is in {function.qualname}, and not in {named.qualname}.", "Name a call of it.")
    return replace(choice, occurrence=tree.ran[code].starts - 1) if choice.occurrence is None else choice


def _trace_in(batch: Batch, case: Case) -> Trace | None:
    result = batch.result_of(case)
    return result.trace if result else None


def _went_another_way(batch: Batch, case: Case) -> RunError:
    result = batch.result_of(case)
    if result and result.refusals:
        cause = f"An expression is evaluated under the guard, which refuses to {result.refusals[0]}."
        return RunError(cause, "Debug Live runs without it.")
    return RunError(
        f"{case.id} went another way when it ran again, so no value is given.",
        "See whether it is flaky, or whether the expression changes something.",
    )


def _check(expression: str) -> None:
    try:
        ast.parse(expression.strip(), mode="eval")
    except (SyntaxError, ValueError) as error:
        cause = f"{expression[:200]} is not a Python expression: {getattr(error, 'msg', error)}."
        raise RunError(cause, "A recording cannot be changed, so there are no statements.") from None
