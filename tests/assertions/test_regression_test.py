import subprocess
import sys

from assertdebug.assertions.regression_test import regression_test
from assertdebug.source.files import read_source, write_changes
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case


def save(project, code):
    source = read_source(project.root / "shop/prices.py")
    change = regression_test(find_target(source, "first"), locate_project(source), Case.example(code))
    write_changes([change])
    return change


def test_saved_cases_run_under_pytest_and_are_saved_once(project):
    project.write(
        {"shop/__init__.py": "", "shop/prices.py": "LIMIT = 3\ndef first(xs): return xs[0]\n", "tests/.keep": ""}
    )
    save(project, "_ = first([])")
    save(project, "first([3]) == LIMIT")
    assert not save(project, "first([3])==LIMIT").edits
    assert project.read("tests/test_prices.py") == (
        "from shop.prices import first\nfrom shop.prices import LIMIT\n\n\ndef test_first():\n    first([])\n"
        "\n\ndef test_first_2():\n    assert first([3]) == LIMIT\n"
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project.root, capture_output=True, text=True)
    assert "1 failed, 1 passed" in run.stdout


def test_a_case_of_a_script_imports_only_what_it_does_not_define(project):
    script = "def first(xs): return xs[0]\nif __name__ == '__main__':\n    result = first([1])\n"
    source = read_source(project.write({"01-first.py": script}).root / "01-first.py")
    case = Case.example("result = first([3])\nassert result == 3")
    write_changes([regression_test(find_target(source, "first"), locate_project(source), case)])
    run = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project.root, capture_output=True, text=True)
    assert "1 passed" in run.stdout
