"""The signature converter: a function's header and a sample call, read from a test without its expected value."""

import ast
from dataclasses import dataclass


@dataclass(frozen=True)
class Signature:
    header: str
    call: str


def signature_from_test(test: str, name: str) -> Signature | None:
    """From the first call of `name` in the test's code, if there is one."""
    try:
        tree = ast.parse(test.strip())
    except (SyntaxError, ValueError):
        return None
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func) == name]
    if not calls:
        return None
    call = min(calls, key=lambda node: (node.lineno, node.col_offset))
    parameters = []
    for number, argument in enumerate(call.args, 1):
        if isinstance(argument, ast.Starred):
            parameters.append("*args")
            break
        parameters.append(_annotated(f"arg{number}", argument))
    parameters += [_annotated(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
    parameters += ["**kwargs"] * any(keyword.arg is None for keyword in call.keywords)
    return Signature(f"def {name}({', '.join(parameters)}):", ast.unparse(call))


def _annotated(name: str, argument: ast.expr) -> str:
    try:
        value = ast.literal_eval(argument)
    except (ValueError, TypeError):
        return name
    return name if value is None or value is ... else f"{name}: {type(value).__name__}"
