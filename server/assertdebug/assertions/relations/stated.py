"""Assertions that the type hints and the docstring state. A reading of prose is a guess until runs bear it out."""

import ast
import re
from collections.abc import Iterator

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations.variables import Kinds, Scope, Variable, variables_in
from assertdebug.assertions.side_effects import objection_to
from assertdebug.inputs.literals import parse_expression
from assertdebug.source.names import free_names
from assertdebug.source.syntax import FunctionNode, last_name, parameters
from assertdebug.values.code import Assertion

# An int is a float to a type checker.
_CLASSES = {"float": ["int", "float"], "None": ["type(None)"]} | {
    spelling: [name]
    for name in ("int", "bool", "str", "bytes", "list", "dict", "set", "tuple")
    for spelling in (name, name.title())
}
_SIGNS = {"positive": "> 0", "non-?negative": ">= 0"}
_NUMBER = r"(?:integer|int|number|float)"
_COLLECTION = r"(?:list|array|sequence|string|tuple)"
_GIVEN = r"\b(?:given|takes?|accepts?|receives?)\b"
_RETURNS = re.compile(r"\b(?:returns?|output)\b", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:if|when|whether|unless|otherwise|except|or|raises?)\b", re.IGNORECASE)
_ORDER_BY_KEY = re.compile(r"\b(?:by|according|based|where|whose|order of|such that|indices|indexes|position)\b")
_RANGE = re.compile(
    r"(?<![\w^*.])-?\d+ ?<=? ?(?:len\(\w+\)|[A-Za-z_]\w*) ?<=? ?(?:\d+|len\(\w+\))(?![\w^*]|[.,]\d| ?[*^])"
)


def from_types(function: FunctionNode) -> Iterator[Assertion]:
    """An argument whose type the function tests for itself gets no assertion."""
    tested = {
        ast.unparse(node.args[0])
        for node in ast.walk(function)
        if isinstance(node, ast.Call) and node.args and last_name(node) in ("isinstance", "type")
    }
    for parameter in parameters(function):
        is_starred = parameter in (function.args.vararg, function.args.kwarg)
        if not is_starred and parameter.arg not in tested and (test := _type_test(parameter.arg, parameter.annotation)):
            yield Assertion("input", test, 0, "types", "wrong type")
    if (test := _type_test("result", function.returns)) and test != "result is None":
        yield Assertion("output", test, 0, "types", "wrong type")


def promises_a_value(function: FunctionNode) -> bool:
    hint = ast.unparse(function.returns) if function.returns else "None"
    return not re.search(r"\b(None|Optional|Any|object|NoReturn|Never|Maybe\w*|[A-Z])\b", hint)


def _type_test(name: str, hint: ast.expr | None) -> str | None:
    classes = list(dict.fromkeys(_classes(hint)))
    if not classes or "" in classes:
        return None
    tests = [f"{name} is None"] * ("type(None)" in classes)
    if classes := [each for each in classes if each != "type(None)"]:
        tests.append(f"isinstance({name}, {classes[0] if len(classes) == 1 else '(' + ', '.join(classes) + ')'})")
    return " or ".join(tests)


def _classes(hint: ast.expr | None) -> list[str]:
    """An empty name stands for a type that `isinstance` cannot be trusted with."""
    match hint:
        case None:
            return [""]
        case ast.Constant(value=str(text)):
            return _classes(parse_expression(text))
        case ast.BinOp(left=left, right=right):
            return _classes(left) + _classes(right)
        case ast.Subscript(slice=inner) if last_name(hint) in ("Optional", "Union"):
            members = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return [name for member in members for name in _classes(member)] + _CLASSES["None"] * (len(members) == 1)
    return _CLASSES.get(last_name(hint) or ast.unparse(hint), [""])


def from_docstring(scope: Scope, at_exit: Kinds, expect: str = "") -> list[Assertion]:
    prose = (
        re.sub(r"(?m)^\s*>>>.*\n?.*", "", ast.get_docstring(scope.function) or "").replace("≤", "<=").replace("`", "")
    )
    sentences = [
        " ".join(part.split()) for part in re.split(r"\.\s|\n\s*\n|\n(?=\s*(?:\w+:|[*-] ))", f"{prose}. {expect}")
    ]
    result = next((each for each in variables_in(scope.function, at_exit) if each.name == "result"), None)
    found = []
    for sentence in sentences:
        given, *promised = _RETURNS.split(sentence, maxsplit=1)
        if not _HEDGE.search(given):
            found += [Assertion("input", text, 0, "docstring", "not as documented") for text in _demands(scope, given)]
        if promised and result and not result.optional and not _HEDGE.search(sentence):
            found += [
                Assertion("output", text, 0, "docstring", reason, scope.helpers_of(text))
                for text, reason in _promises(scope, result, promised[0].lower())
            ]
        if result and not _HEDGE.search(sentence):
            found += [
                Assertion("output", text, 0, "docstring", reason, scope.helpers_of(text))
                for text, reason in _relations_to_arguments(scope, result, sentence)
            ]
    return list(dict.fromkeys(found))


def _relations_to_arguments(scope: Scope, result: Variable, text: str) -> Iterator[tuple[str, str]]:
    """These name an argument, so they need no "returns" before them."""
    given = {each.name.removeprefix("old_"): each for each in scope.given}

    def named(pattern: str) -> Iterator[tuple[Variable, ...]]:
        for match in re.finditer(pattern.replace("NAME", r"(?:the )?\*?(\w+)\*?"), text, re.IGNORECASE):
            if all(name in given for name in match.groups()):
                yield tuple(given[name] for name in match.groups())

    if result.is_sized or result.kind == "frame":
        for (each,) in named(r"(?:same (?:length|size|number of \w+)|as (?:long|many \w+)) as NAME"):
            yield f"len(result) == len({each.name})", "wrong length"
        for (each,) in named(r"\bone \w+ (?:for each|for every|per) (?:\w+ (?:of|in) )NAME"):
            yield f"len(result) == len({each.name})", "wrong length"
        for (each,) in named(r"(?:at most|no (?:more|longer) than) NAME"):
            yield f"len(result) <= {f'len({each.name})' if each.is_sized else each.name}", "too long"
        for (each,) in named(r"(?:permutation|rearrangement|shuffled copy) of NAME"):
            yield f"sorted(result) == sorted({each.name})", "items not kept"
    if result.is_number:
        for low, high in named(r"\b(?:between|from|range|to) \[?NAME(?: and | to |, |\.\.)NAME"):
            yield f"{low.name} > {high.name} or {low.name} <= result <= {high.name}", "out of range"


def _demands(scope: Scope, text: str) -> Iterator[str]:
    names = set(function_parts.parameter_names(scope.function))
    for bounds in _RANGE.findall(text):
        if not objection_to(bounds) and set(free_names(tree := ast.parse(bounds))) <= {*names, "len"}:
            yield ast.unparse(tree)
    for each in (each for each in scope.arguments if each.name in names and not each.optional):
        is_only = sum(other.is_number == each.is_number for other in scope.arguments) == 1
        for word, test in _SIGNS.items():
            if each.is_number and _describes(text, each.name, is_only, word, rf"(?:\w+ )?{_NUMBER}"):
                yield f"{each.name} {test}"
            if (
                each.has_numbers
                and is_only
                and re.search(rf"(?i){_GIVEN}.*{_COLLECTION}( \w+)? of {word} {_NUMBER}s", text)
            ):
                yield f"all({scope.item} {test} for {scope.item} in {each.name})"
        if each.is_sized and _describes(text, each.name, is_only, "(?:non-?empty|not(?: be)? empty)", _COLLECTION):
            yield f"len({each.name}) > 0"
        if each.kind == "list" and _describes(text, each.name, is_only, "sorted", _COLLECTION):
            yield f"{each.name} == sorted({each.name})"


def _describes(text: str, name: str, is_only: bool, adjective: str, noun: str) -> bool:
    """As in "a positive integer n", "n must be positive", or "given a positive integer" where only `n` can be meant."""
    name = re.escape(name)
    patterns = [
        rf"\b{adjective} {noun}s?,? (?:\w+ and )?{name}\b",
        rf"\b{name}(?: \(\w+\))?(?::| is| must be| must| will be| should be) (?:always |an? )?{adjective}\b",
        *[rf"{_GIVEN} an? {adjective} {noun}\b"] * is_only,
    ]
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def _promises(scope: Scope, result: Variable, text: str) -> Iterator[tuple[str, str]]:
    if result.kind == "list":
        if re.search(r"\b(sorted|ascending|descending|increasing|decreasing)\b", text) and not _ORDER_BY_KEY.search(
            text
        ):
            is_reversed = re.search(
                r"descending|(?<!non-)decreasing|reverse|(largest|highest|biggest) (first|to)", text
            )
            yield f"result == sorted(result{', reverse=True' * bool(is_reversed)})", "not sorted"
        if re.search(r"\b(unique|distinct|(no|without) duplicates)\b", text):
            yield "len(set(result)) == len(result)", "has duplicates"
    sized = [each.name for each in scope.given if each.is_sized]
    if result.is_sized and len(sized) == 1 and re.search(r"\bsame (length|size)\b", text):
        yield f"len(result) == len({sized[0]})", "wrong length"
    if result.is_number:
        if re.match(r"\W*(an? |the )?(non-?negative|(total )?number of|count of|how many|absolute)\b", text):
            yield "result >= 0", "negative"
        if bounds := re.match(
            r"\W*(?:[\w-]+,? ){1,3}(?:between|from) (-?\d+(?:\.\d+)?) (?:and|to) (-?\d+(?:\.\d+)?)", text
        ):
            yield f"{bounds[1]} <= result <= {bounds[2]}", "out of range"
