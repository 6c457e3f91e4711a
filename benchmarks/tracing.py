"""The speed of recording and of the editor, side by side in one run: `python -m benchmarks.tracing`."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import editor_speed, recording_speed
from tests.support.environments import pytest_environment

_FUNCTION = (
    "def scale_{0}(values):\n    total = 0\n    for value in values:\n        total += value * {1}\n    return total\n"
)
_TEST = "def test_{1}():\n    assert scale_{0}([1, 2, {1}]) == (3 + {1}) * {0}\n"
_FAULTY = 37


def write_project(root: Path) -> str:
    """50 modules with 20 tests each, one of them faulty, and an environment with only pytest.

    Returns its interpreter.
    """
    (root / "pkg").mkdir()
    (root / "tests").mkdir()
    (root / "pkg/__init__.py").touch()
    (root / "pyproject.toml").touch()
    for n in range(50):
        (root / f"pkg/m{n}.py").write_text(_FUNCTION.format(n, n + (n == _FAULTY)))
        tests = "\n".join(_TEST.format(n, case) for case in range(20))
        (root / f"tests/test_m{n}.py").write_text(f"from pkg.m{n} import scale_{n}\n\n{tests}")
    return pytest_environment(root / ".venv")


def pytest_seconds(root: Path, python: str, *arguments: str) -> float:
    """The median of five runs, with warm bytecode and short tracebacks."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        finished = subprocess.run(
            [python, "-m", "pytest", "-q", "--tb=line", *arguments], cwd=root, capture_output=True
        )
        times.append(time.perf_counter() - started)
        assert finished.returncode == 1, finished.stdout
    return statistics.median(times)


def report_clicks() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        root.mkdir()
        python = write_project(root)
        suite = pytest_seconds(root, python)
        one = pytest_seconds(root, python, f"tests/test_m{_FAULTY}.py::test_0")
        clicks = editor_speed.click_to_diagnostic(root, f"pkg/m{_FAULTY}.py", f"scale_{_FAULTY}", python, clicks=6)
        first, *later = asyncio.run(clicks)
    print(f"first click in 1,000 tests: {first:.2f} s; plain pytest on the suite: {suite:.2f} s")
    print(f"later clicks: {statistics.median(later):.2f} s; plain pytest on that test: {one:.2f} s")


if __name__ == "__main__":
    report_clicks()
    recording_speed.report()
    editor_speed.main()
