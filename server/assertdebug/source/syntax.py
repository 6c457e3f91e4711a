"""Parses text once, and maps nodes back to it."""

import ast
import platform
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeGuard

from assertdebug.source.files import refuse_oversize
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.AsyncFor | ast.While
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


@lru_cache(maxsize=8)
def parse(source: SourceText) -> ast.Module:
    """The tree is shared: do not change it."""
    refuse_oversize(source.path, len(source.text))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source.text, str(source.path))
    except SyntaxError as error:
        raise RunError(
            f"Syntax error in {source.path.name}, line {error.lineno or 1}: {error.msg}.",
            f"Correct it and run again. If it is syntax newer than Python {platform.python_version()}, "
            "run Assert & Debug on that newer Python.",
        ) from None
    except (RecursionError, MemoryError):
        raise RunError(f"{source.path.name} is nested too deeply to parse.", "Split its deepest expression.") from None
    except ValueError as error:
        raise RunError(f"Cannot parse {source.path.name}: {error}.", "Check that it is a Python file.") from None


def extent(source: SourceText, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> tuple[int, int]:
    """The offsets at which `node` starts and ends."""
    assert node.end_lineno is not None and node.end_col_offset is not None
    return source.ast_offset(node.lineno, node.col_offset), source.ast_offset(node.end_lineno, node.end_col_offset)


def text_of(source: SourceText, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> str:
    start, end = extent(source, node)
    return source.text[start:end]


def blocks_in(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Each run of statements in it, less those of inner scopes."""
    for owner in (node, *(one for one in own_nodes(node) if not isinstance(one, SCOPES))):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := vars(owner).get(field), list) and block:
                yield block


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """The nodes below `function` in source order, without the insides of nested functions, lambdas and classes."""
    waiting = [ast.iter_child_nodes(function)]
    while waiting:
        for child in waiting[-1]:
            yield child
            if child._fields and not isinstance(child, SCOPES):
                waiting.append(ast.iter_child_nodes(child))
                break
        else:
            waiting.pop()


@lru_cache(maxsize=16)
def loops(function: FunctionNode) -> tuple[Loop, ...]:
    return tuple(node for node in own_nodes(function) if isinstance(node, Loop))


def is_try(node: ast.AST) -> TypeGuard[ast.Try]:
    """True for `try ... except*` too, which has the same fields and which Python 3.10 lacks."""
    return hasattr(node, "finalbody")


def called_name(call: ast.Call) -> str:
    """The last name in what is called: `join` for `", ".join(...)`."""
    return call.func.id if isinstance(call.func, ast.Name) else getattr(call.func, "attr", "")


def parameters(function: FunctionNode) -> list[ast.arg]:
    arguments = function.args
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [parameter for parameter in every if parameter]


def body_without_docstring(function: FunctionNode) -> list[ast.stmt]:
    return function.body[1:] if ast.get_docstring(function, clean=False) is not None else function.body


def last_name(node: ast.expr) -> str:
    """`List` for `typing.List[int]`, and `dataclass` for `dataclass(frozen=True)`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return last_name(inner)
    return ""
