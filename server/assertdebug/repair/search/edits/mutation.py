"""Edits of a function's expressions, with just the brackets that they need, and their titles."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from assertdebug.repair.search.edits.function_text import Code, Located
from assertdebug.repair.search.edits.terms import Term, level_needed, level_of
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Hints
from assertdebug.values.text import TextEdit

_OPERATOR = re.compile(r"#[^\r\n]*|((?:is\s+not|not\s+in|[^\s()\\#])+)")


class Mutation(NamedTuple):
    """`cost` is roughly minus the logarithm of how often this edit is the fix; `line` is the code that it bears on."""

    cost: float
    line: int
    title: str
    edits: tuple[TextEdit, ...]


def quoted(text: str) -> str:
    """Code, shortened for a title."""
    if "\n" in text or "\r" in text:
        text = " ".join(text.split())
    return f"`{text}`" if len(text) <= 60 else f"`{text[:36]}…{text[-23:]}`"


def _parses(expression: str) -> bool:
    try:
        ast.parse(expression, mode="eval")
    except (SyntaxError, ValueError):
        return False
    return True


class Rewriter(Code):
    def __init__(self, target: Target, facts: Facts | None = None, hints: Hints | None = None) -> None:
        super().__init__(target, facts, hints)
        self._slots: dict[ast.expr, tuple[int, int, int]] = {}

    def slot(self, node: ast.expr) -> tuple[int, int, int]:
        """The offsets of `node` with the brackets that it needs, and how tightly its replacement must bind."""
        if node not in self._slots:
            start, end = self.extent(node)
            needed = level_needed(node, self.parents[node])
            text = self.source.text
            if level_of(node) < needed and text[start - 1] + text[end : end + 1] == "()":
                if isinstance(node, ast.Tuple) or text[start - 2].isalnum() or "\n" in text[start:end]:
                    needed = needed if isinstance(node, ast.Tuple) else 1
                else:
                    start, end = start - 1, end + 1
            self._slots[node] = start, end, needed
        return self._slots[node]

    def edit(self, node: ast.expr, new: Term) -> TextEdit:
        start, end, needed = self.slot(node)
        text = new.at(needed)
        if "\n" in text and self._is_exposed(node) and not _parses(text):
            text = f"({text})"  # Its line breaks were inside brackets that it has lost.
        parent = self.parents[node]
        if isinstance(node, ast.GeneratorExp) and isinstance(parent, ast.Call) and self.extent(parent)[1] == end:
            text = f"({text})"  # A lone generator shares its brackets with the call.
        return TextEdit(start, end, text)

    def _is_exposed(self, node: ast.expr) -> bool:
        """Whether no bracket is open where its slot starts."""
        before = self.source.text[self.extent(self.statement_of(node))[0] : self.slot(node)[0]]
        return sum(map(before.count, "([{")) <= sum(map(before.count, ")]}"))

    def replace(self, node: ast.expr, new: Term | str, cost: float) -> Mutation:
        new = Term(new) if isinstance(new, str) else new
        return self.rewrite(self._context(node), [self.edit(node, new)], cost, node.lineno)

    def _context(self, node: ast.expr) -> Located:
        """A bare name or number says little in a title, so it is shown with what surrounds it."""
        parent = self.parents[node]
        if isinstance(node, ast.Name | ast.Constant | ast.UnaryOp) or self.slot(node)[:2] != self.extent(node):
            while isinstance(parent, ast.Slice | ast.FormattedValue | ast.Starred):
                parent = self.parents[parent]
            is_simple = isinstance(parent, ast.expr | ast.keyword | ast.Assign | ast.AugAssign | ast.Return)
            if is_simple and isinstance(parent, Located) and len(self.text(parent)) <= 50:
                return parent
        return node

    def rewrite(self, node: Located, edits: Iterable[TextEdit], cost: float, line: int = 0) -> Mutation:
        """Edits within `node`, titled with its text before and after."""
        ordered = tuple(sorted(edits))
        start, end = self.extent(node)
        if isinstance(node, ast.stmt) and hasattr(node, "body"):
            end = ordered[-1].end
        start, end = min(start, ordered[0].start), max(end, ordered[-1].end)
        text, done, new = self.source.text, start, ""
        for edit in ordered:
            new += text[done : edit.start] + edit.text
            done = edit.end
        title = f"Change {quoted(text[start:end])} to {quoted(new + text[done:end])}"
        return Mutation(cost, line or node.lineno, title, ordered)

    def operator_edit(self, left: ast.expr, right: ast.expr, symbol: str) -> TextEdit:
        """Replaces the operator between two operands, whatever brackets and comments lie around it."""
        start, end = self.extent(left)[1], self.extent(right)[0]
        found = next(match for match in _OPERATOR.finditer(self.source.text, start, end) if match.group(1))
        if symbol[:1].isalpha() and not self.source.text[found.start() - 1].isspace():
            symbol = f" {symbol} "
        return TextEdit(found.start(), found.end(), symbol)

    def exchange(self, first: ast.expr, second: ast.expr) -> list[TextEdit]:
        return [self.edit(first, self.term(second)), self.edit(second, self.term(first))]

    def without(self, items: list[Located], index: int) -> TextEdit:
        """Removes one of several items that commas separate."""
        spans = [self.bracketed(item) if len(items) > 1 else self.extent(item) for item in items]
        if index + 1 < len(items):
            return TextEdit(spans[index][0], spans[index + 1][0], "")
        return TextEdit(spans[index - 1][1] if index else spans[0][0], spans[index][1], "")
