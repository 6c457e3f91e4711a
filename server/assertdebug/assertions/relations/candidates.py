"""Turns relations into assertions for one function, from the kinds of value seen in its runs."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Literal

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations import forms
from assertdebug.assertions.relations.argument_conditions import joined
from assertdebug.assertions.relations.forms import Relation
from assertdebug.assertions.relations.variables import Kinds, Scope, Variable, variables_in
from assertdebug.inputs.clues import constants
from assertdebug.inputs.literals import is_plain, spell, value_of
from assertdebug.source.names import all_names, free_names, mutated, rebound
from assertdebug.source.syntax import loops
from assertdebug.values.code import Assertion

_MOST_SUBJECTS = 5
_MOST_OTHERS = 7
_MOST_LOOPS = 4
_MOST_RESULTS = 40
_USUAL_RESULTS = {
    "bool": ("True", "False"),
    "NoneType": ("None",),
    "int": ("0", "1", "-1"),
    "float": ("0",),
    "str": ("''",),
    "list": ("[]",),
    "dict": ("{}",),
}


def mined(
    scope: Scope, kind: Literal["input", "output", "invariant"], found: Iterable[Relation], line: int = 0
) -> list[Assertion]:
    return [
        Assertion(kind, text, line, "mined", reason, scope.helpers_of(text)) for text, reason in dict(found).items()
    ]


def outputs(scope: Scope, at_exit: Kinds) -> list[Assertion]:
    """About the result, and about the arguments and attributes that the function changes."""
    changed = scope.mutated | {name for name in scope.rebound if "." in name}
    visible = changed & {each.name for each in scope.arguments}
    subjects = [each for each in variables_in(scope.function, at_exit) if _is_result(each) or each.name in visible]
    found: list[Relation] = []
    for index, subject in enumerate(subjects[:_MOST_SUBJECTS]):
        others = [*scope.given, *(each for each in subjects[1:index] if not subject.name.startswith(each.name))]
        about = forms.about(subject, others[:_MOST_OTHERS], scope, constants(scope.function))
        prefix = "result is None or " * (subject.optional and subject.name == "result")
        found += [(prefix + text, reason) for text, reason in about]
    on_entry = {each.name: each for each in scope.given}
    olds = ((each, on_entry.get(function_parts.old_name(each.name))) for each in subjects if each.name in scope.saved)
    found += forms.conserved([(now, before) for now, before in olds if before])
    choices = _returned_constants(scope)
    if 1 < len(choices) <= _MOST_RESULTS and not {"True", "False"} & set(choices):
        found.append((f"result in ({', '.join(choices)})", "not one of the answers"))
    return mined(scope, "output", found)


def result_type(scope: Scope, at_exit: Kinds) -> list[Assertion]:
    """For a function with no hint. A result that may just take after an argument's type gets none."""
    result = next((each for each in variables_in(scope.function, at_exit) if each.name == "result"), None)
    if result is None or result.optional or result.kind == "number" or scope.function.returns:
        return []
    for each in scope.arguments:
        if (each.is_number or each.has_numbers) if result.is_number else each.kind == result.kind != "str":
            return [Assertion("output", "result is not None", 0, "types", "no result")]
    return [Assertion("output", f"isinstance(result, {result.kind})", 0, "types", "wrong type")]


def fixed_results(scope: Scope, at_exit: Kinds) -> list[Assertion]:
    """Results that may go with a condition."""
    usual = [value for kind in at_exit.get("result", ()) for value in _USUAL_RESULTS.get(kind.partition("[")[0], ())]
    values = dict.fromkeys((*usual, *_returned_constants(scope)[:_MOST_RESULTS]))
    texts = (f"result {'is' if value in ('True', 'False', 'None') else '=='} {value}" for value in values)
    return mined(scope, "output", ((text, "wrong result") for text in texts))


def invariants(scope: Scope, kinds: Mapping[str | int, Kinds]) -> Iterator[Assertion]:
    """Each involves a variable that the loop changes."""
    function = scope.function
    for loop in [loop for loop in loops(function) if loop.lineno in kinds][:_MOST_LOOPS]:
        changed = rebound(loop) | mutated(loop)
        own = all_names(vars(loop)["target"]) if "target" in vars(loop) else set()
        used = {ast.unparse(node) for node in ast.walk(loop) if isinstance(node, ast.Name | ast.Attribute)}
        here = sorted(
            variables_in(function, kinds[loop.lineno]), key=lambda each: (each.name not in used, each.name in own)
        )
        subjects = [each for each in here if each.name in changed][:_MOST_SUBJECTS]
        everything = list(dict.fromkeys([*subjects, *scope.given, *here]))
        for subject in subjects:
            others = [each for each in everything if each != subject][:_MOST_OTHERS]
            yield from mined(scope, "invariant", forms.about(subject, others, scope, constants(function)), loop.lineno)


def sparing_iterators(scope: Scope, assertion: Assertion) -> Assertion:
    """Skips the check where a caller passes something other than the kind of collection that was seen."""
    names = free_names(ast.parse(assertion.expression))
    exemptions = [
        f"not isinstance({name}, {each.kind})"
        for each in scope.arguments
        for name in names
        if name in (each.name, function_parts.old_name(each.name)) and each.is_sized and each.kind != "str"
        if function_parts.may_be_iterator(scope.function, each.name)
    ]
    return replace(assertion, expression=joined("or", *exemptions, assertion.expression)) if exemptions else assertion


def saving_less(assertion: Assertion) -> Assertion:
    """Where only the length of a value on entry counts, that is kept in place of a copy."""
    expression, helpers = assertion.expression, assertion.helpers
    for old, variable in re.findall(r"(?m)^(old_\w+) = (.+)\.copy\(\)$", helpers):
        if expression.count(old) == expression.count(f"len({old})") > 0:
            expression = expression.replace(f"len({old})", f"{old}_count")
            helpers = helpers.replace(f"{old} = {variable}.copy()", f"{old}_count = len({variable})")
    return replace(assertion, expression=expression, helpers=helpers)


def is_echo(scope: Scope, assertion: Assertion) -> bool:
    """`result == x` says nothing just after the function's only `return x`."""
    values = [node.value for node in function_parts.returns(scope.function)[:2]]
    match ast.parse(assertion.expression, mode="eval").body, values:
        case ast.Compare(left=ast.Name(id="result"), ops=[ast.Eq()], comparators=[claimed]), [ast.expr() as returned]:
            return ast.dump(claimed) == ast.dump(returned)
    return False


def _is_result(variable: Variable) -> bool:
    return variable.name == "result" or variable.name.startswith(("result.", "result["))


def _returned_constants(scope: Scope) -> list[str]:
    values = [node.value for node in function_parts.returns(scope.function) if node.value]
    values += [branch for value in values if isinstance(value, ast.IfExp) for branch in (value.body, value.orelse)]
    return list(dict.fromkeys(spell(value) for node in values if is_plain(value := value_of(node))))
