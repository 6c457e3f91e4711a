"""Off by one: indexes, slices, ranges and limits."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.constants import number_of
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import SUM, Term
from assertdebug.values.facts import NUMBERS, SEQUENCES
from assertdebug.values.text import TextEdit


def off_by_one(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.values:
        parent = code.parents[node]
        if number_of(node) is not None or not code.shape(node).may_be(NUMBERS) or _has_offset(node):
            continue
        is_bound = isinstance(parent, ast.Slice) or _is_range(code, parent) or getattr(parent, "slice", None) is node
        if not is_bound and (_has_offset(parent) or isinstance(node, ast.Constant | ast.Compare | ast.BoolOp)):
            continue
        cost = (
            (2.2 if isinstance(parent, ast.Subscript) else 1.8)
            if is_bound
            else 3.0
            if code.shape(node).kinds == {"int"}
            else 3.6
        )
        for symbol in "+-":
            yield code.replace(node, code.term(node).join(symbol, "1"), cost)


def _has_offset(node: ast.AST) -> bool:
    """`x + 1` is mended by changing the number, not by adding another."""
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub) and number_of(node.right) is not None


def _is_range(code: EditableFunction, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and code.text(node.func) == "range"


def ranges(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Call):
        if not _is_range(code, node) or not node.args:
            continue
        limits = [code.term(argument) for argument in node.args]
        counters = [name for name, shape in code.scope.variables(node).items() if shape.may_be({"int"})]
        starts = {"1": 2.0, "2": 3.4} | dict.fromkeys(counters, 3.4) | {f"{name} + 1": 3.4 for name in counters}
        if len(limits) == 1:
            stop = limits[0]
            yield from (code.replace(node, f"range({start}, {stop.text})", cost) for start, cost in starts.items())
            yield code.replace(node, f"range(1, {stop.join('+', '1').text})", 2.4)
            yield code.replace(node, f"range(0, {stop.text}, 2)", 3.6)
        else:
            yield from (code.replace(node.args[0], Term(start, SUM), cost + 0.4) for start, cost in starts.items())
        if len(limits) == 2:
            for step in ("-1", "2", *counters):
                yield code.replace(node, f"range({limits[0].text}, {limits[1].text}, {step})", 3.4)


def slices(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Subscript):
        index = node.slice
        if not isinstance(index, ast.Slice):
            if code.shape(node.value).may_be(SEQUENCES):
                yield from (code.replace(index, text, 3.0) for text in ("0", "-1"))
                if isinstance(node.ctx, ast.Load):
                    # A slice of one item is empty where an index would raise.
                    one = {"0": ":1", "-1": "-1:"}.get(code.text(index), f"{code.text(index)} : {code.text(index)} + 1")
                    yield code.replace(index, one, 2.4 if "IndexError" in code.hints.raised else 4.0)
                    yield from (
                        code.replace(index, text, 3.8) for text in (f"{code.text(index)}:", f":{code.text(index)}")
                    )
            continue
        parts = [code.text(part) if part else "" for part in (index.lower, index.upper, index.step)]
        lower, upper, step = parts
        options = {(upper, lower, step): 2.2}
        counters = [name for name, shape in code.scope.variables(node).items() if shape.may_be({"int"})]
        for position, usual in enumerate((("1",), ("-1",), ("-1", "2"))):
            fillings = {"": 2.2} if parts[position] else dict.fromkeys(counters, 3.6) | dict.fromkeys(usual, 2.8)
            for text, cost in fillings.items():
                first, second, third = (text if at == position else part for at, part in enumerate(parts))
                options[first, second, third] = cost
        for (first, second, third), cost in options.items():
            text = f"{first}:{second}:{third}" if third else f"{first}:{second}"
            yield code.rewrite(node, [TextEdit(*code.extent(index), text)], cost)
        if bool(lower) != bool(upper):
            yield code.rewrite(node, [TextEdit(*code.extent(index), lower or upper)], 3.2)
    for value in code.values:
        if (
            code.shape(value).is_a(SEQUENCES)
            and isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.ListComp)
            and not code.is_changed_in_place(value)
        ):
            for trailer, cost in (("[1:]", 3.6), ("[:-1]", 3.6), ("[::-1]", 4.4), ("[0]", 4.0), ("[-1]", 4.2)):
                yield code.replace(value, code.term(value).then(trailer), cost)
            for name in [name for name, shape in code.scope.variables(value).items() if shape.is_a({"int"})][:6]:
                for part in (name, f"{name}:", f":{name}"):
                    yield code.replace(value, code.term(value).then(f"[{part}]"), 4.0)
