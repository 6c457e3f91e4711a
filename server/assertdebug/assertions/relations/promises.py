"""The relations that a reader would take for a promise, of what a function returns and of the state that it changes.

Each joins values that the function computes from one another, or that belong to one object. None costs more than the
function does: only one that loops is given a check that goes through a collection.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations

from assertdebug.assertions.relations import candidates
from assertdebug.assertions.relations.exit_terms import ExitTerms
from assertdebug.assertions.relations.forms import OF_FRAMES, TELLING, Relation
from assertdebug.assertions.relations.variables import Kinds, Scope, Variable
from assertdebug.inputs.clues import constants
from assertdebug.source.names import free_names
from assertdebug.source.syntax import body_without_docstring
from assertdebug.values.code import Assertion

_GOES_THROUGH = re.compile(r"\b(for|while)\b|\b(sorted|sum|list|set|map|filter|join|sort|extend|update)\(")
_OF_A_PART = re.compile(r"result[.\[]")
_OUT_OF_RANGE, _WRONG_LENGTH, _NOT_KEPT, _OUT_OF_STEP = "out of range", "wrong length", "total not kept", "out of step"
OVER_THE_LIMIT = "over the limit"


def promises(scope: Scope, kinds: Mapping[str | int, Kinds]) -> list[Assertion]:
    terms, at_exit = ExitTerms(scope, kinds), kinds.get("output", {})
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


def _of_two(pair: tuple[Variable, Variable], terms: ExitTerms) -> Iterator[Relation]:
    """What is split in two, and what one loses and the other gains."""
    if pair[0].has_length != pair[1].has_length:
        return
    total, before = " + ".join(each.measure for each in pair), list(filter(None, map(terms.on_entry, pair)))
    shared = [each for each in terms.related_to(pair[0]) if each in terms.related_to(pair[1])]
    wholes = [each.measure for each in shared if each.has_length == pair[0].has_length and each.measure]
    yield from ((f"{total} == {whole}", _NOT_KEPT) for whole in [*wholes, *[" + ".join(before)] * bool(before)])
