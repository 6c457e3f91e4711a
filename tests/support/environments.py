"""Virtual environments that hold none of our packages, made with no network."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

_PYTEST_AND_ITS_NEEDS = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_NEEDS_ON_SOME_PYTHONS = ("exceptiongroup", "tomli", "typing_extensions", "colorama")


def run(*command, **options):
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def bare_environment(folder):
    """Returns its interpreter."""
    builder = venv.EnvBuilder(symlinks=True)
    builder.create(folder)
    return str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def site_packages(python):
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(subprocess.check_output([python, "-c", code], text=True).strip())


def pytest_environment(folder):
    python = bare_environment(folder)
    packages = site_packages(python)
    for spec in filter(None, map(importlib.util.find_spec, (*_PYTEST_AND_ITS_NEEDS, *_NEEDS_ON_SOME_PYTHONS))):
        if spec.submodule_search_locations:
            shutil.copytree(Path(spec.origin).parent, packages / spec.name)
        else:
            shutil.copy(spec.origin, packages)
        for metadata in Path(spec.origin).parents[1].glob(f"{spec.name}-*.dist-info"):
            shutil.copytree(metadata, packages / metadata.name)
    return python


def other_python(version):
    installed = [
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
        *Path.home().glob(f".cache/assertdebug-dev/python{version}/bin/python"),
    ]
    for python in filter(None, [*installed, shutil.which(f"python{version}")]):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return os.fspath(python)
    pytest.skip(f"Python {version} is not installed")


def landlock_version():
    return ctypes.CDLL(None).syscall(444, None, 0, 1) if sys.platform == "linux" else 0
