"""Work grows no faster than a function's length. It is counted in calls, which a busy machine does not change."""

import sys
from collections import deque
from itertools import count
from pathlib import Path

import pytest

from assertdebug.assertions.relations import argument_conditions, candidates, loop_summaries
from assertdebug.assertions.relations.variables import Scope
from assertdebug.assertions.writing import has_place
from assertdebug.decompose.decomposer import planned
from assertdebug.decompose.outline import Outline
from assertdebug.inputs import Domain, call_text
from assertdebug.repair.search.edits.catalogue import OMISSIONS, SLIPS, mutations
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.text import SourceText

KINDS = {"n": ["int"], "xs": ["list[int]"], "total": ["int"], "result": ["int"]}
PART = """
    # Count items over {0}.
    count = 0
    for x in xs:
        if x > {0}:
            count += 1
    total += min(count, n.real)
    if n == {0}:
        return total + {0}
"""


def long_function(parts):
    body = "".join(map(PART.format, range(parts)))
    text = f"def f(n: int, xs: list[int]):\n    total = 0\n{body}    return total\n"
    return find_target(SourceText(Path("m.py"), text), "f")


def calls_in(work, *arguments):
    events = count()
    sys.setprofile(lambda *_: next(events))
    try:
        work(*arguments)
    finally:
        sys.setprofile(None)
    return next(events)


def slips(target):
    deque(mutations(EditableFunction(target), SLIPS), 0)


def assertions(target):
    scope = Scope(function_node(target), KINDS)
    found = candidates.outputs(scope, KINDS)
    loop_summaries.summaries(scope, KINDS)
    deque(argument_conditions.splits(scope), 0)
    return [item for item in found if has_place(target, item) and not candidates.is_echo(scope, item)]


def inputs(target):
    return [call_text(target, given) for given in Domain(target, []).generate(40, wide=True)]


def cuts(target):
    planned(Outline(target))


@pytest.mark.parametrize("work", [slips, assertions, inputs, cuts])
def test_twice_the_lines_cost_about_twice_the_work(work):
    work(long_function(1))
    assert calls_in(work, long_function(80)) < 2.4 * calls_in(work, long_function(40))


def test_the_large_families_keep_to_the_most_suspicious_lines():
    target = long_function(60)
    lines = {edit.line for edit in mutations(EditableFunction(target, suspicion={5: 1.0}), OMISSIONS)}
    assert 5 in lines and target.last_line in lines and len(lines) < 150
