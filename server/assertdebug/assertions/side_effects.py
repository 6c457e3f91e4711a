"""Reads an assertion for side effects. Only what is known to be harmless passes."""

import ast
import builtins
import math
from datetime import datetime, timedelta

from assertdebug.inputs.literals import parse_expression
from assertdebug.source.names import free_names, mutated

MAX_LENGTH = 300
_FUNCTION_NAMES = """abs all any bin bool bytes callable chr complex dict divmod enumerate filter float frozenset
hasattr hex id int isinstance len list map max min oct ord pow range repr reversed round set sorted str sum tuple type
zip Counter"""
_FUNCTIONS = frozenset(_FUNCTION_NAMES.split())
_METHODS = frozenset(
    {name for kind in (str, bytes, frozenset, int, float, math, datetime, timedelta) for name in dir(kind)}
    | {"get", "items", "keys", "values", "fullmatch"}
) - {"format", "format_map", "now", "today", "utcnow", "time"}
_EFFECTS = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)
_HELPER_STATEMENTS = (ast.Return, ast.If, ast.For, ast.While, ast.Assign, ast.AugAssign, ast.Break, ast.Continue)


def objection_to(expression: str, helpers: str = "", pure: frozenset[str] = frozenset()) -> str | None:
    """Why the assertion must not be used.

    `helpers` holds the functions that it calls, or `old_x = x` statements. It may also call those named in `pure`.
    """
    tree = parse_expression(expression)
    try:
        statements = ast.parse(helpers).body
    except (SyntaxError, ValueError):
        tree = None
    if tree is None:
        return "it is not valid Python"
    if len(expression) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH} characters"
    defined = {statement.name for statement in statements if isinstance(statement, ast.FunctionDef)} | pure
    if isinstance(tree, ast.Tuple) or not set(free_names(tree)) - _FUNCTIONS - defined:
        return "it does not depend on the function"
    objections = (_helper_objection(statement, defined) for statement in statements)
    return side_effect(tree, defined) or next(filter(None, objections), None)


def side_effect(tree: ast.AST, helpers: set[str] | frozenset[str] = frozenset()) -> str | None:
    for node in ast.walk(tree):
        match node:
            case _ if isinstance(node, _EFFECTS):
                return "it assigns, waits or yields"
            case ast.Attribute(attr=name) if name.startswith("__"):
                return f"it uses {name}"
            case ast.Name(id=name) if name.startswith("__"):
                return f"it uses {name}"
            case ast.Call(func=callee):
                passed = [keyword.value for keyword in node.keywords if keyword.arg in ("key", None)]
                passed += node.args[:1] if ast.unparse(callee) in ("map", "filter") else []
                if unknown := [other for other in (callee, *passed) if not _is_harmless(other, helpers)]:
                    return f"it calls {ast.unparse(unknown[0])}, which may have side effects"
    return None


def _is_harmless(callee: ast.expr, helpers: set[str] | frozenset[str]) -> bool:
    if isinstance(callee, ast.Name):
        return callee.id in _FUNCTIONS or callee.id in helpers
    return (
        callee.attr in _METHODS if isinstance(callee, ast.Attribute) else isinstance(callee, ast.Lambda | ast.Constant)
    )


def _helper_objection(helper: ast.stmt, helpers: set[str]) -> str | None:
    match helper:
        case ast.Assign(targets=[ast.Name(id=name)]) if name.startswith("old_"):
            return side_effect(helper.value)
        case ast.FunctionDef(decorator_list=[]) if not hasattr(builtins, helper.name):
            for node in ast.walk(helper):
                is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                if isinstance(node, ast.stmt) and node is not helper and not isinstance(node, _HELPER_STATEMENTS):
                    if not is_docstring:
                        return f"its helper has the statement `{ast.unparse(node).splitlines()[0]}`"
                elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                    return "its helper assigns to an attribute"
            return "its helper changes a container" if mutated(helper) else side_effect(helper, helpers)
    return "its helper is not a plain function"
