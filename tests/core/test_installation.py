"""Installed outside the checkout, it does the main job."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.environments import bare_environment, run, site_packages
from tests.support.projects import REPOSITORY


def copy_checkout(copy):
    """A repository of the files that are here now, committed or not."""
    for name in ("server", "prompts"):
        shutil.copytree(REPOSITORY / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, copy)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Copy"],
    ):
        run("git", *command, cwd=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed(project, tmp_path, origin):
    checkout = copy_checkout(tmp_path / "checkout")
    pip = (sys.executable, "-m", "pip")
    offline = ("--no-deps", "--no-build-isolation", "--no-index")
    requirement = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, checkout)
        [requirement] = tmp_path.glob("*.whl")
    python = bare_environment(tmp_path / "tool")
    packages = site_packages(python)
    run(*pip, "install", *offline, "--no-compile", "--target", packages, requirement)
    shutil.rmtree(checkout, ignore_errors=True)
    # Our own dependencies are borrowed, to need no network. A .pth file does not bring our editable install along.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(REPOSITORY / "tests/samples/scores", project.root, dirs_exist_ok=True)

    run(python, packages / "bin/assertdebug", "debug", "scores.py::longest_streak", "--apply", cwd=project.root)
    assert "score >= passing" in project.read("scores.py")
    assert {path.name for path in Path(REPOSITORY, "prompts").iterdir()} == {
        path.name for path in (packages / "assertdebug/llm/templates").iterdir()
    }
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {
        "assertdebug",
        "assertdebug_probe",
        "bin",
        "borrowed.pth",
    }
