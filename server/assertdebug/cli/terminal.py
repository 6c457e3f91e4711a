"""Shows a run on a terminal. Users' text is printed as text, never as markup or control codes."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import TracebackType

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from assertdebug.cli.paths import with_familiar_root
from assertdebug.cli.review_text import review_parts
from assertdebug.cli.starts import opening_command
from assertdebug.cli.trace_tables import plain, trace_table
from assertdebug.present.answers import answer_lines, answers_text
from assertdebug.present.call_trees import label_of, line_of, nearest, outlined, path_text
from assertdebug.present.reviews import conclusion
from assertdebug.present.story import story_in, traced_in
from assertdebug.present.wording import (
    both_ends,
    counted,
    diagnosis_label,
    question_text,
    relative_name,
    tests_named,
)
from assertdebug.request import Listener
from assertdebug.values.calls import TOP_LEVEL, CallTree
from assertdebug.values.cases import Case
from assertdebug.values.report import EndedWell, Finding, Fix, Report, TreeNode
from assertdebug.values.text import Location
from assertdebug.values.trace import Aside

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_STATE_STYLES = {"failing": "red", "mended": "green", "sound": "dim", "unchecked": "dim"}
_SHOWN_FIXES = 3
_SHOWN_SUSPECTS = 5
_SHOWN_CALLS, _SHOWN_CALLS_OF_A_SCRIPT = 12, 40
_SHOWN_OUTPUT = 12
_SHOWN_FRAMES = 6


class Terminal(Listener):
    """Findings are printed as they come, and the rest at the end. Progress goes to stderr, if that is a terminal."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._out = Console(highlight=False)
        if not self._out.is_terminal:
            self._out.width = 160
        self._errors = Console(stderr=True, highlight=False)
        self._status = self._errors.status("Starting")
        self._printed: list[tuple[object, ...]] = []
        self._asides_printed: list[Aside] = []
        self._running = False

    def __enter__(self) -> "Terminal":
        self._running = self._errors.is_terminal
        self._spin(True)
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._spin(False)
        self._running = False

    def _spin(self, on: bool) -> None:
        if self._running:
            (self._status.start if on else self._status.stop)()

    def progress(self, message: str) -> None:
        self._status.update(plain(message))

    def failed(self, place: Location | None, message: str) -> None:
        self._spin(False)
        self._line(f"{relative_name(place.path, Path.cwd().resolve())}:{place.line}: {message}\n" if place else message)
        self._spin(True)

    def report(self, report: Report) -> None:
        root = with_familiar_root(report).root
        for part in report.causes or [report]:
            for finding in () if part.is_tracing else part.findings:
                # A long run's last blocks follow shortly, and print only once.
                is_partial = finding.trace and not finding.trace.has_its_end
                if _key(finding) not in self._printed and not is_partial:
                    self._spin(False)
                    self._finding(finding, part, root)
                    self._spin(True)

    def finish(self, report: Report, applied: bool) -> None:
        for part in report.causes or [report]:
            for finding in part.findings:
                if _key(finding) not in self._printed:
                    self._finding(finding, part, report.root)
        for piece in review_parts(report.review, report.root) if report.review else ():
            self._out.print(piece, soft_wrap=isinstance(piece, Text))
        for line in answer_lines(report):
            self._line(line)
        if report.ended_well:
            self._ended_well(report.ended_well)
        for number, part in enumerate(report.causes or [report], 1):
            if len(report.causes) > 1:
                tests = tests_named([case for case in report.failing if case in part.cases])
                self._line(f"Cause {number} of {len(report.causes)}, behind {tests}\n", "bold")
            self._diagnosis(replace(part, root=report.root))
        shown = max(_SHOWN_FIXES, len(report.causes) + 1)
        for number, fix in enumerate(report.fixes[:shown], 1):
            self._fix(number, fix, report.root)
        if len(report.fixes) > shown:
            self._line(f"{len(report.fixes) - shown} more in --json.\n", "dim")
        for line in report.checked:
            self._line(f"Checked: {line}", "dim")
        if report.usage.calls:
            tokens = report.usage.prompt_tokens + report.usage.completion_tokens
            self._line(
                f"Model: {counted(report.usage.calls, 'call')}, "
                f"{'about ' * report.usage.estimated}{counted(tokens, 'token')}",
                "dim",
            )
        for warning in report.warnings:
            self._errors.print(plain("warning: ", "yellow") + plain(warning), soft_wrap=True)
        if report.error:
            self._errors.print(plain("error: ", "bold red") + plain(report.error), soft_wrap=True)
        else:
            self._line(_conclusion(report, applied, self._arguments), "bold")

    def _line(self, text: str, style: str = "") -> None:
        self._out.print(plain(text, style), soft_wrap=True)

    def _finding(self, finding: Finding, report: Report, root: Path | None) -> None:
        if finding.trace and any(key[:2] == (finding.case, finding.assertion) for key in self._printed):
            self._line("The first suspect has changed. This is the same failure, seen from there.\n", "bold")
        self._printed.append(_key(finding))
        place = f"{relative_name(finding.path, root)}:{finding.span.start.line}: "
        severity = plain(f"{finding.severity}: ", "bold red" if finding.severity == "error" else "bold yellow")
        self._out.print(plain(place, "bold") + severity + plain(finding.message), soft_wrap=True)
        test = f" ({relative_name(finding.test.path, root)}:{finding.test.line})" if finding.test else ""
        self._line(f"  {finding.case.kind}: {finding.case.id}{test}", "dim")
        if (
            finding.calls
            and finding.shown_call is not None
            and finding.calls.calls[finding.shown_call].parent is not None
        ):
            self._line(f"  path: {path_text(finding.calls, finding.shown_call)}", "dim")
        if finding.precondition:
            self._line(f"  If that input is not allowed, say so first in the function: assert {finding.precondition}")
        if function := traced_in(finding, report):
            table = trace_table(story_in(finding, report), function.source)
            self._out.print(Padding(table, (1, 0, 0, 2), expand=False))
            self._asides_printed += finding.asides
        self._out.print()

    def _diagnosis(self, report: Report) -> None:
        for finding in report.findings:
            if finding.stack:
                names = [f"{frame.function} ({frame.path.name}:{frame.line})" for frame in finding.stack]
                frames = " › ".join(both_ends(names, _SHOWN_FRAMES))
                self._line(f"Stack, from debugpy: {frames}\n", "dim")
            self._asides(finding, report)
            for view in finding.opinions:
                if not view.correct:
                    label = "The model's opinion" + ", simulated and not run" * view.simulated
                    self._line(f"{label}, on line {view.line}: {view.reason}\n", "magenta")
        for diagnosis in report.diagnoses:
            self._out.print(
                plain(f"{diagnosis_label(diagnosis)}: ", "magenta") + plain(f"{diagnosis.text}\n"), soft_wrap=True
            )
        if report.tree and any(node.state != "unchecked" for node in report.tree.children):
            self._tree(report.tree, 0)
            self._out.print()
        last = next((one for one in reversed(report.findings) if one.calls), None)
        if last and last.calls and len({call.code for call in last.calls.calls}) > 2:
            self._calls(last.case, last.calls, last.shown_call, _SHOWN_CALLS, [one.function for one in report.suspects])
        if report.suspects and not any(fix.preferred for fix in report.fixes):
            self._suspects(report)

    def _asides(self, finding: Finding, report: Report) -> None:
        """They mostly come after the trace has been printed."""
        function, late = traced_in(finding, report), [one for one in finding.asides if one not in self._asides_printed]
        for told in story_in(finding, report).told if function and late else ():
            if remarks := [one.text for one in late if one.text in told.remarks]:
                assert function
                self._line(
                    f"At line {told.row.statement.line}, {function.source.line(told.row.statement.line).strip()}"
                )
                self._line(
                    "".join(f"  {text}\n" for text in (f"in this run: {', '.join(told.values)}", *remarks)), "cyan"
                )

    def _suspects(self, report: Report) -> None:
        firsts = {(one.path, one.function): one for one in reversed(report.suspects)}
        for number, one in enumerate([one for one in report.suspects if one in firsts.values()][:_SHOWN_SUSPECTS]):
            place = f"{relative_name(one.path, report.root)}:{one.line}"
            if number:
                self._line(f"  then {place}, in {one.function}: {one.reason}", "dim")
            else:
                self._line(f"Most suspicious: {place}, in {one.function}: {one.reason}")
        self._out.print()

    def _calls(self, case: Case, tree: CallTree, shown: int | None, count: int, suspects: Sequence[str]) -> None:
        calls = nearest(tree, shown, count)
        self._line(f"Calls{f' ({len(calls)} of {tree.total:,})' * (len(calls) < tree.total)}:")
        for depth, call in outlined(tree, calls):
            indent = "  " * min(depth + 1, 12)
            self._line(
                indent + line_of(call, min(self._out.width, 140) - len(indent) - 4),
                "" if call.number == shown else "dim",
            )
        others = [call for call in calls if call.function != TOP_LEVEL and call.number != shown]
        suspected = (call for name in suspects for call in reversed(others) if call.function == name)
        other = next(suspected, others[-1]) if others else None
        if other and (command := opening_command(case, self._arguments, f"--call {label_of(other)}")):
            self._line(f"Open one with: {command}")
        self._out.print()

    def _ended_well(self, ended: EndedWell) -> None:
        lines = ended.output.rstrip("\n").split("\n")
        if ended.output:
            self._line("It printed:" if len(lines) <= _SHOWN_OUTPUT else "The end of what it printed:")
            self._line("".join(f"  {line}\n" for line in lines[-_SHOWN_OUTPUT:]), "dim")
        if called := [call for call in ended.calls.calls if call.function != TOP_LEVEL]:
            self._calls(ended.case, ended.calls, None, _SHOWN_CALLS_OF_A_SCRIPT, ())
            telling = next((call for call in called if call.returned not in (None, "None")), called[0])
            command = opening_command(ended.case, self._arguments, f"--call {label_of(telling)} --should-return VALUE")
            self._line(f"If a result is wrong, say what it should be: {command}\n")

    def _tree(self, node: TreeNode, depth: int) -> None:
        self._line(f"{'  ' * depth}{node.name}: {node.state}", _STATE_STYLES[node.state])
        for child in node.children:
            self._tree(child, depth + 1)

    def _fix(self, number: int, fix: Fix, root: Path | None) -> None:
        self._out.print(
            plain(f"{number}. {fix.candidate.title}", "bold") + plain(" (preferred)" * fix.preferred, "green"),
            soft_wrap=True,
        )
        self._line(f"   {'; '.join(fix.checks)}", "dim")
        for change in fix.candidate.changes:
            for line in change.diff(relative_name(change.before.path, root)).replace("\r", "").rstrip("\n").split("\n"):
                self._line(f"   {line}", "dim" if line.startswith(("+++", "---")) else _DIFF_STYLES.get(line[:1], ""))
        self._out.print()


def _key(finding: Finding) -> tuple[object, ...]:
    """One failure is shown again only from another function."""
    first = finding.trace.calls[0] if finding.trace and finding.trace.calls else None
    return finding.case, finding.assertion, (first.path, first.function) if first else None


def _conclusion(report: Report, applied: bool, arguments: argparse.Namespace) -> str:
    if report.review:
        return conclusion(report.review) + " The patch was applied." * applied
    preferred = next((fix for fix in report.fixes if fix.preferred), None)
    if applied and preferred and report.outcome == "failure":
        return f"Applied: {preferred.candidate.title}. Other failures stand, so run again."
    if applied and preferred:
        return f"Applied: {preferred.candidate.title}"
    if preferred:
        return "No file was changed. Run again with --apply to write the preferred edit."
    if report.fixes and (first := report.fixes[0]).is_singled_out:
        unapplied = "No file was changed" if arguments.apply else "The first edit is not preferred"
        next_step = "Raise the budget, or apply" if first.tested.needs_time else "Apply"
        return (
            f"{unapplied}: tests that can depend on the edit have not run on it. {next_step} it yourself and run them."
        )
    if report.fixes and report.fixes[0].candidate.edits_a_test:
        return "No file was changed. An edit of a test is never preferred: make it yourself if you agree."
    if report.question:
        example = report.question.answered(report.question.options[0]).code
        about = report.question.function if report.causes or report.question.function != report.target else None
        function = f"assertdebug debug {os.path.relpath(about.path)}::{about.qualname} " if about else ""
        return f"{question_text(report.question)} Answer with an example, such as {function}--example {example!r}."
    if report.fixes:
        unapplied = ", so none was applied" if arguments.apply else ""
        example = "" if report.causes else " or an --example"
        next_step = "Raise the budget, or add" if report.is_out_of_time else "Add"
        return f"The evidence singles out no edit{unapplied}. {next_step} a test{example} that decides."
    if any(one.fault != "code" for one in report.diagnoses):
        return "No fix was found. If the model is mistaken, say what is meant with --expect."
    if report.answers or report.origin:
        return answers_text(report)
    if arguments.call and arguments.should_return is None:
        return "No fix was sought, as --call only shows."
    if arguments.command not in ("debug", "run"):
        return "No edit is on offer."
    return "No fix was found." if report.outcome == "failure" else "No failure in what was checked."
