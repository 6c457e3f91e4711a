"""Runs `assertdebug verify` on changes whose effect is known."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assertdebug.source.edits import minimal_change
from assertdebug.values.text import SourceText
from benchmarks.decompose_libraries import LIBRARIES, long_functions, split_all
from benchmarks.libraries import DEFAULT_CACHE, offline, release
from benchmarks.real_bug_checkouts import Checkout
from benchmarks.real_bug_projects import HALVES, LEAVING_OUT, Project, prepare, read_manifest


def verify(root: Path, python: Path | str, budget: float, patch: str | None = None) -> dict[str, Any]:
    options = ["--json", "--python", str(python), "--budget", f"{budget:g}", *(["--patch", "-"] if patch else [])]
    command = [*offline(), sys.executable, "-m", "assertdebug", "verify", *options]
    return dict(json.loads(subprocess.run(command, cwd=root, input=patch or "", capture_output=True, text=True).stdout))


def against_the_real_fix(project: Project, budget: float) -> dict[str, Any]:
    """The change is from the real fix to the buggy code. The tests that expose the bug are left out."""
    patch = "".join(
        minimal_change(SourceText(Path(name), fixed), (project.root / name).read_bytes().decode()).diff(name)
        for name, fixed in project.fixed.items()
    )
    conftest = project.root / "conftest.py"
    leaving = LEAVING_OUT.format(files=[], tests=list(project.failing))
    tests = (conftest.read_text() if conftest.exists() else "") + leaving.replace(
        "pytest_leave_out", "pytest_leave_out_more"
    )
    with Checkout(project.root, project.python).edited({**project.fixed, "conftest.py": tests}):
        return verify(project.root, project.python, budget, patch)


def reversed_fixes(half: str, names: Sequence[str], cache: Path, budget: float) -> None:
    bugs = [bug for bug in read_manifest() if bug.half == half and any(part in bug.name for part in names or [""])]
    shown, misses = 0, Counter[str]()
    for bug in bugs:
        project = prepare(bug, cache)
        report = against_the_real_fix(project, budget)
        shown += bool(report["differences"])
        seen = [one["message"] for one in report["differences"]] or [
            one["why_none"] or f"{one['calls']} calls alike" for one in report["compared"]
        ]
        reasons = (re.split(r"[,(]", one["why_none"] or "the calls were alike")[0] for one in report["compared"])
        misses.update([] if report["differences"] else [next(reasons, "no function was compared")])
        # What is said of a scored bug would tell where it is.
        detail = "; ".join(seen or [str(report["error"])])[:260] if half == "tune" else ""
        print(f"{bug.name:50} {'differs' if report['differences'] else '-      '} {detail}", flush=True)
    print(
        f"A difference is shown for {shown} of {len(bugs)}. For the others:",
        *(f"{count}: {why}" for why, count in misses.most_common()),
        sep="\n  ",
    )


def harmless_changes(cache: Path, budget: float) -> None:
    for name, version in LIBRARIES.items():
        for change in ("ruff format", "Decompose"):
            with tempfile.TemporaryDirectory() as folder:
                root = Path(shutil.copytree(release(name, version, cache), Path(folder, name)))
                identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
                for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "release"]):
                    subprocess.run(["git", *words], cwd=root, check=True)
                if change == "Decompose":
                    split_all(list(long_functions(root / name)))
                else:
                    subprocess.run(
                        [sys.executable, "-m", "ruff", "format", "-q", "--isolated", name], cwd=root, check=True
                    )
                report = verify(root, sys.executable, budget)
            calls = [one["calls"] for one in report["compared"] if one["calls"]]
            print(
                f"{name}, {change}: {len(report['differences'])} differences, {len(report['tests']['broken'])} broken "
                f"tests; {len(calls)} functions compared on {sum(calls):,} calls. {report['error'] or ''}",
                *(one["message"] for one in report["differences"]),
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only the bugs whose name contains one of these")
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--harmless", action="store_true", help="instead, format and decompose three libraries")
    parser.add_argument("--budget", type=float, default=60, metavar="SECONDS", help="for each change (default: 60)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads and projects")
    options = parser.parse_args()
    if options.harmless:
        harmless_changes(options.cache.resolve(), options.budget)
    else:
        reversed_fixes(options.half, options.names, options.cache.resolve(), options.budget)


if __name__ == "__main__":
    main()
