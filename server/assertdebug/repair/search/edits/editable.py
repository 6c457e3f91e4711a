"""All that a family of edits works with."""

from assertdebug.repair.search.edits.layout import Layout
from assertdebug.repair.search.edits.mutation import Rewriter
from assertdebug.repair.search.edits.scope import Scope
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Hints


class EditableFunction(Rewriter):
    def __init__(self, target: Target, facts: Facts | None = None, hints: Hints | None = None) -> None:
        super().__init__(target, facts, hints)
        self.scope = Scope(self)
        self.layout = Layout(self)
