"""Finds the places whose newer text, alone in a library's older code, cures a test."""

import hashlib
import itertools
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

from benchmarks.libraries import (
    PreparationError,
    TooSlowError,
    canonical,
    metadata,
    observe,
    pinned,
    release,
    remembered,
    versions,
)
from benchmarks.real_bug_checkouts import Checkout, Releases, library_files, scratch_checkout
from benchmarks.real_bug_places import Place, changed, is_function

PYTEST = "pytest==9.2.0"
RELEASES = 10
MOST_PLACES = 80
FEWEST_PASSING = 50
SUITE_SECONDS = 40
TESTS_TRIED = 12
MOST_CANDIDATES = 12
CLOCK = re.compile(rb"perf_counter|monotonic\(|process_time|time\.time\(\)|sleep\(|timeit")


@dataclass(frozen=True)
class Source:
    """A project to mine. `module` is the name that it is imported by."""

    library: str
    newest: str
    module: str
    for_tests: list[str]


@dataclass(frozen=True)
class Candidate:
    releases: Releases
    places: list[Place]
    test: str
    direct: bool


def candidates(source: Source, cache: Path) -> tuple[list[Candidate], list[str]]:
    """A project's candidates as they were found, and a remark on each pair of releases. The remarks name no place."""
    rows, remarks = remembered(cache, "candidates", asdict(source), lambda: _search(source, cache))
    found = [
        Candidate(Releases(**row["releases"]), [Place(**place) for place in row["places"]], row["test"], row["direct"])
        for row in rows
    ]
    return found, remarks


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def calls_directly(calls: dict[str, bool], places: Sequence[Place]) -> bool:
    return any(calls.get(f"{place.file}::{place.function}") for place in places)


def smallest_cure(pool: list[Place], cures: Callable[[list[Place]], bool]) -> list[Place]:
    """One place of the pool that cures, or two that are both needed. Empty if bisection finds neither."""
    if not pool or not cures(pool):
        return []
    last = bisect_left(range(len(pool) - 1), True, key=lambda index: cures(pool[: index + 1]))
    if cures([pool[last]]):
        return [pool[last]]
    first = bisect_left(range(last - 1), True, key=lambda index: cures([*pool[: index + 1], pool[last]]))
    if cures([pool[first]]):
        return [pool[first]]
    return [pool[first], pool[last]] if cures([pool[first], pool[last]]) else []


def _search(source: Source, cache: Path) -> tuple[list[dict[str, Any]], list[str]]:
    found: list[Candidate] = []
    remarks = []
    try:
        known = versions(source.library, cache)
        if source.newest not in known:
            raise PreparationError(f"{source.newest} is not among its releases")
        if not _test_files(release(source.library, source.newest, cache)):
            raise PreparationError("its source distribution has no tests")
    except PreparationError as error:
        return [], [f"dropped: {error}"]
    for newer, older in itertools.pairwise(known[known.index(source.newest) :][:RELEASES]):
        try:
            for candidate in _in_pair(source, older, newer, cache):
                if not any(set(candidate.places) & set(earlier.places) for earlier in found):
                    found.append(candidate)
                if len(found) == MOST_CANDIDATES:
                    break
            remarks.append(f"{older}: {len(found)} candidates so far")
        except TooSlowError as error:
            remarks.append(f"{older}: stopped: {error}")
            break
        except PreparationError as error:
            remarks.append(f"{older}: passed over: {error}")
        if len(found) == MOST_CANDIDATES:
            break
    return [asdict(candidate) for candidate in found], remarks


def _in_pair(source: Source, older: str, newer: str, cache: Path) -> Iterator[Candidate]:
    roots = [release(source.library, version, cache) for version in (older, newer)]
    code = _code(source.module, roots)
    releases = Releases(library=source.library, older=older, newer=newer, code=code, requirements=[])
    places = _changed_places(releases, cache)
    if not 0 < len(places) <= MOST_PLACES:
        raise PreparationError(f"{len(places)} places changed")
    timed = [path.relative_to(roots[1]).as_posix() for path in _test_files(roots[1]) if CLOCK.search(path.read_bytes())]
    releases = replace(releases, requirements=_requirements(source, newer, cache), timed=timed)
    outcomes = releases.buggy_outcomes(cache, SUITE_SECONDS)
    passed = sum(outcome == "passed" for outcome in outcomes.values())
    if passed < max(FEWEST_PASSING, len(outcomes) / 2):
        raise PreparationError(f"{passed} of {len(outcomes)} tests pass")
    if failing := sorted((test for test in outcomes if outcomes[test] == "failed"), key=sha256):
        with scratch_checkout(releases, cache, newer_code=True) as checkout:
            after = _observe(checkout, failing, calls_in=code)
        if red := [test for test in failing if after["outcomes"].get(test) == "passed"]:
            yield from _cures(releases, places, red, after["calls"], cache)


def _cures(
    releases: Releases, places: list[Place], red: list[str], later_calls: dict[str, dict[str, bool]], cache: Path
) -> Iterator[Candidate]:
    functions = {place for place in places if is_function(releases.texts(place.file, cache)[0], place.function)}
    with scratch_checkout(releases, cache) as checkout:

        def cured(chosen: list[Place], tests: list[str]) -> list[str]:
            def run() -> list[str]:
                with checkout.edited(fix):
                    outcomes = _observe(checkout, tests)["outcomes"]
                return [test for test in tests if outcomes.get(test) == "passed"]

            fix = releases.fixed(chosen, cache)
            return remembered(cache, "cured", [releases.pair, fix, tests], run)

        def examine(test: str) -> Candidate | None:
            seen = _observe(checkout, [test], calls_in=releases.code)
            if seen["outcomes"].get(test) != "failed":
                return None
            calls = seen["calls"][test]
            entered = {Place(*name.split("::")) for name in [*calls, *later_calls[test]]}
            pool = [place for place in places if place in entered or place not in functions]
            cure = smallest_cure(pool, lambda chosen: bool(cured(chosen, [test])))
            return Candidate(releases, cure, test, calls_directly(calls, cure)) if cure else None

        for _ in range(TESTS_TRIED):
            if red and (candidate := examine(red.pop(0))):
                yield candidate
                also = cured(candidate.places, red) if red else []
                red = [test for test in red if test not in also]


def _observe(checkout: Checkout, tests: list[str], **asked: str) -> dict[str, Any]:
    """A transplant may keep pytest from starting or from ending. Then no test has passed."""
    try:
        return observe(checkout.root, checkout.python, seconds=SUITE_SECONDS, tests=tests, search_path=(), **asked)
    except PreparationError:
        return {"outcomes": {}, "calls": {}}


def _test_files(root: Path) -> list[Path]:
    return sorted({*root.rglob("test_*.py"), *root.rglob("*_test.py")})


def _code(module: str, roots: list[Path]) -> str:
    for code in (f"src/{module}", f"src/{module}.py", module, f"{module}.py"):
        if all((root / code).exists() for root in roots):
            return code
    raise PreparationError("the code is not in one place in both releases")


def _changed_places(releases: Releases, cache: Path) -> list[Place]:
    roots = [release(releases.library, version, cache) for version in (releases.older, releases.newer)]
    older, newer = (library_files(root / releases.code) for root in roots)
    places = []
    for path in sorted(set(older) & set(newer)):
        file = (Path(releases.code).parent / path).as_posix()
        try:
            if path.suffix == ".py" and len(set(texts := releases.texts(file, cache))) == 2:
                places += [Place(file, name) for name in changed(*texts)]
        except (SyntaxError, UnicodeDecodeError):
            continue
    return places


def _requirements(source: Source, version: str, cache: Path) -> list[str]:
    declared = Distribution.at(metadata(source.library, version, cache)).requires or []
    pins = pinned([PYTEST, *source.for_tests, *(line for line in declared if "extra ==" not in line)], cache)
    return [pin for pin in pins if canonical(pin.partition("==")[0]) != canonical(source.library)]
