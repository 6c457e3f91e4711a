"""Which interpreter is taken. `tests/elsewhere` has the real environment managers."""

import json
import os
import sys
from pathlib import Path

import pytest

from assertdebug.values.errors import RunError
from assertdebug.values.settings import Settings
from assertdebug.workspace.interpreter import find_interpreter
from tests.support.environments import bare_environment, other_python, pytest_environment

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts and links")


@pytest.fixture(autouse=True)
def nothing_active(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_an_environment_that_does_not_work_is_passed_over_and_named(project):
    link(project.root / ".venv/bin/python", "/gone/python")
    link(project.root / "venv/bin/python", other_python("3.9"))
    python = bare_environment(project.root / "env")
    _, result = project.write({"m.py": "def f(): return 1\n"}).cli_json("debug", "m.py::f", "--example", "f() == 1")
    assert result["outcome"] == "no_failure"
    assert [warning.rpartition(": ")[2] for warning in result["warnings"]] == [
        "it does not start.",
        "it is Python 3.9, and 3.10 or newer is needed.",
    ]
    assert find_interpreter(project.root, Settings()).path == python


def test_the_first_on_path_that_works(project, tmp_path, monkeypatch):
    link(tmp_path / "old/python3", other_python("3.9"))
    link(tmp_path / "stub/python3", "/bin/false")
    link(tmp_path / "new/python3.12", other_python("3.12"))
    monkeypatch.setenv("PATH", os.pathsep.join(str(tmp_path / name) for name in ("old", "stub", "new")))
    monkeypatch.setitem(sys.modules, "pytest", None)  # As where it is installed as a tool.
    assert find_interpreter(project.root, Settings()).path == str(tmp_path / "new/python3.12")


def test_pyenvs_newest_patch(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    for version in ("3.12.9", "3.12.10", "3.13.1"):
        link(tmp_path / f"versions/{version}/bin/python", sys.executable)
    found = find_interpreter(project.write({".python-version": "3.12\n"}).root, Settings())
    assert Path(found.path) == tmp_path / "versions/3.12.10/bin/python"


def conda_like(prefix, script):
    python = pytest_environment(prefix)
    (prefix / "pyvenv.cfg").unlink()
    (prefix / "conda-meta").mkdir()
    (prefix / "conda-meta/state").write_text(json.dumps({"env_vars": {"DECLARED": "yes"}}))
    (prefix / "etc/conda/activate.d").mkdir(parents=True)
    (prefix / "etc/conda/activate.d/data.sh").write_text(script)
    return python


def test_a_conda_environment_is_activated(project, tmp_path):
    python = conda_like(tmp_path / "my env", 'printf chatter; export DATA="$CONDA_PREFIX/share/$DECLARED"\n')
    variables = dict(find_interpreter(project.root, Settings(python)).variables)
    assert variables["DATA"] == str(tmp_path / "my env/share/yes")
    assert variables["PATH"].startswith(f"{tmp_path / 'my env/bin'}:")


def test_an_activation_that_fails_is_named(project, tmp_path):
    with pytest.raises(RunError, match="conda activate"):
        find_interpreter(project.root, Settings(conda_like(tmp_path / "env", "exit 1\n")))
