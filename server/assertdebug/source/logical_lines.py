"""Splits code into logical lines, which can be compared by meaning and moved to another indentation."""

import ast
import io
import token
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from assertdebug.values.text import SourceText

_LAYOUT = {token.NL, token.COMMENT, token.ENDMARKER}
# What a logical line needs around it to be parsed alone.
_SURROUNDINGS = (
    "{}",
    "{} pass",
    "if 1: pass\n{} pass",
    "if 1: pass\n{}",
    "try: pass\n{} pass",
    "{} pass\nfinally: pass",
    "{}\ndef f(): pass",
)


@dataclass(frozen=True)
class Word:
    """A token, as offsets in its logical line. A whole f-string is one word on every Python."""

    start: int
    end: int
    text: str

    @property
    def meaning(self) -> str:
        return meaning_of(f"({self.text})") if self.text[-1] in "'\"" or self.text[0].isdigit() else self.text


@dataclass(frozen=True)
class LogicalLine:
    """`above` is the comments and blank lines before it; `after` is the rest of its last line, with the ending."""

    line: int
    end_line: int
    depth: int
    above: str
    indent: str
    code: str
    after: str
    words: tuple[Word, ...]

    @cached_property
    def meaning(self) -> str:
        return meaning_of(self.code)

    def code_at(self, indent: str) -> str:
        """The code with its continuation lines moved to `indent`. The insides of strings stay as they are."""
        pieces: list[str] = []
        done = 0
        for word in self.words:
            pieces += (self.code[done : word.start].replace(f"\n{self.indent}", f"\n{indent}"), word.text)
            done = word.end
        return "".join(pieces)


def meaning_of(code: str) -> str:
    """Equal for logical lines that differ only in spacing, quotes, brackets and comments."""
    for surrounding in _SURROUNDINGS:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return surrounding + ast.dump(ast.parse(surrounding.format(code)))
        except SyntaxError:
            continue
    return code


def logical_lines(source: SourceText, first: int = 1, last: int | None = None) -> list[LogicalLine]:
    """The logical lines of whole statements that lie between two lines. The first has depth 0."""
    found: list[LogicalLine] = []
    spans: list[tuple[int, int]] = []
    depth, done = -1 if source.indent(first).strip("\f") else 0, source.offset(first)
    for kind, start, end in _tokens(source, first, last or len(source.lines)):
        if kind in (token.INDENT, token.DEDENT):
            depth += 1 if kind == token.INDENT else -1
        elif kind == token.NEWLINE and spans:
            found.append(_logical_line(source, spans, depth, done))
            spans, done = [], source.offset(found[-1].end_line + 1)
        elif kind not in _LAYOUT and kind != token.NEWLINE:
            spans.append((start, end))
    return found


def indent_unit(lines: list[LogicalLine]) -> str:
    """One level of indentation, as these lines write it."""
    steps = (b.indent.removeprefix(a.indent) for a, b in pairwise(lines) if b.depth > a.depth)
    return next(steps, "\t" if "\t" in lines[0].indent else "    ")


def _tokens(source: SourceText, first: int, last: int) -> Iterator[tuple[int, int, int]]:
    text = "".join(f"{source.line(number)}\n" for number in range(first, last + 1))
    nesting = start = 0
    for piece in tokenize.generate_tokens(io.StringIO(text).readline):
        name = token.tok_name[piece.type]
        if not nesting:
            start = source.offset(first + piece.start[0] - 1, piece.start[1])
        nesting += name.endswith("STRING_START") - name.endswith("STRING_END")
        if not nesting:
            yield piece.type, start, source.offset(first + piece.end[0] - 1, piece.end[1])


def _logical_line(source: SourceText, spans: list[tuple[int, int]], depth: int, done: int) -> LogicalLine:
    start, end = spans[0][0], spans[-1][1]
    line, end_line = source.position(start).line, source.position(end).line
    text, margin = source.text, source.offset(line)
    words = tuple(Word(left - start, right - start, text[left:right]) for left, right in spans)
    after = text[end : source.offset(end_line + 1)]
    return LogicalLine(line, end_line, depth, text[done:margin], text[margin:start], text[start:end], after, words)
