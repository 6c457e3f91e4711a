"""A worker judges edits only by failures that it has repeated, and shared set-up is no part of an edit's time."""

import pytest

from tests.support.environments import bare_environment
from tests.support.first_fix import first_fix

TOTAL = "def total(xs):\n    return max(xs)\n"
SPIN = "import time\ndef spin():\n    end = time.process_time() + 0.2\n    while time.process_time() < end: pass\n"


@pytest.fixture
def search(project):
    def run(tests, files=(), **fields):
        project.write({"module.py": TOTAL, "test_module.py": tests, **dict(files)})
        return first_fix(project, "module.py::total", **fields)

    return run


def is_mended(report):
    return "sum(xs)" in report.fixes[0].candidate.changes[0].after.text


def test_a_fixture_that_another_test_paid_for_is_not_stopped_and_its_data_stays(search):
    tests = """
        import pytest, module, slow
        @pytest.fixture(scope="session")
        def loaded():
            slow.spin()
            module.TABLE.append(9)
        def test_unrelated(loaded): pass
        def test_three(loaded):
            assert module.total([1, 5, *module.TABLE]) == 15
    """
    report = search(tests, {"slow.py": SPIN, "conftest.py": "import module\nmodule.TABLE = []\n"})
    assert is_mended(report) and report.screened and not report.warnings


def test_a_shared_fixture_that_runs_the_function_is_set_up_for_each_edit(search):
    tests = """
        import pytest, module
        @pytest.fixture(scope="module")
        def summed():
            return module.total([1, 5, 9])
        def test_three(summed):
            assert summed == 15
    """
    report = search(tests)
    assert is_mended(report) and report.screened and not report.warnings


@pytest.mark.parametrize(
    "giving",
    ["@pytest.mark.parametrize('row', [{'n': 3}])", "@pytest.fixture(scope='session')\ndef row(): return {'n': 3}"],
    ids=["parameter", "shared fixture"],
)
def test_data_that_the_function_uses_up_is_put_back(project, giving):
    tests = f"import pytest, m\n{giving}\ndef test_it(row):\n    assert m.is_full(row)\n"
    project.write({"m.py": "def is_full(row):\n    return row.pop('n') > 3\n", "test_m.py": tests})
    report = first_fix(project, "m.py::is_full")
    assert report.fixes and report.screened and not report.warnings


def test_a_class_that_runs_the_function_is_set_up_for_each_edit(search, tmp_path):
    tests = """
        import unittest, module
        class Sums(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.summed = module.total([1, 5, 9])
            def test_three(self):
                self.assertEqual(self.summed, 15)
    """
    report = search(tests, python=bare_environment(tmp_path / "bare"))
    assert is_mended(report) and report.screened and not report.warnings


def test_a_mark_that_a_hook_acts_on_is_not_skipped(search):
    hook = """
        import os, pytest
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(item):
            os.environ["OPEN"] = "yes" if item.get_closest_marker("opened") else ""
            yield
            del os.environ["OPEN"]
    """
    tests = """
        import os, pytest, module
        @pytest.mark.opened
        def test_three():
            assert module.total([1, 5, 9]) == 15 and os.environ["OPEN"]
    """
    report = search(tests, {"conftest.py": hook})
    assert is_mended(report) and report.screened and not report.warnings


def test_a_failure_that_a_worker_cannot_repeat_is_named_and_the_rest_judge(search):
    tests = """
        import traceback
        from module import total
        def in_a_worker():
            return any(frame.name == "serve" for frame in traceback.extract_stack())
        def test_another_line():
            assert total([1]) == 1 + in_a_worker()
            assert total([1, 5]) == 6
        def test_another_value():
            assert total([1, 5 + 2 * in_a_worker()]) == 6
        def test_the_same():
            assert total([1, 5, 9]) == 15
    """
    report = search(tests)
    assert is_mended(report) and report.screened
    [warning] = report.warnings
    assert "did not repeat 2 failures" in warning
    assert "fails in another way there" in warning and "says `assert 7 == 6` there" in warning


def test_with_no_failure_repeated_the_edits_go_straight_to_the_gate(project):
    tests = "from m import above\nAT_IMPORT = above(1)\ndef test_it():\n    assert AT_IMPORT\n"
    project.write({"m.py": "def above(n):\n    return n > 1\n", "test_m.py": tests})
    report = first_fix(project, "m.py::above")
    assert report.fixes and not report.screened
    assert "could not use a warm process" in report.warnings[0] and "not run the function again" in report.warnings[0]


def test_a_message_that_no_two_processes_share_does_not_count(search):
    tests = (
        "import os, module\ndef test_it():\n    if module.total([1, 5, 9]) != 15:\n        raise OSError(os.getpid())\n"
    )
    report = search(tests)
    assert is_mended(report) and report.screened and not report.warnings
