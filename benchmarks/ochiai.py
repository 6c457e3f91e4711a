"""Ranks the functions of each real bug by coverage alone: the baseline for the product's suspects."""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from shutil import copytree
from typing import Any

from benchmarks.libraries import DEFAULT_CACHE, PreparationError, environment, observe, site_packages
from benchmarks.real_bug_places import Extent, owner
from benchmarks.real_bug_projects import HALVES, Bug, Project, prepare, read_manifest
from benchmarks.real_bug_ranks import Scores, chance_in_top

COVERAGE = "coverage==7.18.0"
FORMAT_VERSION = 1
SUITE_SECONDS = 1200


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and coverage")
    options = parser.parse_args()
    bugs, cache = [bug for bug in read_manifest() if bug.half == options.half], options.cache.resolve()
    width = max(len(bug.name) for bug in bugs)
    results = []
    for bug in bugs:
        try:
            results.append(chances := top_1_and_5(bug, prepare(bug, cache), cache))
            print(f"{bug.name:{width}}  {chances[0]:.2f}  {chances[1]:.2f}", flush=True)
        except PreparationError as error:
            print(f"{bug.name:{width}}  not measured: {error}", flush=True)
    if results:
        first, five = (sum(column) / len(results) for column in zip(*results, strict=True))
        print(f"{len(results)} bugs: top-1 {first:.1%}, top-5 {five:.1%}")
    return 0 if len(results) == len(bugs) else 1


def top_1_and_5(bug: Bug, project: Project, cache: Path) -> tuple[float, float]:
    """The chances that a faulty place is first, and among the first five."""
    scored = scores(bug, project, cache)
    return chance_in_top(1, scored), chance_in_top(5, scored)


def scores(bug: Bug, project: Project, cache: Path) -> Scores:
    """Coverage is measured once, and kept beside the project."""
    saved = project.root.with_name("ochiai.json")
    if not saved.exists() or json.loads(saved.read_text())["version"] != FORMAT_VERSION:
        saved.write_text(json.dumps({"version": FORMAT_VERSION, **_measure(bug, project, cache)}))
    return score_functions(json.loads(saved.read_text())["lines"], project.root, project.places)


def score_functions(
    lines: Mapping[str, Mapping[str, int]], root: Path, places: Sequence[Extent]
) -> list[tuple[float, bool]]:
    """Each function's best score, and whether it is faulty.

    `lines` has, for each line that the red test covers, how many passing tests cover it too.
    """
    functions: dict[tuple[str, str, bool], float] = {}
    for file, counts in lines.items():
        text = (root / file).read_text(encoding="utf-8") if counts else ""
        for line, passing in counts.items():
            name = owner(text, int(line))
            # A `def` line is run by the code around the function, so it does not count for the function.
            faulty = any(
                place.holds(file, int(line)) and f"{name}.".startswith(f"{place.function}.") for place in places
            )
            # With one failing test, Ochiai's failed / sqrt(all failed * (failed + passed)) comes to this.
            score = 1 / math.sqrt(1 + passing)
            functions[file, name, faulty] = max(score, functions.get((file, name, faulty), 0))
    return [(score, faulty) for (_, _, faulty), score in functions.items()]


def _measure(bug: Bug, project: Project, cache: Path) -> dict[str, Any]:
    """Runs the suite on a copy. coverage.py is on the path of this one run, and never in the bug's environment."""
    tool = site_packages(environment([COVERAGE], cache))
    with tempfile.TemporaryDirectory() as folder:
        copy = copytree(project.root, Path(folder, bug.library).resolve())
        seen = observe(
            copy,
            project.python,
            seconds=SUITE_SECONDS,
            search_path=[(copy / bug.code).parent, tool],
            lines_in=bug.code,
            red=bug.test,
            passing=project.passing,
        )
    outcomes = seen["outcomes"]
    if outcomes.get(bug.test) != "failed" or not any(seen["lines"].values()):
        raise PreparationError("under coverage.py, the red test does not fail or covers nothing")
    lost = sum(outcomes.get(test) != "passed" for test in project.passing)
    return {"lines": seen["lines"], "passing": len(project.passing) - lost, "not_passing_under_coverage": lost}


if __name__ == "__main__":
    sys.exit(main())
