"""Conditions on a function's arguments: those that split its behaviour, and those that it may take for granted."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, permutations

from assertdebug.assertions.function_parts import unparsed
from assertdebug.assertions.relations.variables import Scope, Variable
from assertdebug.inputs.clues import constants
from assertdebug.inputs.steering import OPPOSITES


@lru_cache(maxsize=1024)
def negated(condition: str) -> str:
    match ast.parse(condition, mode="eval").body:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return unparsed(operand)
        case ast.Compare(left=left, ops=[order], comparators=right):
            return unparsed(ast.Compare(left, [OPPOSITES[type(order)]()], right))
        case other:
            return unparsed(ast.UnaryOp(ast.Not(), other))


def joined(word: str, *conditions: str) -> str:
    """With "and" or "or", and parentheses only where they are needed."""
    operator = ast.And() if word == "and" else ast.Or()
    parts = [ast.parse(condition, mode="eval").body for condition in conditions]
    flat = [
        inner
        for part in parts
        for inner in (part.values if isinstance(part, ast.BoolOp) and type(part.op) is type(operator) else [part])
    ]
    return unparsed(ast.BoolOp(operator, flat) if len(flat) > 1 else flat[0])


def as_bool(condition: str) -> str:
    """An operand that is True or False."""
    if condition.startswith(("any(", "all(")) and isinstance(ast.parse(condition, mode="eval").body, ast.Call):
        return condition
    is_bool = isinstance(ast.parse(condition, mode="eval").body, ast.Compare | ast.UnaryOp)
    return f"({condition})" if is_bool else f"bool({condition})"


def edges(variables: list[Variable]) -> list[str]:
    """Conditions that each pin an argument to one value."""
    found = []
    for each in variables:
        found += [f"not {each.name}"] * each.is_sized + [f"{each.name} == {n}" for n in (0, 1, 2) if each.kind == "int"]
    return found


def splits(scope: Scope) -> Iterator[str]:
    yield from scope.conditions()
    for variable, source, test in scope.filters:
        if source:
            yield from (f"{fold}({test} for {variable} in {source})" for fold in ("any", "all"))
    for each in scope.given:
        name = each.name
        if each.optional:
            yield f"{name} is None"
        if each.kind == "bool":
            yield name
        if each.is_number:
            yield from (f"{name} < 0", f"{name} <= 0", *([f"{name} < 2", f"{name} % 2 == 0"] * (each.kind == "int")))
        if each.is_sized:
            yield f"len({name}) < 2"
        if each.has_numbers:
            yield f"min({name}, default=0) < 0"
    for a, b in combinations(scope.given[:4], 2):
        if a.is_number and b.is_number:
            yield from (f"{a.name} {order} {b.name}" for order in ("==", "<", ">"))
        if a.is_sized and b.is_sized:
            yield from (f"len({a.name}) {order} len({b.name})" for order in ("==", "<", ">"))
            yield f"set({a.name}) == set({b.name})"
    for a, b in permutations(scope.given[:4], 2):
        if b.is_sized and b.could_hold(a):
            yield f"{a.name} in {b.name}"
        if a.is_number and b.has_numbers:
            yield f"sum({b.name}) <= {a.name}"
            yield from (f"all({scope.item} {order} {a.name} for {scope.item} in {b.name})" for order in ("<", "<="))


def properties(scope: Scope) -> Iterator[str]:
    """Conditions that a function may be testing for. As the condition of any other claim they would only puzzle."""
    for name in (each.name for each in scope.given if each.is_sequence):
        yield from (f"{name} == {name}[::-1]", f"len(set({name})) == len({name})", f"{name} == sorted({name})")
        yield f"len({name}) % 2 == 0"
    letters = [value for value in constants(scope.function) if isinstance(value, str) and len(value) == 1][:4]
    for name in (each.name for each in scope.given if each.kind == "str"):
        yield from (f"{name}.count({a!r}) == {name}.count({b!r})" for a, b in combinations(letters, 2))


def preconditions(scope: Scope) -> Iterator[str]:
    """Simplest first. None rules out a `None` that the hints allow."""
    arguments, item = [each for each in scope.arguments if not each.optional], scope.item
    for each in arguments:
        name = each.name
        if each.is_sized:
            yield from (f"len({name}) > 0", f"len({name}) >= 2", f"len({name}) >= 3")
        if each.is_number:
            yield from (f"{name} >= 0", f"{name} > 0", f"{name} != 0", f"{name} >= 2")
    for a, b in permutations(arguments, 2):
        if a.is_sized and b.is_sized:
            yield from (f"len({a.name}) == len({b.name})", f"len({a.name}) <= len({b.name})")
        if a.kind == "int" and b.is_sequence:
            yield from (
                f"0 <= {a.name} < len({b.name})",
                f"0 <= {a.name} <= len({b.name})",
                f"0 < {a.name} <= len({b.name})",
            )
        if a.is_number and b.is_number:
            yield from (f"{a.name} {order} {b.name}" for order in ("<=", "<", "!="))
        if b.is_sized and b.could_hold(a):
            yield f"{a.name} in {b.name}"
    for each in arguments:
        name = each.name
        if each.has_numbers:
            yield from (f"all({item} {test} for {item} in {name})" for test in (">= 0", "> 0", "!= 0"))
            yield from (f"sum({name}) != 0", f"len(set({name})) >= 2")
        if each.kind == "str":
            yield from (f"{name}.strip()", f"{name}.isdigit()")
        elif each.item in ("str", "list", "tuple"):
            yield from (f"all({name})", f"len(set(map(len, {name}))) == 1")
