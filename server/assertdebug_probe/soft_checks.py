"""Makes each assertion of a test count by itself, so that one failure does not hide what the rest would say."""

import ast
import contextlib
import gc
import linecache
from collections.abc import Iterable
from types import CodeType, FunctionType

from assertdebug_probe.live_code import nested_code

CHECK = "__assertdebug_check__"
"""The built-in name of a function that takes a line and gives the context manager for a check there."""


class _Softener(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.stmt) and _is_check(node):
            opening = ast.Call(ast.Name(CHECK, ast.Load()), [ast.Constant(node.lineno)], [])
            return ast.copy_location(ast.With([ast.withitem(opening)], [node]), node)
        if isinstance(node, ast.expr) or (isinstance(node, ast.Try) and node.handlers):
            return node  # A test that catches exceptions may be counting on a failure.
        return self.generic_visit(node)


def _is_check(statement: ast.stmt) -> bool:
    call = statement.items[0].context_expr if isinstance(statement, ast.With) else getattr(statement, "value", None)
    if isinstance(statement, ast.Expr | ast.With) and isinstance(call, ast.Call):
        name: str = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        return name.startswith("assert") or name in ("raises", "warns")
    return isinstance(statement, ast.Assert)


def softened(tree: ast.Module, filename: str) -> CodeType:
    _Softener().visit(tree)
    return compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True, optimize=0)


def soften_functions(codes: Iterable[CodeType]) -> None:
    """Changes the live functions that run these codes. They also lose pytest's explanations, which are slow."""
    by_file: dict[str, set[CodeType]] = {}
    for code in codes:
        by_file.setdefault(code.co_filename, set()).add(code)
    replacements: dict[CodeType, CodeType] = {}
    for filename, wanted in by_file.items():
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            tree = ast.parse("".join(linecache.getlines(filename)))
            tree.body = _around(tree.body, {code.co_firstlineno for code in wanted})
            soft = {_identity(code): code for _, code in nested_code(softened(tree, filename))}
            replacements |= {code: soft[_identity(code)] for code in wanted if _identity(code) in soft}
    for function in gc.get_referrers(*replacements) if replacements else ():
        if type(function) is FunctionType and function.__code__ in replacements:
            function.__code__ = replacements[function.__code__]


def _identity(code: CodeType) -> tuple[object, ...]:
    return code.co_name, code.co_firstlineno, code.co_freevars


def _around(statements: list[ast.stmt], lines: set[int]) -> list[ast.stmt]:
    """Only the definitions that hold these lines: compiling the whole of a long test file would be slow."""
    kept = []
    for statement in statements:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        if any(first <= line <= (statement.end_lineno or first) for line in lines):
            if isinstance(statement, ast.ClassDef):
                statement.body = _around(statement.body, lines) or [ast.Pass()]
            kept.append(statement)
    return kept
