"""The expressions that could be written at a place, built from the values that were recorded there."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

from assertdebug.repair.search.edits.call_slips import conversions_for, converted
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.terms import Term, level_of, literal
from assertdebug.values.facts import COLLECTIONS, NUMBERS, SEQUENCES, Shape
from assertdebug.values.text import TextEdit, apply_edits

MAX_COMPARED = 10
_EMPTY_RESULTS = {
    "str": "''",
    "bytes": "b''",
    "list": "[]",
    "tuple": "()",
    "dict": "{}",
    "set": "set()",
    "iterator": "iter(())",
}
_PLAIN_RESULTS = ("None", "True", "False", "0", "1", "-1", "0.0", "''", "[]", "{}", "()")
_INT = Shape(frozenset({"int"}))


class Word(NamedTuple):
    """`size` is what it costs to use this instead of a plain variable."""

    term: Term
    shape: Shape
    size: float


def operands(code: EditableFunction, place: ast.expr | ast.stmt) -> list[Word]:
    """Variables, and what is one step away from them, the simplest first."""
    return _operands(code, code.scope.anchor(place))


@lru_cache(maxsize=256)
def _operands(code: EditableFunction, place: ast.expr | ast.stmt) -> list[Word]:
    variables = code.scope.variables(place)
    words = [Word(Term(name), shape, 0.0) for name, shape in variables.items() if name != "self"]
    words += [Word(term, shape, 0.5) for term, shape in code.scope.phrases(place).items()]
    words += [Word(term, shape, 0.5) for term, shape in code.scope.attributes(place).items()]
    for name, shape in variables.items():
        if shape.is_a(COLLECTIONS):
            words.append(Word(Term(f"len({name})"), _INT, 0.4))
        if shape.is_a(SEQUENCES) and shape.items:
            words += [Word(Term(f"{name}[{index}]"), Shape(shape.items), 0.9) for index in ("0", "-1")]
        if shape.items and shape.items <= NUMBERS:
            words += [Word(Term(f"{how}({name})"), Shape(shape.items), 1.1) for how in ("sum", "max", "min")]
    found: dict[Term, Word] = {}
    for word in sorted(words, key=lambda word: word.size):
        found.setdefault(word.term, word)
    return list(found.values())


def analogues(code: EditableFunction, model: ast.expr | ast.stmt, place: ast.expr | ast.stmt) -> Iterator[str]:
    """The text of `model` for another variable, as when one of several parallel lines or clauses was left out."""
    names = [node for node in ast.walk(model) if isinstance(node, ast.Name) and node.id in code.scope.locals]
    variables = code.scope.variables(place)
    start, text = code.extent(model)[0], code.text(model)
    for old in dict.fromkeys(node.id for node in names):
        shape = code.facts.variables.get(old, Shape())
        for new in [name for name, other in variables.items() if name != old and shape.resembles(other)][:5]:
            renaming = {old: new, new: old}
            spans = [(*code.extent(node), renaming[node.id]) for node in names if node.id in renaming]
            yield apply_edits(text, (TextEdit(first - start, last - start, name) for first, last, name in spans))


def tests(code: EditableFunction, place: ast.expr | ast.stmt) -> dict[Term, float]:
    """Conditions, each with its size."""
    words = operands(code, place)
    found: dict[Term, float] = {}

    def add(term: Term, size: float) -> None:
        found[term] = min(size, found.get(term, size))

    for term, shape, size in words:
        for test, cost in _tests_of_one(code, term, shape):
            add(test, size + cost)
    if "self" in code.scope.variables(place):
        add(Term("self").negated(), 0.4)
    numbers = [word for word in words if word.shape.is_a(NUMBERS)][:MAX_COMPARED]
    for first, second in combinations(numbers, 2):
        for symbol in ("==", "!=", "<", "<=", ">", ">="):
            add(first.term.join(symbol, second.term), 0.8 + first.size + second.size)
    for first, second in permutations(words[: 2 * MAX_COMPARED], 2):
        size = 0.6 + first.size + second.size
        if second.shape.is_a(COLLECTIONS) and (not second.shape.items or first.shape.is_a(second.shape.items)):
            for symbol in ("in", "not in"):
                add(first.term.join(symbol, second.term), size)
        if first.term < second.term and first.shape.is_a(second.shape.kinds - NUMBERS):
            for symbol in ("==", "!="):
                add(first.term.join(symbol, second.term), size + 0.2)
    # Only where the function already tells words apart. Elsewhere it would be a special case for the test.
    known = {word.term for word in words}
    for compare in code.reached(ast.Compare):
        is_a_word = any(isinstance(getattr(one, "value", None), str) for one in ast.walk(compare.comparators[0]))
        for value in code.odd_values(compare.left)[:2] if is_a_word and code.term(compare.left) in known else ():
            for symbol in ("==", "!="):
                add(code.term(compare.left).join(symbol, code.scope.spelled(value)), 1.0)
    for clause in code.scope.clauses:
        add(code.term(clause), 0.6)
        add(code.opposite(clause), 0.6)
        for text in analogues(code, clause, place):
            add(Term(text, level_of(clause)), -0.4 if code.statement_of(clause) is code.statement_of(place) else 0.9)
    return found


def _tests_of_one(code: EditableFunction, term: Term, shape: Shape) -> Iterator[tuple[Term, float]]:
    if shape.is_a({"None"}):
        yield from ((term.join(symbol, "None"), -0.4) for symbol in ("is", "is not"))
    if not shape.kinds <= NUMBERS:
        yield from ((term, 0.0), (term.negated(), 0.0))
    if shape.is_a(NUMBERS):
        limits = dict.fromkeys(code.scope.numbers[:5], 1.2) | {"0": 0.2, "1": 0.7, "2": 1.1}
        for number, cost in limits.items():
            for symbol in ("==", "!=", "<", "<=", ">", ">="):
                yield term.join(symbol, literal(number)), cost + 0.1 * (symbol in ("==", "!=") and number != "0")
    if shape.is_a({"str"}):
        for method in ("isdigit", "isalpha", "isalnum", "isupper", "islower", "isspace", "strip"):
            yield from ((term.then(f".{method}()"), 0.9), (term.then(f".{method}()").negated(), 1.1))
        for text in dict.fromkeys([*code.scope.strings[:6], f"{code.scope.quote} {code.scope.quote}"]):
            yield from ((term.join(symbol, text), 1.0) for symbol in ("==", "!="))
            yield from ((Term(text).join(symbol, term), 1.3) for symbol in ("in", "not in"))
            for method in ("startswith", "endswith"):
                yield from ((term.then(f".{method}({text})"), 1.3), (term.then(f".{method}({text})").negated(), 1.5))
    for kind in sorted(shape.kinds) if len(shape.kinds) > 1 else ():
        if name := code.scope.class_name(kind):
            test = term.inside(f"isinstance({{}}, {name})")
            yield from ((test, 0.5), (test.negated(), 0.6))


def values(code: EditableFunction, place: ast.expr) -> dict[Term, float]:
    """Expressions that might stand where `place` does, each with its size."""
    words = operands(code, place)[: 2 * MAX_COMPARED]
    found = {word.term: word.size for word in words}
    for term, shape, size in words[:MAX_COMPARED]:
        for template, cost in conversions_for(code, shape).items() if shape.kinds else ():
            found.setdefault(converted(term, template), size + cost - 2.6)
    if code.shape(place).is_a(NUMBERS):
        numbers = [word for word in words if word.shape.is_a(NUMBERS)][:MAX_COMPARED]
        numbers += [Word(Term(text), _INT, 0.2) for text in ("1", "2")]
        for first, second in permutations(numbers, 2):
            size = 0.8 + first.size + second.size
            for symbol in ("+", "-", "*", "/", "//", "%"):
                found.setdefault(first.term.join(symbol, second.term), size + 0.3 * (symbol not in "+-"))
            for how in ("min", "max"):
                found.setdefault(Term(f"{how}({first.term.text}, {second.term.text})"), size + 0.3)
    return found


def early_results(code: EditableFunction, variables: Sequence[str]) -> dict[str, float]:
    """The `return` statements with which the function might give up, the cheapest first."""
    returned = [node.value for node in code.every(ast.Return) if node.value]
    if code.every(ast.Yield, ast.YieldFrom) or not returned:
        return {"return": 3.6}
    results = dict.fromkeys(variables, 4.2) | {code.text(value): 4.4 for value in returned}
    kinds = {kind for value in returned for kind in code.shape(value).kinds}
    results |= {text: 4.0 for kind, text in _EMPTY_RESULTS.items() if kind in kinds}
    results |= {
        text: 3.8 + 0.6 * (_EMPTY_RESULTS["iterator"] in results)
        for text in code.hints.expected
        if text in _PLAIN_RESULTS
    }
    results |= {text: 4.4 for text in _PLAIN_RESULTS[:5] if text not in results and not code.hints.expected}
    best = sorted(results.items(), key=lambda item: item[1])[:12]
    return {f"return {text}": cost for text, cost in best if "\n" not in text}
