"""Environments that the real tools have made are found with no setting. Only they have `inflection`."""

from tests.support.environments import run

NEEDS = "import inflection\n"
PROJECT = """
[project]
name = "prices"
version = "1"
requires-python = ">=3.10"
dependencies = ["inflection", "pytest"]
"""


def test_uv(project, mends):
    run("uv", "sync", cwd=project.write({"pyproject.toml": PROJECT}).root)
    assert "the project's .venv" in mends(needs=NEEDS)


def test_a_member_of_a_uv_workspace(project, mends):
    workspace = project.write({"pyproject.toml": PROJECT}).root.parent
    (workspace / "pyproject.toml").write_text('[tool.uv.workspace]\nmembers = ["project"]\n')
    run("git", "init", cwd=workspace)
    run("uv", "sync", "--all-packages", cwd=workspace)
    assert "the repository's .venv" in mends(needs=NEEDS)


def test_poetry(project, mends):
    project.write({"pyproject.toml": PROJECT + "[tool.poetry]\npackage-mode = false\n"})
    run("poetry", "run", "python", "-m", "pip", "install", "inflection", "pytest", cwd=project.root)
    assert "Poetry's environment" in mends(needs=NEEDS)


def test_pdm(project, mends, monkeypatch):
    monkeypatch.setenv("PDM_VENV_IN_PROJECT", "false")
    project.write({"pyproject.toml": PROJECT})
    run("pdm", "venv", "create", "--with-pip", "--name", "tests", cwd=project.root)
    run("pdm", "use", "--venv", "tests", cwd=project.root)
    run("pdm", "run", "python", "-m", "pip", "install", "inflection", "pytest", cwd=project.root)
    assert "PDM's choice" in mends(needs=NEEDS)


def test_hatch(project, mends):
    default = '[tool.hatch.envs.default]\nskip-install = true\ndependencies = ["inflection", "pytest"]\n'
    run("hatch", "env", "create", cwd=project.write({"pyproject.toml": PROJECT + default}).root)
    assert "Hatch's environment" in mends(needs=NEEDS)


def test_conda(project, mends, micromamba, tmp_path, monkeypatch):
    """libxml2 sets its variable in a script that only activation runs."""
    monkeypatch.setenv("HOME", str(tmp_path))
    description = "name: prices\nchannels: [conda-forge]\ndependencies: [python=3.12, pytest, libxml2]\n"
    project.write({"environment.yml": description})
    run(micromamba, "create", "--yes", "--root-prefix", tmp_path / "conda", "-f", "environment.yml", cwd=project.root)
    doctor = mends(needs="import os\nassert 'envs/prices' in os.environ['XML_CATALOG_FILES']\n")
    assert "conda's environment, named in environment.yml and activated" in doctor
