"""A recorded call as the extension's views want it. The shapes are declared in client/src/protocol.ts."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from assertdebug.lsp.iterations import rows_in
from assertdebug.lsp.results import View
from assertdebug.lsp.trees import can_open
from assertdebug.present.call_trees import callers_of, name_of
from assertdebug.present.markdown import trace_remarks
from assertdebug.present.rows import Effect, Row
from assertdebug.present.wording import opinion_text
from assertdebug.values.calls import TreeCall
from assertdebug.values.report import Finding
from assertdebug.values.text import Location
from assertdebug.values.trace import Call, Step, Trace, Value, parts_of

Json = dict[str, object]


def place_json(view: View, place: Location) -> Json:
    return {"uri": view.documents.uri(place.path), "line": view.line(place.path, place.line) - 1}


def code_of(view: View, path: Path, first: int, last: int) -> str:
    source = view.result.texts[path]
    return textwrap.dedent("\n".join(source.line(line) for line in range(first, last + 1)))


class ValueTable:
    """Values go by their numbers, since most of a run's snapshots hold the same ones."""

    def __init__(self) -> None:
        self.json: list[Json] = []
        self._numbers: dict[int, tuple[int, str]] = {}

    def number(self, value: str) -> int:
        if id(value) not in self._numbers:
            parts = [[label, self.number(part)] for label, part in parts_of(value).items()]
            is_cut = isinstance(value, Value) and value.parts is None
            self._numbers[id(value)] = len(self.json), value
            self.json.append({"text": str(value), "parts": None if is_cut else parts})
        return self._numbers[id(value)][0]

    def numbers(self, values: Mapping[str, str]) -> dict[str, int]:
        return {name: self.number(value) for name, value in values.items()}


def finding_json(view: View, finding: Finding) -> Json:
    trace, values = finding.trace or Trace((), (), 0), ValueTable()
    remarks, effects = defaultdict[int, list[str]](list), defaultdict[int, list[Json]](list)
    for index, text in (
        *((one.step, one.text) for one in finding.asides),
        *((one.step, opinion_text(one)) for one in finding.opinions),
    ):
        remarks[index].append(text)
    for row in rows_in(view, trace):
        effects[row.position] += (_effect(view, row, one, values) for one in row.effects)
    return {
        "recording": view.result.number_of(finding),
        "message": finding.message,
        "severity": finding.severity,
        "place": place_json(view, Location(finding.path, finding.span.start.line)),
        "case": finding.case.id,
        "test": finding.test and place_json(view, finding.test),
        "steps": [
            {**_step(view, trace, step, values), "effects": effects[at], "remarks": remarks[step.index]}
            for at, step in enumerate(trace.steps)
        ],
        "calls": [_call(view, finding, *pair) for pair in zip(trace.calls, _twins(finding, trace), strict=True)],
        "callers": [
            {
                "name": name_of(caller),
                "place": place_json(view, place),
                "arguments": values.numbers(caller.arguments),
                "number": caller.number if can_open(caller) and not callee.apart else None,
            }
            for caller, place, callee in callers_of(finding)
        ],
        "values": values.json,
        "total": trace.total,
        "remarks": trace_remarks(finding),
    }


def _effect(view: View, row: Row, effect: Effect, values: ValueTable) -> Json:
    return {
        "kind": effect.kind,
        "label": effect.label,
        "sign": effect.sign,
        "value": values.number(effect.value),
        "was": effect.was,
        "offset": row.statement.line - row.step.line,
        "place": effect.definition and place_json(view, effect.definition),
    }


def _twins(finding: Finding, trace: Trace) -> list[TreeCall | None]:
    """Each traced call in the tree, where that has kept it."""
    calls = finding.calls.calls if finding.calls else ()
    known = {(one.code.path, one.function, one.occurrence): one for one in calls if can_open(one)}
    return [known.get((one.path, one.function, one.occurrence)) for one in trace.calls]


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


def _step(view: View, trace: Trace, step: Step, values: ValueTable) -> Json:
    path = trace.calls[step.call].path
    return {
        **place_json(view, Location(path, step.line)),
        "endLine": view.line(path, step.end_line) - 1,
        "index": step.index,
        "call": step.call,
        "code": code_of(view, path, step.line, step.end_line),
        "before": values.numbers(step.before),
        "values": values.numbers(step.values),
        "returned": None if step.returned is None else values.number(step.returned),
        "raised": None if step.raised is None else values.number(step.raised),
    }
