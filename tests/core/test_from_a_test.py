"""Runs that start in a failing test."""

import pytest

from assertdebug.bench.experiment import Strategy
from assertdebug.request import StartAtTest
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
