"""Finds the function at the cursor by indentation.

Parsing a long file takes too long for every move of the cursor, and fails while the user is typing.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from assertdebug.source.discovery import may_hold_tests
from assertdebug.source.syntax import FunctionNode, body_without_docstring
from assertdebug.values.code import MARK
from assertdebug.values.text import SourceText

_HEADER = re.compile(r"[ \t\f]*(?:(?:async\s+)?(def)|class)\s+(\w+)")
_NO_STATEMENT = re.compile(r"\s*(?:$|[#)\]}])")
_COMMENT_OR_STRING = re.compile(
    r"#.*"
    r'|"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"""'
    r"|'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'''"
    r'|"(?:\\.|[^"\\\n])*"'
    r"|'(?:\\.|[^'\\\n])*'"
)
_PLACEHOLDER = re.compile(r"pass$|\.\.\.$|raise NotImplementedError\b")
# A line within brackets can look like the end of a function. So many of them are tried.
_MOST_FALSE_ENDS = 20


@dataclass(frozen=True)
class Function:
    source: SourceText
    line: int
    """The line of `def`."""

    @cached_property
    def qualname(self) -> str:
        headers = [_HEADER.match(self.source.line(line)) for line in (self.line, *_outer_lines(self.source, self.line))]
        return ".".join(header[2] for header in reversed(headers) if header)

    @cached_property
    def node(self) -> FunctionNode | None:
        """With the file's line numbers; None while it has a syntax error."""
        opening = "if 1:\n" if self.source.indent(self.line).strip("\f") else "\n"
        for _, end in zip(range(_MOST_FALSE_ENDS), self._possible_ends(), strict=False):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    tree = ast.parse(opening + "".join(self.source.lines[self.line - 1 : end]))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
            node = next((node for node in ast.walk(tree) if isinstance(node, FunctionNode)), None)
            return node and ast.increment_lineno(node, self.line - 2)
        return None

    @property
    def last_line(self) -> int:
        return (self.node and self.node.end_lineno) or next(self._possible_ends())

    @property
    def is_test(self) -> bool:
        return self.qualname.rpartition(".")[2].startswith("test") and may_hold_tests(self.source.path)

    @property
    def is_stub(self) -> bool:
        """It has a docstring, and nothing else but a placeholder."""
        if not self.node or not ast.get_docstring(self.node):
            return False
        return all(_PLACEHOLDER.match(ast.unparse(part)) for part in body_without_docstring(self.node))

    @property
    def has_added_assertions(self) -> bool:
        return any(MARK in text for text in self.source.lines[self.line : self.last_line])

    def _possible_ends(self) -> Iterator[int]:
        depth = _depth(self.source.line(self.line))
        for index, text in enumerate(_code_lines(self.source)[self.line :], self.line):
            if _depth(text) <= depth and not _NO_STATEMENT.match(text):
                yield index
        yield len(self.source.lines)


def function_at(source: SourceText, line: int) -> Function | None:
    """The innermost function around a line; its decorators count."""
    line = _past_decorators(source, min(line, len(source.lines)))
    candidates = [line, *_outer_lines(source, line)]
    # Within brackets, indentation says nothing.
    lines = _code_lines(source)
    candidates += next(([above] for above in range(line, 0, -1) if _HEADER.match(lines[above - 1])), [])
    functions = (Function(source, number) for number in candidates if _defines(source, number))
    return next((function for function in functions if line <= function.last_line), None)


def function_named(source: SourceText, qualname: str, near: int) -> Function | None:
    name = qualname.rpartition(".")[2]
    lines = [number for number, text in enumerate(_code_lines(source), 1) if name in text and _defines(source, number)]
    functions = (Function(source, line) for line in sorted(lines, key=lambda line: abs(line - near)))
    return next((function for function in functions if function.qualname == qualname), None)


def lines_of_code(source: SourceText) -> list[int]:
    """Those that are neither blank nor comments. In a string, no line is either."""
    lines = zip(source.lines, _code_lines(source), strict=True)
    return [
        number for number, (text, code) in enumerate(lines, 1) if code != text or text.lstrip()[:1] not in ("", "#")
    ]


@lru_cache(maxsize=4)
def _code_lines(source: SourceText) -> list[str]:
    """The lines, with those that continue a string left empty."""
    lines = list(source.lines)
    for token in _COMMENT_OR_STRING.finditer(source.text):
        if "\n" in token[0]:
            first, last = (source.position(offset).line for offset in token.span())
            lines[first:last] = [""] * (last - first)
    return lines


def _past_decorators(source: SourceText, line: int) -> int:
    """The header that `line` decorates, or else `line` itself. A decorator may take several lines."""
    lines = _code_lines(source)
    header = next((below for below in range(line + 1, len(lines) + 1) if _HEADER.match(lines[below - 1])), None)
    if header is None:
        return line
    depth = _depth(lines[header - 1])
    for number in range(header - 1, 0, -1):
        text = lines[number - 1]
        if _depth(text) > depth or _NO_STATEMENT.match(text):
            continue
        if not text.lstrip().startswith("@"):
            break
        if number <= line:
            return header
    return line


def _defines(source: SourceText, line: int) -> bool:
    header = _HEADER.match(_code_lines(source)[line - 1]) if line >= 1 else None
    return bool(header and header[1])


def _depth(text: str) -> int:
    text = text.lstrip("\f")
    return len(text) - len(text.lstrip(" \t"))


def _outer_lines(source: SourceText, line: int) -> Iterator[int]:
    """The lines above that are ever less indented."""
    lines = _code_lines(source)
    depth = float("inf") if line < 1 or _NO_STATEMENT.match(lines[line - 1]) else _depth(lines[line - 1])
    for number in range(line - 1, 0, -1):
        if depth == 0:
            return
        text = lines[number - 1]
        if _depth(text) < depth and not _NO_STATEMENT.match(text):
            depth = _depth(text)
            yield number
