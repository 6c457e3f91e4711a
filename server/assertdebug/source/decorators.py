"""Tells which decorators may read a function's source or bytecode, and so may not take recording calls in it."""

import ast

from assertdebug.source.syntax import parse
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.code import Target

_ONLY_WRAP = frozenset(
    {"property", "setter", "deleter", "getter", "staticmethod", "classmethod", "abstractmethod", "override", "final"}
    | {"cache", "lru_cache", "cached_property", "wraps", "contextmanager", "asynccontextmanager"}
)
_NUMBAS = ("jit", "njit")


def possible_readers(function: Target) -> list[str]:
    """As written, the innermost first. `fast = njit(f)` counts as `njit`."""
    outer = outermost(function)
    decorators = [*function_node(outer).decorator_list, *(function_node(function).decorator_list * (outer != function))]
    names = [_callee(decorator) for decorator in reversed(decorators)]
    if "numba" in function.source.text:
        calls = (node for node in ast.walk(parse(function.source)) if isinstance(node, ast.Call) and node.args)
        wrapping = (_callee(call) for call in calls if getattr(call.args[0], "id", None) == outer.name)
        names += [name for name in wrapping if _is_numbas(name, function)]
    return [name for name in names if name.rpartition(".")[2] not in _ONLY_WRAP]


def is_compiled(function: Target) -> bool:
    """By numba, as far as names tell."""
    return any(_is_numbas(name, function) for name in possible_readers(function))


def _is_numbas(name: str, function: Target) -> bool:
    if name.rpartition(".")[2] in _NUMBAS:
        return True
    imports = (node for node in parse(function.source).body if isinstance(node, ast.ImportFrom))
    aliases = (alias for node in imports if node.module == "numba" for alias in node.names)
    return any(alias.asname == name and alias.name in _NUMBAS for alias in aliases)


def _callee(node: ast.expr) -> str:
    while isinstance(node, ast.Call):
        node = node.func
    return ast.unparse(node)
