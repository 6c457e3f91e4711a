"""The relations that mining tries: order, bounds, lengths, membership and what is conserved.

Each is an expression with the words that its failure prints. Most are false of any one function; runs weed them out.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from assertdebug.assertions.relations.variables import Scope, Variable

Relation = tuple[str, str]
_OUT_OF_RANGE, _WRONG_VALUE, _WRONG_LENGTH = "out of range", "wrong value", "wrong length"
_LARGEST_ALPHABET = 20
_MOST_BOUNDS = 40
TELLING = frozenset(
    ("wrong so far", "wrong count", "wrong total", "not sorted", "not the sorted items", "items not kept", "item lost")
) | {"item from nowhere", "not among the items", "total not kept", "text not kept", "words not kept", "not a divisor"}
"""The relations that seldom hold by chance, by their words."""
OF_FRAMES = frozenset(("rows lost or repeated", "rows repeated", "key repeated", "value missing"))


def about(subject: Variable, others: Sequence[Variable], scope: Scope, constants: Sequence[Any]) -> Iterator[Relation]:
    """What may hold of `subject`, alone and with the other variables."""
    name = subject.name
    if subject.kind == "frame":
        yield from _of_frame(subject, others, constants)
        return
    if subject.is_number:
        yield from _of_number(name, subject.kind == "int", others, constants)
        yield from _of_count(name, others, scope)
    if subject.is_sized:
        yield from _of_length(name, others)
        yield from _of_items(subject, others, scope, constants)
    if subject.is_sequence:
        yield from _of_order(subject, others)
    if subject.kind == "str":
        yield from _of_text(name, others, constants)
    if subject.kind == "dict":
        yield from ((f"sum({name}.values()) == {size}", "counts do not add up") for size in sizes(others))
        yield from (
            (f"min({name}.values(), default=1) > 0", _OUT_OF_RANGE),
            (f"len(set({name}.values())) <= 1", _WRONG_VALUE),
        )
    for other in others:
        if other.is_sized and other.could_hold(subject):
            yield f"{name} in {other.name}", "not among the items"
        if other.is_sequence and other.could_hold(subject):
            yield from ((f"{name} == {pick}", _WRONG_VALUE) for pick in _picks(other))
        if other.kind == subject.kind and not subject.is_number:
            yield f"{name} == {other.name}", _WRONG_VALUE


def _of_frame(frame: Variable, others: Sequence[Variable], constants: Sequence[Any]) -> Iterator[Relation]:
    for other in (each for each in others if each.kind == "frame"):
        yield f"len({frame.name}) == len({other.name})", "rows lost or repeated"
        yield f"len({frame.name}) <= len({other.name})", "rows repeated"
    for column in (name for name in frame.columns if name in constants):
        yield f"{frame.name}[{column!r}].is_unique", "key repeated"
        yield f"{frame.name}[{column!r}].notna().all()", "value missing"


def conserved(changed: Sequence[tuple[Variable, Variable]]) -> Iterator[Relation]:
    """Of variables, each with its value on entry: what one loses, another gains."""
    for pair in combinations(changed, 2):
        for measure, applies in (("{}", "is_number"), ("len({})", "is_sized")):
            if all(getattr(now, applies) for now, _ in pair):
                after, before = (" + ".join(measure.format(one[side].name) for one in pair) for side in (0, 1))
                yield f"{after} == {before}", "total not kept"


def sizes(variables: Sequence[Variable]) -> list[str]:
    """The whole numbers at hand."""
    return [
        f"len({each.name})" if each.is_sized else each.name for each in variables if each.is_sized or each.kind == "int"
    ]


def _picks(sequence: Variable) -> list[str]:
    name = sequence.name
    return [f"max({name})", f"min({name})", f"{name}[0]", f"{name}[-1]"]


def _measures(variables: Sequence[Variable]) -> list[str]:
    found = []
    for each in variables:
        name = each.name
        found += [name, f"abs({name})"] if each.is_number else [f"len({name})"] * each.is_sized
        if each.has_numbers:
            found += [f"sum({name})", f"min({name})", f"max({name})"]
        if each.is_sequence and (each.has_numbers or each.item == "str"):
            found.append(f"len(set({name}))")
        if each.kind == "str":
            found.append(f"len({name}.split())")
    return found


def _sums(terms: Sequence[str]) -> Iterator[str]:
    for a, b in combinations(terms[:6], 2):
        yield from (f"{a} + {b}", f"{a} - {b}", f"{b} - {a}", f"{a} * {b}")


def _of_number(name: str, is_whole: bool, others: Sequence[Variable], constants: Sequence[Any]) -> Iterator[Relation]:
    for bound in dict.fromkeys(
        (0, 1, -1, *[value for value in constants if type(value) in (int, float)][:_MOST_BOUNDS])
    ):
        yield from ((f"{name} {order} {bound}", _OUT_OF_RANGE) for order in (">=", ">", "<=", "<"))
    for term in _measures(others):
        yield from ((f"{name} {order} {term}", _OUT_OF_RANGE) for order in (">=", ">", "<=", "<"))
        yield from ((f"0 <= {name} {order} {term}", _OUT_OF_RANGE) for order in ("<=", "<"))
        yield f"{name} == {term}", _WRONG_VALUE
    for each in others:
        if each.has_numbers:
            yield f"min({each.name}) <= {name} <= max({each.name})", _OUT_OF_RANGE
        if each.is_sequence and is_whole and each.has_numbers:
            yield from ((f"{each.name}[{name}] == {pick}({each.name})", "wrong index") for pick in ("min", "max"))
        if each.kind == "int" and is_whole:
            yield f"{each.name} % {name} == 0", "not a divisor"
            yield f"{name} % {each.name} == 0", "not a multiple"
    for a, b in combinations([each.name for each in others if each.is_number][:4], 2):
        yield f"min({a}, {b}) <= {name} <= max({a}, {b})", _OUT_OF_RANGE
        yield f"{name} in ({a}, {b})", _WRONG_VALUE
    if is_whole:
        yield from ((f"{name} % 2 == {rest}", "wrong parity") for rest in (0, 1))
        yield from ((f"{name} == {term}", _WRONG_VALUE) for term in _sums(sizes(others)))
        for size in sizes(others):
            yield from ((f"{name} == {term}", _WRONG_VALUE) for term in (f"{size} + 1", f"{size} - 1"))
            yield from ((f"{name} <= {term}", _OUT_OF_RANGE) for term in (f"{size} + 1", f"{size} // 2"))
            yield f"{name} + 1 < {size}", _OUT_OF_RANGE


def _of_count(name: str, others: Sequence[Variable], scope: Scope) -> Iterator[Relation]:
    for variable, source, test in scope.filters:
        if source:
            yield f"{name} == sum(1 for {variable} in {source} if {test})", "wrong count"
            yield f"{name} == sum({variable} for {variable} in {source} if {test})", "wrong total"
    for sequence in (each for each in others if each.is_sequence):
        for index in (each for each in others if each.kind == "int" and sequence.has_numbers):
            for part in (f"{sequence.name}[:{index.name} + 1]", f"{sequence.name}[:{index.name}]"):
                yield from ((f"{name} == {fold}({part})", "wrong so far") for fold in ("sum", "max", "min"))
        yield from (
            (f"{name} == {sequence.name}.count({x.name})", "wrong count") for x in others if sequence.could_hold(x)
        )


def _of_length(name: str, others: Sequence[Variable]) -> Iterator[Relation]:
    length = f"len({name})"
    yield from ((f"{length} > 0", "empty"), (f"{length} % 2 == 0", _WRONG_LENGTH))
    yield from ((f"{length} {order} {size}", _WRONG_LENGTH) for size in (1, 2, 3) for order in ("==", "<="))
    for size in (*sizes(others), *(f"len({each.name}.split())" for each in others if each.kind == "str")):
        yield from ((f"{length} {order} {size}", _WRONG_LENGTH) for order in ("==", "<=", ">=", "<"))
        near = (f"{size} + 1", f"{size} - 1", f"2 * {size}", f"2 * {size} - 1", f"{size} // 2", f"({size} + 1) // 2")
        yield from ((f"{length} == {term}", _WRONG_LENGTH) for term in near)
        yield f"{length} <= {size} + 1", _WRONG_LENGTH
    yield from ((f"{length} == {term}", _WRONG_LENGTH) for term in _sums(sizes(others)))
    yield from ((f"{length} == min({a}, {b})", _WRONG_LENGTH) for a, b in combinations(sizes(others)[:4], 2))


def _of_items(
    subject: Variable, others: Sequence[Variable], scope: Scope, constants: Sequence[Any]
) -> Iterator[Relation]:
    name, item = subject.name, scope.item
    tests = []
    if subject.has_numbers:
        bounds = ["0", "1", *(each.name for each in others if each.is_number)]
        tests += [f"{item} {order} {bound}" for bound in bounds for order in (">=", ">", "<=", "<")]
        tests += [f"{item} % 2 == 0", f"{item} % 2 == 1"]
        tests += [f"{each.name} % {item} == 0" for each in others if each.kind == "int"]
        yield from ((f"sum({name}) == {term}", "total not kept") for term in _measures(others))
    elif subject.item in ("str", "list", "tuple") and subject.kind != "str":
        tests += [f"len({item}) > 0", *(f"len({item}) == {size}" for size in ("2", *sizes(others)))]
        for text in (each.name for each in others if each.kind == "str" == subject.item):
            tests += [
                f"{item} in {text}",
                f"{text} in {item}",
                f"{item}.startswith({text})",
                f"{text}.startswith({item})",
            ]
            yield f"''.join({name}) == ''.join({text}.split())", "text not kept"
    yield from ((f"all({test} for {item} in {name})", "wrong item") for test in tests)
    for variable, source, test in scope.filters:
        yield f"all({test} for {variable} in {name})", "wrong item"
        yield f"not any({test} for {variable} in {name})", "wrong item"
        if source:
            yield f"len({name}) == sum(1 for {variable} in {source} if {test})", _WRONG_LENGTH
    if subject.is_sequence:
        yield f"len(set({name})) == len({name})", "has duplicates"
    alike = [each.name for each in others if each.is_sized and each.holds_like(subject)]
    for other in alike:
        yield f"sorted({name}) == sorted({other})", "items not kept"
        yield f"set({name}) == set({other})", "items not kept"
        yield f"all({item} in {other} for {item} in {name})", "item from nowhere"
        yield f"all({item} in {name} for {item} in {other})", "item lost"
        yield f"not any({item} in {other} for {item} in {name})", "wrong item"
    for a, b in combinations(alike[:3], 2):
        yield from ((f"set({name}) == set({a}) {join} set({b})", "items not kept") for join in "&|-")
        yield f"sorted({name}) == sorted([*{a}, *{b}])", "items not kept"


def _of_order(subject: Variable, others: Sequence[Variable]) -> Iterator[Relation]:
    name = subject.name
    listed = name if subject.kind == "list" else f"list({name})"
    yield f"{listed} == sorted({name})", "not sorted"
    yield f"{listed} == sorted({name}, reverse=True)", "not sorted"
    yield f"{name} == {name}[::-1]", "not symmetric"
    for other in others:
        if subject.could_hold(other) and subject.kind != "str":
            yield from ((f"{pick} == {other.name}", "wrong item") for pick in _picks(subject))
        if other.is_sequence and other.holds_like(subject):
            yield f"{listed} == sorted({other.name})", "not the sorted items"
            yield f"{listed} == sorted(set({other.name}))", "not the sorted items"
            for part in ("[::-1]", "[::2]", "[1::2]", "[:1]", "[-1:]"):
                yield f"{name}{part.replace('[::-1]', '')} == {other.name}{part}", "items out of place"
            yield f"{name}[:len({other.name})] == {other.name}", "items out of place"
            yield f"{name} == {other.name}[:len({name})]", "items out of place"
            yield from ((f"{name}[-1] == {pick}({other.name})", "wrong item") for pick in ("min", "max"))
        if other.is_sequence and other.has_numbers and subject.has_numbers:
            pairs = f"for old, new in zip({other.name}, {name})"
            yield from ((f"all(new {order} old {pairs})", "wrong item") for order in (">", ">=", "<", "<="))
    if subject.has_numbers:
        for test in ("before < after", "after == before + 1", "after == before + 2"):
            yield f"all({test} for before, after in zip({name}, {name}[1:]))", "wrong step"
        yield from ((f"{name}[0] == {first}", "wrong item") for first in (0, 1))


def _of_text(name: str, others: Sequence[Variable], constants: Sequence[Any]) -> Iterator[Relation]:
    yield from ((f"{name} == {name}.{tidy}()", "wrong form") for tidy in ("lower", "upper", "strip"))
    yield from ((f"{name}.{test}()", "wrong form") for test in ("isdigit", "isalpha"))
    yield f"set({name}) <= set('01')", "not binary"
    texts = [value for value in constants if isinstance(value, str) and value and value.isprintable()][:6]
    for text in texts:
        yield f"{text!r} not in {name}", "wrong form"
        yield from ((f"{name}.{test}({text!r})", "wrong form") for test in ("startswith", "endswith"))
    alphabet = "".join(sorted({letter for value in constants if isinstance(value, str) for letter in value}))
    if 0 < len(alphabet) <= _LARGEST_ALPHABET:
        sources = ["", *(f" + {each.name}" for each in others if each.kind == "str")]
        yield from ((f"set({name}) <= set({alphabet!r}{source})", "stray character") for source in sources)
    numbers = [each.name for each in others if each.kind == "int"]
    for number in numbers:
        for base in ("2", "8", "10", "16", *(other for other in numbers if other != number)):
            yield f"int({name}, {base}) == {number}", "does not read back"
    for other in (each.name for each in others if each.kind == "str"):
        yield f"{name}.lower() == {other}.lower()", "text not kept"
        yield f"sorted({name}.split()) == sorted({other}.split())", "words not kept"
        yield f"len({name}.split()) == len({other}.split())", "words not kept"
        yield f"set({name}.split()) <= set({other}.split())", "word from nowhere"
    for words in (each.name for each in others if each.item == "str" and each.kind != "str"):
        yield f"len({name}) == sum(map(len, {words}))", _WRONG_LENGTH
