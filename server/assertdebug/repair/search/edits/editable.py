"""All that a family of edits works with."""

import ast
from collections.abc import Mapping
from functools import cached_property

from assertdebug.repair.search.edits.layout import Layout
from assertdebug.repair.search.edits.mutation import Rewriter
from assertdebug.repair.search.edits.scope import Scope
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Hints

MAX_LIKELY_STATEMENTS = 120
MAX_LIKELY_VALUES = 1000


class EditableFunction(Rewriter):
    """`suspicion` ranks its lines, which matters only in a long function."""

    def __init__(
        self,
        target: Target,
        facts: Facts | None = None,
        hints: Hints | None = None,
        suspicion: Mapping[int, float] | None = None,
    ) -> None:
        super().__init__(target, facts, hints)
        self.scope = Scope(self)
        self.layout = Layout(self)
        self._suspicion = suspicion or {}

    @cached_property
    def likely(self) -> frozenset[ast.stmt]:
        """Where the large families work: the most suspicious statements that ran, and among equals the last."""
        return self.likeliest(MAX_LIKELY_STATEMENTS)

    def likeliest(self, count: int) -> frozenset[ast.stmt]:
        asserts = (node for _, block in self.layout.blocks() for node in block if isinstance(node, ast.Assert))
        ran = [*self.reached(ast.stmt), *filter(self.ran, asserts)]
        ranked = sorted(ran, key=lambda node: (self._suspicion.get(node.lineno, 0.0), node.lineno))
        return frozenset([self.function, *ranked[-count:]])

    @cached_property
    def likely_values(self) -> list[ast.expr]:
        return [node for node in self.values if self.statement_of(node) in self.likely][-MAX_LIKELY_VALUES:]
