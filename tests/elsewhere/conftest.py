"""These install much from the network, so they run only when named: `pytest tests/elsewhere`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms.test_main_jobs import FILES
from tests.support.environments import bare_environment, run

TOOLS = Path.home() / ".cache/assertdebug-dev/managers"


@pytest.fixture(scope="session")
def tools():
    """The folder of uv, Poetry, PDM and Hatch."""
    if not (TOOLS / "bin/hatch").exists():
        run(sys.executable, "-m", "pip", "--python", bare_environment(TOOLS), "install", "uv", "poetry", "pdm", "hatch")
    return TOOLS / "bin"


@pytest.fixture
def micromamba():
    return shutil.which("micromamba") or pytest.skip("micromamba is not installed")


@pytest.fixture(autouse=True)
def nothing_active(monkeypatch, tmp_path, tools):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tools}")
    monkeypatch.setenv("UV_CACHE_DIR", str(TOOLS / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def mends(project):
    """Runs the main job from the red test, with no setting, and returns what doctor says."""

    def mends(*command, needs=""):
        command = command or (sys.executable, "-m", "assertdebug")
        project.write({**FILES, "conftest.py": needs})
        doctor = subprocess.run([*command, "doctor"], cwd=project.root, capture_output=True, text=True).stdout
        assert "collected 3 tests" in doctor and "ok      debugpy" in doctor, doctor
        run(*command, "debug", "--apply", cwd=project.root)
        assert "amount >= free_from" in project.read("prices.py")
        return doctor

    return mends
