"""How often the short trace shows a run of the faulty line, beside the first five and last five blocks.

It is the trace that is shown first, before any fix has been sought.
"""

import argparse
import asyncio
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from assertdebug import api
from assertdebug.bench.cache import Cache
from assertdebug.bench.datasets import dataset_from
from assertdebug.bench.experiment import Experiment, Setup
from assertdebug.bench.problem_folder import request_for, workspace_for
from assertdebug.bench.programs import faulty_lines
from assertdebug.bench.rows import read_rows
from assertdebug.bench.tasks import Task
from assertdebug.debug.stages import EXPLAINING
from assertdebug.present.json_report import report_json
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.files import read_source
from assertdebug.values.settings import Settings
from assertdebug.workspace.system import cores
from benchmarks.libraries import DEFAULT_CACHE
from benchmarks.real_bug_projects import HALVES, prepare, read_manifest
from benchmarks.real_bugs import start_of

Json = dict[str, Any]


@dataclass(frozen=True)
class Shown:
    """Which selections of a trace hold a faulty line."""

    whole: bool
    short: bool
    both_ends: bool
    rows: int


def judge(report: Json, faulty: Mapping[str, frozenset[int]]) -> Shown | None:
    """Of the first finding that has a trace, if one has."""

    def holds(rows: Iterable[Json]) -> bool:
        return any(row["line"] <= line <= row["end_line"] for row in rows for line in faulty.get(row["file"], ()))

    for finding in report.get("findings", []):
        if trace := finding["trace"]:
            short = finding["short_trace"]
            return Shown(holds(trace), holds(short), holds(trace[:5] + trace[-5:]), len(short))
    return None


def of_a_puzzle(task: Task, cache: Path, budget: float) -> tuple[str, Shown | None]:
    setup = Setup(Experiment("", "", budget=budget), Cache(cache))
    with workspace_for(task.problem, setup) as source:
        stages = replace(EXPLAINING, find_tests=lambda *_: None)
        report = asyncio.run(api.debug(request_for(task.problem, source, setup, None), None, stages))
        return task.id, judge(report_json(report), {source.path.name: task.faulty_lines})


def of_puzzles(data: Path, cache: Path, budget: float) -> Iterator[tuple[str, Shown | None]]:
    tasks = dataset_from(read_rows(data)).tasks("repair", "full")
    with ProcessPoolExecutor(cores()) as pool:
        yield from pool.map(partial(of_a_puzzle, cache=cache, budget=budget), tasks)


def of_real_bugs(half: str, cache: Path, budget: float) -> Iterator[tuple[str, Shown | None]]:
    for bug in (one for one in read_manifest() if one.half == half):
        project = prepare(bug, cache)
        for named in start_of(bug, project, given_function=True) or ():
            file, function = named.split("::")
            start = StartAtFunction(read_source(project.root / file), function)
            report = asyncio.run(api.explain(Request(start, Settings(str(project.python), budget))))
            texts = {file: (read_source(project.root / file).text, fixed) for file, fixed in project.fixed.items()}
            yield bug.name, judge(report_json(report), {file: faulty_lines(*pair) for file, pair in texts.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--puzzles", type=Path, metavar="FILE", help="HumanEvalFix's rows, in place of the real bugs")
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--budget", type=float, default=60, metavar="SECONDS", help="for each bug (default: 60)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and reports")
    options = parser.parse_args()
    cache, budget, results = options.cache.resolve(), options.budget, []
    for name, shown in (
        of_puzzles(options.puzzles, cache, budget) if options.puzzles else of_real_bugs(options.half, cache, budget)
    ):
        print(f"{name:60} {shown or 'no trace'}", flush=True)
        results.append(shown)
    traced = [one for one in results if one]
    print(f"{len(traced)} of {len(results)} have a trace; the longest short one has {max(t.rows for t in traced)} rows")
    for title, key in (("whole trace", "whole"), ("short trace", "short"), ("first and last five", "both_ends")):
        count = sum(getattr(one, key) for one in traced)
        print(f"  a faulty line in the {title}: {count} ({count / len(traced):.1%})")


if __name__ == "__main__":
    main()
