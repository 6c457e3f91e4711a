"""All that a family of edits works with."""

from assertdebug.propose.mutations.layout import Layout
from assertdebug.propose.mutations.rewriting import Rewriter
from assertdebug.propose.mutations.scope import Scope
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Hints


class Workshop(Rewriter):
    def __init__(self, target: Target, facts: Facts | None = None, hints: Hints | None = None) -> None:
        super().__init__(target, facts, hints)
        self.scope = Scope(self)
        self.layout = Layout(self)
