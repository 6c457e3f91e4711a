"""A result as the extension's views want it. The shapes are declared in client/src/protocol.ts."""

from collections.abc import Sequence

from assertdebug.lsp.finding_json import Json, code_of, finding_json, place_json
from assertdebug.lsp.phrasing import for_the_editor
from assertdebug.lsp.results import View, fix_id
from assertdebug.lsp.starts import AtScript
from assertdebug.lsp.trees import can_open, trees_of
from assertdebug.present.call_trees import hidden_under, label_of, outlined, unfolded
from assertdebug.present.wording import brief_arguments, diagnosis_label, question_text, relative_name
from assertdebug.values.calls import TOP_LEVEL, TreeCall
from assertdebug.values.report import Fix, Report, Suspect, TreeNode
from assertdebug.values.text import Location
from assertdebug.values.trace import Call

_SHOWN_CALLS = 40


def summary_json(view: View) -> Json:
    return {
        "run": view.result.id,
        "start": "::".join(map(str, view.launch.start.key)),
        "name": view.result.name,
        "place": place_json(view, Location(view.target.path, view.target.line)),
        "status": view.status,
        "edits": view.documents.edits,
        "tree": view.report.tree and _tree(view, view.report.tree),
    }


def run_json(view: View, wanted: Sequence[int]) -> Json:
    """`wanted` are the calls under which the user has asked for more."""
    report, question, opened, ended = view.report, view.question, view.result.opened, view.report.ended_well
    broken = {finding.assertion for finding in report.findings if finding.assertion}
    return {
        **summary_json(view),
        "findings": [finding_json(view, finding) for finding in report.findings],
        "ending": ended and {"command": ended.case.id, "output": ended.output},
        "suspects": [_suspect(view, suspect) for suspect in report.suspects],
        "calls": _calls(view, wanted),
        "opened": opened and finding_json(view, opened),
        "assertions": [
            {"kind": assertion.kind, "expression": assertion.expression, "broken": assertion in broken}
            for assertion in dict.fromkeys([*broken, *report.assertions])
        ],
        "fixes": [_fix(view, fix) for fix in view.fixes],
        "question": question and {"text": question_text(question), "options": question.options},
        "diagnoses": [{"label": diagnosis_label(one), "text": one.text} for one in report.diagnoses],
        "notes": _notes(view.launch.report),
    }


def _suspect(view: View, suspect: Suspect) -> Json:
    return {
        "place": place_json(view, Location(suspect.path, suspect.line)),
        "name": "top level" if suspect.function == TOP_LEVEL else suspect.function,
        "where": view.spelt(suspect.path, suspect.line),
        "code": code_of(view, suspect.path, suspect.line, suspect.line),
        "reason": suspect.reason,
    }


def _calls(view: View, wanted: Sequence[int]) -> Json | None:
    for case, tree, shown in trees_of(view):
        calls = unfolded(tree, shown, _SHOWN_CALLS, wanted)
        numbers = {call.number for call in calls}
        rows = [
            {**_call(view, call), "depth": depth, "more": len(hidden_under(tree, call.number, numbers))}
            for depth, call in outlined(tree, calls)
        ]
        return {
            "case": case.id,
            "rows": rows,
            "shown": shown,
            "more": len(hidden_under(tree, None, numbers)),
            "omitted": max(0, tree.total - len(tree.calls)),
        }
    return None


def _call(view: View, call: TreeCall) -> Json:
    arguments = brief_arguments(Call(call.function, call.code.path, call.arguments))
    return {
        "call": call.number,
        "label": label_of(call),
        "place": place_json(view, Location(call.code.path, max(1, call.code.line))),
        "where": view.spelt(call.code.path, max(1, call.code.line)),
        "arguments": None if call.function == TOP_LEVEL else arguments,
        "returned": call.returned,
        "raised": call.raised,
        "changed": dict(call.changed),
        "apart": call.apart,
        "canOpen": can_open(call),
        "canState": can_open(call) and isinstance(view.launch.start, AtScript),
    }


def _tree(view: View, node: TreeNode) -> Json:
    children = [_tree(view, child) for child in node.children]
    return {"name": node.name, "place": place_json(view, node.location), "state": node.state, "children": children}


def _fix(view: View, fix: Fix) -> Json:
    diffs = (change.diff(relative_name(change.before.path, view.report.root)) for change in fix.candidate.changes)
    hunks = (diff.partition("\n+++ b/")[2] for diff in diffs)
    diff = "".join(hunks).replace("\r", "").rstrip("\n")
    return {
        "id": fix_id(fix),
        "title": fix.candidate.title,
        "preferred": fix.preferred,
        "checks": fix.checks,
        "diff": diff,
    }


def _notes(report: Report) -> list[str]:
    notes = [*report.checked, *map(for_the_editor, report.warnings), f"Python: {report.python}"]
    if report.usage.calls:
        tokens = report.usage.prompt_tokens + report.usage.completion_tokens
        about = "about " if report.usage.estimated else ""
        notes.append(f"Model calls: {report.usage.calls}, with {about}{tokens:,} tokens")
    return notes
