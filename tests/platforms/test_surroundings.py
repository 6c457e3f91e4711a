"""Tests run as the user's own do: with pytest's arguments, the working folder and the `.env` file."""

import json
import os

import pytest

from assertdebug.source.config import load_settings
from assertdebug.values.errors import RunError
from tests.support.projects import ProjectFolder

FILES = {
    "rates.py": "def with_tax(price, percent):\n    return price - price * percent // 100\n",
    "checks/conftest.py": "def pytest_addoption(parser):\n    parser.addoption('--price', type=int)\n",
    "checks/test_rates.py": """
        import os
        from rates import with_tax

        PERCENT = int(os.environ["TAX_API_KEY"])

        def test_tax(request):
            assert with_tax(request.config.option.price, PERCENT) == 240

        def test_none():
            assert with_tax(50, 0) == 50

        def test_slow():
            assert with_tax(1, 1) == "left out by -k"
        """,
    "old/test_old.py": "from rates import with_tax\ndef test_old(): assert with_tax(1, 1) is None\n",
    ".env": "# Rates\nexport TAX_API_KEY='20'\n",
}
ARGUMENTS = ["-v", "checks", "--price", "200", "-k", "not slow"]


def editor_settings(**settings):
    named = {f"python.{name.replace('_', '.')}": value for name, value in settings.items()}
    return "// Comments and a last comma are allowed.\n" + json.dumps(named)[:-1] + ",}"


def assert_mended(project, *start):
    status, result = project.cli_json("debug", *start, "--apply")
    assert (status, result["warnings"]) == (0, []), result
    assert [finding["case"].rpartition("::")[2] for finding in result["findings"]] == ["test_tax"]
    assert "price + price" in project.read("rates.py")


@pytest.mark.parametrize("start", [(), ("rates.py::with_tax",), ("checks/test_rates.py::test_tax",)])
def test_the_python_extensions_settings_count(project, start):
    project.write({**FILES, ".vscode/settings.json": editor_settings(testing_pytestArgs=ARGUMENTS)})
    assert_mended(project, *start)


def test_a_working_folder(project):
    reading = FILES["checks/test_rates.py"].replace('int(os.environ["TAX_API_KEY"])', 'int(open("percent").read())')
    settings = editor_settings(testing_pytestArgs=ARGUMENTS[2:], testing_cwd="${workspaceFolder}/checks")
    project.write({**FILES, "checks/test_rates.py": reading, "checks/percent": "20", ".vscode/settings.json": settings})
    assert_mended(project, "rates.py::with_tax")


def test_a_package_of_a_monorepo_leaves_the_others_out(tmp_path):
    arguments = ["packages/rates/checks", "packages/other", *ARGUMENTS[2:]]
    settings = editor_settings(testing_pytestArgs=arguments, envFile="${workspaceFolder}/test.env")
    ProjectFolder(tmp_path / "repository").write(
        {
            ".git/HEAD": "",
            ".vscode/settings.json": settings,
            "test.env": FILES[".env"],
            "packages/other/test_other.py": "def test_other(): assert False\n",
        }
    )
    package = ProjectFolder(tmp_path / "repository/packages/rates")
    assert_mended(package.write({name: text for name, text in FILES.items() if name != ".env"}))


def test_settings_for_another_project_of_the_workspace_do_not_count(project):
    project.write({"tests/test_a.py": "", "examples/one/pyproject.toml": ""})
    editor = {"python.testing.pytestArgs": ["tests", "--price=1"]}
    found = load_settings(project.root / "examples/one/m.py", project.root, editor).surroundings
    assert (found.pytest_args, found.working_folder) == ((), None)


def test_doctor_says_where_each_choice_came_from(project):
    table = f"[tool.assertdebug]\npytest-args = {json.dumps(ARGUMENTS)}\n"
    settings = editor_settings(testing_pytestArgs=["old"], envFile="${workspaceFolder}/.env")
    printed = project.write({**FILES, "pyproject.toml": table, ".vscode/settings.json": settings}).cli("doctor").stdout
    assert "arguments: -v checks --price 200 -k 'not slow' (pytest-args in pyproject.toml)" in printed
    assert f"variables: TAX_API_KEY, from {project.root / '.env'} (python.envFile in " in printed
    assert "tests: collected 2 tests" in printed


def test_doctor_names_a_file_that_cannot_be_collected(project):
    table = '[tool.assertdebug]\npytest-args = ["checks"]\nenv-file = ""\n'
    finished = project.write({**FILES, "pyproject.toml": table}).cli("doctor")
    assert finished.returncode == 2
    assert "missing tests: Importing checks/test_rates.py failed at test_rates.py, line 4: KeyError" in finished.stdout


@pytest.mark.parametrize(("editor", "winner"), [(None, "shell"), ({}, "file")])
def test_in_a_terminal_a_variable_that_is_set_wins(project, monkeypatch, editor, winner):
    monkeypatch.setenv("WHOSE", "shell")
    monkeypatch.setenv("PYTHONPATH", "there")
    project.write({".env": b"\xef\xbb\xbfWHOSE=file\r\nPYTHONPATH=lib\r\n"})
    variables = {**os.environ, **dict(load_settings(project.root / "m.py", None, editor).surroundings.variables)}
    assert (variables["WHOSE"], variables["PYTHONPATH"]) == (winner, f"{project.root / 'lib'}{os.pathsep}there")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({".env": "A=é".encode("utf-16")}, "Save it as UTF-8"),
        ({".vscode/settings.json": '{"python.envFile": '}, "Cannot read .*settings.json"),
        ({".vscode/settings.json": '{"python.testing.pytestArgs": "tests"}'}, "a list of strings"),
        ({".vscode/settings.json": '{"python.testing.cwd": "gone"}'}, "python.testing.cwd .* does not exist"),
        ({"pyproject.toml": '[tool.assertdebug]\nenv-file = "gone"'}, "which is no file"),
    ],
)
def test_a_bad_choice_is_named(project, files, cause):
    with pytest.raises(RunError, match=cause):
        load_settings(project.write(files).root / "m.py")
