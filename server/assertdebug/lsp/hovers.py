"""The trace, on the squiggle, on the function's name and on the line of the test that failed."""

from lsprotocol import types

from assertdebug.lsp.iterations import traced_function
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.reviews import Reviews
from assertdebug.present.markdown import (
    circumstances_markdown,
    diagnosis_markdown,
    ending_markdown,
    heading_markdown,
    path_markdown,
    trace_markdown,
)
from assertdebug.present.story import Story, story_of_finding
from assertdebug.values.report import Finding
from assertdebug.values.text import Location

_MOST_TRACES = 2


def hover(results: Results, reviews: Reviews, place: Location) -> types.Hover | None:
    views = results.current(place.path)
    found = [(view, finding) for view in views for finding in _findings_at(view, place)]
    traces = [_markdown(view, finding, place) for view, finding in found[:_MOST_TRACES]]
    endings = (view.report.ended_well for view in views if view.covers(place, view.target.path, view.target.line))
    traces += map(ending_markdown, filter(None, endings))
    traces += filter(None, reviews.hover(place))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n\n---\n\n".join(traces))) if traces else None


def _markdown(view: View, finding: Finding, place: Location) -> str:
    function = traced_function(view, finding)
    story = story_of_finding(finding, function.node, view.report.suspects) if function and function.node else Story()
    trace = trace_markdown(finding, story, function.source if function else view.target.source, view.line)
    circumstances = circumstances_markdown(finding, story, view.line)
    # A hover has little room, and on the squiggle the editor puts the diagnostic above it.
    is_headed = (
        bool(trace or circumstances) and finding is not view.result.opened and _on_squiggle(view, finding, place)
    )
    suspect = next(iter(view.report.suspects), None) if finding is view.result.lead else None
    is_suspected = suspect and suspect.path == finding.path and suspect.line == finding.span.start.line
    diagnoses = map(diagnosis_markdown, view.report.diagnoses)
    path = path_markdown(finding, suspect.reason if suspect and is_suspected else "")
    return "\n\n".join(
        filter(None, ["" if is_headed else heading_markdown(finding), *diagnoses, trace, path, circumstances])
    )


def _on_squiggle(view: View, finding: Finding, place: Location) -> bool:
    return view.covers(place, finding.path, finding.span.start.line, finding.span.end.line)


def is_at(view: View, finding: Finding, place: Location) -> bool:
    return _on_squiggle(view, finding, place) or bool(
        finding.test and view.covers(place, finding.test.path, finding.test.line)
    )


def _findings_at(view: View, place: Location) -> list[Finding]:
    findings, lead = view.report.findings, view.result.lead
    if here := [finding for finding in findings if is_at(view, finding, place)]:
        return here
    for finding in filter(None, (view.result.opened, *findings[:1], lead)):
        function = traced_function(view, finding)
        if function and view.covers(place, function.source.path, function.line):
            return [finding]
    if lead and any(view.covers(place, one.path, one.line, one.end_line) for one in view.report.suspects[:1]):
        return [lead]
    related = [
        (view.target.line, view.target.line),
        *((opinion.line, opinion.end_line) for each in findings[:1] for opinion in each.opinions),
    ]
    return list(findings[:1]) if any(view.covers(place, view.target.path, *lines) for lines in related) else []
