"""Turns a failing case into a finding: where, on what input, and with which trace."""

import re
from dataclasses import replace
from pathlib import Path

from assertdebug.present.wording import failure_message
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.values.calls import TOP_LEVEL, CallTree, TreeCall
from assertdebug.values.cases import CaseResult, Failure
from assertdebug.values.code import Target
from assertdebug.values.report import Finding
from assertdebug.values.text import Location, Span
from assertdebug.values.trace import Call, Trace
from assertdebug.workspace.workspace import Workspace


def describe_failure(target: Target, result: CaseResult, tree: CallTree | None = None) -> Finding:
    failure = result.failure
    assert failure
    trace, call = result.trace, None
    if trace:
        number = failing_call(trace, failure)
        trace = trace if number is None else only_call(trace, number)
        call = trace.calls[trace.last_outermost] if trace.calls else None
    finding = _finding(target.path, _span(target, failure, trace), result, failure, call, tree)
    return replace(finding, trace=trace, traced=target)


def describe_at(
    workspace: Workspace, run: FailingRun, place: Location | None, call: TreeCall | None
) -> tuple[Finding, Target]:
    """A failure of which no block is recorded, with the statement at its place standing in for a function."""
    failure, test = run.failure, _test_line(run.result)
    place = place or test or run.case.location or Location(workspace.home, 1)
    source = workspace.source_of(place.path)
    span = source.line_span(place.line)
    shown = Call(call.function, call.code.path, call.arguments, call.returned, call.raised) if call else None
    finding = _finding(place.path, span, run.result, failure, shown, run.tree)
    statement = Target(source, TOP_LEVEL, place.line, place.line, place.line, span)
    return replace(
        finding, calls=run.tree if run.tree.calls else None, shown_call=call.number if call else None
    ), statement


def _finding(
    path: Path, span: Span, result: CaseResult, failure: Failure, call: Call | None, tree: CallTree | None
) -> Finding:
    if (
        call
        and not failure.ordered
        and failure.actual is not None
        and failure.expected == call.returned != failure.actual
    ):
        difference = re.sub(r"(?s)(.*?: )(.*) against (.*)", r"\1\3 against \2", failure.difference)
        failure = replace(failure, expected=failure.actual, actual=failure.expected, difference=difference)
    message = failure_message(result.case, failure, call, bool(call and tree and _is_handed_on(call, tree)))
    text = call.text if call else ""
    return Finding(
        path,
        span,
        "error",
        failure.kind,
        message,
        result.case,
        text,
        failure.expected,
        failure.actual,
        _test_line(result),
        difference=failure.difference,
    )


def _is_handed_on(call: Call, tree: CallTree) -> bool:
    """Whether its result went to another function, which then returned."""
    same = (one for one in tree.calls if (one.function, one.returned) == (call.function, call.returned))
    return all(one.parent is not None and tree.calls[one.parent].returned is not None for one in same)


def failing_call(trace: Trace, failure: Failure) -> int | None:
    """The outermost call that the failure is about, where the evidence picks one."""
    outermost = [(number, call) for number, call in enumerate(trace.calls) if call.parent is None][::-1]
    if not outermost:
        return None
    if failure.kind != "assertion" and outermost[0][1].returned is None:
        return outermost[0][0]
    on_the_line = [(number, call) for number, call in outermost if _is_called_at(call, failure)]
    for calls in (on_the_line, outermost):
        for number, call in calls:
            if call.returned is not None and call.returned == failure.actual:
                return number
    return on_the_line[0][0] if len(on_the_line) == 1 else None


def _is_called_at(call: Call, failure: Failure) -> bool:
    return call.caller is not None and call.caller == failure.place


def only_call(trace: Trace, number: int) -> Trace:
    """The part of a trace that belongs to one call and the calls under it."""
    renumbered = {number: 0}
    for index, call in enumerate(trace.calls):
        if call.parent in renumbered:
            renumbered[index] = len(renumbered)
    calls = tuple(
        replace(
            trace.calls[index],
            parent=renumbered.get(parent) if (parent := trace.calls[index].parent) is not None else None,
        )
        for index in renumbered
    )
    steps = [step for step in trace.steps if step.call in renumbered]
    if not steps or len(calls) == len(trace.calls):
        return trace
    start = steps[0].index
    ended = steps[-1].returned is not None or steps[-1].raised is not None
    total = len(steps) if not trace.omitted else (steps[-1].index + 1 if ended else trace.total) - start
    kept = tuple(replace(step, call=renumbered[step.call], index=step.index - start) for step in steps)
    return Trace(kept, calls, total, trace.replayed)


def _span(target: Target, failure: Failure, trace: Trace | None) -> Span:
    """Where it was raised; else the last line that ran, which gave the wrong result."""
    inside = [frame.line for frame in failure.frames if target.holds(frame.path, frame.line)]
    if inside:
        return target.source.line_span(max(inside, key=inside.count) if failure.kind == "recursion" else inside[-1])
    if trace and trace.steps and trace.steps[-1].index >= trace.total - 1:
        return target.source.line_span(_last_statement_line(target, trace.steps[-1].line, trace.steps[-1].end_line))
    return target.name_span


def _last_statement_line(target: Target, first: int, last: int) -> int:
    returns = (line for line in range(last, first - 1, -1) if target.source.line(line).lstrip().startswith("return"))
    return next(returns, last)


def _test_line(result: CaseResult) -> Location | None:
    place = result.failure.place if result.failure else None
    if result.case.kind == "example":
        return None
    return place if place and not place.path.name.startswith("<") else result.case.location
