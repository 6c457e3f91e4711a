"""The manifest of real bugs, and the project in which each is debugged."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from assertdebug.source.user_cache import digest
from benchmarks.libraries import PreparationError, TooSlowError, observe, remembered, run_pytest, suite_outcomes
from benchmarks.real_bug_checkouts import Checkout, Releases, check_out, level_times, scratch_checkout
from benchmarks.real_bug_places import Extent, Place, extents

MANIFEST = Path(__file__).with_name("real_bugs.json")
MANIFEST_VERSION = 2
CACHE_VERSION = 2
HALVES = ("tune", "score")
SUITE_SECONDS = 600
RED_TEST_SECONDS = 30
RED_TEST_RUNS = 3

LEAVING_OUT = """
import pytest as _pytest

# These need a network, or what the next release adds.
collect_ignore = [*globals().get("collect_ignore", []), *{files!r}]


@_pytest.hookimpl(specname="pytest_collection_modifyitems")
def pytest_leave_out(config, items):
    left_out = set({tests!r})
    items[:] = [item for item in items if item.nodeid.replace(str(config.rootpath), "") not in left_out]
"""


@dataclass(frozen=True, kw_only=True)
class Bug(Releases):
    """A row of the manifest. `test` is the red test, and `direct` says that it calls a faulty function itself."""

    half: str
    places: list[Place]
    test: str
    kind: str
    direct: bool

    @property
    def label(self) -> str:
        return label(self, self.places)

    @property
    def name(self) -> str:
        """A scored bug's name must not tell whoever tunes the product where the fault is."""
        return f"{self.library}-{self.older}-{self.places[0].function}" if self.half == "tune" else self.label


@dataclass(frozen=True)
class Project:
    """The real fix gives files the texts in `fixed`. It cures the tests in `failing`, and keeps `passing`."""

    root: Path
    python: Path
    failing: list[str]
    passing: list[str]
    fixed: dict[str, str]
    places: list[Extent]

    def failing_with(self, files: dict[str, str]) -> list[str]:
        """The tests that pass with the real fix but not with these texts."""
        outcomes = suite_outcomes(self.root, self.python, files)
        return [test for test in self.failing + self.passing if outcomes.get(test) != "passed"]


def label(releases: Releases, places: Sequence[Place]) -> str:
    """A name that gives no place away, so that it can be in a project's path."""
    return f"{releases.library}-{releases.older}-{digest([asdict(place) for place in places])[:6]}"


def read_manifest() -> list[Bug]:
    manifest = json.loads(MANIFEST.read_text(encoding="utf-8"))
    if manifest["version"] != MANIFEST_VERSION:
        raise SystemExit(f"{MANIFEST} has version {manifest['version']}; this script reads {MANIFEST_VERSION}.")
    return [Bug(**{**row, "places": [Place(**place) for place in row["places"]]}) for row in manifest["bugs"]]


def write_manifest(bugs: list[Bug]) -> None:
    manifest = {"version": MANIFEST_VERSION, "bugs": [asdict(bug) for bug in bugs]}
    MANIFEST.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def prepare(bug: Bug, cache: Path) -> Project:
    """The bug's project, built unless the cache holds it already."""
    home = cache / "projects" / bug.label
    record = home / "prepared.json"
    recipe = {**bug.pair, "test": bug.test, "version": CACHE_VERSION}
    if not record.exists() or json.loads(record.read_text())[0] != recipe:
        cured, passing = _build(bug, home, cache)
        record.write_text(json.dumps([recipe, cured, passing]))
    _, cured, passing = json.loads(record.read_text())
    places = [extent for place in bug.places for extent in extents(place, *bug.texts(place.file, cache))]
    python = home / "environment" / "bin" / "python"
    return Project(home / bug.library, python, cured, passing, bug.fixed(bug.places, cache), places)


def fixed_outcomes(releases: Releases, places: Sequence[Place], cache: Path) -> dict[str, str]:
    fix = releases.fixed(places, cache)

    def run() -> dict[str, str]:
        with scratch_checkout(releases, cache) as checkout, checkout.edited(fix):
            return dict(observe(checkout.root, checkout.python, seconds=SUITE_SECONDS)["outcomes"])

    return remembered(cache, "fixed-outcomes", [releases.pair, fix], run)


def _build(bug: Bug, home: Path, cache: Path) -> tuple[list[str], list[str]]:
    """Returns the tests that the real fix cures, and those that always pass. The others are left out of the suite."""
    buggy, fixed = bug.buggy_outcomes(cache, SUITE_SECONDS), fixed_outcomes(bug, bug.places, cache)
    passing = [test for test in buggy if buggy[test] == "passed"]
    if broken := [test for test in passing if fixed.get(test, fixed.get(test.partition("::")[0])) in _BAD]:
        raise PreparationError(f"the real fix, alone in the older code, breaks {len(broken)} of the tests")
    cured = [test for test in buggy if buggy[test] == "failed" and fixed.get(test) == "passed"]
    if bug.test not in cured:
        raise PreparationError("the real fix does not cure the red test within the suite")
    with scratch_checkout(bug, cache) as trial:
        _leave_out(trial.root, buggy, fixed)
        _check_red_test(trial, bug.test, bug.fixed(bug.places, cache))
    # Laid out afresh, so that nothing that those runs wrote is left in it.
    shutil.rmtree(home, ignore_errors=True)
    root = check_out(bug, home, cache).root
    _leave_out(root, buggy, fixed)
    level_times(root)
    return cured, [test for test in passing if test in fixed]


_BAD = ("failed", "uncollected")


def _leave_out(root: Path, buggy: dict[str, str], fixed: dict[str, str]) -> None:
    files = [path for path, outcome in {**fixed, **buggy}.items() if outcome == "uncollected"]
    tests = [test for test, outcome in {**buggy, **fixed}.items() if outcome == "failed"]
    if files or tests:
        with (root / "conftest.py").open("a", encoding="utf-8") as conftest:
            conftest.write(LEAVING_OUT.format(files=files, tests=tests))


def _check_red_test(checkout: Checkout, test: str, fix: dict[str, str]) -> None:
    def status() -> int | None:
        try:
            return run_pytest(checkout.root, checkout.python, [test], RED_TEST_SECONDS)[0]
        except TooSlowError:
            return None

    if any(status() != 1 for _ in range(RED_TEST_RUNS)):
        raise PreparationError("the red test does not fail steadily when run alone")
    with checkout.edited(fix):
        if status() != 0:
            raise PreparationError("the red test does not pass with the real fix when run alone")
