"""The trace, on the squiggle, on the function's name and on the line of the test that failed."""

from lsprotocol import types

from assertdebug.lsp.results import Results, View
from assertdebug.present.markdown import heading_markdown, trace_markdown
from assertdebug.values.report import Finding
from assertdebug.values.text import Location

_MOST_TRACES = 2


def hover(results: Results, place: Location) -> types.Hover | None:
    found = [(view, finding) for view in results.current(place.path) for finding in _findings_at(view, place)]
    traces = [_markdown(view, finding, place) for view, finding in found[:_MOST_TRACES]]
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(traces))) if traces else None


def _markdown(view: View, finding: Finding, place: Location) -> str:
    trace = trace_markdown(finding, view.result.texts, view.line)
    # A hover has little room, and on the squiggle the editor puts the diagnostic above it.
    return trace if trace and _on_squiggle(view, finding, place) else f"{heading_markdown(finding)}\n\n{trace}"


def _on_squiggle(view: View, finding: Finding, place: Location) -> bool:
    return view.covers(place, finding.path, finding.span.start.line, finding.span.end.line)


def is_at(view: View, finding: Finding, place: Location) -> bool:
    return _on_squiggle(view, finding, place) or bool(
        finding.test and view.covers(place, finding.test.path, finding.test.line)
    )


def _findings_at(view: View, place: Location) -> list[Finding]:
    findings = view.report.findings
    if here := [finding for finding in findings if is_at(view, finding, place)]:
        return here
    related = [
        (view.target.path, view.target.line, view.target.line),
        *((suspect.path, suspect.line, suspect.end_line) for suspect in view.report.suspects[:1]),
        *((view.target.path, opinion.line, opinion.end_line) for each in findings[:1] for opinion in each.opinions),
    ]
    return list(findings[:1]) if any(view.covers(place, *lines) for lines in related) else []
