"""Keeps a model's assertions apart from its code, so that each can be vetted, tried and withdrawn alone."""

import ast
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions import function_parts
from assertdebug.assertions.writing import starts_line, write_assertions
from assertdebug.source.names import free_names
from assertdebug.source.syntax import FunctionNode, extent, loops, parse
from assertdebug.source.targets import all_targets, function_node
from assertdebug.values.code import Assertion, Target
from assertdebug.values.text import SourceText, TextEdit


@dataclass(frozen=True)
class Claim:
    """An assertion about a function. An invariant names its loop by number, because mending moves the lines."""

    function: str
    assertion: Assertion
    loop: int = 0

    def __str__(self) -> str:
        return f"`{self.assertion.expression}` in {self.function}"


def claims_in(function: Target, checkers: Collection[str]) -> Iterator[Claim]:
    """Its leading asserts, those in a loop's body, and those just before it returns a variable.

    `checkers` names the module's functions that an assertion may take along as helpers.
    """
    node = function_node(function)
    offered = {top.name: top for top in parse(function.source).body if isinstance(top, FunctionNode)}

    def claim(kind: Assertion, test: ast.expr, loop: int = 0, result: str = "result") -> Claim:
        called = [name for name in free_names(test) if name in checkers and name != node.name]
        helpers = "\n".join(ast.unparse(offered[name]) for name in called if name in offered)
        expression = function_parts.renamed(ast.unparse(test), {result: "result"})
        return Claim(function.qualname, replace(kind, expression=expression, helpers=helpers), loop)

    for statement in function_parts.leading_asserts(node):
        yield claim(Assertion("input", "", origin="model"), statement.test)
    for number, loop in enumerate(loops(node)):
        for inner in loop.body:
            if isinstance(inner, ast.Assert):
                yield claim(Assertion("invariant", "", origin="model"), inner.test, number)
    *before, last = node.body
    if isinstance(last, ast.Return) and isinstance(last.value, ast.Name):
        for inner in before:
            is_late = all(isinstance(later, ast.Assert) for later in before[before.index(inner) :])
            if is_late and isinstance(inner, ast.Assert) and inner not in function_parts.leading_asserts(node):
                yield claim(Assertion("output", "", origin="model"), inner.test, result=last.value.id)


def without_asserts(source: SourceText, functions: Sequence[Target]) -> SourceText:
    edits = {edit for function in functions for edit in _removals(source, function_node(function))}
    return source.edited(edits)


def _removals(source: SourceText, function: FunctionNode) -> Iterator[TextEdit]:
    for block in (value for node in ast.walk(function) for value in vars(node).values() if isinstance(value, list)):
        for statement in (item for item in block if isinstance(item, ast.Assert)):
            last = statement.end_lineno or statement.lineno
            shares_line = any(other is not statement and other.lineno == last for other in block)
            must_stay = statement is block[0] and all(isinstance(other, ast.Assert) for other in block)
            if must_stay or shares_line or not starts_line(source, statement):
                yield TextEdit(*extent(source, statement), "pass")
            else:
                yield TextEdit(source.offset(statement.lineno), source.offset(last + 1), "")


def named(source: SourceText, qualname: str) -> Target | None:
    return next((function for function in reversed(all_targets(source)) if function.qualname == qualname), None)


def with_claims(source: SourceText, claims: Sequence[Claim]) -> SourceText:
    """A claim whose function or loop is gone is left out."""
    for qualname in dict.fromkeys(claim.function for claim in claims):
        if function := named(source, qualname):
            lines = dict(enumerate(loop.lineno for loop in loops(function_node(function))))
            placed = [replace(c.assertion, line=lines.get(c.loop, 0)) for c in claims if c.function == qualname]
            source = write_assertions(function, placed).after
    return source
