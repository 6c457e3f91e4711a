"""What the decomposer knows of one function: its blocks, its flow, and its lines of code and comment."""

import ast
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from assertdebug.decompose.liveness import Flow
from assertdebug.source.syntax import SCOPES, body_without_docstring, is_try, own_nodes
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target


@dataclass(frozen=True, eq=False)
class Suite:
    """A list of statements, with the statements and clauses around it, outermost first."""

    statements: Sequence[ast.stmt]
    around: tuple[ast.AST, ...]

    @property
    def owner(self) -> ast.stmt | None:
        return next((node for node in reversed(self.around) if isinstance(node, ast.stmt)), None)


@dataclass(frozen=True)
class Region:
    """Consecutive statements of one suite."""

    suite: Suite
    start: int
    stop: int

    @cached_property
    def statements(self) -> Sequence[ast.stmt]:
        return self.suite.statements[self.start : self.stop]

    @property
    def first_line(self) -> int:
        return first_line(self.statements[0])

    @property
    def last_line(self) -> int:
        return last_line(self.statements[-1])

    @property
    def is_whole_suite(self) -> bool:
        return len(self.statements) == len(self.suite.statements)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Everything in it that runs in the function's own scope."""
        return [node for statement in self.statements for node in nodes_in(statement)]

    def has(self, *kinds: type[ast.AST]) -> bool:
        return any(not _kinds_in(statement).isdisjoint(kinds) for statement in self.statements)


class Outline:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.source = target.source
        self.function = function_node(target)
        self.body = body_without_docstring(self.function)
        self.comments: dict[int, str] = {}
        """The text of comments that have a line to themselves."""
        self.string_lines: set[int] = set()
        """Lines that begin inside a string, whose indentation is data."""
        self._read_tokens()

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.target)

    @cached_property
    def suites(self) -> list[Suite]:
        """Every suite but those under `finally`, which the flow graph holds several times over."""
        return list(_suites(self.body, ()))

    @cached_property
    def size(self) -> int:
        """Lines of code in the body."""
        return self.code_lines(first_line(self.body[0]), self.target.last_line) if self.body else 0

    def code_lines(self, first: int, last: int) -> int:
        counts = self._code_lines_above
        start, end = (min(max(0, line - self.target.first_line), len(counts) - 1) for line in (first, last + 1))
        return max(0, counts[end] - counts[start])

    @cached_property
    def _code_lines_above(self) -> list[int]:
        lines = range(self.target.first_line, self.target.last_line + 1)
        return [0, *accumulate(not self.is_filler(line) for line in lines)]

    def is_filler(self, line: int) -> bool:
        return line in self.comments or not (self.source.line(line).strip() or line in self.string_lines)

    def heading_start(self, line: int) -> int:
        """The first line of the comment right above `line`, or `line` itself."""
        indent = self.source.indent(line)
        while line - 1 in self.comments and len(self.source.indent(line - 1)) <= len(indent):
            line -= 1
        return line

    def heading(self, line: int) -> str:
        """The comment above `line`. A line of it that starts with a capital starts a sentence."""
        lines = (self.comments[number] for number in range(self.heading_start(line), line))
        return "".join(f"{'.' * text[:1].isupper()} {text}" for text in lines).lstrip(". ")

    def lines_of(self, region: Region) -> range:
        """The region's lines, with the comments that belong to it."""
        depth = len(self.source.indent(region.first_line)) + (region.stop < len(region.suite.statements))
        last = region.last_line
        while last + 1 in self.comments and len(self.source.indent(last + 1)) >= depth:
            last += 1
        return range(self.heading_start(region.first_line), last + 1)

    def _read_tokens(self) -> None:
        shift = self.target.first_line - 1
        lines = (self.source.line(number) + "\n" for number in range(shift + 1, self.target.last_line + 1))
        opened: list[int] = []
        for token in tokenize.generate_tokens(lambda: next(lines, "")):
            kind, first, last = tokenize.tok_name[token.type], token.start[0] + shift, token.end[0] + shift
            if kind == "COMMENT" and not token.line[: token.start[1]].strip():
                self.comments[first] = token.string.lstrip("#").strip()
            elif kind.endswith("STRING_START"):
                opened.append(first)
            elif kind == "STRING" or kind.endswith("STRING_END"):
                self.string_lines.update(range((first if kind == "STRING" else opened.pop()) + 1, last + 1))


def main_statement(region: Region, share: float = 0.6) -> ast.stmt | None:
    """The statement that takes up most of the region, if one does."""
    main = max(region.statements, key=lambda statement: last_line(statement) - statement.lineno)
    return main if last_line(main) - main.lineno + 1 >= share * (region.last_line - region.first_line + 1) else None


def first_line(statement: ast.stmt) -> int:
    return min([statement.lineno, *(decorator.lineno for decorator in getattr(statement, "decorator_list", ()))])


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


@lru_cache(maxsize=1024)
def nodes_in(statement: ast.stmt) -> tuple[ast.AST, ...]:
    return (statement,) if isinstance(statement, SCOPES) else (statement, *own_nodes(statement))


@lru_cache(maxsize=1024)
def _kinds_in(statement: ast.stmt) -> frozenset[type[ast.AST]]:
    return frozenset(map(type, nodes_in(statement)))


def _suites(statements: Sequence[ast.stmt], around: tuple[ast.AST, ...]) -> Iterator[Suite]:
    if statements:
        yield Suite(statements, around)
    for statement in statements:
        if isinstance(statement, SCOPES):
            continue
        yield from _suites(getattr(statement, "body", ()), (*around, statement))
        for clause in statement.handlers if is_try(statement) else getattr(statement, "cases", ()):
            yield from _suites(clause.body, (*around, statement, clause))
        yield from _suites(getattr(statement, "orelse", ()), (*around, statement))
