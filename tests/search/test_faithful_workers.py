"""A worker judges edits only by failures that it has repeated, and shared set-up is no part of an edit's time."""

import pytest

from tests.support.environments import bare_environment
from tests.support.first_fix import first_fix

FULL = "def is_full(row):\n    return row.pop('n') > 3\n"


@pytest.fixture
def search(project, tmp_path):
    """Without pytest unless the tests import it, as it is slow to start."""

    def run(tests, **files):
        project.write({"m.py": FULL, "test_m.py": tests, **{f"{name}.py": text for name, text in files.items()}})
        python = {} if "pytest" in tests else {"python": bare_environment(tmp_path / "bare")}
        report = first_fix(project, "m.py::is_full", **python)
        assert ">= 3" in report.fixes[0].candidate.changes[0].after.text
        return report

    return run


def test_what_pytest_gives_a_test_is_there_for_every_edit(search):
    conftest = """
        import os, time, pytest, m
        m.TABLE = []
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(item):
            os.environ["OPEN"] = "yes" if item.get_closest_marker("opened") else ""
            yield
            del os.environ["OPEN"]
        @pytest.fixture(scope="session")
        def slow():
            end = time.process_time() + 0.15
            while time.process_time() < end: pass
            m.TABLE.append(3)
    """
    tests = """
        import os, pytest, m
        @pytest.fixture(scope="session")
        def shared_row():
            return {"n": 3}
        @pytest.fixture(scope="module")
        def answer():
            return m.is_full({"n": 3})
        def test_that_pays_for_the_fixture(slow): pass
        def test_slow_fixture_that_fills_the_module(slow):
            assert m.is_full({"n": m.TABLE[0]})
        def test_fixture_that_runs_the_function(answer):
            assert answer
        def test_fixture_that_is_used_up(shared_row):
            assert m.is_full(shared_row)
        @pytest.mark.parametrize("row", [{"n": 3}])
        def test_parameter_that_is_used_up(row):
            assert m.is_full(row)
        @pytest.mark.opened
        def test_mark_that_matters_only_to_a_fix():
            assert m.is_full({"n": 3}) and os.environ["OPEN"]
    """
    report = search(tests, conftest=conftest)
    assert len(report.cases) == 5 and report.screened and not report.warnings


def test_a_class_that_runs_the_function_is_set_up_for_each_edit(search):
    tests = """
        import unittest, m
        class Rows(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.answer = m.is_full({"n": 3})
            def test_three(self):
                self.assertTrue(self.answer)
    """
    report = search(tests)
    assert report.screened and not report.warnings


def test_a_failure_that_a_worker_cannot_repeat_is_named_and_the_rest_judge(search):
    tests = """
        import os, traceback, unittest, m
        def in_a_worker():
            return any(frame.name == "serve" for frame in traceback.extract_stack())
        class Rows(unittest.TestCase):
            def test_another_line(self):
                self.assertEqual(m.is_full({"n": 0}), in_a_worker())
                self.assertEqual(m.is_full({"n": 3}), True)
            def test_another_value(self):
                self.assertEqual(m.is_full({"n": 3}) + 2 * in_a_worker(), 1)
            def test_a_message_that_no_two_processes_share(self):
                if not m.is_full({"n": 3}):
                    raise OSError(os.getpid())
    """
    report = search(tests)
    [warning] = report.warnings
    assert report.screened and "could not repeat 2 failures" in warning
    assert "fails in another way there" in warning and "says `2 != 1` there" in warning


def test_with_no_failure_repeated_the_edits_go_straight_to_the_gate(search):
    tests = """
        import unittest, m
        AT_IMPORT = m.is_full({"n": 3})
        class Rows(unittest.TestCase):
            def test_three(self):
                self.assertTrue(AT_IMPORT)
    """
    report = search(tests)
    assert not report.screened
    assert "needed a new process" in report.warnings[0] and "not run the function again" in report.warnings[0]
