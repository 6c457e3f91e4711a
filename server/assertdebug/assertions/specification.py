"""A function as a model is shown it."""

import ast
import copy

from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target


def specification(target: Target) -> str:
    """The signature and the docstring, so that a test written from them cannot copy the body's mistakes."""
    function = copy.copy(function_node(target))
    function.body = [
        *function.body[: len(function.body) - len(body_without_docstring(function))],
        ast.Expr(ast.Constant(...)),
    ]
    owner = target.qualname.rpartition(".")[0]
    return f"# in {owner}\n" * bool(owner) + ast.unparse(function)
