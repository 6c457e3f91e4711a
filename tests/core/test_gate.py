"""A pass proves something only where the unchanged code, run the same way, does not pass."""

from tests.core.test_guard import BUGGY
from tests.support.stages import offered, verified

RIGHT = "def f():\n    return 2\n"


def test_a_test_that_needs_an_earlier_one_still_blocks_a_wrong_edit(project):
    code = "def f(x):\n    return x + 3\n"
    tests = """
    from m import f
    made = []
    def test_make(): made.append(f(3) and 3)
    def test_use(): assert f(made[0]) == 6
    def test_bug(): assert f(2) == 4
    """
    request = project.write({"m.py": code, "test_m.py": tests}).request("m.py::f")
    (wrong, right), report = offered(request, code.replace("+ 3", "+ 2"), code.replace("+ 3", "* 2"))
    assert (verified([wrong, right]), report.warnings) == ([False, True], ())


def test_a_failure_that_the_guard_hides_proves_no_edit(project):
    code = "import shutil\ndef clean():\n    shutil.rmtree('kept', ignore_errors=True)\n"
    tests = """
    import os
    from m import clean
    def test_clean():
        clean()
        assert os.path.exists("kept")
    def test_that_puts_it_back(): os.mkdir("kept")
    """
    project.write({"m.py": code, "test_m.py": tests, "kept/a": ""})
    [rejection], report = offered(project.request("m.py::clean"), code.replace("True", "1"))
    assert rejection
    assert "allow-write" in report.warnings[0]


def test_a_test_that_is_skipped_without_its_key_is_left_and_blocks_no_offer(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "secret")
    tests = """
    import os, pytest
    from m import f
    def test_bug(): assert f() == 2
    @pytest.mark.skipif("SHOP_API_KEY" not in os.environ, reason="no key")
    def test_live(): assert f()
    """
    [rejection], report = offered(project.write({"m.py": BUGGY, "test_m.py": tests}).request("m.py::f"), RIGHT)
    assert (rejection, report.fixes[0].tested.left) == (None, 1)
    assert "test_live" in report.fixes[0].checks[1]


def test_an_import_that_needs_a_right_is_named_with_the_setting(project):
    files = {
        "conftest.py": "open('log', 'w').close()",
        "m.py": BUGGY,
        "test_m.py": "import m\ndef test(): assert m.f() == 2",
    }
    assert "allow-write" in project.write(files).trace("m.py::f").warnings[0]


def test_a_shared_fixture_that_fails_to_tear_down(project):
    """It stops no other test, and counts against an edit only if the edit caused it."""
    fixture = "import m, pytest\n@pytest.fixture(scope='module', autouse=True)\ndef shared():\n    yield\n    {}\n"
    test = "def test(): assert m.f() == 2\n"
    project.write({"m.py": BUGGY, "test_a.py": fixture.format("1 / 0") + test})
    project.write({"test_b.py": fixture.format("assert not hasattr(m, 'leak')") + test})
    (right, leaky), report = offered(project.request("m.py::f"), RIGHT, RIGHT + "leak = 1\n")
    assert (verified([right, leaky]), len(report.cases)) == ([True, False], 2)


def test_tests_that_the_search_for_tests_never_came_to_still_run_on_an_edit(project):
    code = "def half(x):\n    return x // 2\ndef f():\n    return half(3)\n"
    # Each of these ends its process, and the search for tests gives up after three.
    tests = """
    import os, pytest
    from m import *
    def test_f(): assert f() == 2
    @pytest.mark.parametrize("n", range(3))
    def test_in_the_way(n): os._exit(0)
    def test_never_run(): pass
    def test_half(): assert half(4) == 2
    """
    edits = [code.replace("x // 2", new) for new in ("x - 1", "-(-x // 2)")]
    rejections, report = offered(project.write({"m.py": code, "test_m.py": tests}).request("m.py::f"), *edits)
    assert any("Only 4 of 6 tests ran" in warning for warning in report.warnings)
    assert verified(rejections) == [False, True]
    assert "test_half" in rejections[0].reason
