"""The report as JSON. These keys are public: add to them, and never rename or remove one."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from assertdebug.present.call_trees import label_of, nearest
from assertdebug.present.reviews import review_json
from assertdebug.present.story import story_in, traced_in
from assertdebug.present.wording import callee_text, relative_name
from assertdebug.values.calls import CallTree
from assertdebug.values.report import Finding, Fix, Report, TreeNode
from assertdebug.values.review import Review
from assertdebug.values.text import Location
from assertdebug.values.trace import Call, Step

VERSION = 1
MAX_CALLS = 300
Json = dict[str, Any]


def report_json(report: Report, applied: bool = False) -> Json:
    root, question = report.root, report.question
    return {
        "version": VERSION,
        "outcome": report.outcome,
        "error": report.error or None,
        "debugger": report.debugger,
        "root": str(root) if root else None,
        "findings": [_finding(finding, part, root) for part in report.causes or [report] for finding in part.findings],
        "suspects": [
            {
                "file": relative_name(place.path, root),
                "line": place.line,
                "end_line": place.end_line,
                "function": place.function,
                "reason": place.reason,
            }
            for place in report.suspects
        ],
        "edits": [_edit(fix, root) for fix in report.fixes],
        "diagnoses": [
            {"origin": "model", "case": one.case.id, "fault": one.fault, "text": one.text} for one in report.diagnoses
        ],
        "applied": applied,
        "calls": _calls(report.ended_well.calls, None, root) if report.ended_well else [],
        "output": report.ended_well.output if report.ended_well else None,
        "evaluated": [
            {"call": _counted_from_one(one.occurrence), "raised" if one.is_an_error else "value": one.value}
            for one in report.answers
        ],
        "origin": [
            {**_place(hop.place, root), "function": hop.function, "code": hop.code, "text": hop.text}
            for hop in report.origin
        ],
        "question": {"call": question.call, "options": list(question.options)} if question else None,
        "tree": _tree(report.tree, root) if report.tree else None,
        "checked": list(report.checked),
        "warnings": list(report.warnings),
        "usage": asdict(report.usage),
        "screened": report.screened,
        "screening_seconds": round(report.screening_seconds, 3),
        **review_json(report.review or Review(""), root),
    }


def _finding(finding: Finding, report: Report, root: Path | None) -> Json:
    trace = finding.trace
    return {
        "file": relative_name(finding.path, root),
        "line": finding.span.start.line,
        "severity": finding.severity,
        "message": finding.message,
        "case": finding.case.id,
        "input": finding.call or None,
        "expected": finding.expected,
        "actual": finding.actual,
        "difference": finding.difference or None,
        "test": _place(finding.test, root) if finding.test else None,
        "precondition": finding.precondition,
        "trace": [_step(step, trace.calls[step.call], root) for step in trace.steps] if trace else [],
        "short_trace": _short_trace(finding, report, root),
        "calls": _calls(finding.calls, finding.shown_call, root) if finding.calls else [],
        "blocks": trace.total if trace else 0,
        "replayed": bool(trace and trace.replayed),
        "stack": [
            {
                "file": relative_name(frame.path, root),
                "line": frame.line,
                "function": frame.function,
                "values": dict(frame.values),
            }
            for frame in finding.stack
        ],
        "opinions": [
            {
                "line": view.line,
                "end_line": view.end_line,
                "correct": view.correct,
                "reason": view.reason,
                "simulated": view.simulated,
            }
            for view in finding.opinions
        ],
    }


def _short_trace(finding: Finding, report: Report, root: Path | None) -> list[Json]:
    function = traced_in(finding, report)
    return [
        {
            **_place(Location(function.path, told.row.statement.line), root),
            "end_line": told.row.statement.end_line,
            "heading": told.heading or None,
            "folded_before": told.skipped,
            "values": list(told.values),
            "remarks": list(told.remarks),
        }
        for told in story_in(finding, report).told
        if function
    ]


def _place(place: Location, root: Path | None) -> Json:
    return {"file": relative_name(place.path, root), "line": place.line}


def _counted_from_one(number: int | None) -> int | None:
    return None if number is None else number + 1


def _calls(tree: CallTree, shown: int | None, root: Path | None) -> list[Json]:
    calls = list(tree.calls) if len(tree.calls) <= MAX_CALLS else nearest(tree, shown, MAX_CALLS)
    positions: dict[int | None, int] = {call.number: position for position, call in enumerate(calls)}
    return [
        {
            "name": label_of(call),
            "function": call.function,
            "file": relative_name(call.code.path, root),
            "line": call.code.line,
            "parent": positions.get(call.parent),
            "apart": call.apart,
            "arguments": dict(call.arguments),
            "returned": call.returned,
            "raised": call.raised,
            "changed": dict(call.changed),
            "shown": call.number == shown,
        }
        for call in calls
    ]


def _step(step: Step, call: Call, root: Path | None) -> Json:
    extras = {
        "returned": step.returned,
        "raised": step.raised,
        "calls": [callee_text(callee) for callee in step.callees],
    }
    present = {key: value for key, value in extras.items() if value}
    place = {"file": relative_name(call.path, root), "function": call.function}
    return {**place, "line": step.line, "end_line": step.end_line, "values": dict(step.values), **present}


def _edit(fix: Fix, root: Path | None) -> Json:
    candidate = fix.candidate
    changes = {relative_name(change.before.path, root): change for change in candidate.changes}
    return {
        "title": candidate.title,
        "origin": candidate.origin,
        "preferred": fix.preferred,
        "edits_a_test": candidate.edits_a_test,
        "tests_left": fix.tested.left,
        "checks": list(fix.checks),
        "attempt": candidate.attempt,
        "diff": "".join(change.diff(name) for name, change in changes.items()),
        "files": {name: change.after.text for name, change in changes.items()},
    }


def _tree(node: TreeNode, root: Path | None) -> Json:
    return {
        "name": node.name,
        **_place(node.location, root),
        "state": node.state,
        "children": [_tree(child, root) for child in node.children],
    }
