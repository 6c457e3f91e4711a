"""Sends the editor its diagnostics, whenever a result or a text has changed."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.editor import NAME, Editor
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.reviews import Reviews
from assertdebug.lsp.run_json import summary_json
from assertdebug.present.call_trees import callers_of
from assertdebug.present.wording import case_named, opinion_text
from assertdebug.values.report import Finding
from assertdebug.values.text import Location

Severity = types.DiagnosticSeverity


class Publisher:
    def __init__(self, editor: Editor, results: Results, reviews: Reviews) -> None:
        self._reviews = reviews
        self._editor = editor
        self._results = results
        self._sent: dict[str, list[types.Diagnostic]] = {}
        self._idle = True

    def publish(self) -> None:
        every = self._results.every()
        was_idle, self._idle = self._idle, not every and self._reviews.is_empty
        if was_idle and self._idle:
            return
        views = [view for view in every if view.current]
        by_uri = defaultdict(list)
        for path, diagnostic in chain(*map(_diagnostics, views), self._reviews.diagnostics()):
            by_uri[self._editor.documents.uri(path)].append(diagnostic)
        # Emptied ones go first: the same file may have been sent under another spelling.
        for uri in [*(uri for uri in self._sent if uri not in by_uri), *by_uri]:
            if by_uri.get(uri) != self._sent.get(uri):
                params = types.PublishDiagnosticsParams(uri, by_uri.get(uri, []))
                self._editor.server.text_document_publish_diagnostics(params)
        self._sent = dict(by_uri)
        self._editor.notify("runs", runs=[summary_json(view) for view in views])
        self._editor.refresh()


def _diagnostics(view: View) -> Iterator[tuple[Path, types.Diagnostic]]:
    def remark(path: Path, first: int, last: int, message: str, severity: Severity) -> tuple[Path, types.Diagnostic]:
        return path, types.Diagnostic(view.lines_range(path, first, last), message, severity, source=NAME)

    for finding in view.report.findings:
        yield finding.path, finding_diagnostic(view, finding)
        # A block that ran many times has many verdicts: a doubt outweighs approval.
        opinions = sorted(finding.opinions, key=lambda opinion: not opinion.correct)
        for opinion in {opinion.line: opinion for opinion in opinions}.values():
            severity = Severity.Hint if opinion.correct else Severity.Information
            yield remark(view.target.path, opinion.line, opinion.end_line, opinion_text(opinion), severity)
    lead = view.result.lead
    for suspect in view.report.suspects[:1] if not view.report.fixes else ():
        # Where the failure itself is on that line, its hover gives the reason.
        if lead and (lead.path, lead.span.start.line) != (suspect.path, suspect.line):
            message = f"The likeliest place of the fault: {suspect.reason}"
            yield remark(suspect.path, suspect.line, suspect.end_line, message, Severity.Information)


def finding_diagnostic(view: View, finding: Finding) -> types.Diagnostic:
    return types.Diagnostic(
        view.range(finding.path, finding.span),
        finding.message,
        Severity.Error if finding.severity == "error" else Severity.Warning,
        source=NAME,
        related_information=[
            types.DiagnosticRelatedInformation(view.location(place), text) for place, text in _test_of(finding)
        ],
    )


def _test_of(finding: Finding) -> list[tuple[Location, str]]:
    """The editor puts these above the trace, so there is no room for the calls between."""
    callers, test = callers_of(finding), finding.test or finding.case.location
    if finding.case.command and callers:
        test = callers[-1][1]  # A script has no line that checks.
    return [(test, case_named(finding.case))] if test else []
