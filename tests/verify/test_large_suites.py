"""In a large suite, files that cannot depend on a function are remembered, and left out."""

import json
import os
from pathlib import Path

import pytest

from assertdebug.bench.experiment import Strategy
from assertdebug.workspace.reach_map import LEAST_FILES

SEARCH = Strategy(debugpy=False, assertions=False, hierarchy=False)
AGES = "def fare(age):\n    return 9 if age > 18 else 4\n"
OWN = """
    import pytest
    from ages import fare
    @pytest.mark.parametrize("age, cost", [(5, 4), (17, 4), (18, 9), (19, 9), (40, 9), (0, 4), (70, 9)])
    def test_fare(age, cost): assert fare(age) == cost
"""
FILLER = "import other\ndef test_it(): assert other.price() == 4\n"


@pytest.fixture
def suite(project):
    fillers = {f"test_filler_{number:02}.py": FILLER for number in range(LEAST_FILES)}
    return project.write({"ages.py": AGES, "other.py": "def price(): return 4\n", "test_ages.py": OWN, **fillers})


def left_out(report):
    return sum(int(line.split()[2]) for line in report.checked if line.startswith("Left out"))


def test_a_second_run_leaves_them_out_also_after_the_function_has_changed(suite):
    assert left_out(suite.trace("ages.py::fare")) == 0
    assert left_out(suite.trace("ages.py::fare")) == LEAST_FILES
    suite.write({"ages.py": "def fare(age):\n    adult = age >= 18\n    return 9 if adult else 4\n"})
    report = suite.trace("ages.py::fare")
    assert (report.outcome, left_out(report)) == ("no_failure", LEAST_FILES)


CHANGES = {
    "other code": {"other.py": "import importlib\ndef price(): return importlib.import_module('ag' 'es').fare(30)\n"},
    "a test": {"test_filler_03.py": "import via\ndef test_it(): assert via.ask(30) == 4\n"},
    "data": {"age.txt": "30"},
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_test_that_comes_to_reach_it_is_found_after_a_change_of(suite, what):
    reads = "import via\ndef test_it(): assert not (age := open('age.txt').read()) or via.ask(int(age)) == 4\n"
    suite.write({"via.py": "from ages import fare as ask\n", "age.txt": "", "test_reads.py": reads})
    suite.write({"ages.py": AGES.replace(">", ">=")})
    assert suite.trace("ages.py::fare").outcome == "no_failure"
    assert suite.write(CHANGES[what]).trace("ages.py::fare").outcome == "failure"


def test_a_damaged_map_is_not_believed(suite):
    maps = Path(os.environ["XDG_CACHE_HOME"], "assertdebug/test-maps")
    suite.trace("ages.py::fare")
    (path,) = [path for path in maps.glob("*.json") if json.dumps(str(suite.root))[1:-1] in path.read_text()]
    whole = path.read_text()
    for text in (whole[:40], "[]", whole.replace("test_filler_00", "test_ages"), whole.replace(": 1,", ": 99,", 1)):
        path.write_text(text)
        report = suite.trace("ages.py::fare")
        assert (report.outcome, left_out(report)) == ("failure", 0)


def test_a_last_failure_that_passes_alone_still_runs_in_its_place(suite):
    tests = "import ages\nAGES = [30]\ndef test_a(): AGES.append(3)\ndef test_b(): assert ages.fare(AGES[-1]) == 9\n"
    suite.write({"ages.py": AGES.replace(">", ">="), "test_order.py": tests})
    suite.write({".pytest_cache/v/cache/lastfailed": '{"test_order.py::test_b": true, "test_gone.py::test": true}'})
    assert suite.trace("ages.py::fare").outcome != "no_failure"


def test_a_fix_is_preferred_without_them(suite):
    (first, *_) = suite.debug_tests("test_ages.py", strategy=SEARCH).fixes
    assert first.preferred and "age >= 18" in first.candidate.changes[0].after.text
    assert left_out(suite.trace("ages.py::fare")) == LEAST_FILES


@pytest.mark.parametrize("start", ["function", "test"])
def test_a_test_that_gets_its_result_from_a_cache_still_counts(suite, start):
    suite.write(
        {
            "via.py": "import functools, ages\nask = functools.cache(lambda: ages.fare(18))\n",
            "test_cache_a.py": "import via\ndef test_warms(): assert via.ask()\n",
            "test_cache_b.py": "import via\ndef test_hit(): assert via.ask() == 4\n",
        }
    )
    if start == "function":
        report = suite.debug("ages.py::fare", strategy=SEARCH)
    else:
        report = suite.debug_tests("test_ages.py", strategy=SEARCH)
    assert not report.fixes
    assert any("test_hit" in warning for warning in report.warnings)
