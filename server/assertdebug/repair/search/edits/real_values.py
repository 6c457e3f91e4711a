"""Edits that come from what really passed through the function: its values, and the members of their types."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.name_slips import alike
from assertdebug.values.facts import Shape
from assertdebug.values.text import TextEdit

_MOST_MEMBERS = 24
_CHANGERS = ("pop", "clear", "close", "remove", "read", "flush", "reset")


def other_members(code: EditableFunction) -> Iterator[Mutation]:
    """A method for an attribute, as `total_seconds()` for `seconds`; and the other way round."""
    for node in code.values:
        is_called = isinstance(node, ast.Call) and not (node.args or node.keywords)
        member = node.func if isinstance(node, ast.Call) and is_called else node
        if isinstance(member, ast.Attribute):
            members = _members(code, member.value)
            others = frozenset(name for name, shape in members.items() if shape.is_a({"callable"}) != is_called)
            for name, cost in alike(member.attr, others, 1.8).items():
                yield code.replace(node, code.term(member.value).then(f".{name}{'()' * (not is_called)}"), cost)


def missing_members(code: EditableFunction) -> Iterator[Mutation]:
    """An object where one of its parts was meant."""
    for node in code.likely_values:
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and code.text(node) != "self":
            public = [item for item in _members(code, node).items() if item[0][0] != "_"]
            for name, shape in public[:_MOST_MEMBERS]:
                is_a_method = shape.is_a({"callable"})
                yield code.replace(node, code.term(node).then(f".{name}{'()' * is_a_method}"), 4.0 + 0.6 * is_a_method)


def _members(code: EditableFunction, owner: ast.expr) -> dict[str, Shape]:
    known = (code.facts.members.get(kind, {}) for kind in sorted(code.shape(owner).kinds))
    return {name: shape for own in known for name, shape in own.items() if not name.startswith(_CHANGERS)}


def missing_cases(code: EditableFunction) -> Iterator[Mutation]:
    """A value that only the failing checks bring, among those that a test lists."""
    for node in code.reached(ast.Compare):
        listed = node.comparators[0]
        for value in code.odd_values(node.left) if len(node.ops) == 1 else ():
            text = code.scope.spelled(value)
            if isinstance(value, str) and len(value.split()) > 1:
                continue
            match node.ops[0], listed:
                case ast.In() | ast.NotIn(), ast.Tuple() | ast.List() | ast.Set() if listed.elts:
                    end = code.bracketed(listed.elts[-1])[1]
                    yield code.rewrite(node, [TextEdit(end, end, f", {text}")], 3.0)
                case ast.In() | ast.NotIn(), ast.Constant(value=str(known)) if (
                    isinstance(value, str) and len(value) == 1
                ):
                    yield code.replace(listed, code.scope.spelled(known + value), 3.0)
                case ast.Eq() | ast.NotEq(), ast.Constant(value=known) if type(known) is type(value) is str:
                    symbol = "in" if isinstance(node.ops[0], ast.Eq) else "not in"
                    yield code.replace(node, code.term(node.left).join(symbol, f"({code.text(listed)}, {text})"), 3.4)
                    yield code.replace(listed, text, 3.2)


def stray_marks(code: EditableFunction) -> Iterator[Mutation]:
    """Punctuation that only the failing checks' texts have, such as the commas in an amount."""
    for node in code.likely_values:
        if not isinstance(node, ast.Constant) and not code.is_test(node):
            for mark in map(code.scope.spelled, code.odd_marks(node)):
                yield code.replace(node, code.term(node).then(f".replace({mark}, {code.scope.quote * 2})"), 3.6)
                for trim in ("strip", "lstrip", "rstrip"):
                    yield code.replace(node, code.term(node).then(f".{trim}({mark})"), 4.0)
