"""Runs that start in a failing test."""

import pytest

from assertdebug.bench.experiment import Strategy
from assertdebug.request import StartAtTest
from assertdebug.source.discovery import texts_of_tests
from assertdebug.source.inherited_tests import ids_of
from tests.support.projects import TRACE_ONLY

SEARCH = Strategy(debugpy=False, assertions=False, hierarchy=False)
PRICES = """
def price(kind, count):
    if kind == "tea":
        return count + 3
    return 0
"""


def from_test(project, test, strategy=TRACE_ONLY):
    return project.debug(test, start=StartAtTest, strategy=strategy, budget=40)


@pytest.mark.parametrize("check", ["assert double(x) == wanted", "assert run(x) == wanted"])
def test_a_helper_of_the_tests_is_never_blamed(project, check):
    project.write(
        {
            "m.py": "def double(x):\n    return x * 3\n",
            "tests/__init__.py": "",
            "tests/runner.py": "from m import double\ndef run(x):\n    return double(x)\n",
            "tests/checks.py": f"from .runner import *\ndef check(x, wanted):\n    {check}\n",
            "tests/test_m.py": "from .checks import check\ndef test_it():\n    check(2, 4)\n",
        }
    )
    assert from_test(project, "tests/test_m.py::test_it").target.qualname == "double"


def test_what_pytest_calls_to_word_the_failure_is_never_blamed(project):
    code = """
    class Menu:
        def __init__(self):
            self.dishes = [f"dish number {number}" for number in range(9)]
        def __repr__(self):
            return "Menu"
        def options(self):
            return (dish for dish in self.dishes[:1])
    """
    test = "from m import Menu\ndef test_it():\n    menu = Menu()\n    assert list(menu.options()) == []\n"
    report = from_test(project.write({"m.py": code, "test_m.py": test}), "test_m.py::test_it")
    assert {suspect.function for suspect in report.suspects} == {"Menu.__init__", "Menu.options"}
    assert "Menu.__repr__" not in {call.function for call in report.findings[0].calls.calls}


def test_the_picked_test_is_shown_and_mended_when_another_fails_for_another_bug(project):
    tests = """
    from m import price
    def test_cake(): assert [price("cake", n) for n in (1, 2, 9)] == [17, 5, 230]
    def test_tea(): assert [price("tea", n) for n in (2, 5, 7)] == [6, 15, 21]
    """
    report = from_test(project.write({"m.py": PRICES, "test_m.py": tests}), "test_m.py::test_tea", SEARCH)
    assert [finding.case.id for finding in report.findings] == ["test_m.py::test_tea"]
    assert "count * 3" in report.fixes[0].candidate.changes[0].after.text
    assert report.fixes[0].checks[0] == "passes 1 test but may leave 1 failing"
    assert not any(fix.preferred for fix in report.fixes)
    assert any("test_cake" in warning for warning in report.warnings)


def test_other_failures_of_the_same_bug_must_be_mended_too(project):
    tests = """
    from m import price
    def test_many(): assert [price("tea", n) for n in (5, 7)] == [15, 21]
    def test_two(): assert price("tea", 2) == 6
    """
    report = from_test(project.write({"m.py": PRICES, "test_m.py": tests}), "test_m.py::test_two", SEARCH)
    assert report.findings[0].case.id == "test_m.py::test_two"
    assert {fix.checks[0] for fix in report.fixes} == {"passes 2 tests, 2 of which failed before"}


CHECK = "    def test_it(self):\n        assert m.double(self.x) == 2 * self.x\n"


@pytest.mark.parametrize(
    ("base", "name", "heirs", "classes"),
    [
        (f"class Checks:\n{CHECK}", "Checks", "class TestA(base.Checks):\n    x = 1\n", ["TestA"]),
        (f"class TestA:\n    x = 0\n{CHECK}", "TestA", "class TestB(base.TestA):\n    x = 1\n", ["TestA", "TestB"]),
        (
            f"class Hidden:\n  class Checks(TestCase):\n{CHECK}",
            "Hidden.Checks",
            "class A(base.Hidden.Checks):\n    x = 0\nclass B(A): x = 1\nclass C(A):\n    def test_it(self): pass\n",
            ["A", "B"],
        ),
    ],
)
def test_an_inherited_test_runs_in_each_class_that_has_it(project, base, name, heirs, classes):
    project.write({"m.py": "def double(x):\n    return x * 3\n", "test_heirs.py": f"import test_base as base\n{heirs}"})
    project.write({"test_base.py": f"import m\nfrom unittest import TestCase\n{base}"})
    start = project.request(f"test_base.py::{name}.test_it", start=StartAtTest)
    assert [one.split("::")[1] for one in ids_of(start.function, texts_of_tests(project.root, ()))] == classes
    assert from_test(project, f"test_base.py::{name}.test_it").target.qualname == "double"
