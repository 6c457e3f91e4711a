"""The parts of a function that assertions refer to."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from assertdebug.inputs.literals import is_plain, value_of
from assertdebug.source.names import all_names, free_names, mutated, rebound
from assertdebug.source.syntax import FunctionNode, blocks_in, body_without_docstring, own_nodes, parameters

_LAZY_HINTS = ("Iterable", "Iterator", "Generator")


@lru_cache(maxsize=16)
def returns(function: FunctionNode) -> tuple[ast.Return, ...]:
    return tuple(node for node in own_nodes(function) if isinstance(node, ast.Return))


def main_exit(function: FunctionNode) -> ast.Return | None:
    """The last return of something computed that has a line to itself, and by choice one that follows a loop.

    Output assertions go before it alone.
    """
    starts = Counter(node.lineno for node in ast.walk(function) if isinstance(node, ast.stmt | ast.ExceptHandler))
    starts[function.lineno] -= 1  # A body on the line of the `def` is moved down.
    valued = (node for node in returns(function) if node.value and not is_plain(value_of(node.value)))
    after_loops = [block[-1] for block in blocks_in(function) if any(map(_has_a_loop, block))]
    alone = (node for node in valued if starts[node.lineno] == 1)
    return max(alone, key=lambda node: (node in after_loops, node.lineno), default=None)


def _has_a_loop(node: object) -> bool:
    """One that a run can leave for the next statement."""
    if isinstance(node, ast.If):
        return any(
            not isinstance(block[-1], ast.Return) and any(map(_has_a_loop, block))
            for block in (node.body, node.orelse)
            if block
        )
    return isinstance(node, ast.For | ast.While)


def is_a_procedure(function: FunctionNode) -> bool:
    return all(node.value is None or ast.unparse(node.value) == "None" for node in returns(function))


def number_of_the_exit(function: FunctionNode) -> int | None:
    """Of the one where output assertions are written, among the returns and then the end. None if they go at each."""
    exits = sorted(returns(function), key=lambda node: (node.lineno, node.col_offset))
    if is_a_procedure(function) and not isinstance(function.body[-1], ast.Return):
        return len(exits)
    return exits.index(main) if (main := main_exit(function)) else None


def parameter_names(function: FunctionNode) -> list[str]:
    return [parameter.arg for parameter in parameters(function)]


@lru_cache(maxsize=16)
def attributes_in(function: FunctionNode) -> frozenset[str]:
    return frozenset(ast.unparse(node) for node in ast.walk(function) if isinstance(node, ast.Attribute))


def leading_asserts(function: FunctionNode) -> list[ast.Assert]:
    """The function's preconditions."""
    found = []
    for statement in body_without_docstring(function):
        if not isinstance(statement, ast.Assert):
            break
        found.append(statement)
    return found


def old_name(variable: str) -> str:
    return f"old_{variable.rpartition('.')[2].lstrip('_')}"


def saved_values(function: FunctionNode, variables: list[str]) -> dict[str, str]:
    """For each variable that the function changes, the statement that keeps its value on entry.

    One that is assigned to may have come as anything, such as a tuple, and so is not copied.
    """
    in_place, assigned, taken = mutated(function), rebound(function), all_names(function)
    return {
        variable: f"{old_name(variable)} = {variable}{'.copy()' * (variable in in_place - assigned)}"
        for variable in variables
        if variable in in_place | assigned and old_name(variable) not in taken
    }


@lru_cache(maxsize=64)
def may_be_iterator(function: FunctionNode, name: str) -> bool:
    """Whether some caller could pass a generator, which an assertion would use up or find empty."""
    hint = next((parameter.annotation for parameter in parameters(function) if parameter.arg == name), None)
    if hint or name not in parameter_names(function) or (function.args.vararg and function.args.vararg.arg == name):
        return hint is not None and any(word in ast.unparse(hint) for word in _LAZY_HINTS)
    if re.search(rf"\b(iter|next)\({name}\b", ast.unparse(function)):
        return True
    for node in ast.walk(function):
        match node:
            case (
                ast.Subscript(value=ast.Name(id=used))
                | ast.Attribute(value=ast.Name(id=used))
                | ast.BinOp(left=ast.Name(id=used))
                | ast.Call(func=ast.Name(id="len" | "reversed"), args=[ast.Name(id=used)])
            ) if used == name:
                return False
    # The project makes every call of a private function, and the runs have shown what it passes.
    return not re.fullmatch(r"_+[^_]\w*(?<!__)", function.name)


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
