"""Rewrites the assertions of an example or a test, in one of two ways.

A strict one stops at a failure, and shows the operands of the comparison. A soft one counts by itself, so that one
failure does not hide what the rest would say.
"""

import ast
import contextlib
import gc
from collections.abc import Iterable
from types import CodeType, FunctionType

from assertdebug_probe.host.unpatched import linecache
from assertdebug_probe.syntax_trees import call_of, nested_code, placed

CHECK = "__assertdebug_check__"
"""The built-in name of a function that takes a line and gives the context manager for a check there."""
OPERAND = "__operand__"
"""The name of a function that takes the side (1 or 2), the operator, the line and an operand, and returns that."""

_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPERATORS |= {ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}


def compile_asserts(tree: ast.Module, filename: str, soft: bool) -> CodeType:
    ast.fix_missing_locations(_Rewriter(soft).visit(tree))
    code: CodeType = compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True, optimize=0)
    return code


class _Rewriter(ast.NodeTransformer):
    def __init__(self, soft: bool) -> None:
        self._soft = soft

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr):
            return node
        if self._soft and isinstance(node, ast.Try) and node.handlers:
            return node  # A test that catches exceptions may be counting on a failure.
        if self._soft and isinstance(node, ast.stmt) and _is_check(node):
            return ast.copy_location(ast.With([ast.withitem(call_of(CHECK, node.lineno))], [node]), node)
        if isinstance(node, ast.Assert) and isinstance(test := node.test, ast.Compare) and len(test.ops) == 1:
            test.left, test.comparators[0] = (
                placed(call_of(OPERAND, side, _OPERATORS[type(test.ops[0])], node.lineno, operand), operand)
                for side, operand in enumerate((test.left, test.comparators[0]), 1)
            )
        return self.generic_visit(node)


def _is_check(statement: ast.stmt) -> bool:
    call = statement.items[0].context_expr if isinstance(statement, ast.With) else getattr(statement, "value", None)
    if isinstance(statement, ast.Expr | ast.With) and isinstance(call, ast.Call):
        name: str = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        return name.startswith("assert") or name in ("raises", "warns")
    return isinstance(statement, ast.Assert)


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
            soft = {_identity(code): code for _, code in nested_code(compile_asserts(tree, filename, soft=True))}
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
