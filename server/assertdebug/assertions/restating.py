"""Tells an assertion that only says again what the code beside it says."""

import ast
import builtins
import re
from itertools import takewhile

from assertdebug.assertions import function_parts
from assertdebug.source.names import free_names, mutated, rebound
from assertdebug.source.syntax import FunctionNode, blocks_in, loops
from assertdebug.values.code import Assertion

_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Delete)


def restates(function: FunctionNode, assertion: Assertion) -> bool:
    """Whether the statements that every run takes straight before it mention all that it does."""
    if assertion.kind == "invariant":
        block = next(loop.body for loop in loops(function) if loop.lineno == assertion.line)
        straight = list(takewhile(_is_simple, reversed(block)))
    else:
        straight = _before_the_exit(function)
    spoken = _terms(assertion.expression)
    if _compares_the_result_with_itself(function, assertion):
        return True
    if assertion.origin == "model" and not re.search(r" (==|is|in) ", assertion.expression):
        return False  # `left >= 0` says more than `left -= taken`.
    for statement in straight:
        if not (setting := _set_by(statement) & spoken):
            continue
        read = _terms_in(statement)
        if isinstance(statement, ast.Return) and isinstance(statement.value, ast.Name):
            spoken = spoken - {"result"} | read
        elif spoken <= read | setting:
            return True
    return False


def _compares_the_result_with_itself(function: FunctionNode, assertion: Assertion) -> bool:
    """As `result is default` does, in front of `return default`."""
    main = function_parts.main_exit(function)
    returned = ast.unparse(main.value) if main and main.value else "result"
    comparisons = (node for node in ast.walk(ast.parse(assertion.expression)) if isinstance(node, ast.Compare))
    return any(
        {ast.unparse(one) for one in (node.left, *node.comparators)} == {"result", returned} for node in comparisons
    )


def _is_simple(statement: ast.stmt) -> bool:
    return isinstance(statement, _SIMPLE)


def _before_the_exit(function: FunctionNode) -> list[ast.stmt]:
    """Last first, as far back as the last branch or loop."""
    main = function_parts.main_exit(function)
    if main is None:
        return list(takewhile(_is_simple, reversed(function.body)))
    block = next(one for one in blocks_in(function) if main in one)
    return [main, *takewhile(_is_simple, reversed(block[: block.index(main)]))]


def _set_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Return):
        return {"result"}
    return rebound(ast.Module([statement], [])) | mutated(statement)


def _terms(expression: str) -> set[str]:
    """A value on entry counts as its variable."""
    terms = _terms_in(ast.parse(expression, mode="eval"))
    return {"result" if term.startswith("result.") else term for term in terms if not term.startswith("old_")}


def _terms_in(node: ast.AST) -> set[str]:
    """The variables, and the attributes that are read of them."""
    called = {one.func for one in ast.walk(node) if isinstance(one, ast.Call)}
    attributes = [one for one in ast.walk(node) if isinstance(one, ast.Attribute) and one not in called]
    owners = {ast.unparse(one.value) for one in attributes}
    names = {
        *free_names(node),
        *(
            one.id
            for one in ast.walk(node)
            if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store) and isinstance(node, ast.stmt)
        ),
    }
    return names - owners - set(dir(builtins)) | set(map(ast.unparse, attributes))
