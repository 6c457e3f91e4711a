"""Every cut that the analysis allows, useful or not, must leave what a function does unchanged."""

import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from assertdebug.decompose.cuts import Uncuttable, cut_of
from assertdebug.decompose.decomposer import Order, carry_out
from assertdebug.decompose.extraction import extract
from assertdebug.decompose.outline import Outline, Region
from assertdebug.source.targets import all_targets
from assertdebug.values.text import SourceText
from tests.decompose.programs import FLAVOURS, ProgramWriter, behaviour

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


def programs(flavour, seeds):
    for seed in seeds:
        text = ProgramWriter(Random(f"{flavour} {seed}"), flavour).module()
        try:
            compile(text, "program.py", "exec")
        except SyntaxError:  # A `nonlocal` for a variable that the function happens never to set.
            continue
        yield next(target for target in all_targets(SourceText(Path("program.py"), text)) if target.name == "f")


def allowed_cuts(outline):
    for suite in outline.suites:
        for stop in range(1, len(suite.statements) + 1):
            for start in range(stop):
                try:
                    yield cut_of(outline, Region(suite, start, stop))
                except Uncuttable:
                    continue


def check_every_cut(flavour, seeds):
    shapes = Counter()
    for target in programs(flavour, seeds):
        outline, expected = Outline(target), behaviour(target.source.text)
        for cut in allowed_cuts(outline):
            text = extract(outline, cut, "_helper").source.text
            assert behaviour(text) == expected, f"{target.source.text}\nbecame\n{text}"
            shapes[cut.shape] += 1
    return shapes


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_every_allowed_cut_keeps_behaviour(flavour):
    shapes = check_every_cut(flavour, range(12))

    assert set(shapes) == {"plain", "tail", "flag", "optional"}


def nested_orders(target):
    cuts = list(allowed_cuts(Outline(target)))
    Random(0).shuffle(cuts)
    orders = []
    for number, cut in enumerate(cuts):
        order = Order(cut.region.first_line, cut.region.last_line, (f"_part{number}",))
        if len(orders) < 6 and not any(order.crosses(other) for other in orders):
            orders.append(order)
    return orders


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_many_nested_cuts_keep_behaviour_and_comments(flavour):
    made = wanted = 0
    for target in programs(flavour, range(100, 112)):
        orders = nested_orders(target)
        result = carry_out(target, orders, frozenset())
        old, new = target.source.text, result.source.text
        assert behaviour(new) == behaviour(old), f"{old}\nbecame\n{new}"
        assert sorted(re.findall("# .*", new)) == sorted(re.findall("# .*", old))
        made, wanted = made + len(result.helpers), wanted + len(orders)
    assert made > 0.8 * wanted > 20
