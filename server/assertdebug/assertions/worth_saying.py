"""Sifts mined assertions down to those that a reader would take for a promise, and not for a coincidence."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.assertions.function_parts import number_of_the_exit, parameter_names
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations.forms import OF_FRAMES, TELLING
from assertdebug.assertions.relations.promises import OVER_THE_LIMIT
from assertdebug.assertions.restating import restates
from assertdebug.source.names import free_names
from assertdebug.source.syntax import body_without_docstring
from assertdebug.values.code import Assertion

_LONGEST, _LONGEST_OF_A_MODEL = 80, 90
_FEWEST_OF_EACH_SIDE = 3
_TERM = r"len\([\w.]+\)|[A-Za-z_][\w.]*"
_SUM = re.compile(r"sum\((?:map\(len, )?([\w.]+?)(?:\.values\(\))?\)+")
_ORDERING = re.compile(r"sort|bisect|heap|\] [<>]=? |[<>]=? \w+\[|range\(")


async def worth_saying(observed: ObservedRuns, mined: Sequence[Assertion], runs: Sequence[int]) -> list[Assertion]:
    plain = [
        item
        for item in mined
        if item.reason in OF_FRAMES or (_has_a_plain_shape(item) and not restates(observed.function, item))
        if _is_aimed_at(observed, item)
    ]
    tests = [
        (item, test)
        for item in plain
        for test in (*(replace(item, expression=text) for text in _must_vary(item)), *_must_have_a_past(observed, item))
    ]
    tallies = await observed.snapshots.judge([test for _, test in tests], runs)
    loose = {
        item
        for (item, _), tally in zip(tests, tallies, strict=True)
        if tally.false.bit_count() < _FEWEST_OF_EACH_SIDE and item.reason not in OF_FRAMES
    }
    return await _whatever_the_object(observed, [item for item in plain if item not in loose])


async def worth_keeping(observed: ObservedRuns, guessed: Sequence[Assertion], runs: Sequence[int]) -> list[Assertion]:
    """Of a model's, those that are short and still say something at the one place where they will stand."""
    function, scope = observed.function, observed.scope
    varying = {"result", "self", *(name.partition(".")[0] for name in scope.rebound | scope.mutated)}
    kept = []
    for item in guessed:
        test = ast.parse(item.expression, mode="eval").body
        ways = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else [test]
        # A way out that speaks only of the arguments, and is always taken, has been settled by the code above.
        excuses = [replace(item, expression=ast.unparse(way)) for way in ways if varying.isdisjoint(free_names(way))]
        has_a_place = item.kind == "invariant" or number_of_the_exit(function) is not None
        is_fit = has_a_place and len(item.expression) <= _LONGEST_OF_A_MODEL and not restates(function, item)
        if is_fit and not await observed.snapshots.holding(excuses, runs):
            kept.append(item)
    return kept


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
    return " or " not in item.expression and " if " not in item.expression and len(item.expression) <= _LONGEST


def _is_aimed_at(observed: ObservedRuns, item: Assertion) -> bool:
    """A claim of order is a coincidence unless the function works to that end."""
    code = ast.unparse(ast.Module(body_without_docstring(observed.function), []))
    return "sorted" not in item.reason or bool(_ORDERING.search(code))


def _must_have_a_past(observed: ObservedRuns, item: Assertion) -> list[Assertion]:
    """What is claimed of something that the function changes may hold only because it always began empty.

    A member that is there at the end must at times have been missing.
    """
    if item.reason in ("not added", "not removed"):
        return [Assertion("input", item.expression)]
    if item.helpers:
        return []
    changed = [name for name in observed.kinds.get("changed", ()) if name in observed.kinds["input"]]
    named = {ast.unparse(node) for node in ast.walk(ast.parse(item.expression))}
    kept = set(changed) - observed.scope.rebound.intersection(parameter_names(observed.function))
    return [Assertion("input", f"not {name}") for name in kept & named if not any(f"{name}." in one for one in named)]


def _must_vary(item: Assertion) -> list[str]:
    """Each of these must be false in some runs: a bound is both reached and left, and what is compared varies."""
    match ast.parse(item.expression, mode="eval").body:
        case ast.Compare(left=left, ops=operators, comparators=rights) if " in " not in item.expression:
            sides = list(map(ast.unparse, (left, *rights)))
        case _:
            return []
    terms = [term for side in sides for term in re.split(r" [+-] ", side) if re.fullmatch(_TERM, term)]
    tests = [f"not {term}" for term in terms if not (term.startswith("old_") and item.reason in TELLING)]
    # A sum of ones is only a count.
    tests += [f"{side} == len({summed[1]})" for side in sides if (summed := _SUM.fullmatch(side))]
    for operator, one, other in zip(operators, sides, sides[1:], strict=False):
        if item.reason == OVER_THE_LIMIT:
            continue  # A capacity is seldom met exactly.
        if isinstance(operator, ast.LtE | ast.GtE):
            tests += [f"{one} != {other}", f"{one} == {other}"]
        elif isinstance(operator, ast.Lt):
            tests.append(f"{one} + 1 != {other}")
        elif isinstance(operator, ast.Eq) and one.startswith("len("):
            tests += [f"{one} < 2", f"({one}) % 2"]
        elif isinstance(operator, ast.Eq):
            tests.append(f"not {one}")
    return tests
