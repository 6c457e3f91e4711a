"""Sifts mined assertions down to those that a reader would take for a promise, and not for a coincidence."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.assertions.function_parts import old_name
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations.forms import OF_FRAMES, TELLING
from assertdebug.assertions.relations.variables import Scope
from assertdebug.assertions.restating import restates
from assertdebug.source.syntax import body_without_docstring, own_nodes
from assertdebug.values.code import Assertion

_LONGEST = 80
_FEWEST_OF_EACH_SIDE = 3
_ORDERING = re.compile(r"sort|bisect|heap|\] [<>]=? |[<>]=? \w+\[|range\(")
_NUMBER = r"-?[\d.]+"
_TERM = r"(?:len\()?[A-Za-z_][\w.]*(?:\[\d\])?\)?"
# Beside those that are telling, these shapes. Parities, sums of unrelated sizes and the like hold by chance.
_SHAPES = re.compile(
    "|".join(
        [
            rf"len\([^ ]+\) (?:==|<=|>=) {_TERM}(?: [+-] (?:1|{_TERM}))?",
            rf"(?:0 <= )?{_TERM} (?:<=|<|>=) {_TERM}",
            rf"(?!len){_TERM} (?:>=|<=) {_NUMBER}|(?:{_NUMBER}|{_TERM}) <= {_TERM} <= (?:{_NUMBER}|{_TERM})",
            r"min\(.+\) <= [^ ]+ <= max\(.+\)",
            r"len\(set\((.+)\)\) == len\(\1\)",
            r"sum\([^ ]+\.values\(\)\) == .+",
            r"[^ ]+\.(?:starts|ends)with\(.+\)|'.+' not in [^ ]+|([^ ]+) == \2\.(?:lower|upper|strip)\(\)",
            r"all\(\w+ (?:>=|>|<=|<) \w+ for \w+ in [^ ]+\)|int\(.+\) == \w+",
        ]
    )
)


async def worth_saying(observed: ObservedRuns, mined: Sequence[Assertion], runs: Sequence[int]) -> list[Assertion]:
    plain = [
        item
        for item in mined
        if item.reason in OF_FRAMES or (_has_a_plain_shape(item) and not restates(observed.function, item))
        if _is_aimed_at(observed, item)
    ]
    tests = [
        (item, Assertion(item.kind, text, item.line, helpers=observed.scope.helpers_of(text)))
        for item in plain
        for text in (*_must_vary(item), *_must_have_a_past(observed.scope, item))
    ]
    tallies = await observed.snapshots.judge([test for _, test in tests], runs)
    loose = {
        item
        for (item, _), tally in zip(tests, tallies, strict=True)
        if tally.false.bit_count() < _FEWEST_OF_EACH_SIDE and item.reason not in OF_FRAMES
    }
    return await _whatever_the_object(observed, [item for item in plain if item not in loose])


async def _whatever_the_object(observed: ObservedRuns, mined: list[Assertion]) -> list[Assertion]:
    """The tests' objects are few and alike. Changed ones refute a claim, unless it is false of them on entry."""
    caller, judge = await observed.caller.varied(observed.target), observed.snapshots.judge
    runs = await observed.snapshots.run([seed.input for seed in caller.calls.varied], 1.0) if mined else []
    numbers = [run.number for run in runs if run.outcome.kind == "returned"]
    at_the_end = await judge(mined, numbers)
    on_entry = await judge([replace(item, kind="input") for item in mined], numbers)
    tallies = zip(mined, at_the_end, on_entry, strict=True)
    return [
        item for item, after, before in tallies if not after.false & ~(before.false * ("old_" not in item.expression))
    ]


def _has_a_plain_shape(item: Assertion) -> bool:
    if " or " in item.expression or " if " in item.expression or len(item.expression) > _LONGEST:
        return False
    return item.reason in TELLING or (item.kind == "output" and bool(_SHAPES.fullmatch(item.expression)))


def _is_aimed_at(observed: ObservedRuns, item: Assertion) -> bool:
    """A claim of order, or about the form of a text, is a coincidence unless the function works to that end."""
    if "sorted" in item.reason:
        return bool(_ORDERING.search(ast.unparse(ast.Module(body_without_docstring(observed.function), []))))
    tidied = re.search(r"\.(lower|upper|strip)\(\)$| not in ", item.expression)
    if tidied is None or item.reason != "wrong form":
        return True
    methods = {node.attr for node in own_nodes(observed.function) if isinstance(node, ast.Attribute)}
    if tidied[1]:
        return tidied[1] in methods
    removed = item.expression.partition(" not in ")[0]
    return f".replace({removed}," in ast.unparse(observed.function)


def _must_have_a_past(scope: Scope, item: Assertion) -> list[str]:
    """What is claimed of a collection that the function adds to may hold only because it always began empty."""
    added_to = [name for name in scope.saved if name in scope.mutated and name in item.expression]
    return [f"not {old_name(name)}" for name in added_to if old_name(name) not in item.expression]


def _must_vary(item: Assertion) -> list[str]:
    """Each of these must be false in some runs: a bound is both reached and left, and what is compared varies."""
    match ast.parse(item.expression, mode="eval").body:
        case ast.Compare(left=left, ops=operators, comparators=rights):
            sides = list(map(ast.unparse, (left, *rights)))
        case _:
            return []
    tests = []
    for operator, one, other in zip(operators, sides, sides[1:], strict=False):
        if isinstance(operator, ast.LtE | ast.GtE):
            tests += [f"{one} != {other}", f"{one} == {other}"]
        elif isinstance(operator, ast.Lt):
            tests.append(f"{one} + 1 != {other}")
        elif isinstance(operator, ast.Eq) and one.startswith("len("):
            tests += [f"{one} < 2", f"({one}) % 2"]
        elif isinstance(operator, ast.Eq):
            tests.append(f"not {one}")
    return tests
