"""The statements in which two texts of a function differ, whatever their layout."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher

from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.code import Target

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_RUN_NOTHING = (ast.Global, ast.Nonlocal, ast.Try)


def changed_statements(function: Target, other: Target | None) -> list[range]:
    """The lines of each that `other` lacks. Of a compound statement, those of its heading."""
    own = list(statements_of(function))
    theirs = [meaning for meaning, _ in statements_of(other)] if other else []
    matcher = SequenceMatcher(None, [meaning for meaning, _ in own], theirs, autojunk=len(own) > 1000)
    changed = (own[first:last] for tag, first, last, _, _ in matcher.get_opcodes() if tag != "equal")
    return [lines for run in changed for _, lines in run]


def changed_offsets(function: Target, other: Target) -> frozenset[int]:
    """As an outcome counts its lines."""
    start = outermost(function).line
    return frozenset(line - start for lines in changed_statements(function, other) for line in lines)


def statements_of(function: Target) -> Iterator[tuple[str, range]]:
    """What each says and how deep it lies, with its lines."""
    for statement in body_without_docstring(function_node(function)):
        yield from _headings(statement, "")


def _headings(node: ast.AST, depth: str) -> Iterator[tuple[str, range]]:
    parts = [value for name, value in ast.iter_fields(node) if name not in _BLOCKS]
    inner = [one for part in parts for one in (part if isinstance(part, list) else [part])]
    placed = [one for part in inner if isinstance(part, ast.AST) for one in ast.walk(part) if hasattr(one, "lineno")]
    is_compound = any(isinstance(getattr(node, name, None), list) for name in _BLOCKS)
    placed += [node] * (not is_compound)
    first = min(getattr(one, "lineno", 1 << 30) for one in (node, *placed))
    last = max([first, *(getattr(one, "end_lineno", 0) for one in placed)])
    is_inert = isinstance(node, ast.Expr | ast.AnnAssign) and isinstance(node.value, ast.Constant | None)
    if not (isinstance(node, _RUN_NOTHING) or (is_inert and not (isinstance(node, ast.AnnAssign) and node.value))):
        meaning = [ast.dump(one) if isinstance(one, ast.AST) else one for one in inner]
        yield f"{depth}{type(node).__name__}{meaning}", range(first, last + 1)
    for name in _BLOCKS if is_compound else ():
        for child in getattr(node, name, ()):
            yield from _headings(child, f"{depth}{name} ")
