"""A result as the extension's views want it. The shapes are declared in client/src/protocol.ts."""

import textwrap
from pathlib import Path

from assertdebug.lsp.results import View, fix_id
from assertdebug.present.markdown import opinion_text, trace_remarks
from assertdebug.present.wording import callee_text, question_text
from assertdebug.values.report import Finding, Fix, Report, TreeNode
from assertdebug.values.text import Location
from assertdebug.values.trace import Step, Trace

Json = dict[str, object]


def summary_json(view: View) -> Json:
    return {
        "run": view.result.id,
        "name": view.target.qualname,
        "place": _place(view, Location(view.target.path, view.target.line)),
        "status": view.status,
        "tree": view.report.tree and _tree(view, view.report.tree),
    }


def run_json(view: View) -> Json:
    report, question = view.report, view.question
    broken = {finding.assertion for finding in report.findings if finding.assertion}
    return {
        **summary_json(view),
        "findings": [_finding(view, finding) for finding in report.findings],
        "suspects": [
            {
                "place": _place(view, Location(suspect.path, suspect.line)),
                "code": _code(view, suspect.path, suspect.line, suspect.line),
                "reason": suspect.reason,
            }
            for suspect in report.suspects[:3]
        ],
        "assertions": [
            {"kind": assertion.kind, "expression": assertion.expression, "broken": assertion in broken}
            for assertion in dict.fromkeys([*broken, *report.assertions])
        ],
        "fixes": [_fix(fix) for fix in view.fixes],
        "question": question and {"text": question_text(question), "options": question.options},
        "notes": _notes(report),
    }


def _place(view: View, place: Location) -> Json:
    return {"uri": view.documents.uri(place.path), "line": view.line(place.path, place.line) - 1}


def _code(view: View, path: Path, first: int, last: int) -> str:
    source = view.result.texts[path]
    return textwrap.dedent("\n".join(source.line(line) for line in range(first, last + 1)))


def _tree(view: View, node: TreeNode) -> Json:
    children = [_tree(view, child) for child in node.children]
    return {"name": node.name, "place": _place(view, node.location), "state": node.state, "children": children}


def _finding(view: View, finding: Finding) -> Json:
    trace = finding.trace or Trace((), (), 0)
    opinions = {opinion.step: opinion_text(opinion) for opinion in finding.opinions}
    return {
        "message": finding.message,
        "severity": finding.severity,
        "place": _place(view, Location(finding.path, finding.span.start.line)),
        "case": finding.case.id,
        "test": finding.test and _place(view, finding.test),
        "steps": [{**_step(view, trace, step), "opinion": opinions.get(step.index)} for step in trace.steps],
        "calls": [
            {
                "name": call.function,
                "text": call.text,
                "parent": call.parent,
                # A doctest or an example is in no file.
                "caller": _place(view, call.caller) if call.caller and call.caller.path.is_absolute() else None,
            }
            for call in trace.calls
        ],
        "total": trace.total,
        "remarks": trace_remarks(finding),
    }


def _step(view: View, trace: Trace, step: Step) -> Json:
    path = trace.calls[step.call].path
    return {
        **_place(view, Location(path, step.line)),
        "endLine": view.line(path, step.end_line) - 1,
        "index": step.index,
        "call": step.call,
        "code": _code(view, path, step.line, step.end_line),
        "before": dict(step.before),
        "values": dict(step.values),
        "changed": step.changed,
        "returned": step.returned,
        "raised": step.raised,
        "callees": [{"text": callee_text(callee), "place": _place(view, callee.definition)} for callee in step.callees],
    }


def _fix(fix: Fix) -> Json:
    changes = fix.candidate.changes
    hunks = (change.diff(change.before.path.name).partition("\n+++ b/")[2] for change in changes)
    diff = "".join(hunks).replace("\r", "").rstrip("\n")
    return {
        "id": fix_id(fix),
        "title": fix.candidate.title,
        "preferred": fix.preferred,
        "checks": fix.checks,
        "diff": diff,
    }


def _notes(report: Report) -> list[str]:
    notes = [*report.checked, *report.warnings, f"Python: {report.python}"]
    if report.usage.calls:
        tokens = report.usage.prompt_tokens + report.usage.completion_tokens
        about = "about " if report.usage.estimated else ""
        notes.append(f"Model calls: {report.usage.calls}, with {about}{tokens:,} tokens")
    return notes
