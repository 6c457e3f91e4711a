"""Runs `assertdebug debug`, with no model, on real bugs from PyPI libraries. See docs/real-bugs.md."""

import argparse
import ast
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assertdebug.source.syntax import FunctionNode
from benchmarks import ochiai
from benchmarks.libraries import DEFAULT_CACHE, PreparationError, run_pytest
from benchmarks.real_bug_places import is_function
from benchmarks.real_bug_projects import HALVES, SUITE_SECONDS, Bug, Project, prepare, read_manifest
from benchmarks.real_bug_ranks import rank

FORMAT_VERSION = 2
OVERRUN_SECONDS = 60
MARKS = ("traced", "mended", "preferred", "same")


@dataclass(frozen=True)
class Result:
    """What one run achieved. `same` says that the first edit is the real fix, apart from layout and comments.

    `rank` is that of the first faulty place among the suspects. `ochiai` is coverage's chance of top-1, and of top-5.
    """

    seconds: float
    pytest_seconds: float
    ochiai: tuple[float, float]
    rank: int | None
    traced: bool
    mended: bool = False
    preferred: bool = False
    same: bool = False
    note: str = ""


def main() -> int:
    options = _parse_arguments()
    cache = options.cache.resolve()
    bugs = [bug for bug in read_manifest() if bug.half == options.half]
    bugs = [bug for bug in bugs if not options.names or any(part in bug.name for part in options.names)]
    if not bugs:
        wanted = " or ".join(options.names)
        sys.exit(f"No name in the half '{options.half}' contains {wanted}. Names begin with LIBRARY-VERSION.")
    width = max(len(bug.name) for bug in bugs)
    results, unprepared = [], 0
    for bug in bugs:
        try:
            project = prepare(bug, cache)
            baseline = ochiai.top_1_and_5(bug, project, cache)
        except PreparationError as error:
            unprepared += 1
            print(f"{bug.name:{width}}  not prepared: {error}", flush=True)
            continue
        if options.prepare:
            line = f"{len(project.failing)} failing in {project.root}"
        elif (start := _start(bug, project, options.given_function)) is None:
            line = "skipped: the fault is in no function"
        else:
            results.append(result := judge(project, _run(bug, project, start, options), baseline))
            # An edit's title would tell where a scored bug is.
            line = describe(result if bug.half == "tune" else replace(result, note=""))
        print(f"{bug.name:{width}}  {line}", flush=True)
    if results:
        print(summarise(results, options.budget))
    return 1 if unprepared else 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only the bugs whose name contains one of these")
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--given-function", action="store_true", help="name the faulty function, not the red test")
    parser.add_argument("--budget", type=float, default=45, metavar="SECONDS", help="for each bug (default: 45)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and reports")
    parser.add_argument("--prepare", action="store_true", help="reproduce the bugs, measure coverage, and stop")
    parser.add_argument("--resume", action="store_true", help="reuse the reports of earlier runs with these options")
    return parser.parse_args()


def _start(bug: Bug, project: Project, given_function: bool) -> list[str] | None:
    """What the product is told. Of two faulty functions it is given the first."""
    if not given_function:
        return ["--test", bug.test]
    functions = [place for place in bug.places if is_function(project.fixed[place.file], place.function)]
    return [f"{functions[0].file}::{functions[0].function}"] if functions else None


def _run(bug: Bug, project: Project, start: list[str], options: argparse.Namespace) -> dict[str, Any]:
    """The product's JSON report, its time and plain pytest's, also saved beside the project."""
    given = "function" if options.given_function else "test"
    saved = project.root.with_name(f"report-from-{given}-{options.budget:g}s.json")
    if options.resume and saved.exists() and (earlier := json.loads(saved.read_text()))["version"] == FORMAT_VERSION:
        return dict(earlier)
    # The first run writes the bytecode that a developer's checkout would have.
    plain = min(_time_pytest(project, bug.test.partition("::")[0]) for _ in range(2))
    started = time.monotonic()
    report = _debug(project, start, options.budget)
    run = {"version": FORMAT_VERSION, "seconds": time.monotonic() - started, "pytest_seconds": plain, "report": report}
    saved.write_text(json.dumps(run, indent=1))
    return run


def _time_pytest(project: Project, file: str) -> float:
    started = time.monotonic()
    run_pytest(project.root, project.python, [file], SUITE_SECONDS)
    return time.monotonic() - started


def _debug(project: Project, start: list[str], budget: float) -> dict[str, Any]:
    command = [sys.executable, "-m", "assertdebug", "debug", *start]
    options = ["--json", "--budget", f"{budget:g}", "--no-model", "--python", str(project.python)]
    try:
        finished = subprocess.run(
            [*command, *options], cwd=project.root, capture_output=True, text=True, timeout=budget + OVERRUN_SECONDS
        )
        return dict(json.loads(finished.stdout))
    except subprocess.TimeoutExpired:
        problem = f"still running {OVERRUN_SECONDS} s after the budget"
    except json.JSONDecodeError:
        problem = f"no report: {finished.stderr.strip()}"
    return {"outcome": "error", "error": problem}


def judge(project: Project, run: dict[str, Any], baseline: tuple[float, float]) -> Result:
    report = run["report"]
    traced = any(finding["trace"] and finding["case"] in project.failing for finding in report.get("findings", []))
    position = rank(report.get("suspects", []), project.places, project.root)
    result = Result(run["seconds"], run["pytest_seconds"], baseline, position, traced)
    if not report.get("edits"):
        return replace(result, note=report.get("error") or "")
    edit = report["edits"][0]
    # Passing the tests that the product chose is not enough: it may have overlooked some.
    if failing := project.failing_with(edit["files"]):
        return replace(result, note=f"the first edit fails {failing[0]}")
    same = edit["files"].keys() == project.fixed.keys() and all(
        _meaning(edit["files"][file]) == _meaning(text) for file, text in project.fixed.items()
    )
    return replace(result, mended=True, preferred=edit["preferred"], same=same, note=edit["title"])


def describe(result: Result) -> str:
    ranks = f"rank {result.rank or '-':>2}  Ochiai {result.ochiai[0]:.2f} {result.ochiai[1]:.2f}"
    marks = " ".join(mark if getattr(result, mark) else "-".ljust(len(mark)) for mark in MARKS)
    return f"{ranks}  {marks} {result.seconds:5.1f} s (pytest {result.pytest_seconds:.1f} s)  {result.note}".rstrip()


def summarise(results: list[Result], budget: float) -> str:
    counts = ", ".join(f"{sum(getattr(result, mark) for result in results)} {mark}" for mark in MARKS)
    lines = [f"{len(results)} bugs, {budget:g} s each: {counts}"]
    for column, top in enumerate((1, 5)):
        hits = sum(result.rank is not None and result.rank <= top for result in results)
        baseline = statistics.mean(result.ochiai[column] for result in results)
        lines.append(f"top-{top}: {hits / len(results):.1%} ({hits}), Ochiai {baseline:.1%}")
    whole = statistics.median(result.seconds for result in results)
    plain = statistics.median(result.pytest_seconds for result in results)
    return "\n".join([*lines, f"median: {whole:.1f} s, plain pytest on the red test's file {plain:.1f} s"])


def _meaning(text: str) -> str:
    """The syntax tree, less the functions' docstrings."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, FunctionNode) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


if __name__ == "__main__":
    sys.exit(main())
