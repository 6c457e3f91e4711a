"""Libraries from PyPI: their source, an interpreter for their tests, and a plain run of those tests."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from assertdebug.bench.cache import default_cache_folder

DEFAULT_CACHE = default_cache_folder() / "real-bugs"
SUITE_TIMEOUT_SECONDS = 3600

# Some of the real bugs are endless loops that fill the memory, so both are capped.
OUTCOME_PLUGIN = """\
import json, resource, signal

outcomes = {}
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

def stop(*_):
    raise TimeoutError

def pytest_runtest_setup():
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, 5)

def pytest_collectreport(report):
    if report.failed:
        outcomes[report.nodeid] = "uncollected"

def pytest_runtest_logreport(report):
    if report.failed:
        outcomes[report.nodeid] = "failed"
    elif report.passed and report.when == "call":
        outcomes.setdefault(report.nodeid, "passed")

def pytest_sessionfinish():
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    with open(__file__ + ".json", "w") as file:
        json.dump(outcomes, file)
"""


class PreparationError(Exception):
    """A library, or one of its bugs, could not be set up here."""


def suite_outcomes(root: Path, python: Path, files: dict[str, str]) -> dict[str, str]:
    """Runs the whole suite with plain pytest, on a copy of the project in which `files` have new texts."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(root, Path(folder, "project"), ignore=shutil.ignore_patterns("__pycache__"))
        for path, text in files.items():
            (copy / path).write_text(text, encoding="utf-8")
        plugin = Path(folder, "real_bug_outcomes.py")
        plugin.write_text(OUTCOME_PLUGIN)
        search_path = os.pathsep.join([folder, str(copy / "src"), str(copy)])
        pytest = [str(python), "-m", "pytest", "-p", plugin.stem, "--tb=no"]
        finished = subprocess.run(
            [*pytest, "--continue-on-collection-errors"],
            cwd=copy,
            env={**os.environ, "PYTHONPATH": search_path},
            capture_output=True,
            text=True,
            timeout=SUITE_TIMEOUT_SECONDS,
        )
        if not (written := plugin.with_suffix(".py.json")).exists():
            raise PreparationError(f"pytest could not start: {finished.stderr.strip()}")
        outcomes: dict[str, str] = json.loads(written.read_text())
        return outcomes


def release(library: str, version: str, cache: Path) -> Path:
    """The unpacked source distribution."""
    home = cache / "releases" / f"{library}-{version}"
    if not home.exists():
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as folder:
            _pip("download", "--no-deps", "--no-binary", library, "--dest", folder, f"{library}=={version}")
            with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(folder, "unpacked"), filter="data")
            next(Path(folder, "unpacked").iterdir()).rename(home)
    return home


def environment(requirements: list[str], cache: Path) -> Path:
    """The interpreter of a virtual environment that holds the requirements and nothing else, not even pip."""
    home = cache / "environments" / "+".join(sorted(requirements)).replace("==", "-")
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", home], check=True)
        _pip("--python", str(python), "install", *requirements)
        ready.touch()
    return python


def _pip(*arguments: str) -> None:
    finished = subprocess.run([sys.executable, "-m", "pip", *arguments], capture_output=True, text=True)
    if finished.returncode:
        raise PreparationError(f"pip {' '.join(arguments)} failed: {finished.stderr.strip()}")
