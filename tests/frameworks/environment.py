"""One cached environment for the frameworks, so that their pytest plugins stay out of every other test."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.environments import bare_environment, site_packages

# Django, Hypothesis, NumPy, pandas, pydantic and pytest are borrowed from the environment that runs the tests.
PACKAGES = "fastapi flask freezegun numba psycopg2-binary pyfakefs pytest-django pytest-mock sqlalchemy".split()  # noqa: SIM905
# Probes write no bytecode, and pip would compile several times as much as they import.
_COMPILE = """
import fastapi.testclient, flask.testing, freezegun, numba, psycopg2.extras, pyfakefs.pytest_plugin, pytest_mock
import sqlalchemy.dialects.sqlite, sqlalchemy.orm
numba.njit(lambda x: x)(1)
"""


def frameworks_python():
    fcntl = pytest.importorskip("fcntl", reason="several test processes need a lock to share the environment")
    key = hashlib.sha1(repr((sys.prefix, sys.version, PACKAGES)).encode()).hexdigest()[:10]
    folder = Path.home() / f".cache/assertdebug-dev/frameworks-{key}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            _create(folder)
    return str(folder / "bin/python")


def _create(folder):
    shutil.rmtree(folder, ignore_errors=True)
    python = bare_environment(folder)
    (site_packages(python) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *PACKAGES], check=True)
    subprocess.run([python, "-c", _COMPILE], check=True, env={**os.environ, "PYTHONDONTWRITEBYTECODE": ""})
    (folder / "ready").touch()
