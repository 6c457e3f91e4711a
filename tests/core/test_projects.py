"""Real layouts, test styles, plugins and interpreters."""

from dataclasses import replace

import pytest

from assertdebug.source.files import read_source
from tests.support.environments import bare_environment, other_python, site_packages
from tests.support.projects import TRACE_ONLY

DOUBLE = "def double(x):\n    return x + 3\n"
MESSAGE = "double(x=2) returned 5, expected 4"


def messages(report):
    assert not report.error
    return [finding.message for finding in report.findings]


@pytest.mark.parametrize(
    ("folder", "module", "inits"),
    [
        ("pkg", "pkg", True),
        ("src/pkg", "pkg", True),
        ("src/space/pkg", "space.pkg", False),
        ("space/pkg", "space.pkg", False),
    ],
)
def test_layouts_with_relative_imports(project, folder, module, inits):
    project.write(
        {f"{folder}/m.py": "from .base import THREE\n" + DOUBLE.replace("3", "THREE"), f"{folder}/base.py": "THREE = 3"}
    )
    project.write({f"{folder}/__init__.py": ""} if inits else {})
    project.write({"tests/test_m.py": f"from {module}.m import double\ndef test(): assert double(2) == 4\n"})
    report = project.trace(f"{folder}/m.py::double", "double(0) == THREE")
    assert (messages(report), len(report.cases)) == ([MESSAGE], 2)


def test_an_editable_install_unittest_and_no_pytest(project, tmp_path):
    python = bare_environment(project.root / ".venv")
    finder = f"""
    import importlib.util, sys
    class Finder:
        def find_spec(name, *_):
            if name == "renamed":
                return importlib.util.spec_from_file_location(name, {str(project.root / "code/m.py")!r})
    sys.meta_path.append(Finder)
    """
    test = """
    import importlib.util, unittest, renamed
    class Test(unittest.TestCase):
        @classmethod
        def setUpClass(cls): cls.two = 2
        def test_double(self):
            self.assertIsNone(importlib.util.find_spec("astroid"))
            with self.subTest(): self.assertEqual(4, renamed.double(self.two))
    """
    packages = site_packages(python)
    project.write({packages / "finder.py": finder, packages / "editable.pth": "import finder\n"})
    project.write({"code/m.py": "def double(x):\n    return x * 2\n", "tests.py": test})
    report = project.trace("code/m.py::double", text=DOUBLE, python=None)
    assert (messages(report), report.python, report.cases[0].kind) == ([MESSAGE], python, "unittest")


def test_the_projects_configuration_and_plugins_leave_no_file(project, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    configuration = """
    [pytest]
    addopts = --cov=m --cov-report=xml -n 2 -x --junitxml=report.xml --strict-markers
    asyncio_mode = auto
    python_files = check_*.py
    """
    tests = """
    from unittest import mock
    import pytest, m
    @pytest.mark.parametrize("x", [2, 3], ids=["two ::]", "é"])
    async def test_double(x):
        with mock.patch("os.write"), mock.patch("builtins.open"), mock.patch("time.monotonic"):
            assert m.double(x) == x * 2
    """
    before = project.write({"pytest.ini": configuration, "m.py": DOUBLE, "check_m.py": tests}).files()
    report = project.debug("m.py::double", strategy=replace(TRACE_ONLY, debugpy=True))
    assert (messages(report), len(report.cases), report.debugger) == ([MESSAGE], 2, "debugpy")
    assert project.files() == before


def test_in_1000_tests_those_that_reach_it_are_found(project):
    files = {
        f"tests/test_{n}.py": "import pytest\n@pytest.mark.parametrize('n', range(100))\ndef test(n): pass\n"
        for n in range(10)
    }
    files["tests/test_far.py"] = "import shop\ndef test_far(): assert shop.price(3) == 6\n"
    files["tests/test_near.py"] = "from m import double\ndef test_near(): assert double(2) == 4\n"
    report = project.write({"m.py": DOUBLE, "shop.py": "from m import double as price\n", **files}).trace(
        "m.py::double"
    )
    assert [case.id for case in report.cases] == ["tests/test_near.py::test_near", "tests/test_far.py::test_far"]


def test_a_command_that_is_left_with_no_case_names_the_tests_that_were_set_aside(project):
    test = "from m import double\ndef test_needy():\n    double(3)\n    import not_installed\n"
    _, result = project.write({"m.py": DOUBLE, "test_m.py": test}).cli_json("assert", "m.py::double")
    assert any("test_needy" in warning and "unrelated" in warning for warning in result["warnings"])


def test_flaky_and_unrelated_tests_are_named_and_set_aside(project, tmp_path):
    tests = f"""
    import pathlib
    from m import double
    def test_real(): assert double(2) == 4
    def test_elsewhere(): assert 1 == 2
    def test_missing_package():
        double(3)
        import not_installed
    def test_second_subject():
        assert double(3) == 6
        assert len("a") == 2
    def test_flaky():
        log = pathlib.Path({str(tmp_path / "runs")!r})
        log.open("a").write("x")
        assert double(3) == 6 and len(log.read_text()) % 2 == 0
    """
    report = project.write({"m.py": DOUBLE, "test_m.py": tests}).trace("m.py::double")
    assert [case.id for case in report.cases] == ["test_m.py::test_real"]
    for name, word in [
        ("elsewhere", "unrelated"),
        ("missing", "unrelated"),
        ("second", "unrelated"),
        ("flaky", "is flaky"),
    ]:
        assert any(f"test_{name}" in warning and word in warning for warning in report.warnings)


def test_a_failure_that_needs_an_earlier_test_is_not_called_flaky(project):
    tests = "from m import add\ndef test_a(): assert add(1) == [1]\ndef test_b(): assert add(2) == [2]\n"
    project.write({"m.py": "def add(x, to=[]):\n    to.append(x)\n    return to\n", "test_m.py": tests})
    report = project.debug("m.py::add", strategy=replace(TRACE_ONLY, debugpy=True))
    assert messages(report) == ["add(x=2, to=[1]) returned [1, 2], expected [2]"]
    assert (report.warnings, report.debugger) == ((), "debugpy")


def test_other_unsaved_buffers_and_pythonpath_count(project, tmp_path, monkeypatch):
    project.write({"m.py": DOUBLE, "test_m.py": "def test(): pass\n", tmp_path / "extra/four.py": "FOUR = 4"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "extra"))
    unsaved = replace(
        read_source(project.root / "test_m.py"), text="import m, four\ndef test(): assert m.double(2) == four.FOUR\n"
    )
    assert messages(project.trace("m.py::double", buffers=(unsaved,))) == [MESSAGE]


def test_a_function_that_runs_only_at_import(project):
    project.write({"m.py": DOUBLE + "FOUR = double(2)\n", "test_m.py": "import m\ndef test(): assert m.FOUR == 4\n"})
    assert messages(project.trace("m.py::double")) == [MESSAGE]


def test_a_function_that_breaks_the_import_is_a_finding(project):
    project.write(
        {
            "m.py": "def half(x):\n    return x / 0\nONE = half(2)\n",
            "test_m.py": "import m\ndef test(): assert m.ONE == 1\n",
        }
    )
    assert messages(project.trace("m.py::half")) == ["half(x=2) raised ZeroDivisionError: division by zero"]


@pytest.mark.parametrize("version", ["3.10", "3.12", "3.13", "3.14", "3.15"])
def test_user_interpreters(project, version):
    code = (
        "def double(x):\n    '''\n    >>> double(2)\n    4\n    '''\n    ys = [x + n for n in (3,)]\n    return ys[0]\n"
    )
    strategy = replace(TRACE_ONLY, debugpy=True)
    report = project.write({"m.py": code}).debug("m.py::double", python=other_python(version), strategy=strategy)
    assert (messages(report), report.debugger) == ([MESSAGE], "debugpy")
    assert report.findings[0].trace.steps[0].values == report.findings[0].stack[-1].values == {"x": "2", "ys": "[5]"}


def test_a_frozen_clock_does_not_look_like_a_timeout(project):
    test = """
    import sys, time, m
    def test():
        real = time.monotonic
        for module in list(sys.modules.values()):
            for name, value in list(getattr(module, "__dict__", {}).items()):
                if value is real: setattr(module, name, lambda: 1e12)
        time.sleep(0.3)
        assert m.double(2) == 4
    """
    assert messages(project.write({"m.py": DOUBLE, "test_m.py": test}).trace("m.py::double")) == [MESSAGE]


def test_no_failure_is_not_claimed_while_its_own_tests_cannot_be_imported(project):
    project.write({"m.py": DOUBLE, "test_m.py": "import absent\nfrom m import double\n"})
    assert "Install absent" in project.trace("m.py::double", "double(3) == 6").error


def test_a_stale_doctest_of_another_function_blocks_nothing(project):
    stale = "def other():\n    '''\n    >>> double(3)\n    6L\n    '''\n"
    project.write({"m.py": DOUBLE + stale, "test_m.py": "import m\ndef test(): assert m.double(2) == 4\n"})
    report = project.trace("m.py::double")
    assert [case.id for case in report.cases] == ["test_m.py::test"]
    assert "m.other" in report.warnings[0]


def test_every_user_of_a_shared_fixture_that_called_it_counts(project):
    tests = """
    import pytest, m
    @pytest.fixture(scope="module")
    def four(): return m.double(2)
    def test_first(four): assert four > 0
    def test_second(four): assert four == 4
    def test_other(): pass
    """
    report = project.write({"m.py": DOUBLE, "test_m.py": tests}).trace("m.py::double")
    assert (messages(report), len(report.cases)) == ([MESSAGE], 2)


def test_pytest_without_its_optional_plugins(project):
    options = "--strict-config -p no:cacheprovider -p no:legacypath --log-file=tests.log"
    test = "import m\ndef test(): assert m.double(2) == 4\n"
    before = project.write({"pytest.ini": f"[pytest]\naddopts = {options}", "m.py": DOUBLE, "test_m.py": test}).files()
    assert messages(project.trace("m.py::double")) == [MESSAGE]
    assert project.files() == before


def test_doctests_that_pytest_runs_keep_its_flags_on_a_later_run(project):
    code = "def pair():\n    '''\n    >>> pair()\n    (1,\n     2)\n    '''\n    return 1, 2\n"
    configuration = "[pytest]\naddopts = --doctest-modules\ndoctest_optionflags = NORMALIZE_WHITESPACE"
    first = project.write({"pytest.ini": configuration, "m.py": code}).trace("m.py::pair")
    assert messages(first) == messages(project.trace("m.py::pair", known_cases=first.cases)) == []


def test_programs_of_the_environment_are_found_and_leave_no_bytecode(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    python = bare_environment(project.root / ".venv")
    code = "import shutil, subprocess\ndef f():\n    subprocess.run(['python', '-c', 'import m'], check=True)\n"
    project.write({"m.py": code + "    return shutil.which('python')\n"})
    assert messages(project.trace("m.py::f", f"f() == {python!r}", python=None)) == []
    assert not (project.root / "__pycache__").exists()


@pytest.mark.parametrize("check", ["assert box == []", "self.assertEqual(box, [])"])
def test_a_result_that_happens_to_equal_the_expected_value_swaps_nothing(project, check):
    test = "import unittest, m\nclass Test(unittest.TestCase):\n  def test(self):\n    box = [5]; m.clear(box)\n"
    project.write({"m.py": "def clear(box):\n    return []\n", "test_m.py": f"{test}    {check}\n"})
    assert messages(project.trace("m.py::clear")) == ["clear(box=[5]) returned [], and the test got [5], expected []"]


@pytest.mark.parametrize("sides", [("list('ab')", "box"), ("box", "list('ab')")])
def test_neither_side_is_called_the_expected_one_where_nothing_tells(project, sides):
    test = f"import m\ndef test():\n    box = []; m.fill(box)\n    assert {' == '.join(sides)}\n"
    project.write({"m.py": "def fill(box):\n    box.append('a')\n", "test_m.py": test})
    first, second = ("['a']" if side == "box" else "['a', 'b']" for side in sides)
    assert messages(project.trace("m.py::fill")) == [f"After fill(box=[]), the test expected {first} to equal {second}"]
