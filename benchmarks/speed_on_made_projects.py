"""Projects made to order: one whose library is slow to import, and one with very many tests."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.editor_speed import until_idle
from tests.support.lsp_client import LspClient
from tests.support.projects import ProjectFolder

_FARES = "def fare(age):\n    return 9 if age > 18 else 4\n"
_TESTS_OF_FARES = """
    import pytest
    from shop.fares import fare
    @pytest.mark.parametrize("age, cost", [(5, 4), (17, 4), (18, 9), (19, 9), (40, 9), (0, 4), (70, 9)])
    def test_fare(age, cost): assert fare(age) == cost
"""
_SLOW_LIBRARY = "import time\nend = time.process_time() + 5\nwhile time.process_time() < end:\n    pass\n"
_TESTS_A_FILE = 100
_PLAIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
# Linux counts a parent's peak memory as its child's too, so a small process stands between.
_WEIGHER = """
import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
print("", os.wait4(child, 0)[2].ru_maxrss, sep="\\n")
"""


def _timed(root: Path, *arguments: str) -> tuple[float, float, str]:
    """Seconds, the megabytes of the largest process, and the output."""
    started = time.monotonic()
    command = [sys.executable, "-S", "-c", _WEIGHER, sys.executable, "-m", *arguments]
    printed = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout
    output, _, kilobytes = printed.rstrip().rpartition("\n")
    return time.monotonic() - started, int(kilobytes) / 1024, output


def slow_imports() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project, library = ProjectFolder(Path(folder, "project")), ProjectFolder(Path(folder, "library"))
        project.write({"shop/__init__.py": "import slow\n", "shop/fares.py": _FARES, "test_fares.py": _TESTS_OF_FARES})
        path = [str(library.write({"slow.py": _SLOW_LIBRARY}).root), *filter(None, [os.environ.get("PYTHONPATH")])]
        with patch.dict(os.environ, _PLAIN, PYTHONPATH=os.pathsep.join(path)):
            plain = _timed(project.root, "pytest", "-q")[0]
            print(f"Slow imports: pytest {plain:.1f} s")
            asyncio.run(_in_the_editor(project.root, plain))


async def _in_the_editor(root: Path, plain: float) -> None:
    path, test = root / "shop/fares.py", root / "test_fares.py"
    async with LspClient(root, settings=lambda _: {"python": sys.executable}) as editor:
        for name, file, code in [
            ("first", path, "return"),
            ("second", path, "return"),
            ("from the test", test, "def "),
        ]:
            editor.edit(path, f"{_FARES}{name[0]} = 1\n")
            await editor.until(lambda: not editor.failures(path))
            await until_idle(editor)
            started, run = time.monotonic(), asyncio.ensure_future(editor.debug(file, code))
            await editor.until(lambda: editor.failures(path))
            shown = time.monotonic() - started
            await run
            ended = time.monotonic() - started
            print(f"  {name}: diagnostic at {shown:.2f} s ({shown / plain:.2f}), end at {ended:.1f} s")


def large_suite(size: int) -> None:
    """The package imports all its modules, so every test file imports the faulty one."""
    numbers = range(size // _TESTS_A_FILE)
    with tempfile.TemporaryDirectory() as folder:
        project = ProjectFolder(Path(folder, "project"))
        package = "from shop import fares\n" + "".join(f"from shop import part{number}\n" for number in numbers)
        project.write({"shop/__init__.py": package, "shop/fares.py": _FARES, "tests/test_fares.py": _TESTS_OF_FARES})
        for number in numbers:
            tests = (f"def test_{n}(): assert part{number}.add({n}) == {n + number}\n" for n in range(_TESTS_A_FILE))
            project.write({f"shop/part{number}.py": f"def add(x):\n    return x + {number}\n"})
            project.write({f"tests/test_part{number}.py": f"from shop import part{number}\n" + "".join(tests)})
        os.environ |= {**_PLAIN, "XDG_CACHE_HOME": str(Path(folder, "cache"))}
        _timed(project.root, "pytest", "-q", "--co")  # It writes the bytecode.
        plain = _timed(project.root, "pytest", "-q", "-p", "no:cacheprovider")[0]
        print(f"{size:,} tests: pytest {plain:.1f} s")
        for name in ("first", "second"):
            options = ["--json", "--no-model", "--budget", f"{max(60, 10 * plain):.0f}", "--python", sys.executable]
            seconds, memory, output = _timed(project.root, "assertdebug", "debug", "shop/fares.py::fare", *options)
            preferred = [edit["title"] for edit in json.loads(output)["edits"] if edit["preferred"]]
            print(
                f"  {name}: {seconds:.1f} s ({seconds / plain:.2f}), {memory:.0f} MB, preferred: {preferred}",
                flush=True,
            )
