"""Runs `assertdebug debug`, with no model, on real bugs from PyPI libraries.

It downloads their source distributions with pip, and runs their tests with your rights. It needs Linux or macOS. A
scored bug's name and line of output do not say where its fault is; its row in the manifest and its reports do.

A rank counts distinct functions, from 1, up to the first suspect within a place that the real fix changes. Ochiai
scores each line that the red test covers against the suite's passing tests, gives a function its best line's score,
and averages over ties. The marks:

- traced: a finding has a block trace, and its case is a test that the real fix cures.
- offered, preferred: the product offered an edit; it preferred the first.
- mended: with the first edit, plain pytest passes every test that passes with the real fix.
- same: it is mended, and has the syntax tree of the real fix, docstrings aside.
- right: it is the same; or it behaves as the real fix does and a maintainer would merge it. That is model-labelled,
  in fix_labels.json. An edit with no label counts as wrong, and its key is printed.
"""

import argparse
import ast
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assertdebug.source.syntax import FunctionNode
from benchmarks import ochiai
from benchmarks.fix_labels import key_of, read_labels
from benchmarks.libraries import DEFAULT_CACHE, PreparationError, offline, run_pytest
from benchmarks.real_bug_places import is_function
from benchmarks.real_bug_projects import HALVES, SUITE_SECONDS, Bug, Project, prepare, read_manifest
from benchmarks.real_bug_ranks import Scores, chance_in_top, expected_rank, rank

FORMAT_VERSION = 3
STOPWATCH = Path(__file__).with_name("real_bug_stopwatch.py")
OVERRUN_SECONDS = 60
MARKS = ("traced", "offered", "mended", "preferred", "same", "right")
GROUPS: dict[str, Callable[[Bug], bool]] = {
    "Bugs in two places": lambda bug: len(bug.places) == 2,
    "Bugs in code that the test does not call itself": lambda bug: not bug.direct,
    "All bugs": lambda bug: True,
}


@dataclass(frozen=True)
class Ranking:
    """A list of suspects: when it came, from the start of the process, and the rank of the first faulty place in it."""

    seconds: float = math.inf
    rank: int | None = None

    def is_in_top(self, count: int) -> bool:
        return self.rank is not None and self.rank <= count


@dataclass(frozen=True)
class Result:
    """What one run achieved. `same` says that the first edit is the real fix, apart from layout and comments.

    `final` is None if the run was stopped at its first suspects. `ochiai` is coverage's chance of top-1, and of top-5.
    """

    pytest_seconds: float
    ochiai: tuple[float, float]
    ochiai_rank: float | None
    first: Ranking
    final: Ranking | None = None
    traced: bool = False
    offered: bool = False
    mended: bool = False
    preferred: bool = False
    same: bool = False
    right: bool = False
    unlabelled: str = ""
    """The key of a first edit of which nobody has said whether it is right."""
    note: str = ""

    @property
    def allowed_seconds(self) -> float:
        """For the first suspects."""
        return 5 * self.pytest_seconds + 2


def main() -> int:
    options = _parse_arguments()
    cache = options.cache.resolve()
    bugs = [bug for bug in read_manifest() if bug.half == options.half]
    bugs = [bug for bug in bugs if not options.names or any(part in bug.name for part in options.names)]
    if not bugs:
        wanted = " or ".join(options.names)
        sys.exit(f"No name in the half '{options.half}' contains {wanted}. Names begin with LIBRARY-VERSION.")
    width = max(len(bug.name) for bug in bugs)
    results: list[tuple[Bug, Result]] = []
    unprepared = 0
    for bug in bugs:
        try:
            project = prepare(bug, cache)
            coverage = ochiai.scores(bug, project, cache)
        except PreparationError as error:
            unprepared += 1
            print(f"{bug.name:{width}}  not prepared: {error}", flush=True)
            continue
        if options.prepare:
            line = f"{len(project.failing)} failing in {project.root}"
        elif (start := start_of(bug, project, options.given_function)) is None:
            line = "skipped: the fault is in no function"
        else:
            run = saved_run(bug, project, start, options.budget, options.first_suspects, options.resume)
            result = judge(project, run, coverage)
            results.append((bug, result))
            # An edit's title would tell where a scored bug is.
            line = describe(result if bug.half == "tune" else replace(result, note=""))
        print(f"{bug.name:{width}}  {line}", flush=True)
    for title, belongs in GROUPS.items():
        if group := [result for bug, result in results if belongs(bug)]:
            print(summarise(group, title))
    return 1 if unprepared else 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only the bugs whose name contains one of these")
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--given-function", action="store_true", help="name the faulty function, not the red test")
    parser.add_argument("--first-suspects", action="store_true", help="stop each run at its first suspects")
    parser.add_argument("--budget", type=float, default=45, metavar="SECONDS", help="for each bug (default: 45)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and reports")
    parser.add_argument("--prepare", action="store_true", help="reproduce the bugs, measure coverage, and stop")
    parser.add_argument("--resume", action="store_true", help="reuse the reports of earlier runs with these options")
    return parser.parse_args()


def start_of(bug: Bug, project: Project, given_function: bool) -> list[str] | None:
    """What the product is told. Of two faulty functions it is given the first."""
    if not given_function:
        return ["--test", bug.test]
    functions = [place for place in bug.places if is_function(project.fixed[place.file], place.function)]
    return [f"{functions[0].file}::{functions[0].function}"] if functions else None


def saved_run(bug: Bug, project: Project, start: list[str], budget: float, stop: bool, resume: bool) -> dict[str, Any]:
    """What `debug` gives, and the time of plain pytest. It is also saved beside the project."""
    given = "test" if start[0] == "--test" else "function"
    saved = project.root.with_name(f"report-from-{given}-{budget:g}s{'-first-suspects' * stop}.json")
    if resume and saved.exists() and (earlier := json.loads(saved.read_text()))["version"] == FORMAT_VERSION:
        return dict(earlier)
    write_bytecode(project)
    plain = time_pytest(project, bug.test.partition("::")[0])
    run = {"version": FORMAT_VERSION, "pytest_seconds": plain, **debug(project, start, budget, stop)}
    saved.write_text(json.dumps(run, indent=1))
    return run


def write_bytecode(project: Project) -> None:
    """A developer's checkout has it, from earlier runs of the suite."""
    run_pytest(project.root, project.python, ["--collect-only", "-q"], SUITE_SECONDS)


def time_pytest(project: Project, tests: str, runs: int = 2) -> float:
    """The best of its runs."""

    def once() -> float:
        started = time.monotonic()
        run_pytest(project.root, project.python, [tests], SUITE_SECONDS)
        return time.monotonic() - started

    return min(once() for _ in range(runs))


def debug(project: Project, start: list[str], budget: float, stop: bool, model: Sequence[str] = ()) -> dict[str, Any]:
    """The product's JSON `report` and its `seconds`, and the `first` suspects with theirs, if any came; and so on.

    With the options of a `model`, it has the network.
    """
    options = ["--json", "--budget", f"{budget:g}", *(model or ["--no-model"]), "--python", str(project.python)]
    with tempfile.TemporaryDirectory() as folder:
        note = Path(folder, "first.json")
        command = [
            *([] if model else offline()),
            "env",
            f"XDG_CACHE_HOME={folder}",
            sys.executable,
            str(STOPWATCH),
            str(note),
            "stop" if stop else "go-on",
        ]
        started = time.monotonic()
        report = _report_of([*command, "debug", *start, *options], project.root, budget)
        seconds, noted = time.monotonic() - started, json.loads(note.read_text()) if note.exists() else {}
    first = {"seconds": noted["at"] - started, "suspects": noted["suspects"]} if "at" in noted else None
    fix = noted["fix_at"] - started if "fix_at" in noted else None
    return {"stopped": stop, "first": first, "first_fix": fix, "seconds": seconds, "report": report}


def _report_of(command: list[str], root: Path, budget: float) -> dict[str, Any]:
    try:
        finished = subprocess.run(
            command, cwd=root, input="", capture_output=True, text=True, timeout=budget + OVERRUN_SECONDS
        )
        return dict(json.loads(finished.stdout))
    except subprocess.TimeoutExpired:
        problem = f"still running {OVERRUN_SECONDS} s after the budget"
    except json.JSONDecodeError:
        problem = f"no report: {finished.stderr.strip()}"
    return {"outcome": "error", "error": problem}


def judge(project: Project, run: dict[str, Any], coverage: Scores) -> Result:
    def ranking(seconds: float, suspects: list[dict[str, Any]]) -> Ranking:
        return Ranking(seconds, rank(suspects, project.places, project.root))

    report, first = run["report"], ranking(**run["first"]) if run["first"] else Ranking()
    chances = chance_in_top(1, coverage), chance_in_top(5, coverage)
    result = Result(run["pytest_seconds"], chances, expected_rank(coverage), first, note=report.get("error") or "")
    if run["stopped"]:
        return result
    traced = any(finding["trace"] and finding["case"] in project.failing for finding in report.get("findings", []))
    result = replace(result, final=ranking(run["seconds"], report.get("suspects", [])), traced=traced)
    if not report.get("edits"):
        return result
    edit = report["edits"][0]
    return with_edit(replace(result, preferred=edit["preferred"]), project, edit["files"], edit["title"])


def with_edit(result: Result, project: Project, files: dict[str, str], title: str) -> Result:
    result = replace(result, offered=True)
    # Passing the tests that the product chose is not enough: it may have overlooked some.
    if failing := project.failing_with(files):
        return replace(result, note=f"the first edit fails {failing[0]}")
    same = files.keys() == project.fixed.keys() and all(
        _meaning(files[file]) == _meaning(text) for file, text in project.fixed.items()
    )
    is_right = same or read_labels().get(key := key_of(files.values()))
    unlabelled = key if is_right is None else ""
    return replace(result, mended=True, same=same, right=bool(is_right), unlabelled=unlabelled, note=title)


def describe(result: Result) -> str:
    coverage = f"{result.ochiai_rank:.1f}" if result.ochiai_rank else "-"
    parts = [
        f"Ochiai {coverage:>5}",
        f"first {result.first.rank or '-':>2} at {result.first.seconds:4.1f} s",
        f"(pytest {result.pytest_seconds:4.1f} s)",
    ]
    if result.final:
        parts.append(f"final {result.final.rank or '-':>2} at {result.final.seconds:4.1f} s")
        parts.append(" ".join(mark if getattr(result, mark) else "-".ljust(len(mark)) for mark in MARKS))
    parts += [f"(no label for {result.unlabelled})"] * bool(result.unlabelled)
    return "  ".join([*parts, result.note]).rstrip()


def summarise(results: list[Result], title: str) -> str:
    finals = [result.final for result in results if result.final]
    lines = [f"{title}: {len(results)}", _tops("first suspects", [result.first for result in results])]
    if finals:
        lines.append(_tops("final suspects", finals))
    top_1, top_5 = (statistics.mean(column) for column in zip(*(result.ochiai for result in results), strict=True))
    lines.append(f"Ochiai: top-1 {top_1:.1%}, top-5 {top_5:.1%}")
    waited = statistics.median(result.first.seconds for result in results)
    allowed = statistics.median(result.allowed_seconds for result in results)
    share = statistics.median(result.first.seconds / result.allowed_seconds for result in results)
    in_time = sum(result.first.seconds <= result.allowed_seconds for result in results)
    lines.append(
        f"time to suspects: median {waited:.1f} s against {allowed:.1f} s (5 x pytest + 2 s), "
        f"median ratio {share:.2f}, {in_time} in time"
    )
    if finals:
        counts = ", ".join(f"{sum(getattr(result, mark) for result in results)} {mark}" for mark in MARKS)
        lines.append(f"whole run: median {statistics.median(final.seconds for final in finals):.1f} s, {counts}")
        lines.append(f"preferred and not right: {sum(result.preferred and not result.right for result in results)}")
    return "\n  ".join(lines)


def _tops(title: str, rankings: list[Ranking]) -> str:
    hits = {count: sum(ranking.is_in_top(count) for ranking in rankings) for count in (1, 5)}
    return f"{title}: " + ", ".join(f"top-{top} {found / len(rankings):.1%} ({found})" for top, found in hits.items())


def _meaning(text: str) -> str:
    """The syntax tree, less the functions' docstrings."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, FunctionNode) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)


if __name__ == "__main__":
    sys.exit(main())
