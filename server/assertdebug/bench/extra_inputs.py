"""EvalPlus's inputs: restores the types that JSON lost, and says when two answers agree."""

import ast
import contextlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

from assertdebug.bench.programs import calls_to, tree_of

# Any root of the polynomial is right, so this one function cannot be judged by its reference's answer.
_ROOT_FINDER = "find_zero"
_IS_A_ROOT = "abs(sum(factor * actual**power for power, factor in enumerate(arguments[0]))) <= 1e-4"


def spell_inputs(inputs: Iterable[list[Any]], checks: Sequence[str], function: str) -> tuple[str, ...]:
    """Each input as a tuple expression. Tuples, sets and complex numbers are put where the checks have them."""
    examples = [_arguments(call) for check in checks if (tree := tree_of(check)) for call in calls_to(function, tree)]
    seen = {index: [each[index] for each in examples if index in each] for example in examples for index in example}
    lossy = {index: values for index, values in seen.items() if not _survives_json(values)}
    restored = (
        tuple(_restore(value, lossy[index]) if index in lossy else value for index, value in enumerate(values))
        for values in inputs
    )
    return tuple(dict.fromkeys(map(repr, restored)))


def _survives_json(values: list[Any]) -> bool:
    """A bare number may stand beside complex ones, which EvalPlus stores as text."""
    try:
        return bool(json.loads(json.dumps(values)) == values) and not any(type(v) in (int, float) for v in values)
    except TypeError:
        return False


def agreement(checks: Sequence[str], function: str) -> str:
    """Follows the task's own example, which may compare sets, or ask only for a true value."""
    if function == _ROOT_FINDER:
        return _IS_A_ROOT
    if any(check.startswith(f"set({function}(") for check in checks):
        return "set(actual) == set(expected)"
    trees = (tree_of(check.removeprefix("not ")) for check in checks)
    only = [tree.body[0].value for tree in trees if tree and isinstance(tree.body[0], ast.Expr)]
    return "bool(actual) == bool(expected)" if only and all(node in calls_to(function, node) for node in only) else ""


def _arguments(call: ast.Call) -> dict[int, Any]:
    literals = {}
    for index, node in enumerate(call.args):
        with contextlib.suppress(ValueError, TypeError):
            literals[index] = ast.literal_eval(node)
    return literals


def _restore(value: Any, examples: Sequence[Any], outer: type = list) -> Any:
    """`examples` are the values seen at this place. Deeper than they go, a list is of the `outer` kind."""
    if isinstance(value, list):
        containers = [example for example in examples if isinstance(example, list | tuple | set)]
        kinds = {type(container) for container in containers} or {outer}
        kind = kinds.pop() if len(kinds) == 1 else list
        inner = [item for container in containers for item in container]
        items = [_restore(item, inner, list if kind is list else tuple) for item in value]
        with contextlib.suppress(TypeError):
            return kind(items)
        return items
    if isinstance(value, dict):
        mappings = [example for example in examples if isinstance(example, dict)]
        keys, values = [key for m in mappings for key in m], [item for m in mappings for item in m.values()]
        return {_restore(key, keys): _restore(item, values) for key, item in value.items()}
    if isinstance(value, str) and examples and all(type(example) in (int, float, complex) for example in examples):
        for number in (int, float, complex):
            with contextlib.suppress(ValueError):
                return number(value)
    return value
