"""The command line finds, traces and mends."""

import re
import shutil

import pytest

from tests.support.environments import bare_environment, pytest_environment
from tests.support.projects import REPOSITORY, ProjectFolder


def copy_example(project, name):
    shutil.copytree(REPOSITORY / "tests/samples" / name, project.root, dirs_exist_ok=True)


def test_the_first_command_of_the_readme(project):
    shutil.copytree(REPOSITORY / "tests/samples", project.root / "examples")
    bare_environment(project.root / "examples/library/.venv")
    command = re.search(r"^scripts/assertdebug (.*)", (REPOSITORY / "README.md").read_text(), re.MULTILINE)[1]
    finished = project.cli(*command.split())
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "reminder › Loan.fine › working_days" in finished.stdout
    assert "day.weekday() < SATURDAY" in project.read("examples/library/library/days.py")


def test_a_bug_shown_by_a_doctest(project):
    copy_example(project, "scores")
    before = project.files()
    status, result = project.cli_json("debug", "scores.py::longest_streak")
    assert (status, result["version"], result["outcome"], result["debugger"]) == (1, 1, "failure", "debugpy")
    finding = result["findings"][0]
    assert (finding["file"], finding["line"], finding["expected"], finding["actual"]) == ("scores.py", 18, "3", "1")
    assert finding["trace"][-1]["values"]["best"] == "1"
    assert result["edits"][0]["files"] == {"scores.py": project.read("scores.py").replace("> passing", ">= passing")}
    assert project.files() == before


def test_a_method_of_a_src_package_in_an_environment_with_only_pytest(project):
    copy_example(project, "shop")
    pytest_environment(project.root / ".venv")
    before = project.read("src/shop/cart.py")
    finished = project.cli("debug", "src/shop/cart.py::Cart.total", "--apply", "--budget", "120")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "returned 400, expected 1300" in finished.stdout
    assert "discounted(500, percent=20) → 400" in finished.stdout
    assert project.read("src/shop/cart.py") == before.replace("total = price", "total += price")


TEXT = '''def larger(a, b):
    """
    >>> larger(1, 2), larger(4, 3), larger(5, 9), larger(-1, -7)
    (2, 4, 9, -1)
    """
    é = "é"; return min(a, b)
'''
SAVED = {
    "CRLF, tabs and a BOM": b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").replace("    ", "\t").encode(),
    "latin-1": b"# coding: latin-1\n" + TEXT.encode("latin-1"),
    "form feed, emoji and no final newline": ("\f\n# \u2028\n" + TEXT.replace('"é"', '"😀"').rstrip()).encode(),
}


@pytest.mark.parametrize("style", SAVED)
def test_an_edit_keeps_every_other_byte(tmp_path, style):
    project = ProjectFolder(tmp_path / "my 'été' project").write({"è m.py": SAVED[style]})
    status, result = project.cli_json("debug", "è m.py::larger", "--apply")
    assert (status, result["outcome"], result["debugger"]) == (0, "no_failure", "debugpy")
    assert result["findings"][0]["line"] == SAVED[style].rstrip().count(b"\n") + 1
    assert (project.root / "è m.py").read_bytes() == SAVED[style].replace(b"min", b"max")


def test_values_reach_a_terminal_as_text(project):
    project.write({"m.py": "def f():\n    raise ValueError('[bold]\\x1b[2J')\n"})
    finished = project.cli("debug", "m.py::f", "--example", "f()", "--budget", "10")
    assert "[bold]\\x1b[2J" in finished.stdout
    assert "\x1b" not in finished.stdout


def test_a_failing_test_leads_to_the_function_to_blame(project):
    copy_example(project, "shop")
    status, result = project.cli_json("debug", "tests/test_cart.py::test_bulk_discount", "--from-test")
    assert (status, result["findings"][0]["file"], result["findings"][0]["line"]) == (1, "src/shop/cart.py", 26)


def test_doctor_says_what_is_missing(project):
    copy_example(project, "shop")
    python = bare_environment(project.root / ".venv")
    finished = project.cli("doctor")
    assert finished.returncode == 2
    assert f"ok      interpreter: {python}" in finished.stdout
    assert "missing tests: 1 test file, and no pytest" in finished.stdout
    assert "ok      debugpy" in finished.stdout


def test_a_project_whose_pytest_runs_its_doctests(project):
    copy_example(project, "scores")
    report = project.write({"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}).debug("scores.py::longest_streak")
    assert [case.id for case in report.cases] == ["scores.py::scores.longest_streak"]
    assert (report.findings[0].expected, report.findings[0].test.line) == ("3", 6)
    assert "score >= passing" in report.fixes[0].candidate.changes[0].after.text
