"""Above a function: its last result, which runs it again. Above a loop: the pass whose values are shown."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.cursor import function_at, function_named
from assertdebug.lsp.iterations import calls_beside, pass_name, shown_moments
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.revealing import suspect_text
from assertdebug.present.call_trees import label_of
from assertdebug.values.text import Location


def command(title: str, name: str, **argument: object) -> types.Command:
    return types.Command(title=title, command=f"assertdebug.{name}", arguments=[argument])


def code_lenses(results: Results, path: Path, is_extension: bool) -> list[types.CodeLens]:
    return [
        types.CodeLens(types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0)), action)
        for view in results.every(path)
        for line, action in _lenses(view, path, is_extension)
    ]


def _lenses(view: View, path: Path, is_extension: bool) -> Iterator[tuple[int, types.Command]]:
    run, lead, homes = view.result.id, view.result.lead, _homes(view, path)
    status = view.status[0].upper() + view.status[1:] + ("" if view.launch.running else " · Run again")
    yield from ((line, command(status, "rerun", run=run)) for line in homes)
    if not view.current or view.report.outcome == "error":
        return
    for line, finding in homes.items() if is_extension else ():
        yield from ((line, action) for action in _views(view, finding))
    for line in list(homes)[:1] if view.question else ():
        yield line, command("Answer a question…", "answer", run=run, pick=True)
    for line in list(homes)[:1] if view.report.diagnoses and is_extension else ():
        yield line, command("Answer the model…", "followUp", run=run)
    if lead:
        start = Location(view.target.path, view.target.line) if view.launch.is_at_a_function else lead.test
        there = _home(view, Location(lead.path, lead.span.start.line)) if lead.path == path else None
        if start and start.path == path and (above := _home(view, start)) and above != there:
            yield above, command(f"Suspect: {suspect_text(view)}", "showSuspect", run=run)
    yield from _on_values(view, path, is_extension)


def _homes(view: View, path: Path) -> dict[int, int]:
    """The lines that carry the result, each with the number of the first finding there."""
    places = [Location(finding.path, finding.span.start.line) for finding in view.report.findings]
    homes: dict[int, int] = {}
    for number, place in [(0, Location(view.target.path, view.target.line)), *enumerate(places)]:
        is_told = homes and view.target.holds(place.path, place.line)
        if place.path == path and not is_told and (line := _home(view, place)):
            homes.setdefault(line, number)
    return homes


def _home(view: View, place: Location) -> int | None:
    """Today's line of the function around a place, or of the place itself where it is in none."""
    then = function_at(view.result.texts[place.path], place.line)
    if then is None:
        return view.line(place.path, place.line)
    now = function_named(view.documents.text(place.path), then.qualname, then.line)
    return now.line if now else None


def _views(view: View, number: int) -> Iterator[types.Command]:
    run, findings = view.result.id, view.report.findings
    if view.report.ended_well:
        yield command("Output and calls", "showTrace", run=run)
    if findings and findings[number].trace:
        yield command("Replay", "replay", run=run, finding=number)
    if findings and view.result.has_function:
        yield command("Debug live", "debugLive", run=run, finding=number)
    if findings:
        yield command("Trace", "showTrace", run=run)


def _on_values(view: View, path: Path, is_extension: bool) -> Iterator[tuple[int, types.Command]]:
    run, uri = view.result.id, view.documents.uri(path)
    for moment in (moment for moment in shown_moments(view) if moment.path == path):
        finding, line = moment.finding, view.line(path, moment.function.lineno)
        if finding is view.result.opened and finding.calls and finding.shown_call is not None:
            label = label_of(finding.calls.calls[finding.shown_call])
            yield line, command(f"Values of {label} · Close", "openCall", run=run)
            if is_extension:
                yield line, command(f"Replay {label}", "replay", run=run, finding="opened")
        if len(calls := calls_beside(moment)) > 1 and (number := moment.call.occurrence) is not None:
            total = finding.calls.ran[calls[0].code].starts if finding.calls else len(calls)
            yield line, command(f"Call {number + 1:,} of {total:,}", "pickCall", run=run, uri=uri, line=line - 1)
        for loop in moment.loops:
            line = view.line(path, loop.line)
            yield line, command(pass_name(moment, loop, loop.chosen), "pickIteration", run=run, uri=uri, line=line - 1)
