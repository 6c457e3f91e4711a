"""Source text, places in it and edits of it. Every conversion between column units is here."""

import difflib
import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal

TextOrigin = Literal["user", "generated"]
"""Whose a text is. Any process that holds generated text is guarded."""

# str.splitlines also breaks at form feeds and U+2028; Python's parser and editors do not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_NEWLINE = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    """The lines of `text`, with their endings."""
    return _LINE.findall(text)


@dataclass(frozen=True, order=True)
class Position:
    """Lines count from 1; columns count code points from 0."""

    line: int
    column: int = 0


@dataclass(frozen=True, order=True)
class Span:
    start: Position
    end: Position


@dataclass(frozen=True, order=True)
class Location:
    path: Path
    line: int


@dataclass(frozen=True, order=True, slots=True)
class TextEdit:
    """Replaces the code points from offset `start` up to `end`."""

    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    """Insertions at one offset keep their given order."""
    pieces: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < done:
            raise ValueError(f"edits overlap at offset {edit.start}")
        pieces += (text[done : edit.start], edit.text)
        done = edit.end
    return "".join(pieces) + text[done:]


@dataclass(frozen=True)
class SourceText:
    """A file or a buffer, with its own line endings. A BOM is in `encoding` ("utf-8-sig"), not in `text`."""

    path: Path
    text: str
    encoding: str = "utf-8"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode("utf-8", "surrogatepass")).hexdigest()

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def newline(self) -> str:
        first = _NEWLINE.search(self.text)
        return first.group() if first else "\n"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    def line(self, number: int) -> str:
        """One line without its ending; empty past the end of the text."""
        return self.lines[number - 1].rstrip("\r\n") if 1 <= number <= len(self.lines) else ""

    def indent(self, number: int) -> str:
        line = self.line(number)
        return line[: len(line) - len(line.lstrip(" \t\f"))]

    def line_span(self, first: int, last: int | None = None) -> Span:
        """The code of these lines, without indentation."""
        last = last or first
        return Span(Position(first, len(self.indent(first))), Position(last, len(self.line(last).rstrip())))

    def offset(self, line: int, column: int = 0) -> int:
        return self._line_starts[min(line - 1, len(self.lines))] + column

    def ast_offset(self, line: int, utf8_column: int) -> int:
        """The offset of a position given by `ast` or astroid, which count UTF-8 bytes."""
        text = self.line(line)
        return self.offset(line, utf8_column if text.isascii() else len(text.encode()[:utf8_column].decode()))

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        if line > len(self.lines) and self.text and self.text[-1] not in "\r\n":
            line -= 1
        return Position(line, offset - self._line_starts[line - 1])

    def utf16_column(self, position: Position) -> int:
        """The column as LSP counts it."""
        return len(self.line(position.line)[: position.column].encode("utf-16-le", "surrogatepass")) // 2

    def with_newlines(self, text: str) -> str:
        """`text` with this file's line ending."""
        return _NEWLINE.sub(self.newline, text)

    def edited(self, edits: Iterable[TextEdit]) -> "SourceText":
        return replace(self, text=apply_edits(self.text, edits))


@dataclass(frozen=True)
class FileChange:
    """Edits of one file. They hold only for the exact text `before`; a new file's is empty."""

    before: SourceText
    edits: tuple[TextEdit, ...]

    @cached_property
    def after(self) -> SourceText:
        return self.before.edited(self.edits)

    def diff(self, name: str, context: int = 3) -> str:
        lines = difflib.unified_diff(self.before.lines, self.after.lines, f"a/{name}", f"b/{name}", n=context)
        return "".join(line if line[-1] in "\r\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)
