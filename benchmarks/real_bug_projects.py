"""Builds the project in which a real bug is debugged: a library's older code, under the tests of its next release."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText
from benchmarks.libraries import PreparationError, environment, release, suite_outcomes

CACHE_VERSION = 1

LEAVING_OUT = """
# These fail even with the real fix, because they test the newer release's other changes.
collect_ignore = [*globals().get("collect_ignore", []), *{files!r}]


def pytest_collection_modifyitems(items):
    left_out = set({tests!r})
    items[:] = [item for item in items if item.nodeid not in left_out]
"""


@dataclass(frozen=True)
class Bug:
    """A row of the manifest. `code` is the library's package or module; it and `file` are paths in the newer sdist.

    `timed` are test files that assert on the clock. They fail at random on a busy machine, so they are removed.
    """

    library: str
    older: str
    newer: str
    code: str
    file: str
    function: str
    requirements: list[str]
    kind: str
    timed: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.library}-{self.older}-{self.function}"


@dataclass(frozen=True)
class Project:
    """The real fix turns the buggy file into `fixed_text`. It cures the tests in `failing`, and keeps `passing`."""

    root: Path
    python: Path
    failing: list[str]
    passing: list[str]
    fixed_text: str

    def failing_with(self, files: dict[str, str]) -> list[str]:
        """The tests that pass with the real fix but not with these texts."""
        outcomes = suite_outcomes(self.root, self.python, files)
        return [test for test in self.failing + self.passing if outcomes.get(test) != "passed"]


def prepare(bug: Bug, cache: Path) -> Project:
    """The bug's project, built unless the cache holds it already."""
    home = cache / "bugs" / bug.name
    root, record = home / bug.library, home / "prepared.json"
    python = environment(bug.requirements, cache)
    recipe = {**asdict(bug), "kind": None, "version": CACHE_VERSION}
    if not record.exists() or json.loads(record.read_text())[0] != recipe:
        shutil.rmtree(home, ignore_errors=True)
        fixed_text = _assemble(bug, root, cache)
        failing, passing = _reproduce(root, python, {bug.file: fixed_text})
        record.write_text(json.dumps([recipe, failing, passing, fixed_text]))
    return Project(root, python, *json.loads(record.read_text())[1:])


def _assemble(bug: Bug, root: Path, cache: Path) -> str:
    """Lays out the newer release with the older one's library code, and returns the buggy file's fixed text."""
    shutil.copytree(release(bug.library, bug.newer, cache), root)
    for timed in bug.timed:
        (root / timed).unlink()
    newer = _source(root / bug.file)
    code, older_code = root / bug.code, release(bug.library, bug.older, cache) / bug.code
    if code.is_file():
        shutil.copy(older_code, code)
    else:
        for path in _library_files(code):
            (code / path).unlink()
        for path in _library_files(older_code):
            (code / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(older_code / path, code / path)
    return _transplant(bug.function, newer, _source(root / bug.file))


def _library_files(package: Path) -> list[Path]:
    paths = [path.relative_to(package) for path in package.rglob("*") if path.is_file()]
    return [path for path in paths if not {"test", "tests"} & set(path.parts)]


def _source(path: Path) -> SourceText:
    return SourceText(path, path.read_text(encoding="utf-8"))


def _transplant(function: str, donor: SourceText, receiver: SourceText) -> str:
    new, old = find_target(donor, function), find_target(receiver, function)
    lines = receiver.text.split("\n")
    lines[old.first_line - 1 : old.last_line] = donor.text.split("\n")[new.first_line - 1 : new.last_line]
    return "\n".join(lines)


def _reproduce(root: Path, python: Path, real_fix: dict[str, str]) -> tuple[list[str], list[str]]:
    """The tests that the real fix cures, and those that always pass. The others are left out of the suite."""
    with ThreadPoolExecutor() as threads:
        buggy, fixed = threads.map(lambda files: suite_outcomes(root, python, files), ({}, real_fix))
    passing = [test for test in buggy if buggy[test] == "passed"]
    if broken := [test for test in passing if fixed.get(test) != "passed"]:
        raise PreparationError(f"the real fix, alone in the older code, breaks {broken[0]}")
    cured = [test for test in buggy if buggy[test] == "failed" and fixed.get(test) == "passed"]
    if not cured:
        raise PreparationError("the real fix cures no test")
    files = [test for test in fixed if fixed[test] == "uncollected"]
    tests = [test for test in fixed if fixed[test] == "failed"]
    if files or tests:
        with (root / "conftest.py").open("a", encoding="utf-8") as conftest:
            conftest.write(LEAVING_OUT.format(files=files, tests=tests))
    return cured, passing
