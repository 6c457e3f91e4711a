"""A recorded call as the extension's views want it. The shapes are declared in client/src/protocol.ts."""

import textwrap
from pathlib import Path

from assertdebug.lsp.results import View
from assertdebug.lsp.trees import can_open
from assertdebug.present.call_trees import callers_of, name_of
from assertdebug.present.markdown import opinion_text, trace_remarks
from assertdebug.present.wording import callee_text
from assertdebug.values.calls import TreeCall
from assertdebug.values.report import Finding
from assertdebug.values.text import Location
from assertdebug.values.trace import Call, Step, Trace

Json = dict[str, object]


def place_json(view: View, place: Location) -> Json:
    return {"uri": view.documents.uri(place.path), "line": view.line(place.path, place.line) - 1}


def code_of(view: View, path: Path, first: int, last: int) -> str:
    source = view.result.texts[path]
    return textwrap.dedent("\n".join(source.line(line) for line in range(first, last + 1)))


def finding_json(view: View, finding: Finding) -> Json:
    trace = finding.trace or Trace((), (), 0)
    opinions = {opinion.step: opinion_text(opinion) for opinion in finding.opinions}
    return {
        "message": finding.message,
        "severity": finding.severity,
        "place": place_json(view, Location(finding.path, finding.span.start.line)),
        "case": finding.case.id,
        "test": finding.test and place_json(view, finding.test),
        "steps": [{**_step(view, trace, step), "opinion": opinions.get(step.index)} for step in trace.steps],
        "calls": [_call(view, finding, *pair) for pair in zip(trace.calls, _twins(finding, trace), strict=True)],
        "callers": [
            {
                "name": name_of(caller),
                "place": place_json(view, place),
                "arguments": dict(caller.arguments),
                "number": caller.number if can_open(caller) and not callee.apart else None,
            }
            for caller, place, callee in callers_of(finding)
        ],
        "total": trace.total,
        "remarks": trace_remarks(finding),
    }


def _twins(finding: Finding, trace: Trace) -> list[TreeCall | None]:
    """Each traced call in the tree. Both list calls as they began, but either may leave some out."""
    tree = finding.calls
    if tree is None or finding.shown_call is None or not trace.calls:
        return [None] * len(trace.calls)
    twins: list[TreeCall | None] = [tree.calls[finding.shown_call]]
    waiting: dict[tuple[Path, str], list[TreeCall]] = {}
    under = {finding.shown_call}
    for call in tree.calls[finding.shown_call + 1 :]:
        if call.parent in under:
            under.add(call.number)
            waiting.setdefault((call.code.path, call.function), []).append(call)
    for traced in trace.calls[1:]:
        alike = waiting.get((traced.path, traced.function), [])
        at = next(
            (at for at, call in enumerate(alike) if not trace.omitted or call.arguments == traced.arguments), None
        )
        twins.append(None if at is None else alike.pop(at))
    return twins


def _called_at(finding: Finding, call: Call, twin: TreeCall | None) -> Location | None:
    if not (finding.trace and finding.calls and twin) or call.parent is None or twin.parent is None:
        return None
    # A function that is not traced may have come between the two.
    parent, traced = finding.calls.calls[twin.parent], finding.trace.calls[call.parent]
    is_direct = (parent.code.path, parent.function) == (traced.path, traced.function)
    return Location(traced.path, twin.calling_line) if is_direct else None


def _call(view: View, finding: Finding, call: Call, twin: TreeCall | None) -> Json:
    called_at = _called_at(finding, call, twin)
    return {
        "name": call.function,
        "text": call.text,
        "parent": call.parent,
        # A doctest or an example is in no file.
        "caller": place_json(view, call.caller) if call.caller and call.caller.path.is_absolute() else None,
        "calledAt": called_at and place_json(view, called_at),
        "number": twin.number if twin and can_open(twin) else None,
    }


def _step(view: View, trace: Trace, step: Step) -> Json:
    path = trace.calls[step.call].path
    return {
        **place_json(view, Location(path, step.line)),
        "endLine": view.line(path, step.end_line) - 1,
        "index": step.index,
        "call": step.call,
        "code": code_of(view, path, step.line, step.end_line),
        "before": dict(step.before),
        "values": dict(step.values),
        "changed": step.changed,
        "returned": step.returned,
        "raised": step.raised,
        "callees": [{"text": callee_text(one), "place": place_json(view, one.definition)} for one in step.callees],
    }
