"""A finding as Markdown, for hovers. Users' text goes only into code spans and fenced blocks, where it stays text."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from assertdebug.present.call_trees import callers_of, line_of, outlined, path_text, unfolded
from assertdebug.present.story import FOLD, Story, both_stories, code_lines, folding_text
from assertdebug.present.wording import both_ends, diagnosis_label, opinion_text, shortened
from assertdebug.values.conversation import ModelsDiagnosis
from assertdebug.values.report import EndedWell, Finding
from assertdebug.values.review import Changed
from assertdebug.values.text import SourceText

_MOST_FRAMES = 6
_MOST_CALLS, _MOST_OUTPUT = 30, 12
_CODE_WIDTH, _LOST_IN_WRAPPING = 44, 14
_ROWS_IN_VIEW = 3
"""Of a trace, before the hover must be scrolled."""
_LINE_WIDTH = 78
"""What VS Code's hover shows before it wraps."""
_PLAIN_WORD = re.compile(r"[A-Za-z0-9]+(?:[-'][A-Za-z]+)?[,;:.]?|[,;:.]")
_BACKTICKS = re.compile("`+")

LineMap = Callable[[Path, int], int]


def heading_markdown(finding: Finding) -> str:
    kind = "Simulated run" if any(opinion.simulated for opinion in finding.opinions) else "Failing run"
    return f"**{'Call' if finding.severity == 'note' else kind}:** {code_span(finding.message)}"


def diagnosis_markdown(diagnosis: ModelsDiagnosis) -> str:
    return f"**{diagnosis_label(diagnosis)}:** {escaped(diagnosis.text)}"


def path_markdown(finding: Finding, reason: str) -> str:
    """How the run came there, and why that place is suspected."""
    lines = [f"Suspected: {escaped(reason)}"] if reason else []
    if finding.calls and finding.shown_call is not None and callers_of(finding):
        lines.insert(0, f"Path: {code_span(path_text(finding.calls, finding.shown_call))}")
    return "  \n".join(lines)


def ending_markdown(ended: EndedWell) -> str:
    parts = [f"**Ended well:** {code_span(ended.case.id)}"]
    if ended.output:
        lines = ended.output.rstrip("\n").split("\n")
        heading = "It printed:" if len(lines) <= _MOST_OUTPUT else "The end of what it printed:"
        parts += [heading, fenced("\n".join(lines[-_MOST_OUTPUT:]), "text")]
    calls = outlined(ended.calls, unfolded(ended.calls, None, _MOST_CALLS, ()))
    if rows := ["  " * depth + one_line(line_of(call, max(40, _LINE_WIDTH - 2 * depth))) for depth, call in calls]:
        parts += ["Its calls:", fenced("\n".join(rows), "text")]
    return "\n\n".join(parts)


def trace_markdown(finding: Finding, story: Story, source: SourceText, line_now: LineMap) -> str:
    """`source` is the traced function's file as it was run; `line_now` says where one of a file's lines is today."""
    parts: list[str] = []
    if finding.assertion:
        parts.append(f"Broken {finding.assertion.kind} assertion: {code_span(finding.assertion.expression)}")
    line = finding.span.start.line if finding.path == source.path else 0
    own = [one for one in story.told if one.row.statement.line <= line <= one.row.statement.end_line]
    if own and own[0] not in story.told[:_ROWS_IN_VIEW]:
        telling = replace(max(reversed(own), key=lambda one: bool(one.remarks)), heading="", skipped=0)
        parts += [fenced("\n".join(_trace_lines(Story((telling,)), source, line_now)), "python"), "The run:"]
    if story.told:
        parts.append(fenced("\n".join(_trace_lines(story, source, line_now)), "python"))
    parts += (code_span(opinion_text(opinion)) for opinion in finding.opinions if opinion.simulated)
    return "\n\n".join(parts)


def circumstances_markdown(finding: Finding, story: Story, line_now: LineMap) -> str:
    """The stack, and what the trace leaves out."""
    parts = []
    if finding.stack:
        frames = (f"{frame.function} ({frame.path.name}:{line_now(frame.path, frame.line)})" for frame in finding.stack)
        parts.append("Stack, from debugpy: " + " → ".join(both_ends([*map(code_span, frames)], _MOST_FRAMES)))
    return "\n\n".join([*parts, *filter(None, [" ".join([folding_text(story), *trace_remarks(finding)]).strip()])])


def both_traces_markdown(changed: Changed) -> str:
    """Of the call that differs. The old one has the numbers of the old text's lines."""
    parts = []
    for title, version, story in both_stories(changed):
        lines = _trace_lines(story, version.source, lambda _, line: line)
        parts += [f"**{title}:**", fenced("\n".join(lines), "python")]
    return "\n\n".join(parts)


def code_span(text: str) -> str:
    ticks = _longer_ticks(text, 1)
    return f"{ticks} {one_line(text)} {ticks}"


def escaped(text: str) -> str:
    """For prose that may quote a value. Any word that is not plainly one goes into a code span."""
    pieces: list[str] = []
    for at, piece in enumerate(re.split("`([^`]+)`", one_line(text, 1000))):
        runs = groupby(piece.split(), lambda word: bool(_PLAIN_WORD.fullmatch(word)))
        words = (" ".join(run) if is_plain else code_span(" ".join(run)) for is_plain, run in runs)
        pieces += [code_span(piece)] if at % 2 else words
    return re.sub(r"(?<=`) (?=[,;:.](?: |$))", "", " ".join(pieces))


def fenced(text: str, language: str) -> str:
    ticks = _longer_ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def one_line(text: str, width: int = 300) -> str:
    return shortened(re.sub(r"[^\S ]", "\n", text), width)


def trace_remarks(finding: Finding) -> list[str]:
    trace, remarks = finding.trace, []
    if trace and trace.omitted:
        remarks.append(f"The run had {trace.total:,} blocks; {trace.omitted:,} of them were not recorded.")
    if trace and trace.replayed:
        remarks.append("The last blocks come from a second execution.")
    return remarks


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, _BACKTICKS.findall(text)), default=0))


def _trace_lines(story: Story, source: SourceText, line_now: LineMap) -> Iterator[str]:
    labels = [f"{FOLD * bool(one.skipped)}{line_now(source.path, one.row.statement.line)}" for one in story.told]
    width, codes = max(map(len, labels)), [code_lines(source, one.row) for one in story.told]
    code_width = max((len(code[-1]) for code in codes if len(code[-1]) <= _CODE_WIDTH), default=0)
    for told, label, code in zip(story.told, labels, codes, strict=True):
        if told.heading:
            yield one_line(f"# {told.heading}", _LINE_WIDTH)
        numbers = [label.rjust(width), *[" " * width] * (len(code) - 1)]
        *first, last = (one_line(f"{number}  {line}", _LINE_WIDTH) for number, line in zip(numbers, code, strict=True))
        yield from first
        yield from _step_lines(last.ljust(width + 2 + code_width), width, list(told.values))
        margin = f"{'':{width}}    # "
        for remark in told.remarks:
            yield from (margin + line for line in textwrap.wrap(one_line(f"▶ {remark}"), _LINE_WIDTH - len(margin)))


def _step_lines(start: str, number_width: int, effects: list[str]) -> list[str]:
    """The effects go beside the code. Where one is too long for that, they go under it."""
    room = _LINE_WIDTH - len(f"{start}  # ")
    if not effects:
        return [start.rstrip()]
    if all(len(effect) <= room for effect in effects):
        first, *rest = _packed(effects, room)
        return [f"{start}  # {first}", *(f"{'':{len(start)}}  # {line}" for line in rest)]
    margin = f"{'':{number_width}}    # "
    room = _LINE_WIDTH - len(margin)
    # The last is what the line came to, and the end of a query or a table may be the point.
    last = textwrap.wrap(_fitted(effects[-1], 2 * room - _LOST_IN_WRAPPING), room, subsequent_indent="  ")
    lines = [*_packed(effects[:-1], room), *last] if len(last) > 1 else _packed(effects, room)
    return [start.rstrip(), *(margin + line for line in lines)]


def _packed(effects: list[str], width: int) -> list[str]:
    """As few lines as will hold them."""
    lines: list[str] = []
    for effect in (_fitted(effect, width) for effect in effects):
        if lines and len(f"{lines[-1]}, {effect}") <= width:
            lines[-1] += f", {effect}"
        else:
            lines.append(effect)
    return lines


def _fitted(effect: str, width: int) -> str:
    """A call's arguments give way to its result."""
    call, arrow, result = effect.partition(" → ")
    result = arrow + one_line(result, max(width // 2, width - len(call) - len(arrow)))
    return one_line(call, width - len(result)) + result
