"""The wrong number, flag, initial value or member of a literal collection."""

import ast
import math
import re
from collections.abc import Iterator
from itertools import pairwise

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import Located
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import literal
from assertdebug.values.facts import NUMBERS, SEQUENCES
from assertdebug.values.text import TextEdit

MAX_ITEMS = 40
_EMPTIES = ("None", "0", '""', "[]", "{}", "()", "set()")
_UNITS = ((12, 24, 60), (60, 3600, 86400), (100, 1000), (1000, 1024, 1000000), (180, 360), (360, 365))
_KINDRED_TYPES = ("int float bool complex", "list tuple set frozenset dict range", "str bytes bytearray")


def number_of(node: ast.AST) -> int | float | None:
    """The value of a literal number, with its sign."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = number_of(node.operand)
        return None if value is None else -value
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float) and not isinstance(node.value, bool):
        return node.value if abs(node.value) < 1e30 else None
    return None


def numbers(code: EditableFunction) -> Iterator[Mutation]:
    documented = re.findall(r"(?<![\w.])\d{1,9}(?:\.\d+)?\b", (ast.get_docstring(code.function) or "").split(">>>")[0])
    borrowed = 2.8 + 0.4 * math.log(len(code.scope.numbers) or 1)
    for node in code.values:
        old = number_of(node)
        if old is None:
            continue
        options = dict.fromkeys(documented[:12], 3.0) | dict.fromkeys(code.scope.numbers, borrowed)
        for value, cost in _near(old):
            text = hex(value) if isinstance(value, int) and "0x" in code.text(node).lower() else repr(value)
            options[text] = min(cost, options.get(text, cost))
        parent = code.parents[node]
        spread = 0.5 * math.log(len(getattr(parent, "elts", [node])))
        if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mod | ast.FloorDiv) and node is parent.right:
            options = {text: cost + 2.0 * text.startswith("-") for text, cost in options.items()}
        if isinstance(parent, ast.BinOp) and node is parent.right:  # `x + 0` is said better by dropping the operand.
            idle = ("0", "0.0") if isinstance(parent.op, ast.Add | ast.Sub) else ("0", "1")
            options = {
                text: cost
                for text, cost in options.items()
                if text not in idle or isinstance(parent.op, ast.BitAnd | ast.LShift | ast.RShift)
            }
        yield from (code.replace(node, literal(text), cost + spread) for text, cost in options.items())


def _near(old: int | float) -> Iterator[tuple[int | float, float]]:
    yield from ((round(old + step, 12), cost) for step, cost in ((1, 1.5), (-1, 1.5), (2, 3.2), (-2, 3.2)))
    yield from (
        (type(old)(value), cost)
        for value, cost in ((0, 2.2), (1, 2.2), (-1, 2.8), (2, 2.8), (10, 3.6 if old > 1 else 4.8))
    )
    if old:
        yield -old, 2.6
        yield from ((value, 3.2) for value in (old * 2, round(old * 10, 12)))
        yield from ((old / by if isinstance(old, float) else old // by, 3.2) for by in (2, 10))
    yield from ((other, 2.8) for group in _UNITS if old in group for other in group)
    if isinstance(old, int):
        yield from ((value, 4.8) for value in range(3, 10))
        yield from ((old + step, 4.2) for step in (3, -3, 10, -10) if old > 9)
        yield float(old), 3.8
    elif old == int(old):
        yield int(old), 3.0
    else:
        digit = 10.0 ** math.floor(math.log10(abs(old)))
        yield from ((round(old + step, 12), 3.0) for step in (digit, -digit))


def flags(code: EditableFunction) -> Iterator[Mutation]:
    truths = [node for node in code.every(ast.Constant) if isinstance(node.value, bool)]
    for node in truths:
        if code.ran(node):
            yield code.replace(node, str(not node.value), 1.6)
    returned = [node for node in truths if isinstance(code.parents[node], ast.Return)]
    if len({node.value for node in returned}) == 2:
        edits = tuple(code.edit(node, literal(str(not node.value))) for node in returned)
        yield Mutation(2.4, code.function.lineno, "Exchange `return True` and `return False`", edits)


def initial_values(code: EditableFunction) -> Iterator[Mutation]:
    """What a variable starts as, and what is returned when there is nothing to say."""
    for node in code.values:
        parent = code.parents[node]
        if not isinstance(parent, ast.Assign | ast.AnnAssign | ast.Return | ast.arguments | ast.keyword | ast.IfExp):
            continue
        is_plain = code.text(node).replace("'", '"') in _EMPTIES or number_of(node) is not None
        if is_plain or isinstance(node, ast.Constant):
            for text in _EMPTIES if code.shape(node).is_a(NUMBERS) else (*_EMPTIES, "False", "True", "1", "-1"):
                yield code.replace(node, literal(text.replace('"', code.scope.quote)), 3.4)
        elif isinstance(parent, ast.Assign) and code.shape(node).is_a(NUMBERS):
            yield from (code.replace(node, text, 3.8) for text in ("0", "1"))
        if isinstance(parent, ast.Return):
            continue
        if is_plain and code.shape(node).is_a(NUMBERS):
            yield from (
                code.replace(node, f'float("{sign}inf")'.replace('"', code.scope.quote), 3.0) for sign in ("", "-")
            )
            for name, shape in code.scope.variables(node).items():
                if shape.is_a(SEQUENCES) and not shape.items.isdisjoint(NUMBERS):
                    yield code.replace(node, f"{name}[0]", 3.2)
        if isinstance(node, ast.List) and not node.elts:
            for item in ("0", "1", *code.scope.variables(node)):
                yield code.replace(node, f"[{item}]", 4.0)


def collections(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.List, ast.Tuple, ast.Set):
        assert isinstance(node, ast.List | ast.Tuple | ast.Set)
        items: list[Located] = list(node.elts)
        if not 0 < len(items) <= MAX_ITEMS:
            continue
        for first, second in pairwise(node.elts) if not isinstance(node, ast.Set) else ():
            yield code.rewrite(node, code.exchange(first, second), 2.0 + 0.4 * math.log(len(items)))
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            for index in range(len(items)) if len(items) > 1 or isinstance(node, ast.List) else ():
                yield code.rewrite(node, [code.without(items, index)], 2.4)
            start, end = code.bracketed(node.elts[0])[0], code.bracketed(node.elts[-1])[1]
            for text, cost in _missing_items(code, node.elts):
                yield code.rewrite(node, [TextEdit(end, end, f", {text}")], cost)
                yield code.rewrite(node, [TextEdit(start, start, f"{text}, ")], cost + 0.1)
    for call in code.reached(ast.Call):
        if code.text(call.func) in ("isinstance", "issubclass") and len(call.args) == 2:
            yield from _more_types(code, call.args[1], sorted(code.shape(call.args[0]).kinds))


def _missing_items(code: EditableFunction, items: list[ast.expr]) -> Iterator[tuple[str, float]]:
    present = {code.text(item) for item in items}
    values = [value for value in map(number_of, items) if value is not None]
    options: dict[str, float] = {}
    if values:
        options |= {repr(value + step): 3.6 for value in values for step in (1, -1)} | {"0": 3.6}
    if all(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in items):
        options |= dict.fromkeys([*code.scope.strings, code.scope.quote * 2, "None"], 3.8)
        options |= {text.swapcase(): 3.8 for text in present if text[0] in "'\"" and "\\" not in text}
        options |= {repr(new): 3.8 for old, new in code.hints.rewordings if not old and len(new) <= 12}
    elif not values:
        options |= dict.fromkeys(code.scope.variables(items[0]), 4.2)
    yield from ((text, cost) for text, cost in sorted(options.items()) if text not in present)


def _more_types(code: EditableFunction, types: ast.expr, seen: list[str]) -> Iterator[Mutation]:
    present = [code.text(item) for item in (types.elts if isinstance(types, ast.Tuple) else [types])]
    kindred = [name for group in _KINDRED_TYPES if set(present) & set(group.split()) for name in group.split()]
    seen = [name for kind in seen if (name := code.scope.class_name(kind))]
    for name in dict.fromkeys([*seen, *kindred]):
        if name not in present:
            cost = 2.6 if name in seen and name in kindred else 3.4
            yield code.replace(types, f"({', '.join([*present, name])})", cost)
            yield code.replace(types, name, cost + 0.4)
