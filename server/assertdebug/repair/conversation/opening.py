"""The first message: what an expert would want to know of a failure. Each part has shorter versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assertdebug.present.listings import call_lines, clipped, story_lines
from assertdebug.present.story import MAX_ROWS, story_of_finding
from assertdebug.present.wording import counted, listed, relative_name
from assertdebug.repair.conversation.excerpts import around, excerpts
from assertdebug.repair.conversation.files import Files
from assertdebug.repair.model.failure_text import outcome_text
from assertdebug.source.edits import minimal_change
from assertdebug.source.targets import function_node
from assertdebug.trace.clues.recent import earlier_texts
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.conversation import Variable
from assertdebug.values.report import Finding, Suspect
from assertdebug.values.text import Location, SourceText

_MOST_CHARACTERS, _SHARES = 12_000, {"code": 5, "failures": 2, "trace": 2}
_CHARACTERS_OF_CODE = (10_000, 8000, 6500, 4000, 2000, 1000)
_ROWS_AND_WIDTHS = ((40, 110), (24, 70), (MAX_ROWS, 70), (MAX_ROWS // 2, 50))
_TESTS_AND_LINES = ((3, 50), (2, 40), (1, 40), (1, 12))
_MOST_FUNCTIONS, _MOST_FRAMES, _MOST_CALLS = 6, 8, 12
_MOST_CHANGED_FILES, _CHARACTERS_OF_CHANGES = 3, 2500


@dataclass(frozen=True)
class Scene:
    """What the user has been shown. The `finding` is traced in `function`, where it has a trace."""

    function: Target
    finding: Finding
    suspects: Sequence[Suspect]


async def opening(files: Files, scene: Scene, failing: Sequence[CaseResult]) -> dict[str, Variable]:
    finding, function = scene.finding, scene.function
    firsts = {(one.path, one.function): one for one in reversed(scene.suspects)}
    suspects = [one for one in scene.suspects if one in firsts.values()][:_MOST_FUNCTIONS]
    places = [Location(one.path, one.line) for one in suspects]
    if not any(function.holds(place.path, place.line) for place in places):
        places.insert(0, Location(function.path, function.line))
    tree = finding.calls if finding.calls and len(finding.calls.calls) > 2 else None
    failing = sorted(failing, key=lambda result: result.case != finding.case)
    parts: dict[str, list[str]] = {
        "failures": [_failures(files, failing, *sizes) for sizes in _TESTS_AND_LINES],
        "suspects": [_suspects(files, suspects, reasons) for reasons in (2, 0)],
        "code": [excerpts(files, places, _nearby(finding), size) for size in _CHARACTERS_OF_CODE],
        "calls": [
            files.unrooted("\n".join(call_lines(tree, finding.shown_call, _MOST_CALLS, 130))) if tree else "",
            "",
        ],
        "trace": [*(files.unrooted(_trace(scene, *sizes)) for sizes in _ROWS_AND_WIDTHS), ""],
        "changes": [await _changes(files, places), ""],
    }
    # Every later call sends it again, and the tools can fetch the rest.
    while sum(len(texts[0]) for texts in parts.values()) > _MOST_CHARACTERS:
        excess = {name: len(texts[0]) / _SHARES.get(name, 1) for name, texts in parts.items() if len(texts) > 1}
        if not excess:
            break
        del parts[max(excess, key=excess.__getitem__)][0]
    return {**parts, "module": relative_name(function.path, files.root)}


def _failures(files: Files, failing: Sequence[CaseResult], count: int, lines: int) -> str:
    """One for each test function."""
    shown = list({result.case.id.partition("[")[0]: result for result in reversed(failing)}.values())
    shown = sorted(shown, key=failing.index)[:count]
    rest = [result.case for result in failing if result not in shown]
    more = [
        f"{counted(len(rest), 'more failure')}: {listed([case.id.rpartition('::')[2] for case in rest], 6)}"
    ] * bool(rest)
    return "\n\n".join([*(failure_text(files, result, lines) for result in shown), *more])


def failure_text(files: Files, result: CaseResult, lines: int) -> str:
    """With that many `lines` of its test."""
    case, failure = result.case, result.failure
    assert failure
    parts = [f"{clipped(case.id, 300)} fails. {outcome_text(failure)}"]
    if case.code.strip() not in ("", case.id):
        parts.append(clipped(case.code, 40 * max(lines, 5)))
    elif lines and case.location and case.kind != "example" and (source := files.at(case.location.path)):
        own = around(source, case.location.line, 10_000)
        is_inside = failure.place and failure.place.path == source.path and failure.place.line in own
        line = failure.place.line if failure.place and is_inside else case.location.line
        parts.append(files.shown(source, around(source, line, lines)))
    frames = [
        f"  {relative_name(frame.path, files.root)}:{frame.line}, in {frame.function}: {text}"
        for frame in failure.frames
        if (own_file := files.at(frame.path)) and (text := clipped(files.note(own_file).line(frame.line).strip(), 200))
    ]
    if frames := list(dict.fromkeys(frames))[-_MOST_FRAMES:]:
        parts += ["Traceback, innermost last:", *frames]
    if result.output:
        parts += ["The end of its output:", result.output[-20 * max(lines, 10) :]]
    return files.unrooted("\n".join(parts))


def _suspects(files: Files, suspects: Sequence[Suspect], reasons: int) -> str:
    return "\n".join(
        f"{relative_name(one.path, files.root)}:{one.line}, in {one.function}"
        + f": {files.unrooted('; '.join(one.reason.split('; ')[:reasons]))}" * bool(reasons)
        for one in suspects
    )


def _nearby(finding: Finding) -> list[Location]:
    """The functions that the traced call called, and its callers."""
    if finding.calls is None or finding.shown_call is None:
        steps = finding.trace.steps if finding.trace else ()
        return list(dict.fromkeys(callee.definition for step in steps for callee in step.callees))
    tree, call = finding.calls, finding.calls.calls[finding.shown_call]
    callees = (Location(one.code.path, one.code.line) for one in tree.children.get(call.number, ()))
    callers = (
        Location(tree.calls[one.parent].code.path, one.calling_line)
        for one in list(tree.upwards(call))[:2]
        if one.parent is not None and tree.calls[one.parent].parent is not None
    )
    return list(dict.fromkeys([*callees, *callers]))


def _trace(scene: Scene, rows: int, width: int) -> str:
    finding, function = scene.finding, scene.function
    if not (finding.trace and finding.trace.steps):
        return ""
    story = story_of_finding(finding, function_node(function), scene.suspects, rows)
    return "\n".join([clipped(finding.message, 4 * width), *story_lines(story, function.source, width, True)])


async def _changes(files: Files, places: Sequence[Location]) -> str:
    """Of each file, the latest that there are."""
    diffs: list[str] = []
    for source in list(filter(None, map(files.at, dict.fromkeys(one.path for one in places))))[:_MOST_CHANGED_FILES]:
        earlier = (one for one in await earlier_texts(files.root, source.path) if one.text != source.text)
        diffs += _diffs(files, next(earlier, None), source)
    return clipped("".join(diffs), _CHARACTERS_OF_CHANGES)


def _diffs(files: Files, before: SourceText | None, now: SourceText) -> Iterator[str]:
    if before:
        yield minimal_change(files.note(before), now.text).diff(relative_name(now.path, files.root)).replace("\r", "")
