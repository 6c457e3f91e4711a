"""On each real bug: how soon the failure and the first fix come, and how many edits are screened."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from benchmarks.libraries import offline
from benchmarks.mutmut_rate import mutants_a_second
from benchmarks.real_bug_projects import Bug, Project, prepare
from benchmarks.real_bugs import saved_run, start_of, time_pytest, write_bytecode

_BUDGET_FOR_A_FAILURE = 45
_TURNS = 3


def measure(bugs: Sequence[Bug], cache: Path, parts: Collection[str], budget: float, resume: bool) -> None:
    figures: defaultdict[str, list[float]] = defaultdict(list)
    for bug in bugs:
        project = prepare(bug, cache)
        write_bytecode(project)
        red = time_pytest(project, bug.test)
        row = dict(_failure(bug, project)) if "failure" in parts else {}
        row |= dict(_search(bug, project, red, budget, resume)) if {"search", "mutmut"}.intersection(parts) else {}
        if "mutmut" in parts and (theirs := mutants_a_second(bug, project, cache)):
            row |= {"mutmut a second": theirs, "edits / mutmut's": row["edits a pytest run"] / red / theirs}
        print(
            f"{bug.name:50} pytest {red:.2f} s;", *(f"{name} {value:.2f};" for name, value in row.items()), flush=True
        )
        for name, value in row.items():
            figures[name].append(value)
    for name, values in figures.items():
        print(f"{name}: median {statistics.median(values):.2f}, of {len(values)}")


def _failure(bug: Bug, project: Project) -> Iterator[tuple[str, float]]:
    """The two take turns, because a machine's speed drifts."""
    turns = [
        (time_pytest(project, bug.test, 1), _seconds_to_the_first_line(project, ["--test", bug.test]))
        for _ in range(_TURNS)
    ]
    red, ours = map(statistics.median, zip(*turns, strict=True))
    yield "failure / pytest", ours / red
    if start := start_of(bug, project, given_function=True):
        yield "from the function", _seconds_to_the_first_line(project, start) / red
        last_failures = project.root / ".pytest_cache/v/cache/lastfailed"
        last_failures.parent.mkdir(parents=True, exist_ok=True)
        last_failures.write_text(json.dumps({bug.test: True}))
        try:
            yield "and after a run of pytest", _seconds_to_the_first_line(project, start) / red
        finally:
            last_failures.unlink()


def _seconds_to_the_first_line(project: Project, start: list[str]) -> float:
    """As a user sees it, with no map of the tests."""
    options = ["--budget", str(_BUDGET_FOR_A_FAILURE), "--no-model", "--python", str(project.python)]
    command = [*offline(), sys.executable, "-m", "assertdebug", "debug", *start, *options]
    with tempfile.TemporaryDirectory() as cache:
        started, variables = time.monotonic(), {**os.environ, "XDG_CACHE_HOME": cache}
        with subprocess.Popen(
            command, cwd=project.root, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            assert process.stdout
            line, seconds = process.stdout.readline(), time.monotonic() - started
            process.terminate()
            process.communicate()
    return seconds if " fails: " in line or ": error: " in line else math.inf


def _search(bug: Bug, project: Project, red: float, budget: float, resume: bool) -> Iterator[tuple[str, float]]:
    run = saved_run(bug, project, ["--test", bug.test], budget, False, resume)
    yield "edits a pytest run", run["report"].get("screened", 0) / run["seconds"] * red
    if run["first_fix"] is not None:
        yield "first fix / (5 x file + 2 s)", run["first_fix"] / (5 * run["pytest_seconds"] + 2)
