"""Finds a function by its dotted name or by a line."""

import ast
import difflib
from collections.abc import Iterator
from functools import lru_cache

from assertdebug.source.syntax import FunctionNode, parse
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Position, SourceText, Span


def all_targets(source: SourceText) -> list[Target]:
    """Every function, outer ones first."""
    return [target for target, _ in _functions(source).values()]


def find_target(source: SourceText, where: str | int) -> Target:
    """The innermost function around a line, or the function with a dotted name."""
    targets = all_targets(source)
    if isinstance(where, int):
        around = [target for target in targets if target.first_line <= where <= target.last_line]
        if not around:
            raise RunError(f"Line {where} of {source.path.name} is in no function.", "Pick a line inside a function.")
        return around[-1]
    named = [target for target in targets if target.qualname == where]
    if not named:
        raise RunError(f"{source.path.name} has no function named {where}.", _suggestion(where, targets))
    # The last definition wins, as it does after overloads; but a property's name means its getter.
    return next((target for target in reversed(named) if not _is_accessor(target)), named[-1])


def relocate(target: Target, source: SourceText) -> Target:
    """The same function in an edited text."""
    every = constants_of if is_constant(target) else all_targets
    before = [other for other in every(target.source) if other.qualname == target.qualname]
    after = [other for other in every(source) if other.qualname == target.qualname]
    return after[before.index(target)] if len(before) == len(after) else find_target(source, target.qualname)


def outermost(target: Target) -> Target:
    """The module-level function or method that `target` is, or is nested in."""
    return next((other for other in all_targets(target.source) if other.holds(target.path, target.line)), target)


def function_node(target: Target) -> FunctionNode:
    """A constant's is made up: it has no parameters, and the assignment for a body."""
    return (_functions(target.source).get(target.line) or _constants(target.source)[target.line])[1]


def constants_of(source: SourceText) -> list[Target]:
    """The assignments to one name in the module and its classes. The search edits them as it does functions."""
    return [target for target, _ in _constants(source).values()]


def is_constant(target: Target) -> bool:
    return target.line not in _functions(target.source)


@lru_cache(maxsize=8)
def _constants(source: SourceText) -> dict[int, tuple[Target, FunctionNode]]:
    module, found = parse(source), dict[int, tuple[Target, FunctionNode]]()
    classes = [(f"{node.name}.", node.body) for node in module.body if isinstance(node, ast.ClassDef)]
    for prefix, body in [("", module.body), *classes]:
        for node in body:
            match node:
                case (
                    ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr())
                ):
                    first, last = node.lineno, node.end_lineno or node.lineno
                    holder = ast.parse("def holder(): pass").body[0]
                    assert isinstance(holder, ast.FunctionDef)
                    holder.body = [node]
                    target = Target(source, prefix + name, first, first, last, source.line_span(first))
                    if node.col_offset == len(source.indent(first)):
                        found[first] = target, ast.copy_location(holder, node)
    return found


@lru_cache(maxsize=8)
def _functions(source: SourceText) -> dict[int, tuple[Target, FunctionNode]]:
    return {node.lineno: (_target(source, name, node), node) for name, node in _definitions(parse(source), "")}


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, FunctionNode]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, FunctionNode):
            yield prefix + node.name, node
        if isinstance(node, FunctionNode | ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix)


def _target(source: SourceText, qualname: str, node: FunctionNode) -> Target:
    first_line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
    while node.decorator_list and not source.line(first_line).lstrip().startswith("@"):
        first_line -= 1
    header = source.line(node.lineno)
    column = max(0, header.find(node.name, header.find("def") + len("def")))
    name_span = Span(Position(node.lineno, column), Position(node.lineno, column + len(node.name)))
    return Target(source, qualname, first_line, node.lineno, node.end_lineno or node.lineno, name_span)


def _is_accessor(target: Target) -> bool:
    decorators = function_node(target).decorator_list
    return any(isinstance(node, ast.Attribute) and node.attr in ("setter", "deleter") for node in decorators)


def _suggestion(wanted: str, targets: list[Target]) -> str:
    names = list(dict.fromkeys(target.qualname for target in targets))
    close = [name for name in names if name.endswith(f".{wanted}")] or difflib.get_close_matches(wanted, names)
    if close:
        return f"Did you mean {' or '.join(close[:3])}?"
    return f"Pick one of: {', '.join(names[:12])}." if names else "Pick a file that defines a function."


def dedented(target: Target) -> str:
    indent = target.source.indent(target.line)
    return "\n".join(
        target.source.line(line).removeprefix(indent) for line in range(target.first_line, target.last_line + 1)
    )
