"""Libraries from PyPI: their source, an interpreter for their tests, and a plain run of those tests."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache as once
from pathlib import Path
from typing import Any, TypeVar

from assertdebug.bench.cache import Cache
from assertdebug.source.user_cache import default_cache_folder, digest

DEFAULT_CACHE = default_cache_folder() / "real-bugs"
SUITE_TIMEOUT_SECONDS = 3600
PIP_TIMEOUT_SECONDS = 600
# Some of the real bugs are endless loops that fill the memory.
MEMORY_KILOBYTES = 2 << 20
PLUGIN = Path(__file__).with_name("real_bug_plugin.py")
BUILD_BACKENDS = ["setuptools", "setuptools-scm", "wheel", "hatchling", "hatch-vcs", "flit-core", "pdm-backend"]
UNTUNED = {"hpack": "4.2.0", "petl": "1.8.2", "pycparser": "3.12", "wtforms": "3.3.2"}
"""Add Assertions and Decompose are scored on these."""
FOR_THE_SUITES = ["pytest<9", "freezegun", "hypothesis", "markupsafe", "pyyaml", "trio"]
"""What the tests need, of the libraries on which Add Assertions and Decompose are measured."""

T = TypeVar("T")


class PreparationError(Exception):
    """A library, or one of its bugs, could not be set up here."""


class TooSlowError(PreparationError):
    """A command passed its time limit."""


def remembered(cache: Path, kind: str, key: object, compute: Callable[[], T]) -> T:
    """The JSON value that `compute` gave for this key, now or in an earlier run."""
    if (entry := Cache(cache).read(kind, key)) is None:
        Cache(cache).write(kind, key, entry := [compute()])
    value: T = entry[0]
    return value


def suite_outcomes(root: Path, python: Path, files: dict[str, str]) -> dict[str, str]:
    """Runs the whole suite with plain pytest, on a copy of the project in which `files` have new texts."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(root, Path(folder, "project"), ignore=shutil.ignore_patterns("__pycache__"))
        for path, text in files.items():
            (copy / path).write_text(text, encoding="utf-8")
        outcomes: dict[str, str] = observe(copy, python, search_path=[copy / "src", copy])["outcomes"]
        return outcomes


def observe(
    root: Path, python: Path, *, seconds: float = SUITE_TIMEOUT_SECONDS, search_path: Sequence[Path] = (), **asked: Any
) -> dict[str, Any]:
    """Runs pytest in place, and returns what real_bug_plugin.py saw. That file says what can be `asked`."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PLUGIN, folder)
        Path(folder, "asked.json").write_text(json.dumps(asked))
        files = dict.fromkeys(test.partition("::")[0] for test in asked.get("tests", []))
        arguments = ["-p", PLUGIN.stem, "--tb=no", "--maxfail=0", "--continue-on-collection-errors", *files]
        variables = {"PYTHONPATH": os.pathsep.join([folder, *map(str, search_path)]), "PYTHONHASHSEED": "0"}
        _, output = run_pytest(root, python, arguments, seconds, variables)
        if not (written := Path(folder, "seen.json")).exists():
            raise PreparationError(f"pytest did not finish: {output.strip()[-500:]}")
        return dict(json.loads(written.read_text()))


def run_pytest(
    root: Path, python: Path, arguments: list[str], seconds: float, variables: dict[str, str] | None = None
) -> tuple[int, str]:
    """pytest's exit status and output. It gets a home of its own, capped memory and, where possible, no network."""
    unwanted = ("PYTHON", "PYTEST_", "XDG_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    capped = ["sh", "-c", f'ulimit -d {MEMORY_KILOBYTES}; exec "$@"', "sh"]
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [*offline(), *capped, str(python), "-m", "pytest", "-o", f"cache_dir={home}/pytest", *arguments],
            cwd=root,
            env={**inherited, "HOME": home, "TMPDIR": home, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = _wait(process, seconds)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        return status, output.read().decode(errors="replace")


def _wait(process: subprocess.Popen[bytes], seconds: float) -> int:
    """Time spent queueing for a processor does not count, so that a busy machine chooses the same bugs."""
    deadline = time.monotonic() + seconds
    # A wait with a timeout polls, and would add up to 50 ms to the time of pytest.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while (left := deadline + _seconds_queued(process.pid) - time.monotonic()) > 0:
        waiter.join(left)
        if process.returncode is not None:
            return process.returncode
    raise TooSlowError(f"pytest took more than {seconds:g} s")


def _seconds_queued(pid: int) -> float:
    """Only Linux tells."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0.0


@once
def offline() -> list[str]:
    """A prefix that leaves a command only the loopback interface. Empty where the system has no such thing."""
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        prefix = ["unshare", flags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    return []


def versions(library: str, cache: Path) -> list[str]:
    """The final releases that this Python can install, newest first."""
    listing = remembered(cache, "versions", library, lambda: _pip("index", "versions", library))
    return listing.partition("Available versions: ")[2].splitlines()[0].split(", ")


@contextlib.contextmanager
def _making(home: Path) -> Iterator[None]:
    """Workers share the cache, so only one at a time looks for `home` and makes it."""
    home.parent.mkdir(parents=True, exist_ok=True)
    with home.with_name(f"{home.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def release(library: str, version: str, cache: Path) -> Path:
    """The unpacked source distribution."""
    home = cache / "releases" / f"{library}-{version}"
    with _making(home):
        if home.exists():
            return home
        with tempfile.TemporaryDirectory(dir=home.parent) as folder:
            download = ["download", "--no-deps", "--no-binary", library, "--dest", folder, f"{library}=={version}"]
            try:
                # pip builds the metadata of what it downloads, and installing a backend each time is most of the cost.
                _pip("--python", str(environment(BUILD_BACKENDS, cache)), *download, "--no-build-isolation")
            except PreparationError:
                _pip(*download)
            if not (archives := list(Path(folder).glob("*.tar.gz"))):
                raise PreparationError(f"{library} {version} has no source distribution in a .tar.gz")
            with tarfile.open(archives[0]) as archive:
                archive.extractall(Path(folder, "unpacked"), filter="data")
            next(Path(folder, "unpacked").iterdir()).rename(home)
    return home


def package_in(root: Path, library: str) -> Path:
    name = library.replace("-", "_")
    return next(one for one in (root / "src" / name, root / name) if one.is_dir())


def modules_of(package: Path) -> list[Path]:
    return sorted(one for one in package.rglob("*.py") if not {"test", "tests"} & set(one.relative_to(package).parts))


def metadata(library: str, version: str, cache: Path) -> Path:
    """The `.dist-info` folder that installing the release gives."""
    home = cache / "metadata" / f"{library}-{version}"
    with _making(home):
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=home.parent) as folder:
                _pip("install", "--no-deps", "--no-compile", "--target", folder, f"{library}=={version}")
                installed = next(Path(folder).glob("*.dist-info"))
                shutil.copytree(installed, home / installed.name, ignore=shutil.ignore_patterns("RECORD"))
    return next(home.iterdir())


def pinned(requirements: list[str], cache: Path) -> list[str]:
    """The exact version of everything that the requirements install."""

    def resolve() -> list[str]:
        report = json.loads(_pip("install", "--dry-run", "--ignore-installed", "-q", "--report", "-", *requirements))
        return sorted("{name}=={version}".format(**item["metadata"]).lower() for item in report["install"])

    return remembered(cache, "pins", sorted(requirements), resolve)


def environment(requirements: list[str], cache: Path) -> Path:
    """The interpreter of a virtual environment that holds the requirements and nothing else, not even pip."""
    home = cache / "environments" / digest(sorted(requirements))[:12]
    python, ready = home / "bin" / "python", home / "ready"
    with _making(home):
        if not ready.exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", home], check=True)
            _pip("--python", str(python), "install", *requirements)
            ready.touch()
    return python


def site_packages(python: Path) -> Path:
    return next(python.parent.parent.glob("lib/python*/site-packages"))


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _pip(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", *arguments]
    try:
        finished = subprocess.run(command, capture_output=True, text=True, timeout=PIP_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise PreparationError(f"pip {' '.join(arguments)} took more than {PIP_TIMEOUT_SECONDS} s") from None
    if finished.returncode:
        raise PreparationError(f"pip {' '.join(arguments)} failed: {finished.stderr.strip()}")
    return finished.stdout
