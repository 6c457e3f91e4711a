"""Each run that cannot be made gets its cause and the next step."""

import pytest

from tests.support.environments import bare_environment

SOUND = "def f(x):\n    return x\n"
TEST = "from m import f\ndef test_f(): assert f(1) == 1\n"
EXAMPLE = ["--example", "f(1) == 1"]
DEEP = "def f(x):\n" + "".join(f"{' ' * n}for _ in [1]:\n" for n in range(1, 21)) + " " * 21 + "return x\n"

ERRORS = {
    "syntax": ({"m.py": "def f(:\n"}, ["m.py::f"], ["Syntax error in m.py, line 1", "Correct it"]),
    "unknown function": (
        {"m.py": "def total(): pass"},
        ["m.py::totl"],
        ["no function named totl", "Did you mean total?"],
    ),
    "no such file": ({}, ["m.py::f"], ["Cannot read", "Check the path"]),
    "no function named": ({"m.py": SOUND}, ["m.py"], ["does not name a function", "FILE::QUALNAME"]),
    "line outside": ({"m.py": SOUND}, ["m.py:9"], ["Line 9", "inside a function"]),
    "interpreter": ({"m.py": SOUND}, ["m.py::f", "--python", "no/python"], ["no Python interpreter at", "--python"]),
    "import": ({"m.py": "import absent\n" + SOUND}, ["m.py::f", *EXAMPLE], ["m.py, line 1", "Install absent"]),
    "import in a test": ({"m.py": "import absent\n" + SOUND, "test_m.py": TEST}, ["m.py::f"], ["Install absent"]),
    "conftest": ({"m.py": SOUND, "test_m.py": TEST, "conftest.py": "import absent"}, ["m.py::f"], ["Install absent"]),
    "fixture": ({"m.py": SOUND, "test_m.py": TEST.replace("_f()", "_f(mocker)")}, ["m.py::f"], ["fixture 'mocker'"]),
    "skipped test": (
        {"test_m.py": "import pytest\n@pytest.mark.skip\ndef test_f(): pass"},
        ["test_m.py::test_f", "--from-test"],
        ["was skipped"],
    ),
    "pytest option": ({"m.py": SOUND, "test_m.py": TEST}, ["m.py::f", "--test", "--nope"], ["--nope", "-m pytest"]),
    "pytest option beside an example that passes": (
        {"m.py": SOUND, "test_m.py": TEST, "pytest.ini": "[pytest]\naddopts = --nope"},
        ["m.py::f", *EXAMPLE],
        ["--nope", "-m pytest"],
    ),
    "script": (
        {"m.py": "def f(x):\n    return x + n\nn = input()\n"},
        ["m.py::f", *EXAMPLE],
        ["`n`", "keyboard input"],
    ),
    "bad example": ({"m.py": SOUND}, ["m.py::f", "--example", "f(1) =="], ["not valid Python", "such as"]),
    "example of nothing": ({"m.py": SOUND}, ["m.py::f", "--example", "g(1)"], ["name 'g'", "must call the function"]),
    "example that misses": ({"m.py": SOUND}, ["m.py::f", "--example", "1 == 1"], ["none reached f", "--example"]),
    "setting": (
        {"m.py": SOUND, "pyproject.toml": "[tool.assertdebug]\nbudgt = 1"},
        ["m.py::f"],
        ["Did you mean budget?"],
    ),
    "endpoint": (
        {"m.py": SOUND, "pyproject.toml": "[tool.assertdebug]\nbase-url = 'x'"},
        ["m.py::f"],
        ["cannot choose"],
    ),
    "size": ({"m.py": SOUND + "#" * 5_000_000}, ["m.py::f"], ["over the limit of 5,000,000", "smaller module"]),
    "nesting": ({"m.py": f"def f(): return {'(' * 300}1{')' * 300}"}, ["m.py::f"], ["too many nested"]),
    "nested blocks": ({"m.py": DEEP}, ["m.py::f", *EXAMPLE], ["too deeply to trace", "to a helper"]),
    "encoding": ({"m.py": b"def f(): return '\xff'\n"}, ["m.py::f"], ["Cannot decode", "UTF-8"]),
}


def assert_error(project, arguments, phrases):
    status, result = project.cli_json("debug", *arguments)
    assert (status, result["outcome"]) == (2, "error")
    assert all(phrase in result["error"] for phrase in phrases), result["error"]


@pytest.mark.parametrize("name", ERRORS)
def test_error(project, name):
    files, arguments, phrases = ERRORS[name]
    assert_error(project.write(files), arguments, phrases)


def test_missing_pytest(project):
    bare_environment(project.root / ".venv")
    assert_error(project.write({"m.py": SOUND, "test_m.py": TEST}), ["m.py::f"], ["need pytest", "pip install pytest"])


def test_on_a_terminal_it_is_one_line(project):
    finished = project.cli("debug", "m.py::f")
    assert (finished.returncode, finished.stdout, len(finished.stderr.splitlines())) == (2, "", 1)
