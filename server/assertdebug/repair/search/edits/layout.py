"""Edits of whole statements, in the file's own indentation and line endings."""

import ast
import re
from collections.abc import Iterator

from assertdebug.repair.search.edits.mutation import Mutation, Rewriter, quoted
from assertdebug.values.text import TextEdit

SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Delete)


class Layout:
    def __init__(self, code: Rewriter) -> None:
        self._code = code
        self._source = code.source
        outer, inner = (code.source.indent(node.lineno) for node in (code.function, code.function.body[0]))
        self.step = inner[len(outer) :] or "    "

    def blocks(self) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
        """Each run of statements on lines of their own, with the node that holds it."""
        code = self._code
        for owner in [code.function, *code.every(ast.stmt, ast.ExceptHandler, ast.match_case)]:
            for name in ("body", "orelse", "finalbody"):
                block = code.body if owner is code.function and name == "body" else getattr(owner, name, None)
                if block and all(map(self.stands_alone, block)):
                    yield owner, block

    def stands_alone(self, statement: ast.stmt) -> bool:
        source = self._source
        start, end = self._code.extent(statement)
        before = source.text[source.offset(statement.lineno) : start]
        after = source.text[end : self.span(statement)[1]].strip()
        decorated = getattr(statement, "decorator_list", None)
        return not (before.strip() or decorated or self.is_elif(statement)) and after[:1] in ("", "#")

    def is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self._source.text.startswith("elif", self._code.extent(statement)[0])

    def span(self, first: ast.stmt, last: ast.stmt | None = None) -> tuple[int, int]:
        """The offsets of the statements' whole lines."""
        return self._source.offset(first.lineno), self._source.offset(((last or first).end_lineno or 0) + 1)

    def indent(self, statement: ast.stmt) -> str:
        return self._source.indent(statement.lineno)

    def name(self, statement: ast.stmt) -> str:
        """A statement as a title names it."""
        text = self._code.text(statement)
        return quoted(text.splitlines()[0] if hasattr(statement, "body") else text)

    def moved(self, statements: list[ast.stmt], indent: str, with_comments: bool = False) -> str:
        """The statements' lines at another depth, if wanted with the comments that lead up to them.

        The insides of strings stay as they are.
        """
        old = self.indent(statements[0])
        in_strings = {
            line
            for statement in statements
            for node in ast.walk(statement)
            if isinstance(node, ast.Constant | ast.JoinedStr) and self._code.text(node).endswith(('"""', "'''"))
            for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
        }
        first = self._first_comment(statements[0]) if with_comments else statements[0].lineno
        numbers = range(first, (statements[-1].end_lineno or 0) + 1)
        lines = ((number, self._source.line(number)) for number in numbers)
        return "".join(
            (indent + line[len(old) :] if line.strip() and line.startswith(old) and number not in in_strings else line)
            + self._source.newline
            for number, line in lines
        )

    def lines(self, indent: str, text: str) -> str:
        """New code as whole lines. In `text`, a leading tab stands for one level of depth."""
        return "".join(
            indent + self.step * (len(line) - len(line.lstrip("\t"))) + line.lstrip("\t") + self._source.newline
            for line in re.split(r"\r?\n", text)
        )

    def put_before(self, statement: ast.stmt, lines: str) -> TextEdit:
        """Goes above the comments that lead up to the statement."""
        start = self._source.offset(self._first_comment(statement))
        return TextEdit(start, start, lines)

    def _first_comment(self, statement: ast.stmt) -> int:
        """Its own line, where no comment leads up to it."""
        number = statement.lineno
        while self._source.line(number - 1).startswith(self.indent(statement) + "#"):
            number -= 1
        return number

    def put_after(self, statement: ast.stmt, lines: str) -> TextEdit:
        end = self.span(statement)[1]
        return TextEdit(end, end, lines if self._source.text[end - 1] in "\r\n" else self._source.newline + lines)

    def put_instead(self, statement: ast.stmt, lines: str, last: ast.stmt | None = None) -> TextEdit:
        return TextEdit(*self.span(statement, last), lines)

    def add_before(self, statement: ast.stmt, text: str, cost: float) -> Mutation:
        edit = self.put_before(statement, self.lines(self.indent(statement), text))
        return Mutation(cost, statement.lineno, f"Add {quoted(text)} before {self.name(statement)}", (edit,))

    def add_after(self, statement: ast.stmt, text: str, cost: float) -> Mutation:
        edit = self.put_after(statement, self.lines(self.indent(statement), text))
        return Mutation(cost, statement.lineno, f"Add {quoted(text)} after {self.name(statement)}", (edit,))

    def reword(self, statement: ast.stmt, text: str, cost: float) -> Mutation:
        """Another simple statement in this one's place."""
        return self._code.rewrite(statement, [TextEdit(*self._code.extent(statement), text)], cost)

    def put_under(self, statement: ast.stmt, header: str, cost: float, footer: str = "") -> Mutation:
        """The statement as the body of a new `if` or `try`."""
        indent = self.indent(statement)
        text = self.lines(indent, header) + self.moved([statement], indent + self.step)
        edit = self.put_instead(statement, text + (self.lines(indent, footer) if footer else ""))
        title = f"Put {self.name(statement)} under {quoted(f'{header} … {footer}' if footer else header)}"
        return Mutation(cost, statement.lineno, title, (edit,))
