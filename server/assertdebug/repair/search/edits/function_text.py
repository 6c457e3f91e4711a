"""A function that is being edited: its nodes, their text, and what is known of them."""

import ast
import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from assertdebug.repair.search.edits.terms import ATOM, OPPOSITES, SYMBOLS, Term, level_of
from assertdebug.source.syntax import FunctionNode, body_without_docstring, extent
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Hints, Oddities, Place, Shape

Node = TypeVar("Node", bound=ast.AST)
Placed = TypeVar("Placed", bound=ast.expr | ast.stmt)
Located = ast.expr | ast.stmt | ast.keyword
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
_NEAR = 150
_CLOSING = re.compile(r"\s*\)")
_UNEDITED_FIELDS = ("annotation", "returns", "decorator_list", "type_params", "pattern", "format_spec")


def place_of(node: ast.expr | ast.stmt) -> Place:
    return node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0


def around(nodes: Sequence[Placed], line: int, last_line: float = math.inf) -> list[Placed]:
    """Of nodes in the order of their lines, those near `line`, nearest first. A long function costs no more."""
    middle, end = (bisect_right(nodes, at, key=lambda node: node.lineno) for at in (min(line, last_line), last_line))
    near = nodes[max(0, middle - _NEAR) : min(end, middle + _NEAR)]
    return sorted(near, key=lambda node: abs(node.lineno - line))


class Code:
    def __init__(self, target: Target, facts: Facts | None = None, hints: Hints | None = None) -> None:
        self.source = target.source
        self.function = function_node(target)
        self.facts = facts or Facts()
        self.hints = hints or Hints()
        self.parents: dict[ast.AST, ast.AST] = {}
        self._terms: dict[ast.expr, Term] = {}
        self._by_type: dict[tuple[bool, tuple[type, ...]], list[Any]] = {}
        self._visit(self.function)

    def _visit(self, parent: ast.AST) -> None:
        docstring = parent.body[0] if isinstance(parent, FunctionNode) and ast.get_docstring(parent) else None
        for name, value in ast.iter_fields(parent):
            if name in _UNEDITED_FIELDS:
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and child is not docstring and self._is_editable(child, parent):
                    self.parents[child] = parent
                    self._visit(child)

    def _is_editable(self, node: ast.AST, parent: ast.AST) -> bool:
        if isinstance(parent, ast.JoinedStr):
            return isinstance(node, ast.FormattedValue)
        if isinstance(parent, ast.FormattedValue) and isinstance(node, ast.expr):
            # Before Python 3.12, positions inside an f-string can be wrong.
            try:
                return ast.dump(ast.parse(self.text(node), mode="eval").body) == ast.dump(node)
            except (SyntaxError, ValueError):
                return False
        return not isinstance(node, ast.Assert | ast.expr_context)

    def every(self, *types: type[Node]) -> list[Node]:
        """The nodes of these types, whether or not they ran."""
        return self._of_types(types, only_reached=False)

    def reached(self, *types: type[Node]) -> list[Node]:
        """The nodes of these types that a failing check ran: no other can be at fault."""
        return self._of_types(types, only_reached=True)

    def _of_types(self, types: tuple[type[Node], ...], only_reached: bool) -> list[Node]:
        if (only_reached, types) not in self._by_type:
            nodes = self._reached if only_reached else self.parents
            self._by_type[only_reached, types] = [node for node in nodes if isinstance(node, types)]
        return self._by_type[only_reached, types]

    @cached_property
    def _reached(self) -> list[ast.AST]:
        return [node for node in self.parents if self.ran(node)]

    def ran(self, node: ast.AST) -> bool:
        if self.facts.reached is None or node is self.function:
            return True
        if isinstance(node, ast.stmt) or (isinstance(node, ast.expr) and place_of(node) in self.facts.expressions):
            return place_of(node) in self.facts.reached
        return self.ran(self.parents[node])

    @cached_property
    def values(self) -> list[ast.expr]:
        """The reached expressions that are read for their value."""
        return [node for node in self.reached(ast.expr) if self._is_value(node)]

    def _is_value(self, node: ast.expr) -> bool:
        parent = self.parents[node]
        return not (
            isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            or isinstance(node, ast.Slice | ast.Starred | ast.FormattedValue | ast.Lambda | ast.Yield | ast.YieldFrom)
            or isinstance(parent, ast.Expr | ast.Raise | ast.ExceptHandler)
            or (isinstance(parent, ast.Call) and parent.func is node)
            or (isinstance(parent, ast.UnaryOp) and isinstance(node, ast.Constant))
        )

    @cached_property
    def conditions(self) -> list[ast.expr]:
        """The reached expressions that decide something: whole tests, and truth values that are returned or kept."""
        return [
            node
            for node in self.values
            if self.is_test(node)
            or (isinstance(self.parents[node], ast.Return | ast.Assign | ast.Lambda) and self.is_truth(node))
            or (isinstance(self.parents[node], COMPREHENSIONS) and self.is_truth(node))
        ]

    def is_test(self, node: ast.expr) -> bool:
        parent = self.parents[node]
        return getattr(parent, "test", None) is node or (isinstance(parent, ast.comprehension) and node in parent.ifs)

    def is_changed_in_place(self, node: ast.expr) -> bool:
        """As `items` is in `items.append(x)` and `items[0] = x`. A copy or a conversion of it would lose the change."""
        parent = self.parents[node]
        if getattr(parent, "value", None) is not node or not isinstance(parent, ast.Attribute | ast.Subscript):
            return False
        call = self.parents[parent]
        is_called = isinstance(call, ast.Call) and call.func is parent
        return not isinstance(parent.ctx, ast.Load) or (is_called and isinstance(self.parents[call], ast.Expr))

    def is_truth(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Compare) or self.shape(node).kinds == {"bool"}

    @property
    def body(self) -> list[ast.stmt]:
        return body_without_docstring(self.function)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def loop_of(self, node: ast.AST) -> ast.For | ast.AsyncFor | ast.While | None:
        outer = next((outer for outer in self.ancestors(node) if isinstance(outer, (*LOOPS, FunctionNode))), None)
        return outer if isinstance(outer, LOOPS) else None

    def shape(self, node: ast.expr) -> Shape:
        if isinstance(node, ast.Constant):
            return Shape(frozenset({"None" if node.value is None else type(node.value).__name__}))
        seen = self.facts.expressions.get(place_of(node))
        if (seen is None or not seen.kinds) and isinstance(node, ast.Name):
            seen = self.facts.variables.get(node.id)
        return seen or Shape()

    def odd_values(self, node: ast.expr) -> tuple[str | int, ...]:
        return self.facts.oddities.get(place_of(node), Oddities()).values

    def odd_marks(self, node: ast.expr) -> tuple[str, ...]:
        return self.facts.oddities.get(place_of(node), Oddities()).marks

    def extent(self, node: Located) -> tuple[int, int]:
        return extent(self.source, node)

    def text(self, node: Located) -> str:
        start, end = self.extent(node)
        return self.source.text[start:end]

    def term(self, node: ast.expr) -> Term:
        if node not in self._terms:
            text = self.text(node)
            bracketed = isinstance(node, ast.Tuple) and (not node.elts or self._starts_before(node, node.elts[0]))
            self._terms[node] = Term(text, ATOM if bracketed and text.endswith(")") else level_of(node))
        return self._terms[node]

    def _starts_before(self, outer: ast.expr, inner: ast.expr) -> bool:
        return self.extent(outer)[0] < self.extent(inner)[0] and self.bracketed(inner)[0] != self.extent(outer)[0]

    def opposite(self, node: ast.expr) -> Term:
        """The negation of a condition, as one would write it."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self.term(node.operand)
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            return self.term(node.left).join(OPPOSITES[SYMBOLS[type(node.ops[0])]], self.term(node.comparators[0]))
        return self.term(node).negated()

    def bracketed(self, node: Located) -> tuple[int, int]:
        """The offsets of `node` with all the brackets around it. Not for the lone argument of a call."""
        start, end = self.extent(node)
        text = self.source.text
        while (closing := _CLOSING.match(text, end)) and (
            before := text[max(0, start - 200) : start]
        ).rstrip().endswith("("):
            start, end = start - len(before) + len(before.rstrip()) - 1, closing.end()
        return start, end
