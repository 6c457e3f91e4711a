"""The wrong operator, a surplus operand, or operands in the wrong order or grouping."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from assertdebug.repair.search.edits.constants import number_of
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import OPPOSITES, SIGN, SYMBOLS, Term
from assertdebug.source.names import loaded_names
from assertdebug.values.facts import COLLECTIONS, NUMBERS, SEQUENCES, Shape

_ORDERINGS = ("<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")
_BITWISE = ("&", "|", "^", "<<", ">>")
_CONFUSED = {
    frozenset(pair.split(",")): cost
    for cost, pairs in {
        1.0: "<,<= >,>= /,//",
        1.4: "+,- ==,!= <,> <=,>= &,| <<,>>",
        2.0: "<,>= >,<= *,** *,/ *,// //,% /,% +,* |,^ &,^ ^,** ==,is ==,<= ==,>=",
    }.items()
    for pair in pairs.split()
} | {frozenset(pair): 1.4 for pair in (("is", "is not"), ("in", "not in"), ("!=", "is not"))}


def comparisons(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Compare):
        operands = [node.left, *node.comparators]
        for (left, right), operator in zip(pairwise(operands), node.ops, strict=True):
            old = SYMBOLS[type(operator)]
            for new in _comparisons_for(old, code.shape(right)):
                # Strings and collections are seldom put in order by one who meant to test them for equality.
                oddness = 1.5 * (new in _ORDERINGS and old not in _ORDERINGS and not code.shape(left).may_be(NUMBERS))
                yield code.rewrite(node, [code.operator_edit(left, right, new)], _confusion(old, new, 3.0) + oddness)
            if len(node.ops) > 1:
                yield code.replace(node, code.term(left).join(old, code.term(right)), 2.8)
            elif old in ("in", "not in"):
                yield code.rewrite(node, code.exchange(left, right), 2.6)
            if old in ("in", "==") and code.shape(left).is_a({"str"}) and code.shape(right).is_a({"str"}):
                whole, part = (right, left) if old == "in" else (left, right)
                for method in ("startswith", "endswith"):
                    yield code.replace(node, code.term(whole).then(f".{method}({code.text(part)})"), 3.6)
        if len(node.ops) == 2 and len(set(map(type, node.ops))) == 1 and SYMBOLS[type(node.ops[0])] in _ORDERINGS:
            old = SYMBOLS[type(node.ops[0])]
            new = old[0] if old.endswith("=") else old + "="
            yield code.rewrite(node, [code.operator_edit(*pair, new) for pair in pairwise(operands)], 2.0)


def _comparisons_for(old: str, right: Shape) -> list[str]:
    if old in ("is", "is not"):
        return [OPPOSITES[old], *([] if right.kinds == {"None"} else ["==" if old == "is" else "!="])]
    if old in ("in", "not in"):
        return [OPPOSITES[old], "==" if old == "in" else "!="]
    symbols = [*_ORDERINGS, "==", "!="]
    if old in ("==", "!="):
        symbols += ["in" if old == "==" else "not in"] * right.may_be(COLLECTIONS)
        symbols += ["is" if old == "==" else "is not"] * (not right.is_a(NUMBERS | SEQUENCES))
    return [symbol for symbol in symbols if symbol != old]


def _confusion(old: str, new: str, otherwise: float) -> float:
    return _CONFUSED.get(frozenset((old, new)), otherwise)


def _operators_for(old: str, left: Shape) -> Iterator[tuple[str, float]]:
    if left.kinds and left.kinds <= SEQUENCES:
        symbols: tuple[str, ...] = ("+", "*")
    elif left.kinds == {"set"}:
        symbols = ("-", "&", "|", "^")
    else:
        symbols = _ARITHMETIC + _BITWISE
    for new in symbols:
        is_kin = left.kinds == {"set"} or (old in _BITWISE) == (new in _BITWISE)
        if new != old and (is_kin or old in _BITWISE):
            yield new, _confusion(old, new, 2.8 if is_kin else 3.6)


def arithmetic(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.BinOp):
        old = SYMBOLS[type(node.op)]
        for new, cost in _operators_for(old, code.shape(node.left)):
            is_odd = new in ("//", "%") and any(code.shape(side).kinds == {"float"} for side in (node.left, node.right))
            yield code.rewrite(node, [code.operator_edit(node.left, node.right, new)], cost + 2.0 * is_odd)
        if old not in ("+", "*", "&", "|", "^") or (old == "+" and not code.shape(node).is_a(NUMBERS)):
            yield code.rewrite(node, code.exchange(node.left, node.right), 2.0)
        for kept, dropped in ((node.left, node.right), (node.right, node.left)):
            yield code.replace(node, code.term(kept), 1.8 if number_of(dropped) is not None else 2.4)
        if isinstance(inner := node.left, ast.BinOp) and type(inner.op) is not type(node.op):
            yield code.replace(node, code.term(inner.left).join(SYMBOLS[type(inner.op)], code.term(node.right)), 2.6)
        if old in ("/", "//"):
            left, right = code.term(node.left), code.term(node.right)
            yield code.replace(node, left.join("+", right).join("-", "1").join("//", right), 3.8)
    for unary in code.reached(ast.UnaryOp):
        yield code.replace(unary, code.term(unary.operand), 1.6)
    for value in code.values:
        if code.shape(value).is_a(NUMBERS) and not isinstance(value, ast.Constant | ast.UnaryOp):
            yield code.replace(value, Term(f"-{code.term(value).at(SIGN)}", SIGN), 3.8)


def groupings(code: EditableFunction) -> Iterator[Mutation]:
    """Brackets that are missing or misplaced."""
    for node in code.reached(ast.BinOp, ast.BoolOp):
        outer = _halves(node)
        if outer is None:
            continue
        left, symbol, right = outer
        if inner := _halves(left):
            regrouped = code.term(inner[2]).join(symbol, code.term(right))
            yield code.replace(node, code.term(inner[0]).join(inner[1], regrouped), 2.6)
        if inner := _halves(right):
            regrouped = code.term(left).join(symbol, code.term(inner[0]))
            yield code.replace(node, regrouped.join(inner[1], code.term(inner[2])), 2.6)
        if isinstance(left, ast.UnaryOp) and isinstance(left.op, ast.Not):
            yield code.replace(node, code.term(left.operand).join(symbol, code.term(right)).negated(), 2.8)
        if isinstance(left, ast.Call) and len(left.args) == 1 and isinstance(node, ast.BinOp):
            moved_in = code.term(left.args[0]).join(symbol, code.term(right))
            yield code.replace(node, code.term(left.func).then(f"({moved_in.text})"), 3.2)
    for call in code.reached(ast.Call):
        if len(call.args) == 1 and not call.keywords and (inner := _halves(call.args[0])):
            shortened = code.term(call.func).then(f"({code.text(inner[0])})")
            yield code.replace(call, shortened.join(inner[1], code.term(inner[2])), 3.2)
    for choice in code.reached(ast.IfExp):
        if inner := _halves(choice.body):
            rest = f"({code.text(inner[2])} if {code.text(choice.test)} else {code.text(choice.orelse)})"
            yield code.replace(choice, code.term(inner[0]).join(inner[1], rest), 2.8)


def _halves(node: ast.AST) -> tuple[ast.expr, str, ast.expr] | None:
    if isinstance(node, ast.BinOp):
        return node.left, SYMBOLS[type(node.op)], node.right
    if isinstance(node, ast.BoolOp) and len(node.values) == 2:
        return node.values[0], SYMBOLS[type(node.op)], node.values[1]
    return None


def assignments(code: EditableFunction) -> Iterator[Mutation]:
    """`=` for `+=`, and the like."""
    for update in code.reached(ast.AugAssign):
        for new, cost in [*_operators_for(SYMBOLS[type(update.op)], code.shape(update.target)), ("", 2.0)]:
            yield code.rewrite(update, [code.operator_edit(update.target, update.value, f"{new}=")], cost)
        if isinstance(update.op, ast.Add) and code.shape(update.value).may_be(SEQUENCES):
            target, value = code.term(update.target), code.term(update.value)
            yield code.layout.reword(update, f"{target.text} = {value.join('+', target).text}", 3.0)
            yield code.layout.reword(update, f"{target.text} = {target.join('+', value).text}", 3.0)
    for node in code.reached(ast.Assign):
        if len(node.targets) == 1 and not isinstance(node.targets[0], ast.Tuple | ast.List):
            # What a loop sets in each pass and never reads was most likely meant to add up.
            loop = code.loop_of(node)
            is_overwritten = loop is not None and code.text(node.targets[0]) not in loaded_names(loop)
            for symbol, cost in (
                ("+=", 1.2 if is_overwritten else 2.2),
                ("-=", 3.2),
                ("*=", 3.2),
                ("|=", 3.4),
                ("&=", 3.6),
            ):
                yield code.rewrite(node, [code.operator_edit(node.targets[0], node.value, symbol)], cost)
            if code.loop_of(node):
                target = code.term(node.targets[0])
                for template in ("max", "min") if code.shape(node.value).may_be(NUMBERS) else ():
                    yield code.replace(
                        node.value, code.term(node.value).inside(f"{template}({target.text}, {{}})"), 3.4
                    )
                for symbol in ("and", "or") if code.is_truth(node.value) else ():
                    yield code.replace(node.value, target.join(symbol, code.term(node.value)), 3.2)
