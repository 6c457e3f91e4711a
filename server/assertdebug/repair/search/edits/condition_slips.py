"""A condition that is inverted, joined wrongly or has a part too many, and truthiness taken for `is None`."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from assertdebug.repair.search.edits.constants import MAX_ITEMS
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation, quoted
from assertdebug.repair.search.edits.terms import CHOICE, OR, SYMBOLS, Term
from assertdebug.values.facts import NUMBERS
from assertdebug.values.text import TextEdit


def connectives(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.BoolOp):
        old = SYMBOLS[type(node.op)]
        new = "or" if old == "and" else "and"
        edits = [code.operator_edit(left, right, new) for left, right in pairwise(node.values)]
        yield code.rewrite(node, edits, 1.4)
        if len(node.values) > MAX_ITEMS:
            continue
        for edit in edits if len(edits) > 1 else ():
            yield code.rewrite(node, [edit], 2.0)
        for index, dropped in enumerate(node.values):
            first, *rest = (code.term(value) for value in node.values if value is not dropped)
            for term in rest:
                first = first.join(old, term)
            title = f"Remove {quoted(f'{old} {code.text(dropped)}' if index else f'{code.text(dropped)} {old}')}"
            yield code.replace(node, first, 2.0)._replace(title=title, line=dropped.lineno)
        for left, right in pairwise(node.values):
            yield code.rewrite(node, code.exchange(left, right), 3.0)
        if old == "or" and len(node.values) == 2 and not code.is_test(node):
            value, default = (code.term(value).at(OR) for value in node.values)
            yield code.replace(node, Term(f"{value} if {value} is not None else {default}", CHOICE), 2.0)
        if old == "or" and isinstance(absent := node.values[0], ast.UnaryOp) and len(node.values) == 2:
            present = code.term(absent.operand).join("is not", "None")
            yield code.replace(node, present.join("and", code.term(node.values[1])), 2.8)
        yield from _shared_subject(code, node)


def _shared_subject(code: EditableFunction, node: ast.BoolOp) -> Iterator[Mutation]:
    """`x == 1 or 2`, which was meant to compare twice."""
    first, *rest = node.values
    if isinstance(first, ast.Compare) and len(first.ops) == 1 and all(isinstance(item, ast.Constant) for item in rest):
        subject, symbol = code.term(first.left), SYMBOLS[type(first.ops[0])]
        yield code.rewrite(node, [code.edit(item, subject.join(symbol, code.term(item))) for item in rest], 1.0)


def negations(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.values:
        parent = code.parents[node]
        is_tested = code.is_test(node) or isinstance(parent, ast.BoolOp)
        is_negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
        if (is_tested or code.is_truth(node)) and not is_negated and not isinstance(node, ast.Constant | ast.Compare):
            yield code.replace(node, code.opposite(node), 2.0)
        if (is_tested or is_negated) and isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
            whole = parent if is_negated and isinstance(parent, ast.expr) else node
            if not code.is_truth(node):
                yield code.replace(whole, code.term(node).join("is" if is_negated else "is not", "None"), 1.8)
            if code.shape(node).is_a(NUMBERS):
                yield code.replace(whole, code.term(node).join("<=" if is_negated else ">", "0"), 3.0)
                yield code.replace(whole, code.term(node).join("<" if is_negated else ">=", "0"), 3.2)
        match node:
            case ast.Compare(left=subject, ops=[operator], comparators=[ast.Constant(value=None)]):
                is_absent = isinstance(operator, ast.Is | ast.Eq)
                yield code.replace(node, code.term(subject).negated() if is_absent else code.term(subject), 2.2)


def choices(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.IfExp):
        yield code.rewrite(node, code.exchange(node.body, node.orelse), 2.0)
        yield from (code.replace(node, code.term(branch), 2.8) for branch in (node.body, node.orelse))
    for clause in code.reached(ast.comprehension):
        for previous, test in pairwise([clause.iter, *clause.ifs]):
            start = code.operator_edit(previous, test, "").start
            start = len(code.source.text[:start].rstrip(" \t"))
            edit = TextEdit(start, code.bracketed(test)[1], "")
            yield Mutation(2.4, test.lineno, f"Remove {quoted(f'if {code.text(test)}')}", (edit,))


def keywords(code: EditableFunction) -> Iterator[Mutation]:
    """`if` for `elif` or `while`, and the other way round."""
    owners = {code.parents[node] for node in code.every(ast.If)}
    neighbours = (pair for owner in owners for pair in pairwise(ast.iter_child_nodes(owner)))
    after_an_if = {second for first, second in neighbours if isinstance(first, ast.If)}
    for node in code.every(ast.If, ast.While):
        assert isinstance(node, ast.If | ast.While)
        if not code.ran(node) and not (code.layout.is_elif(node) and code.ran(code.parents[node])):
            continue
        old = "while" if isinstance(node, ast.While) else "elif" if code.layout.is_elif(node) else "if"
        start = code.extent(node)[0]
        for new in ("while", *(["elif"] if node in after_an_if else [])) if old == "if" else ("if",):
            title = f"Change `{old}` to `{new}` in {code.layout.name(node)}"
            yield Mutation(2.4, node.lineno, title, (TextEdit(start, start + len(old), new),))
        if old == "elif" and not node.orelse:
            title = f"Change {code.layout.name(node)} to `else:`"
            yield Mutation(2.8, node.lineno, title, (TextEdit(start, code.bracketed(node.test)[1], "else"),))
