"""The relations that a reader would take for a promise, of what a function returns and of the state that it changes.

Each joins values that the function computes from one another, or that belong to one object. None costs more than the
function does: only one that loops is given a check that goes through a collection.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations import candidates, influence
from assertdebug.assertions.relations.forms import OF_FRAMES, TELLING, Relation
from assertdebug.assertions.relations.variables import Kinds, Scope, Variable, described
from assertdebug.inputs.clues import constants
from assertdebug.source.names import all_names, free_names, names_used
from assertdebug.source.syntax import body_without_docstring
from assertdebug.values.code import Assertion

_MOST_SUBJECTS = 8
_MOST_OTHERS = 14
_GOES_THROUGH = re.compile(r"\b(for|while)\b|\b(sorted|sum|list|set|map|filter|join|sort|extend|update)\(")
_OF_A_PART = re.compile(r"result[.\[]")
_LIMIT = re.compile("max|min|limit|capacity|width|size|count")
_OUT_OF_RANGE, _WRONG_LENGTH, _NOT_KEPT, _OUT_OF_STEP = "out of range", "wrong length", "total not kept", "out of step"
OVER_THE_LIMIT = "over the limit"


def promises(scope: Scope, kinds: Mapping[str | int, Kinds]) -> list[Assertion]:
    terms, at_exit = _Terms(scope, kinds), kinds.get("output", {})
    code = ast.unparse(ast.Module(body_without_docstring(scope.function), []))
    is_linear = bool(_GOES_THROUGH.search(code))
    bounds = [value for value in constants(scope.function) if type(value) in (int, float) and value > 0]
    found: list[Relation] = []
    for subject in terms.subjects:
        others = terms.related_to(subject)
        limits = [each.name for each in others if each.is_number and terms.is_a_limit(each)]
        if subject.has_length:
            # The line that adds or removes an item already says so.
            is_direct = subject.name in scope.mutated
            found += _of_length(subject, others, limits, "" if is_direct else terms.on_entry(subject))
            found += _of_members(subject, terms.keys) if subject in terms.changed and not is_direct else ()
            found += _of_items(subject, others, limits, scope.item) if is_linear else ()
        elif subject.is_number:
            found += _of_number(subject, others, limits, bounds, "-" in code)
    for pair in combinations(terms.subjects, 2):
        found += _of_two(pair, terms)
    own = [Assertion("output", text, 0, "mined", reason, terms.helpers_of(text)) for text, reason in found]
    texts = [name for name, seen in at_exit.items() if "str" in seen]  # Nobody means a text's letters, one by one.
    telling = [
        item
        for item in candidates.outputs(scope, at_exit)
        if item.reason in OF_FRAMES or (is_linear and item.reason in TELLING and not _OF_A_PART.search(item.expression))
        if not any(f"for {scope.item} in {name})" in item.expression for name in texts)
        # A copy on every call is a high price. Only a reordering in place is worth it.
        if not item.helpers or item.expression.count("sorted(") == 2
        if not any(terms.is_unsafe(name.removeprefix("old_")) for name in free_names(ast.parse(item.expression)))
    ]
    return list({item.expression: item for item in (*telling, *own)}.values())


class _Terms:
    """What can be named at the exit. The `subjects` are the results and what is `changed` in the arguments."""

    def __init__(self, scope: Scope, kinds: Mapping[str | int, Kinds]) -> None:
        function, main = scope.function, function_parts.main_exit(scope.function)
        self._scope, self._sources, self._taken = scope, influence.sources(function), all_names(function)
        self._parameters = set(function_parts.parameter_names(function))
        bound, returned = influence.bound_at_the_exit(function), main.value if main else None
        mentioned = {ast.unparse(node) for node in ast.walk(function) if isinstance(node, ast.Attribute)}
        parts = returned.elts if isinstance(returned, ast.Tuple) else [returned]
        self._named = {part.id for part in parts if isinstance(part, ast.Name)}
        # What is returned under a name of its own is spoken of by that name.
        usable = bound | (set() if len(self._named) == len(parts) else {"result"})
        self._all = [
            each
            for name, seen in kinds.get("output", {}).items()
            if not (each := described(name, seen)).optional and each.root in usable and not self.is_unsafe(name)
            if name in mentioned or "." not in name or _is_of_interest(each, kinds)
        ]
        self._compared = {ast.unparse(operand) for node in ast.walk(function) for operand in _compared_in(node)}
        starred = {one.arg for one in (function.args.vararg, function.args.kwarg) if one}
        self.keys = sorted(self._parameters - starred - {"self", "cls"})
        kept = self._parameters - scope.rebound - starred
        self.changed = [each for each in self._all if each.root in kept and each.name in kinds.get("changed", ())]
        self._named |= (names_used(returned) if returned else set()) & (scope.mutated - self._parameters)
        results = [each for each in self._all if each.root in ("result", *self._named - kept)]
        self.subjects = [each for each in (*results, *self.changed) if each.measure][:_MOST_SUBJECTS]
        self._saved = {self.on_entry(each): each.measure for each in self.changed if each.measure}

    def is_unsafe(self, name: str) -> bool:
        """Another caller may pass what has no length."""
        is_given = name in self._parameters and name != "self"
        return is_given and function_parts.may_be_iterator(self._scope.function, name) and not self._is_number(name)

    def _is_number(self, name: str) -> bool:
        return any(each.name == name and not each.is_sized for each in self._scope.arguments)

    def is_a_limit(self, variable: Variable) -> bool:
        """One that is given, and that the code compares with or names as one."""
        is_given = variable.root in self._parameters and variable.name not in self._scope.rebound
        is_aimed_at = variable.name in self._compared or _LIMIT.search(variable.name.rpartition(".")[2])
        return is_given and variable not in self.changed and bool(is_aimed_at)

    def related_to(self, subject: Variable) -> list[Variable]:
        roots = {subject.root, *self._sources.get(subject.root, ())}
        if subject in self.changed:
            roots |= self._parameters | {each.root for each in self.subjects}
        related = [each for each in self._all if each != subject and each.root in roots]
        return sorted(related, key=lambda each: (each not in self.subjects, each.root not in self._parameters))[
            :_MOST_OTHERS
        ]

    def on_entry(self, variable: Variable) -> str:
        """The name under which its number or length is saved. Empty if it has none."""
        name = function_parts.old_name(variable.name) + "_count" * variable.has_length
        name = name.replace("old_self_count", "old_length")
        return name if variable in self.changed and name not in self._taken else ""

    def helpers_of(self, expression: str) -> str:
        names = free_names(ast.parse(expression))
        return "\n".join(f"{name} = {self._saved[name]}" for name in names if name in self._saved)


def _compared_in(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], rights):
            return [left, *rights]
        case ast.Call(ast.Name(id="min" | "max"), operands):
            return operands
    return []


def _is_of_interest(attribute: Variable, kinds: Mapping[str | int, Kinds]) -> bool:
    """Of those that the function does not mention: what it changes in `self` by a call, and the result's numbers."""
    if attribute.name.count(".") > 1:
        return False
    if attribute.root == "result":
        return attribute.is_number and "._" not in attribute.name
    return attribute.root == "self" and attribute.name in kinds.get("changed", ())


def _beyond(limit: str) -> str:
    """Only what is named as a capacity is taken for one without being reached."""
    return OVER_THE_LIMIT if re.search("max|limit|capacity", limit.rpartition(".")[2]) else _OUT_OF_RANGE


def _wholes(variables: Sequence[Variable]) -> list[str]:
    return [each.measure for each in variables if each.has_length or each.kind == "int"]


def _of_length(subject: Variable, others: Sequence[Variable], limits: Sequence[str], before: str) -> Iterator[Relation]:
    length = subject.measure
    for other in (each for each in others if each.has_length or each.kind == "int"):
        yield f"{length} == {other.measure}", _OUT_OF_STEP if other.root == subject.root else _WRONG_LENGTH
        yield from ((f"{length} == {other.measure} {step}", _WRONG_LENGTH) for step in ("+ 1", "- 1"))
    for limit in limits:
        yield from ((f"{length} <= {limit}", _beyond(limit)), (f"{length} >= {limit}", _WRONG_LENGTH))
    lengths = [each.measure for each in others if each.has_length and each.root != subject.root]
    yield from ((f"{length} == {a} + {b}", _WRONG_LENGTH) for a, b in combinations(lengths, 2))
    if before:
        steps = ("", " + 1", " - 1", *(f" {sign} {whole}" for whole in _wholes(others) for sign in "+-"))
        yield from ((f"{length} == {before}{step}", _WRONG_LENGTH) for step in steps)


def _of_members(subject: Variable, keys: Sequence[str]) -> Iterator[Relation]:
    """Of a collection that was changed, where a look-up is cheap."""
    for key in keys if subject.kind in ("dict", "set", "sized") else ():
        if key != subject.root:
            yield from ((f"{key} in {subject.name}", "not added"), (f"{key} not in {subject.name}", "not removed"))


def _of_items(subject: Variable, others: Sequence[Variable], limits: Sequence[str], item: str) -> Iterator[Relation]:
    name = subject.name
    for whole in _wholes(others):
        if subject.kind == "dict":
            yield f"sum({name}.values()) == {whole}", _NOT_KEPT
            yield f"sum(map(len, {name}.values())) == {whole}", _NOT_KEPT
        elif subject.is_sequence and subject.kind != "str" and not subject.has_numbers:
            yield f"sum(map(len, {name})) == {whole}", _NOT_KEPT
            yield f"all(len({item}) == {whole} for {item} in {name})", _WRONG_LENGTH
            if whole in limits:
                yield f"all(len({item}) <= {whole} for {item} in {name})", _WRONG_LENGTH


def _of_number(
    subject: Variable, others: Sequence[Variable], limits: Sequence[str], bounds: Sequence[float], subtracts: bool
) -> Iterator[Relation]:
    name = subject.name
    if subtracts:
        yield f"{name} >= 0", "negative"
    for end in (*(each.measure for each in others if each.has_length), *dict.fromkeys((1, *bounds))):
        yield from ((f"0 <= {name} {order} {end}", _OUT_OF_RANGE) for order in ("<=", "<"))
    for limit in limits:
        yield from ((f"{start}{name} <= {limit}", _beyond(limit)) for start in ("0 <= ", ""))
    yield from ((f"{low} <= {name} <= {high}", _OUT_OF_RANGE) for low, high in permutations(limits[:5], 2))
    for ends in map(", ".join, combinations(limits[:5], 2)):
        yield f"min({ends}) <= {name} <= max({ends})", _OUT_OF_RANGE
    for other in (each for each in others if each.has_length and each.root == subject.root):
        yield f"{name} == {other.measure}", _OUT_OF_STEP


def _of_two(pair: tuple[Variable, Variable], terms: _Terms) -> Iterator[Relation]:
    """What is split in two, and what one loses and the other gains."""
    if pair[0].has_length != pair[1].has_length:
        return
    total, before = " + ".join(each.measure for each in pair), list(filter(None, map(terms.on_entry, pair)))
    shared = [each for each in terms.related_to(pair[0]) if each in terms.related_to(pair[1])]
    wholes = [each.measure for each in shared if each.has_length == pair[0].has_length and each.measure]
    yield from ((f"{total} == {whole}", _NOT_KEPT) for whole in [*wholes, *[" + ".join(before)] * bool(before)])
