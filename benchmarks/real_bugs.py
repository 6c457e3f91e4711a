"""Runs `assertdebug debug`, with no model, on real bugs from PyPI libraries. See docs/real-bugs.md."""

import argparse
import ast
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assertdebug.source.syntax import FunctionNode
from benchmarks.libraries import DEFAULT_CACHE, PreparationError
from benchmarks.real_bug_projects import Bug, Project, prepare

MANIFEST = Path(__file__).with_suffix(".json")
FORMAT_VERSION = 1
OVERRUN_SECONDS = 60
MARKS = ("traced", "mended", "preferred", "same")


@dataclass(frozen=True)
class Result:
    """What one run achieved. `same` says that the first edit is the real fix, apart from layout and comments."""

    seconds: float
    traced: bool = False
    mended: bool = False
    preferred: bool = False
    same: bool = False
    note: str = ""


def main() -> int:
    options = _parse_arguments()
    bugs = [bug for bug in _read_manifest() if not options.names or any(part in bug.name for part in options.names)]
    if not bugs:
        sys.exit(f"No bug's name contains {' or '.join(options.names)}. Names look like LIBRARY-VERSION-FUNCTION.")
    width = max(len(bug.name) for bug in bugs)
    results, unprepared = [], 0
    for bug in bugs:
        try:
            project = prepare(bug, options.cache.resolve())
        except PreparationError as error:
            unprepared += 1
            print(f"{bug.name:{width}}  not prepared: {error}", flush=True)
            continue
        if options.prepare:
            print(f"{bug.name:{width}}  {len(project.failing)} failing in {project.root}", flush=True)
            continue
        results.append(result := _judge(bug, project, _run(bug, project, options.budget, options.resume)))
        marks = " ".join(mark if getattr(result, mark) else "-".ljust(len(mark)) for mark in MARKS)
        print(f"{bug.name:{width}}  {marks} {result.seconds:5.1f} s  {result.note}", flush=True)
    if results:
        counts = ", ".join(f"{sum(getattr(result, mark) for result in results)} {mark}" for mark in MARKS)
        print(f"{len(results)} bugs, {options.budget:g} s each: {counts}")
    return 1 if unprepared else 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only the bugs whose name contains one of these")
    parser.add_argument("--budget", type=float, default=45, metavar="SECONDS", help="for each bug (default: 45)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and reports")
    parser.add_argument("--prepare", action="store_true", help="download and reproduce the bugs, and stop")
    parser.add_argument("--resume", action="store_true", help="reuse the reports of earlier runs with this budget")
    return parser.parse_args()


def _read_manifest() -> list[Bug]:
    manifest = json.loads(MANIFEST.read_text(encoding="utf-8"))
    if manifest["version"] != FORMAT_VERSION:
        sys.exit(f"{MANIFEST} has version {manifest['version']}; this script reads version {FORMAT_VERSION}.")
    return [Bug(**row) for row in manifest["bugs"]]


def _run(bug: Bug, project: Project, budget: float, resume: bool) -> dict[str, Any]:
    """The product's JSON report and the time that it took, also saved beside the project."""
    saved = project.root.with_name(f"report-{budget:g}s.json")
    if resume and saved.exists() and (earlier := json.loads(saved.read_text()))["version"] == FORMAT_VERSION:
        return dict(earlier)
    started = time.monotonic()
    report = _debug(bug, project, budget)
    run = {"version": FORMAT_VERSION, "seconds": time.monotonic() - started, "report": report}
    saved.write_text(json.dumps(run, indent=1))
    return run


def _debug(bug: Bug, project: Project, budget: float) -> dict[str, Any]:
    command = [sys.executable, "-m", "assertdebug", "debug", f"{bug.file}::{bug.function}"]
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
    return {"outcome": "error", "error": problem, "findings": [], "edits": []}


def _judge(bug: Bug, project: Project, run: dict[str, Any]) -> Result:
    report, seconds = run["report"], run["seconds"]
    traced = any(finding["trace"] and finding["case"] in project.failing for finding in report["findings"])
    if not report["edits"]:
        return Result(seconds, traced, note=report.get("error") or "")
    edit = report["edits"][0]
    # Passing the tests that the product chose is not enough: it may have overlooked some.
    if failing := project.failing_with(edit["files"]):
        return Result(seconds, traced, note=f"the first edit fails {failing[0]}")
    same = list(edit["files"]) == [bug.file] and _meaning(edit["files"][bug.file]) == _meaning(project.fixed_text)
    return Result(seconds, traced, True, edit["preferred"], same, edit["title"])


def _meaning(text: str) -> str:
    """The syntax tree, less the functions' docstrings."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, FunctionNode) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


if __name__ == "__main__":
    sys.exit(main())
