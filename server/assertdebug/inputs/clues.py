"""What the text of a file says about a function's arguments, short of type hints."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from assertdebug.inputs.literals import is_plain, parse_expression, value_of
from assertdebug.inputs.shapes import Collection, Number, Shape, Table
from assertdebug.inputs.string_shapes import Text
from assertdebug.source.syntax import FunctionNode, body_without_docstring, last_name

_LONGEST_EXAMPLE = 400
_STRING_METHODS = frozenset(dir(str)) - frozenset(dir(list))
_BUILT_IN_METHODS = frozenset((*dir(str), *dir(list), *dir(dict), *dir(set)))
_STRING_NAME = re.compile(r"s\d?|.*(str|string|text|txt|word|name|sentence|line|prefix|suffix)\d?")


def written_calls(module: ast.Module, function: FunctionNode, owner: str, names: list[str]) -> list[dict[str, Any]]:
    """The literal arguments of the calls in the docstring and in the file.

    `owner` is a method's class, and `names` are the parameters that a caller passes.
    """
    docstring = ast.get_docstring(function) or ""
    starts = re.finditer(rf"\b{re.escape(function.name)} ?\(", docstring)
    in_file = (node for node in ast.walk(module) if isinstance(node, ast.Call) and _may_mean(node.func, owner))
    nodes = [*(_expression_at(docstring, start.start(), ")") for start in starts), *in_file]
    calls = []
    for node in nodes:
        if isinstance(node, ast.Call) and last_name(node.func) == function.name:
            given = [*zip(names, node.args, strict=False), *((keyword.arg, keyword.value) for keyword in node.keywords)]
            values = {str(name): value_of(value) for name, value in given if name in names}
            calls.append({name: value for name, value in values.items() if is_plain(value)})
    return [call for call in (*calls, *_assignments(docstring, names)) if call]


def _may_mean(callee: ast.expr, owner: str) -> bool:
    """`text.count(",")` is no call of a function that happens to be called `count`."""
    if owner and isinstance(callee, ast.Attribute):
        return last_name(callee.value) in ("self", "cls", owner) or callee.attr not in _BUILT_IN_METHODS
    return not owner and isinstance(callee, ast.Name)


def _assignments(docstring: str, names: list[str]) -> Iterator[dict[str, Any]]:
    """Examples in prose, as in: for width = 3 and text = "ab"."""
    call: dict[str, Any] = {}
    for found in re.finditer(r"(?<![\w(])(\w+) ?[=:]\s*(?=[-\d\[({\"'])", docstring):
        name = names[0] if found[1].lower() == "input" and len(names) == 1 else found[1]
        if name not in names:
            continue
        number = re.match(r"-?\d+(\.\d+)?", docstring[found.end() :])
        node = parse_expression(number[0]) if number else _expression_at(docstring, found.end(), ")]}\"'")
        if node and is_plain(value := value_of(node)):
            call[name] = value
        if len(call) == len(names):
            yield call
            call = {}


def _expression_at(text: str, start: int, closers: str) -> ast.expr | None:
    ends = (end for end in range(start + 1, min(len(text), start + _LONGEST_EXAMPLE)) if text[end] in closers)
    return next(filter(None, (parse_expression(text[start : end + 1]) for end in ends)), None)


def defaults(function: FunctionNode) -> dict[str, Any]:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {parameter.arg: value_of(default) for parameter, default in pairs if default}


@lru_cache(maxsize=16)
def constants(function: FunctionNode) -> tuple[Any, ...]:
    """The numbers and short strings in the body: its branches turn on them."""
    statements = body_without_docstring(function)
    messages = {
        inner
        for node in ast.walk(function)
        if (message := node.msg if isinstance(node, ast.Assert) else node if isinstance(node, ast.Raise) else None)
        for inner in ast.walk(message)
    }
    nodes = (node for statement in statements for node in ast.walk(statement) if node not in messages)
    found = (node.value for node in nodes if isinstance(node, ast.Constant))
    return tuple(
        dict.fromkeys(
            value
            for value in found
            if (isinstance(value, str) and len(value) <= 30)
            or (isinstance(value, int | float) and abs(value) <= 10_000)
        )
    )


def guess_from_use(function: FunctionNode, name: str) -> Shape | None:
    """None where the parameter is used as an object of some other class."""
    attributes, is_collection = set(), False
    for node in ast.walk(function):
        match node:
            case ast.Attribute(value=ast.Name(id=used), attr=attribute) if used == name:
                attributes.add(attribute)
            case ast.Call(func=ast.Name(id=used)) if used == name:
                return None
            case (
                ast.Subscript(value=ast.Name(id=used))
                | ast.For(iter=ast.Name(id=used))
                | ast.comprehension(iter=ast.Name(id=used))
                | ast.Call(
                    func=ast.Name(id="len" | "sum" | "sorted" | "set" | "list" | "enumerate" | "max" | "min"),
                    args=[ast.Name(id=used)],
                )
            ) if used == name:
                is_collection = True
    if attributes & {"items", "keys", "values"}:
        return Table(Text(), Number(int))
    if attributes - {*dir(str), *dir(list)}:
        return None
    if attributes & _STRING_METHODS or _STRING_NAME.fullmatch(name):
        return Text()
    if is_collection or attributes:
        return Collection(list, Text() if _STRING_NAME.fullmatch(name.removesuffix("s")) else Number(int))
    return Number(int)
