"""Walks and builds syntax trees and code objects, for all that rewrite a function."""

import ast
from collections.abc import Iterator
from types import CodeType
from typing import TypeVar

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
SCOPES = (*DEFINITIONS, ast.Lambda)

CodePath = tuple[tuple[str, int], ...]
_Node = TypeVar("_Node", bound=ast.AST)


def own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """All below it, except what is inside a nested function or class."""
    for child in ast.iter_child_nodes(parent):
        yield child
        if not isinstance(child, SCOPES):
            yield from own_nodes(child)


def placed(node: _Node, at: ast.stmt | ast.expr) -> _Node:
    """Gives the start of `at` to each part that has no position, so that every line keeps its number."""
    for child in ast.walk(node):
        if "lineno" in child._attributes and not hasattr(child, "lineno"):
            vars(child).update(lineno=at.lineno, end_lineno=at.lineno, col_offset=at.col_offset)
            vars(child).update(end_col_offset=at.col_offset)
    return node


def named(dotted_name: str) -> ast.expr:
    owner, _, name = dotted_name.rpartition(".")
    return ast.Attribute(named(owner), name, ast.Load()) if owner else ast.Name(name, ast.Load())


def call_of(dotted_name: str, *arguments: ast.expr | str | int | None) -> ast.expr:
    nodes = [argument if isinstance(argument, ast.expr) else ast.Constant(argument) for argument in arguments]
    return ast.Call(named(dotted_name), nodes, [])


def nested_code(code: CodeType, path: CodePath = ()) -> Iterator[tuple[CodePath, CodeType]]:
    """`code` and all code inside it, each with a path that still finds it after a small edit."""
    yield path, code
    seen: dict[str, int] = {}
    for constant in code.co_consts:
        if type(constant) is CodeType:
            seen[constant.co_name] = seen.get(constant.co_name, -1) + 1
            yield from nested_code(constant, (*path, (constant.co_name, seen[constant.co_name])))
