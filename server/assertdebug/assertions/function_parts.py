"""The parts of a function that assertions refer to."""

import ast
from collections import deque
from collections.abc import Mapping
from types import MappingProxyType

from assertdebug.inputs.type_hints import last_name
from assertdebug.source.syntax import FunctionNode, body_without_docstring, own_nodes, parameters

Loop = ast.For | ast.AsyncFor | ast.While
_MUTATORS = {*dir(list), *dir(set), *dir(dict), *dir(deque)} - {*dir(tuple), *dir(frozenset), *dir(MappingProxyType)}
_MUTATING_FUNCTIONS = frozenset(["heapify", "heappop", "heappush", "insort", "shuffle"])
_LAZY_HINTS = ("Iterable", "Iterator", "Generator")


def loops(function: FunctionNode) -> list[Loop]:
    return [node for node in own_nodes(function) if isinstance(node, Loop)]


def returns(function: FunctionNode) -> list[ast.Return]:
    return [node for node in own_nodes(function) if isinstance(node, ast.Return)]


def parameter_names(function: FunctionNode) -> list[str]:
    return [parameter.arg for parameter in parameters(function)]


def leading_asserts(function: FunctionNode) -> list[ast.Assert]:
    """The function's preconditions."""
    found = []
    for statement in body_without_docstring(function):
        if not isinstance(statement, ast.Assert):
            break
        found.append(statement)
    return found


def all_names(node: ast.AST) -> set[str]:
    names = (
        inner.id
        if isinstance(inner, ast.Name)
        else inner.arg
        if isinstance(inner, ast.arg)
        else vars(inner).get("name")
        for inner in ast.walk(node)
    )
    return {name for name in names if name}


def free_names(expression: ast.AST) -> list[str]:
    """In the order of the text, without what its comprehensions and lambdas bind."""
    nodes = list(ast.walk(expression))
    names = sorted(
        (node for node in nodes if isinstance(node, ast.Name)), key=lambda node: (node.lineno, node.col_offset)
    )
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return list(dict.fromkeys(node.id for node in names if node.id not in bound))


def rebound(scope: ast.AST) -> set[str]:
    """The names and attributes, such as `self.total`, that are assigned to."""
    return {
        ast.unparse(node)
        for node in own_nodes(scope)
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    }


def mutated(scope: ast.AST) -> set[str]:
    """The names and attributes whose objects may be changed in place."""
    found = set()
    for node in ast.walk(scope):
        match node:
            case ast.Subscript(value=changed, ctx=ast.Store() | ast.Del()):
                pass
            case ast.Call(func=ast.Attribute(value=changed, attr=method)) if method in _MUTATORS:
                pass
            case ast.Call(func=callee, args=[changed, *_]) if last_name(callee) in _MUTATING_FUNCTIONS:
                pass
            case ast.AugAssign(target=changed, value=ast.List() | ast.Set() | ast.ListComp()):
                pass
            case _:
                continue
        while isinstance(changed, ast.Subscript):
            changed = changed.value
        found.add(ast.unparse(changed))
    return found


def old_name(variable: str) -> str:
    return f"old_{variable.rpartition('.')[2].lstrip('_')}"


def saved_values(function: FunctionNode, variables: list[str]) -> dict[str, str]:
    """For each variable that the function changes, the statement that keeps its value on entry."""
    in_place, assigned, taken = mutated(function), rebound(function), all_names(function)
    return {
        variable: f"{old_name(variable)} = {variable}{'.copy()' * (variable in in_place)}"
        for variable in variables
        if variable in in_place | assigned and old_name(variable) not in taken
    }


def may_be_iterator(function: FunctionNode, name: str) -> bool:
    """Whether some caller could pass a generator, which an assertion would use up or find empty."""
    hint = next((parameter.annotation for parameter in parameters(function) if parameter.arg == name), None)
    if hint or name not in parameter_names(function) or (function.args.vararg and function.args.vararg.arg == name):
        return hint is not None and any(word in ast.unparse(hint) for word in _LAZY_HINTS)
    for node in ast.walk(function):
        match node:
            case (
                ast.Subscript(value=ast.Name(id=used))
                | ast.Attribute(value=ast.Name(id=used))
                | ast.BinOp(left=ast.Name(id=used))
                | ast.Call(func=ast.Name(id="len" | "reversed"), args=[ast.Name(id=used)])
            ) if used == name:
                return False
    return True


def renamed(expression: str, names: Mapping[str, str]) -> str:
    tree = ast.parse(expression, mode="eval")
    free = set(free_names(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in free:
            node.id = names.get(node.id, node.id)
    return unparsed(tree)


def unparsed(tree: ast.AST) -> str:
    """`ast.unparse`, without its doubled parentheses in `all((... for ...))`."""
    text = ast.unparse(tree)
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Call)
            and not node.keywords
            and [type(item) for item in node.args] == [ast.GeneratorExp]
        ):
            generator = ast.unparse(node.args[0])
            text = text.replace(f"({generator})", generator)
    return text


def fresh_name(function: FunctionNode, *choices: str) -> str:
    taken = all_names(function)
    numbered = (f"{choices[0]}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (*choices, *numbered) if name not in taken)
