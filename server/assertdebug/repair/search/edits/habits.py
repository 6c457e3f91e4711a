"""What one file is in the habit of doing: to a value, with a call, beside a test or an item, and around a statement."""

import ast
import contextlib
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from assertdebug.source.names import free_names, loaded_names
from assertdebug.source.syntax import JUMPS, FunctionNode, body_without_docstring, called_name, parse, text_of
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText

_LONGEST = 70
_MOST_LINES = 8
_MOST_SIBLINGS = 8
_STEPS = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete)


class Habit(NamedTuple):
    """`text` goes after something, and `opening` before it. `needs` are the names that they read."""

    text: str
    needs: frozenset[str]
    opening: str = ""


class Step(NamedTuple):
    """A statement, with the headings of those beside it. At a block's start, `after` is that of its owner."""

    text: str
    needs: frozenset[str]
    after: str
    before: str
    line: int
    is_a_guard: bool


_Habits = defaultdict[str, Counter[Habit]]


class Habits:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self.wrappers: _Habits = defaultdict(Counter)
        """By the last word of the value that they wrap."""
        self.arguments: _Habits = defaultdict(Counter)
        """By the name that is called."""
        self.clauses: _Habits = defaultdict(Counter)
        self.items: _Habits = defaultdict(Counter)
        self.steps: list[Step] = []
        self.helpers: Counter[str] = Counter()
        """How often the result of each function of one argument is used."""
        nodes: list[ast.AST] = []
        with contextlib.suppress(RunError):
            nodes += ast.walk(parse(source))
        unused = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Call):
                self._note_call(node, node not in unused)
            elif isinstance(node, ast.BoolOp):
                self._note_siblings(self.clauses, node.values, "and" if isinstance(node.op, ast.And) else "or")
            elif isinstance(node, ast.Tuple | ast.List | ast.Set):
                self._note_siblings(self.items, node.elts, "")
            elif isinstance(node, FunctionNode):
                self._note_block("", body_without_docstring(node))

    def _is_short(self, node: ast.expr | ast.keyword) -> bool:
        return node.lineno == node.end_lineno and (node.end_col_offset or 0) - node.col_offset <= _LONGEST

    def _note_call(self, call: ast.Call, is_used: bool) -> None:
        is_near = isinstance(call.func, ast.Name) or getattr(getattr(call.func, "value", None), "id", "") == "self"
        if is_used and is_near and len(call.args) == 1 and not call.keywords:
            self.helpers[ast.unparse(call.func)] += 1
        given: list[ast.expr | ast.keyword] = [*call.args[1:][-1:], *call.keywords]
        for one in filter(self._is_short, given):
            self.arguments[called_name(call)][Habit(text_of(self._source, one), frozenset(free_names(one)))] += 1
        for value in [*call.args[:1], getattr(call.func, "value", None)] if is_used and self._is_short(call) else ():
            if value and (word := last_word(value)):
                text = text_of(self._source, call)
                start, end = (value.col_offset - call.col_offset, (value.end_col_offset or 0) - call.col_offset)
                needs = frozenset(free_names(call)).difference(free_names(value))
                if text.isascii():
                    self.wrappers[word][Habit(text[end:], needs, text[:start])] += 1

    def _note_siblings(self, habits: _Habits, nodes: Sequence[ast.expr], joiner: str) -> None:
        short = list(filter(self._is_short, nodes)) if len(nodes) <= _MOST_SIBLINGS else []
        for one, other in permutations(short, 2):
            habit = Habit(text_of(self._source, other), frozenset(free_names(other)), joiner)
            habits[ast.unparse(one)][habit] += 1

    def _note_block(self, owner: str, block: Sequence[ast.stmt]) -> None:
        headings = [owner, *map(heading_of, block), ""]
        for at, statement in enumerate(block):
            is_a_branch = isinstance(statement, ast.If) and not statement.orelse
            last = statement.end_lineno or 0
            if (is_a_branch or isinstance(statement, _STEPS)) and last - statement.lineno < _MOST_LINES:
                text = textwrap.dedent(self._source.indent(statement.lineno) + text_of(self._source, statement))
                is_a_guard = isinstance(statement, ast.If) and isinstance(statement.body[-1], JUMPS)
                needs = frozenset(loaded_names(statement))
                self.steps.append(Step(text, needs, headings[at], headings[at + 2], statement.lineno, is_a_guard))
            if not isinstance(statement, FunctionNode | ast.ClassDef):
                self._note_block(headings[at + 1], getattr(statement, "body", ()))
                self._note_block("", getattr(statement, "orelse", ()))


def heading_of(statement: ast.stmt) -> str:
    match statement:
        case ast.If(test=head) | ast.While(test=head) | ast.For(iter=head):
            return f"{type(statement).__name__} {ast.unparse(head)}"
    return "" if hasattr(statement, "body") or hasattr(statement, "cases") else ast.unparse(statement)


def last_word(node: ast.expr) -> str:
    word = str(getattr(node, "id", None) or getattr(node, "attr", "")).lstrip("_")
    return "" if word in ("self", "cls") else word


@lru_cache(maxsize=32)
def habits_of(source: SourceText) -> Habits:
    return Habits(source)
