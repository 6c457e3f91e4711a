"""The wrong variable, attribute or function."""

import ast
import math
from bisect import bisect
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

from assertdebug.repair.search.edits.constants import number_of
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.scope import MAX_VARIABLES
from assertdebug.repair.search.edits.terms import Term
from assertdebug.repair.search.edits.vocabulary import operands
from assertdebug.source.names import names_used
from assertdebug.values.facts import NUMBERS, Shape
from assertdebug.values.text import TextEdit

MAX_ALTERNATIVES = 16
_MAX_COMPARED = 300
_BUILTIN_KIN = (
    "min max, any all, sum len max min, int float round abs, list set tuple sorted frozenset, sorted reversed, "
    "str repr int, ord chr, bin hex oct, map filter, zip enumerate, getattr hasattr, isinstance issubclass, "
    "ValueError TypeError KeyError IndexError AttributeError, floor ceil round int, bisect_left bisect_right"
)
_ATTRIBUTE_KIN = (
    "isupper islower, lower upper, "
    "lower upper swapcase title capitalize casefold, strip lstrip rstrip, lstrip removeprefix, rstrip removesuffix, "
    "startswith endswith, find rfind index rindex count, split rsplit splitlines, partition rpartition, "
    "ljust rjust center zfill, isalpha isdigit isalnum isupper islower isspace isdecimal isnumeric, encode decode, "
    "append extend, append appendleft, add update, add discard remove, pop popleft, pop remove, get pop setdefault, "
    "keys values items, sort reverse, union intersection difference symmetric_difference, issubset issuperset, "
    "floor ceil trunc, log log2 log10, sin cos tan, gcd lcm, match search fullmatch, findall finditer, start end, "
    "copy deepcopy, bisect_left bisect_right, nlargest nsmallest, permutations combinations, digest hexdigest, "
    "md5 sha1 sha256, mean median, min max, any all, basename dirname, now utcnow, __name__ __qualname__"
)


def _kin(name: str, groups: str) -> dict[str, float]:
    """The names often written for `name`; the fewer there are, the likelier each."""
    costs: dict[str, float] = {}
    for group in sorted((group.split() for group in groups.split(",")), key=len, reverse=True):
        if name in group:
            costs |= {other: 1.6 + 0.6 * math.log(len(group) - 1) for other in group if other != name}
    return costs


@lru_cache(maxsize=1024)
def alike(name: str, others: frozenset[str], cost: float) -> dict[str, float]:
    """The names spelt most like `name`, which cost the less the more alike they are."""
    # Of very many, only its neighbours in the alphabet are compared.
    ordered = sorted(others - {name})
    start = max(0, min(bisect(ordered, name) - _MAX_COMPARED // 2, len(ordered) - _MAX_COMPARED))
    near = ordered[start : start + _MAX_COMPARED]
    likeness = {other: SequenceMatcher(None, name, other).ratio() for other in near}
    nearest = sorted(likeness, key=lambda other: (-likeness[other], other))[:MAX_ALTERNATIVES]
    return {other: cost + 1.5 * (1 - likeness[other]) for other in nearest}


def variables(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Name):
        is_unbound = "NameError" in code.hints.raised and not code.shape(node).kinds
        if node.id not in code.scope.locals and not is_unbound:
            continue
        shape = code.shape(node)
        others = {name: other for name, other in code.scope.variables(node).items() if name != node.id}
        similar = [name for name, other in others.items() if shape.resembles(other)]
        for name, other in others.items():
            cost = 1.9 + 0.4 * math.log(len(similar)) + _unlikeness(shape, other) if name in similar else 4.2
            yield code.replace(node, name, cost + (0.8 if isinstance(node.ctx, ast.Store) else 0.0))
        for term, member in code.scope.attributes(node).items():
            if term.text.rpartition(".")[2].lstrip("_") == node.id:
                yield code.replace(node, term, 2.2)
            elif isinstance(node.ctx, ast.Load) and shape.is_a(member.kinds):
                yield code.replace(node, term, 4.0)


def _unlikeness(shape: Shape, other: Shape) -> float:
    return 0.0 if shape == other else 0.3 if shape.is_a(other.kinds) else 0.7


def repeated_variables(code: EditableFunction) -> Iterator[Mutation]:
    """Two variables taken for each other, or one for another, throughout a statement."""
    groups: dict[ast.stmt, dict[str, list[ast.Name]]] = {}
    for node in code.reached(ast.Name):
        if node.id in code.scope.locals:
            groups.setdefault(code.statement_of(node), {}).setdefault(node.id, []).append(node)
    for statement, uses in groups.items():
        for first, second in combinations(list(uses)[:MAX_VARIABLES], 2):
            if code.shape(uses[first][0]).resembles(code.shape(uses[second][0])):
                edits = _renamed(code, uses[first], second) + _renamed(code, uses[second], first)
                yield code.rewrite(statement, edits, 2.9)
        for name, nodes in uses.items():
            for other, shape in code.scope.variables(statement).items() if len(nodes) > 1 else ():
                if other != name and shape.resembles(code.shape(nodes[0])):
                    yield code.rewrite(statement, _renamed(code, nodes, other), 3.2)


def _renamed(code: EditableFunction, nodes: list[ast.Name], name: str) -> list[TextEdit]:
    return [TextEdit(*code.extent(node), name) for node in nodes]


def stand_ins(code: EditableFunction) -> Iterator[Mutation]:
    """A constant or an expression where a variable, or another of the function's expressions, was meant."""
    for node in code.likely_values:
        shape, text = code.shape(node), code.text(node)
        is_constant = isinstance(node, ast.Constant) or number_of(node) is not None
        if not isinstance(node, ast.Name):
            inner = names_used(node)
            for name, other in code.scope.variables(node).items():
                if shape.resembles(other) or shape.kinds == {"None"}:
                    yield code.replace(node, name, 3.2 if is_constant or name in inner else 3.9)
        if not is_constant and shape.is_a(NUMBERS):
            yield from (code.replace(node, number, 4.0) for number in ("0", "1", "2"))
        if len(text) <= 40:
            words = [word for word in operands(code, node) if word.size and shape.resembles(word.shape)]
            peers = _in_the_same_role(code, node)
            for word in words[:MAX_ALTERNATIVES]:
                yield code.replace(node, word.term, 2.8 if word.term.text in peers else 3.6 + word.size)


def _in_the_same_role(code: EditableFunction, node: ast.expr) -> set[str]:
    """Of a right operand, those that the function has after the same operator elsewhere."""
    parent = code.parents[node]
    if not (isinstance(parent, ast.BinOp) and parent.right is node):
        return set()
    return {code.text(one.right) for one in code.every(ast.BinOp) if type(one.op) is type(parent.op)}


def attributes(code: EditableFunction) -> Iterator[Mutation]:
    written: dict[str, set[str]] = {}
    for node in code.every(ast.Attribute):
        written.setdefault(code.text(node.value), set()).add(node.attr)
    for node in code.reached(ast.Attribute):
        members = {
            name: shape
            for kind in code.shape(node.value).kinds
            for name, shape in code.facts.members.get(kind, {}).items()
        }
        own = members.get(node.attr, code.shape(node))
        similar = {name for name, shape in members.items() if own.resembles(shape) or own.kinds == {"None"}}
        options = alike(node.attr, frozenset(similar or written[code.text(node.value)]), 1.8) | _kin(
            node.attr, _ATTRIBUTE_KIN
        )
        end = code.extent(node)[1]
        for name, cost in options.items():
            yield code.rewrite(node, [TextEdit(end - len(node.attr), end, name)], cost)
        if isinstance(node.ctx, ast.Load) and getattr(code.parents[node], "func", None) is not node:
            yield code.replace(node, code.term(node.value), 3.2)
        if node.attr in ("floor", "ceil", "trunc"):
            yield from (code.replace(node, name, 2.4) for name in ("round", "int"))


def functions(code: EditableFunction) -> Iterator[Mutation]:
    """Functions, classes and constants that come from outside the function."""
    known = code.scope.module_names | {node.name: "function" for node in code.every(ast.FunctionDef)}
    sorts = {sort: frozenset(name for name in known if known[name] == sort) for sort in set(known.values())}
    for node in code.reached(ast.Name):
        if node.id in code.scope.locals:
            continue
        peers = sorts.get(known.get(node.id, ""), frozenset())
        options = alike(node.id, peers, 3.0 if known.get(node.id) == "import" else 2.0) | _kin(node.id, _BUILTIN_KIN)
        for name, cost in options.items():
            if name in ("floor", "ceil") and name not in known:
                name = f"math.{name}"
            yield code.replace(node, Term(name), cost)
        if node.id in code.hints.raised:
            yield from (code.replace(node, name, 2.0) for name, _ in code.hints.wanted)
