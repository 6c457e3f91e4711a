"""Sends the editor its diagnostics, whenever a result or a text has changed."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.editor import NAME, Editor
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.run_json import summary_json
from assertdebug.present.markdown import opinion_text
from assertdebug.values.report import Finding

Severity = types.DiagnosticSeverity


class Publisher:
    def __init__(self, editor: Editor, results: Results) -> None:
        self._editor = editor
        self._results = results
        self._sent: dict[str, list[types.Diagnostic]] = {}
        self._idle = True

    def publish(self) -> None:
        every = self._results.every()
        if not every and self._idle:
            return
        self._idle = not every
        views = [view for view in every if view.current]
        by_uri = defaultdict(list)
        for view in views:
            for path, diagnostic in _diagnostics(view):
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
    for suspect in view.report.suspects[:1] if view.report.findings and not view.report.fixes else ():
        message = f"The likeliest place of the fault: {suspect.reason}"
        yield remark(suspect.path, suspect.line, suspect.end_line, message, Severity.Information)


def finding_diagnostic(view: View, finding: Finding) -> types.Diagnostic:
    test = finding.test or finding.case.location
    return types.Diagnostic(
        view.range(finding.path, finding.span),
        finding.message,
        Severity.Error if finding.severity == "error" else Severity.Warning,
        source=NAME,
        related_information=[types.DiagnosticRelatedInformation(view.location(test), finding.case.id)] if test else [],
    )
