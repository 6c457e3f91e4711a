"""Spells a call as an expression that runs in the function's module."""

import ast
from functools import lru_cache

from assertdebug.inputs.literals import read, spell
from assertdebug.source.syntax import FunctionNode, last_name, own_nodes, parameters
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.cases import Input
from assertdebug.values.code import Target


def call_text(target: Target, given: Input) -> str | None:
    """None where the call needs an object that only a test can make, or the function is local to another."""
    function, own = function_node(target), receiver(target)
    decorators = {last_name(decorator) for decorator in function.decorator_list}
    owner = target.qualname.rpartition(".")[0]
    arguments = dict(given.arguments)
    if own and ("classmethod" in decorators or target.name == "__init__"):
        arguments[own] = owner
    missing = {parameter.arg for parameter in parameters(function)} - arguments.keys()
    arguments = {name: text for name, text in arguments.items() if text}
    if outermost(target) != target or own in missing or (missing and given.seed is not None):
        return None
    if decorators & {"setter", "deleter"} or (is_generator(function) and isinstance(function, ast.AsyncFunctionDef)):
        return None
    callee = f"{arguments.pop(own)}.{target.name}".removesuffix(".__init__") if own else target.qualname
    is_property = decorators & {"property", "cached_property"}
    text = callee if is_property else f"{callee}({', '.join(_argument_list(function, arguments, own))})"
    if isinstance(function, ast.AsyncFunctionDef):
        return f"__import__('asyncio').run({text})"
    return f"list({text})" if is_generator(function) else text


def _argument_list(function: FunctionNode, arguments: dict[str, str], own: str | None) -> list[str]:
    signature, by_name = function.args, False
    pieces: list[str] = []
    for parameter in parameters(function):
        name = parameter.arg
        if name not in arguments:
            by_name = by_name or name != own
        elif parameter is signature.vararg:
            items = read(arguments[name])
            pieces += map(spell, items) if isinstance(items, tuple | list) else [f"*{arguments[name]}"]
        elif parameter is signature.kwarg:
            pieces += [f"**{arguments[name]}"] * (arguments[name] != "{}")
        else:
            pieces.append(f"{name}=" * (by_name or parameter in signature.kwonlyargs) + arguments[name])
    return pieces


def receiver(target: Target) -> str | None:
    """The name of a method's `self` or `cls`."""
    function = function_node(target)
    positional = [*function.args.posonlyargs, *function.args.args]
    is_static = any(last_name(decorator) == "staticmethod" for decorator in function.decorator_list)
    is_method = "." in target.qualname and outermost(target) == target and not is_static
    return positional[0].arg if is_method and positional else None


@lru_cache(maxsize=16)
def is_generator(function: FunctionNode) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))
