"""The last Check My Changes, as diagnostics, hovers and actions. A remark holds until its file is edited."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.documents import Documents, range_of
from assertdebug.lsp.editor import NAME
from assertdebug.present.markdown import both_traces_markdown
from assertdebug.present.verdicts import difference_text
from assertdebug.values.report import Report
from assertdebug.values.review import Changed
from assertdebug.values.text import Location, SourceText, Span

Severity = types.DiagnosticSeverity


@dataclass(frozen=True)
class Remark:
    source: SourceText
    span: Span
    severity: Severity
    message: str
    changed: Changed | None = None
    """Set for a difference."""

    @property
    def diagnostic(self) -> types.Diagnostic:
        return types.Diagnostic(range_of(self.source, self.span), self.message, self.severity, source=NAME)


class Reviews:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._remarks: list[Remark] = []

    def put(self, report: Report) -> None:
        self._remarks = list(self._remarks_of(report))

    def _remarks_of(self, report: Report) -> Iterator[Remark]:
        review = report.review
        if review is None:
            return
        for finding in report.findings:
            source = review.texts.get(finding.path) or self._documents.text(finding.path)
            yield Remark(source, finding.span, Severity.Error, finding.message)
        for changed, difference in review.differing:
            function, message = changed.function, difference_text(difference, 120).replace("`", "", 2)
            yield Remark(function.source, function.name_span, Severity.Warning, message, changed)
        for lines in review.unrun:
            source = review.texts[lines.path]
            message = "This has changed, and no test or compared call ran it."
            yield Remark(source, source.line_span(lines.first, lines.last), Severity.Information, message)

    def clear(self) -> None:
        self._remarks = []

    def drop(self, changed: Changed) -> None:
        self._remarks = [remark for remark in self._remarks if remark.changed != changed]

    @property
    def is_empty(self) -> bool:
        return not self._remarks

    def current(self) -> list[Remark]:
        return [one for one in self._remarks if self._documents.text(one.source.path).text == one.source.text]

    def diagnostics(self) -> Iterator[tuple[Path, types.Diagnostic]]:
        return ((remark.source.path, remark.diagnostic) for remark in self.current())

    def differences(self) -> list[Changed]:
        return [remark.changed for remark in self.current() if remark.changed]

    def in_function_at(self, place: Location) -> list[Changed]:
        return [one for one in self.differences() if one.function.holds(place.path, place.line)]

    def hover(self, place: Location) -> list[str]:
        return [both_traces_markdown(one) for one in self.in_function_at(place) if one.function.line == place.line]
