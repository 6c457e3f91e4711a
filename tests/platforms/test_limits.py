"""Limits where no timer counts processor time, as on Windows."""

import pytest

from tests.platforms.test_main_jobs import PRICES, TESTS
from tests.support.first_fix import first_fix


@pytest.fixture(autouse=True)
def portable(monkeypatch):
    monkeypatch.setenv("ASSERTDEBUG_PORTABLE", "1")


def test_a_test_that_waits_keeps_its_fix(project):
    waiting = "import time\n" + TESTS.replace("50) == 50", "50) == 50; time.sleep(0.3)")
    waiting = waiting.replace("== 15", "== 15; time.sleep(0.3)")
    report = first_fix(project.write({"prices.py": PRICES, "test_prices.py": waiting}), "prices.py::total")
    assert "amount >= free_from" in report.fixes[0].candidate.changes[0].after.text


def test_a_sleep_is_woken_and_not_killed(project):
    report = project.write({"m.py": "import time\ndef f():\n    time.sleep(1000)\n"}).trace(
        "m.py::f", "f()", case_timeout=0.3
    )
    assert "still running after 0.3 s" in report.findings[0].message


def test_one_hog_does_not_condemn_later_cases(project):
    code = "import time\ndef f(count):\n    hoard = [b'x' * 5_000_000 for _ in range(count)]\n    time.sleep(0.2)\n"
    tests = "from m import f\ndef test_hog(): f(1000)\ndef test_modest(): f(1)\n"
    report = project.write({"m.py": code, "test_m.py": tests}).trace("m.py::f", memory_limit_mb=300)
    assert [(finding.case.id, finding.kind) for finding in report.findings] == [("test_m.py::test_hog", "memory")]
