"""Where a function's helpers are defined, and how it reaches them."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from assertdebug.decompose.outline import first_line, last_line
from assertdebug.source.names import usage_of
from assertdebug.source.syntax import SCOPES, FunctionNode, parse
from assertdebug.values.code import Target

_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


@dataclass(frozen=True)
class Placement:
    """Helpers go in above line `line`. They are methods if there is a `receiver`, such as `self`."""

    line: int
    indent: str
    follows_function: bool
    receiver: str | None = None
    is_class_method: bool = False
    leaves_class: bool = False


@lru_cache(maxsize=8)
def placement_for(target: Target) -> Placement:
    path = _path_to(parse(target.source), target.line)
    function = path[-1]
    assert isinstance(function, FunctionNode)
    scopes = [node for node in path[:-1] if isinstance(node, SCOPES)]
    if not scopes or not isinstance(owner := scopes[-1], ast.ClassDef):
        # A decorator may call the function at once, so its helpers have to exist by then.
        return _above(target, _namesakes(path)[0]) if function.decorator_list else _below(target, path)
    decorators = {ast.unparse(decorator) for decorator in function.decorator_list}
    is_class_method = "classmethod" in decorators or function.name in _IMPLICIT_CLASS_METHODS
    receiver = None if "staticmethod" in decorators else _receiver(function, owner)
    # Under another name it may be anything: a validator gets the class, and a decorator gets a function.
    if receiver and (is_class_method or receiver == "self"):
        below = _below(target, path)
        return Placement(below.line, below.indent, True, receiver, is_class_method)
    while len(scopes) > 1 and isinstance(scopes[-2], ast.ClassDef):
        scopes.pop()
    assert isinstance(scopes[-1], ast.ClassDef)
    above = _above(target, scopes[-1])
    return Placement(above.line, above.indent, False, leaves_class=True)


def _receiver(function: FunctionNode, owner: ast.ClassDef) -> str | None:
    positional = [*function.args.posonlyargs, *function.args.args]
    if not positional or positional[0].arg in usage_of(*function.body).writes:
        return None
    # A new method would be seen by `__getattribute__`, and would become a requirement of a protocol.
    intercepts = any(isinstance(node, FunctionNode) and node.name == "__getattribute__" for node in owner.body)
    is_protocol = any("Protocol" in ast.unparse(base).partition("[")[0].split(".") for base in owner.bases)
    return None if intercepts or is_protocol else positional[0].arg


def _path_to(node: ast.AST, line: int) -> list[ast.AST]:
    """The nodes from `node` down to the function whose `def` is on `line`."""
    if isinstance(node, FunctionNode) and node.lineno == line:
        return [node]
    for child in ast.iter_child_nodes(node):
        near = not isinstance(child, ast.stmt) or child.lineno <= line <= last_line(child)
        if near and not isinstance(child, ast.expr) and (path := _path_to(child, line)):
            return [node, *path]
    return []


def _above(target: Target, node: ast.stmt) -> Placement:
    source, line = target.source, first_line(node)
    indent = source.indent(node.lineno)
    # Its comment stays with it. The first two lines of a file may name its interpreter and its encoding.
    while line > 3 and source.line(line - 1).startswith(f"{indent}#"):
        line -= 1
    return Placement(line, indent, follows_function=False)


def _below(target: Target, path: list[ast.AST]) -> Placement:
    source, line = target.source, last_line(_namesakes(path)[-1])
    indent = source.indent(target.line)
    for number in range(line + 1, len(source.lines) + 1):
        if source.line(number).lstrip().startswith("#") and len(source.indent(number)) > len(indent):
            line = number
        elif source.line(number).strip():
            break
    return Placement(line + 1, indent, follows_function=True)


def _namesakes(path: list[ast.AST]) -> list[FunctionNode]:
    """The function with the overloads or property accessors next to it, which must not be parted."""
    function = path[-1]
    assert isinstance(function, FunctionNode)
    suite = next(value for _, value in ast.iter_fields(path[-2]) if isinstance(value, list) and function in value)
    groups = groupby(suite, key=lambda node: isinstance(node, FunctionNode) and node.name)
    return next(group for group in (list(nodes) for _, nodes in groups) if function in group)
