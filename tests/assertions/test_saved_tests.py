import subprocess
import sys

import pytest

from assertdebug.saved_tests.writing import regression_test
from assertdebug.source.files import read_source, write_changes
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case

PRICES = {"shop/__init__.py": "", "shop/prices.py": "LIMIT = 3\ndef first(xs): return xs[0]\n", "tests/.keep": ""}


def save(project, code, file="shop/prices.py"):
    source = read_source(project.root / file)
    changes = regression_test(find_target(source, "first"), locate_project(source), Case.example(code))
    write_changes(changes)
    return changes[0]


def plain_pytest(project, *arguments):
    """Unlike `python -m pytest`, it does not put the current folder on the import path."""
    command = [sys.executable, "-I", "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout


def test_saved_cases_are_named_run_under_plain_pytest_and_are_saved_once(project):
    save(project.write(PRICES), "_ = first([])")
    save(project, "first([3, 4]) == LIMIT")
    assert not save(project, "first([3,4])==LIMIT").edits
    assert project.read("tests/test_prices.py") == (
        "from shop.prices import LIMIT, first\n\n\n"
        "def test_first_with_empty_xs_does_not_crash():\n    first([])  # Add what this should return.\n\n\n"
        "def test_first_of_3_4_is_limit():\n    assert first([3, 4]) == LIMIT\n"
    )
    assert "1 failed, 1 passed" in plain_pytest(project, "tests")


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (
            'from shop import prices\n\n\ndef test_a() -> None:\n  assert prices.first("b") == "b"\n',
            '\n\ndef test_first_of_ab_is_a() -> None:\n  assert prices.first("ab") == "a"\n',
        ),
        (
            "import unittest\nfrom shop.prices import first\n\n\nclass T(unittest.TestCase):\n"
            "\tdef test_a(self):\n\t\tself.assertEqual(first('b'), 'b')\n",
            "\n\tdef test_first_of_ab_is_a(self):\n\t\tself.assertEqual(first('ab'), 'a')\n",
        ),
    ],
)
def test_it_follows_its_file(project, before, added):
    ending = "\n\nif __name__ == '__main__':\n    pass\n" * ("unittest" in before)
    save(project.write({**PRICES, "tests/test_prices.py": (before + ending).encode()}), "first('ab') == 'a'")
    assert project.read("tests/test_prices.py") == before + added + ending
    assert "2 passed" in plain_pytest(project)


def test_a_case_of_a_script_imports_only_what_it_does_not_define(project):
    script = "def first(xs): return xs[0]\nif __name__ == '__main__':\n    result = first([1])\n"
    save(project.write({"01-first.py": script}), "result = first([3])\nassert result == 3", "01-first.py")
    assert "1 passed" in plain_pytest(project)
