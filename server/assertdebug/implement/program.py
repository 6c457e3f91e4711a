"""The code that has been written so far, and what is claimed of it."""

import ast
from dataclasses import dataclass, replace
from typing import ClassVar

from assertdebug.assertions.side_effects import objection_to
from assertdebug.implement.claims import Claim, claims_in, named, without_asserts
from assertdebug.source.rewriting import rewrite_function
from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import all_targets, function_node, relocate
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText


@dataclass(frozen=True)
class Program:
    """`stub` is the user's function as it was. `source` is their file with the new code, and none of its asserts."""

    stub: Target
    source: SourceText
    claims: tuple[Claim, ...] = ()
    wants_claims: ClassVar[bool] = True

    @property
    def main(self) -> Target:
        return relocate(self.stub, self.source)

    @property
    def subtasks(self) -> list[Target]:
        return _new_functions(self.stub, self.source)

    @property
    def code(self) -> str:
        return "\n".join(function.text for function in (*self.subtasks, self.main)).replace("\r\n", "\n").rstrip()

    def rewritten(self, written: SourceText) -> "Program":
        """Takes the function from a later version of the file, with only what it needs. Raises UnusableCode."""
        subtasks = _new_functions(self.stub, written)
        functions = [*subtasks, relocate(self.stub, written)]
        claims = [claim for function in functions for claim in claims_in(function, {f.name for f in subtasks})]
        harmless = [
            c for c in claims if self.wants_claims and not objection_to(c.assertion.expression, c.assertion.helpers)
        ]
        source = rewrite_function(self.stub, without_asserts(written, functions).text).after
        kept = dict.fromkeys(claim for claim in (*self.claims, *harmless) if named(source, claim.function))
        return replace(self, source=source, claims=tuple(kept))


def _new_functions(stub: Target, source: SourceText) -> list[Target]:
    known, every = {function.qualname for function in all_targets(stub.source)}, all_targets(source)
    new = [function for function in every if function.qualname not in known]
    holders = [*new, relocate(stub, source)]
    return [one for one in new if not any(other != one and other.holds(one.path, one.line) for other in holders)]


def is_unwritten(function: Target) -> bool:
    """Whether its body is only placeholders, or has `...` for its result."""
    body = body_without_docstring(function_node(function))
    left_open = any(isinstance(node, ast.Assign | ast.Return) and _is_ellipsis(node.value) for node in body)
    return left_open or all(map(_is_placeholder, body))


def _is_ellipsis(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def _is_placeholder(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return ast.unparse(statement).startswith("raise NotImplemented")
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom)
