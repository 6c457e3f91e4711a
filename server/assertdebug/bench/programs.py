"""Reads the programs of a data set. Some of them do not parse."""

import ast
import difflib
import heapq
import re
import typing
import warnings
from collections.abc import Collection

from assertdebug.source.names import bound_by
from assertdebug.values.text import split_lines

_ASSUMED_MODULES = ("heapq", "itertools", "math", "re", "sys", "typing")
_ASSUMED_NAMES = {name: module.__name__ for module in (typing, heapq) for name in vars(module)["__all__"]}
_MOST_STATEMENTS = {"easy": 3, "medium": 8}
DIFFICULTIES = (*_MOST_STATEMENTS, "hard")


def tree_of(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def nodes_of(code: str) -> list[ast.AST]:
    tree = tree_of(code)
    return list(ast.walk(tree)) if tree else []


def calls_to(function: str, node: ast.AST) -> list[ast.Call]:
    calls = (call for call in ast.walk(node) if isinstance(call, ast.Call))
    return [call for call in calls if isinstance(call.func, ast.Name) and call.func.id == function]


def defines(code: str, function: str) -> bool:
    return bool(re.search(rf"^(async )?def {re.escape(function)}\s*\(", code, re.MULTILINE))


def docstring_of(code: str, function: str) -> str:
    """The first string in the function's body, even if an import comes before it."""
    for node in nodes_of(code):
        if isinstance(node, ast.FunctionDef) and node.name == function:
            values = (statement.value for statement in node.body if isinstance(statement, ast.Expr))
            return next((str(value.value) for value in values if isinstance(value, ast.Constant)), "")
    return ""


def with_assumed_imports(code: str, *users: str, provided: Collection[str] = ()) -> str:
    """Adds the common imports that `code`, or a text that runs in its module, uses and nothing provides."""
    nodes = nodes_of(code)
    names = (node for node in nodes + [node for user in users for node in nodes_of(user)] if isinstance(node, ast.Name))
    missing = sorted({node.id for node in names} - {_bound_name(node) for node in nodes} - set(provided))
    imports = [f"import {name}\n" for name in missing if name in _ASSUMED_MODULES]
    imports += [f"from {_ASSUMED_NAMES[name]} import {name}\n" for name in missing if name in _ASSUMED_NAMES]
    return "".join(imports) + code


def bound_at_top(code: str) -> set[str]:
    tree = tree_of(code)
    nodes: list[ast.AST] = [*tree.body] if tree else []
    nodes += [node for top in nodes if not _bound_name(top) for node in ast.iter_child_nodes(top)]
    return {name for node in nodes if (name := _bound_name(node))}


def _bound_name(node: ast.AST) -> str | None:
    """A parameter does not stand in for a module that the rest of the program uses."""
    return None if isinstance(node, ast.arg) else bound_by(node)


def without_trial_calls(code: str, function: str) -> str:
    """Blanks the calls and asserts that a model left under its function: a failing one stops the module's import."""
    tree, lines = tree_of(code), split_lines(code)
    for statement in tree.body if tree else []:
        if isinstance(statement, ast.Assert | ast.Expr) and calls_to(function, statement):
            for index in range(statement.lineno - 1, statement.end_lineno or statement.lineno):
                lines[index] = "\n"
    return "".join(lines)


def imported_packages(code: str) -> set[str]:
    nodes = nodes_of(code)
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {module.partition(".")[0] for module in modules}


def faulty_lines(program: str, reference: str) -> frozenset[int]:
    """The lines that the reference changes. For a line that it adds, those on either side."""
    numbered = [(number, line.rstrip()) for number, line in enumerate(split_lines(program), 1) if line.strip()]
    wanted = [line.rstrip() for line in split_lines(reference) if line.strip()]
    matcher = difflib.SequenceMatcher(None, [line for _, line in numbered], wanted, autojunk=False)
    return frozenset(
        number
        for tag, first, last, _, _ in matcher.get_opcodes()
        if tag != "equal"
        for number, _ in (numbered[max(0, first - 1) : last + 1] if tag == "insert" else numbered[first:last])
    )


def difficulty(reference: str) -> str:
    """The data sets do not grade their tasks, so this goes by the length of the reference solution."""
    statements = sum(
        isinstance(node, ast.stmt)
        and not isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in nodes_of(reference)
    )
    return next((name for name, most in _MOST_STATEMENTS.items() if statements <= most), "hard")
