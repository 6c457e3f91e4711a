"""Which variables a function's other variables are computed from, and which are sure to be bound where it ends."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from assertdebug.assertions import function_parts
from assertdebug.source.names import free_names, names_used, read_by, roots, usage_of, written_by
from assertdebug.source.syntax import FunctionNode, blocks_in, own_nodes

_OF_LENGTHS = r"len\([\w.]+\)(?: (?:==|\+) len\([\w.]+\))+"


@lru_cache(maxsize=16)
def sources(function: FunctionNode) -> dict[str, set[str]]:
    """For each variable, and for "result", all that may flow into it or decide whether it is set. Order is ignored."""
    found: dict[str, set[str]] = {}
    for written, read in _steps(function, set()):
        for name in written:
            found.setdefault(name, {name}).update(read)
    for middle in found:
        for others in found.values():
            if middle in others:
                others |= found[middle]
    return found


def _steps(node: ast.AST, deciding: set[str]) -> Iterator[tuple[set[str], set[str]]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield {child.name}, names_used(child)
        elif isinstance(child, ast.stmt):
            read = deciding | read_by(child)
            yield {"result"} if isinstance(child, ast.Return) else written_by(child), read
            yield from _steps(child, read if isinstance(child, ast.If | ast.For | ast.While) else deciding)
        elif not isinstance(child, ast.expr):
            yield from _steps(child, deciding)


def may_depend_on(function: FunctionNode, line: int, expression: str) -> bool:
    """Whether it could matter to a claim which way the code goes at this line.

    What flows into both sides of an equation of lengths is taken to leave them equal.
    """
    flows = sources(function)
    named = {"result", *flows, *function_parts.parameter_names(function)} & set(free_names(ast.parse(expression)))
    upstream = [flows.get(name, {name}) for name in named]
    shared = set.intersection(*upstream) if upstream and re.fullmatch(_OF_LENGTHS, expression) else set()
    choice = _choice_at(function, line)
    if _grows_alike(choice) and "len(" in expression and " for " not in expression:
        return False
    nodes = list(ast.walk(choice))
    written = {name for node in nodes if isinstance(node, ast.stmt) for name in written_by(node)}
    written |= {name for node in nodes if isinstance(node, ast.Expr | ast.Delete) for name in names_used(node)}
    methods = (node.func for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute))
    written |= {name for method in methods for name in roots(method)}
    jumps = any(isinstance(node, ast.Break | ast.Continue | ast.Return) for node in nodes)
    return jumps or bool(written & (named | set().union(*upstream) - shared))


def _choice_at(function: FunctionNode, line: int) -> ast.stmt:
    """A way is known by a line in the statement that chooses, or by that of the last statement in one of its blocks."""
    statements = (node for node in (function, *own_nodes(function)) if isinstance(node, ast.stmt))
    *outer, inner = (node for node in statements if node.lineno <= line <= (node.end_lineno or 0))
    is_last = outer[1:] and any(block[-1] is inner for block in blocks_in(outer[-1]))
    return outer[-1] if is_last and inner.lineno == line else inner


def _grows_alike(choice: ast.AST) -> bool:
    """As in `if ...: out.append(a)`, `else: out.append(b)`."""
    match choice:
        case ast.If(body=[ast.Expr(ast.Call(func=one))], orelse=[ast.Expr(ast.Call(func=other))]):
            return ast.unparse(one) == ast.unparse(other) and ast.unparse(one).endswith(".append")
    return False


def bound_at_the_exit(function: FunctionNode) -> set[str]:
    main, found = function_parts.main_exit(function), set(function_parts.parameter_names(function))
    for block in blocks_in(function):
        holders = [at for at, statement in enumerate(block) if main and main in ast.walk(statement)]
        found |= _bound_by(block[: holders[0]]) if holders else set()
    found |= set() if main else _bound_by(function.body)
    return found - {node.id for node in own_nodes(function) if isinstance(node, ast.Name) and type(node.ctx) is ast.Del}


def _bound_by(block: list[ast.stmt]) -> set[str]:
    found: set[str] = set()
    for statement in block:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            found |= usage_of(statement).binds
        elif isinstance(statement, ast.If):
            found |= _bound_by(statement.body) & _bound_by(statement.orelse)
    return found
