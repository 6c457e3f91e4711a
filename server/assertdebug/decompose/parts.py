"""Parts of a function that can be tested alone, and the way back from an edit of one to the user's own lines."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from assertdebug.decompose.cuts import Cut, Uncuttable, cut_at, cut_of
from assertdebug.decompose.decomposer import obstacle
from assertdebug.decompose.extraction import extract, reindented
from assertdebug.decompose.naming import names_for
from assertdebug.decompose.outline import Outline, Region, Suite, first_line
from assertdebug.source.targets import find_target, relocate
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText

_MIN_LINES = 3
_MAX_SHARE = 0.85
_RETURN = re.compile(r"\s*return\b *(.*\S)?")


@dataclass(frozen=True)
class Part:
    """Its lines count from the function's `def`, so that they hold when the function moves."""

    name: str
    first: int
    last: int
    children: tuple["Part", ...]


def parts_of(target: Target) -> tuple[Part, ...]:
    """Unlike the helpers that Decompose offers, these need no good name: they need a result that can be checked."""
    if obstacle(target):
        return ()
    outline = Outline(target)
    return tuple(_parts(outline, outline.suites[0], outline.size))


def _parts(outline: Outline, suite: Suite, whole: int) -> Iterator[Part]:
    for region in _paragraphs(outline, suite):
        size, closing = outline.code_lines(region.first_line, region.last_line), region.statements[-1]
        cut = _testable(outline, region) if _MIN_LINES <= size <= _MAX_SHARE * whole else None
        inner = [other for other in outline.suites if other.owner is closing]
        children = tuple(part for other in inner for part in _parts(outline, other, size if cut else whole))
        if cut is None:
            yield from children
            continue
        names = (name.text for name in names_for(outline, cut) if name.text not in outline.source.text)
        shift = outline.target.line
        name = next(names, f"_part_at_line_{region.first_line}")
        yield Part(name, region.first_line - shift, region.last_line - shift, children)


def _paragraphs(outline: Outline, suite: Suite) -> Iterator[Region]:
    """Runs of statements that end at a blank line or a comment, or with a compound statement."""
    start, statements = 0, suite.statements
    for stop, statement in enumerate(statements, 1):
        is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
        if stop == len(statements) or is_compound or outline.is_filler(first_line(statements[stop]) - 1):
            yield Region(suite, start, stop)
            start = stop


def _testable(outline: Outline, region: Region) -> Cut | None:
    try:
        cut = cut_of(outline, region)
    except Uncuttable:
        return None
    return cut if cut.outputs or cut.leaving or cut.yields else None


class Excerpt:
    """A text in which some lines of a function are the helper `target`. Raises Uncuttable."""

    def __init__(self, function: Target, first: int, last: int, name: str) -> None:
        outline = Outline(function)
        self.function, self._cut = function, cut_at(outline, first, last)
        self._extraction = extract(outline, self._cut, name)
        self.target = find_target(self._extraction.source, self._extraction.helper_line)
        self.caller = relocate(function, self._extraction.source)

    def put_back(self, edited: SourceText) -> SourceText | None:
        """The user's text with the same edit. None if it touches what exists only because of the cut."""
        old, original = self.target.source.lines, self.function.source
        lines = list(original.lines)
        changes = difflib.SequenceMatcher(None, old, edited.lines, autojunk=False).get_opcodes()
        inside_strings = Outline(relocate(self.target, edited)).string_lines
        for _, start, stop, new_start, new_stop in reversed([change for change in changes if change[0] != "equal"]):
            added, origins = edited.lines[new_start:new_stop], self._extraction.origins[start:stop]
            if self.target.line <= start <= self.target.last_line:
                if stop == self.target.last_line and origins and origins[-1] is None and added:
                    added, origins = [*added[:-1], *self._as_assignment(added[-1])], origins[:-1]
                if self._cut.shape != "tail" and any(re.search(r"(^|:)\s*return\b", line) for line in added):
                    return None
                indent = self.target.source.indent(Outline(self.target).body[0].lineno)
                wanted = original.indent(self._cut.region.first_line)
                added = [
                    line if number in inside_strings else reindented(line, indent, wanted)
                    for number, line in enumerate(added, new_start + 1)
                ]
            place = self._place(start, origins)
            if place is None:
                return None
            lines[place] = added
        return replace(original, text="".join(lines))

    def _as_assignment(self, line: str) -> list[str]:
        """What a new version of the helper's closing `return` means in place."""
        match, outputs = _RETURN.match(line), ", ".join(self._cut.outputs)
        if not (match and match[1] and outputs):
            return [line]
        return [] if match[1] == outputs else [line.replace("return", f"{outputs} =", 1)]

    def _place(self, start: int, origins: tuple[int | None, ...]) -> slice | None:
        """Where lines of the excerpt, or the gap before line index `start`, are in the user's text."""
        if origins:
            first = origins[0]
            is_run = first is not None and origins == tuple(range(first, first + len(origins)))
            return slice(first - 1, first - 1 + len(origins)) if first and is_run else None
        before, after = (None, *self._extraction.origins, None)[start : start + 2]
        at = before if before is not None else after and after - 1
        return None if at is None else slice(at, at)
