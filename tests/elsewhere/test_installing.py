"""Installed as a user would, with its dependencies resolved afresh."""

import sys

import pytest

from tests.core.test_installation import copy_checkout
from tests.support.environments import other_python, pytest_environment, run


@pytest.mark.parametrize(("origin", "version"), [("wheel", "3.10"), ("git", "3.15")])
def test_in_a_clean_environment(project, mends, tmp_path, origin, version):
    checkout = copy_checkout(tmp_path / "checkout")
    requirement = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, checkout)
        [requirement] = tmp_path.glob("*.whl")
    run(other_python(version), "-m", "venv", tmp_path / "tool")
    run(tmp_path / "tool/bin/pip", "install", requirement)
    checkout.rename(tmp_path / "gone")
    pytest_environment(project.root / ".venv")
    project.write({".env": "SHOP=open\n", ".vscode/settings.json": '{"python.testing.pytestArgs": ["-q"],}'})
    mends(tmp_path / "tool/bin/assertdebug", needs="import os\nos.environ['SHOP']\n")
