"""Decomposes every long function of some PyPI libraries with no model, and runs their tests before and after.

python -m benchmarks.decompose_libraries              how many are split, and whether the tests still pass
python -m benchmarks.decompose_libraries --command    how many the whole command offers, behaviour check included
python -m benchmarks.decompose_libraries --show 20    a seeded sample of the results, to read
"""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from assertdebug.api import decompose
from assertdebug.decompose.decomposer import decomposed
from assertdebug.decompose.reserved import reserved_names
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source, write_changes
from assertdebug.source.project import locate_project
from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import all_targets, function_node, relocate
from assertdebug.values.code import Target
from assertdebug.values.settings import Settings
from benchmarks.libraries import DEFAULT_CACHE, release, suite_outcomes

LONG = 25
LIBRARIES = {"tabulate": "0.10.0", "sqlparse": "0.6.1", "markdown": "3.11.4"}


def long_functions(package: Path) -> Iterator[Target]:
    """A docstring does not count: no cut could shorten a function that is long only because of one."""
    for path in sorted(package.rglob("*.py")):
        for target in all_targets(read_source(path)):
            node = function_node(target)
            docstring = node.body[0] if body_without_docstring(node) is not node.body else None
            skipped = docstring.end_lineno - docstring.lineno + 1 if docstring else 0
            if target.last_line - target.line + 1 - skipped >= LONG:
                yield target


def split(target: Target) -> str:
    return decomposed(target, reserved_names(target, locate_project(target.source, None))).source.text


def split_all(targets: list[Target]) -> int:
    """Writes every decomposition into the files, inner functions first."""
    count = 0
    for target in reversed(targets):
        current = relocate(target, read_source(target.path))
        change = minimal_change(current.source, split(current))
        write_changes([change])
        count += bool(change.edits)
    return count


def passing_tests(root: Path) -> set[str]:
    return {test for test, outcome in suite_outcomes(root, Path(sys.executable), {}).items() if outcome == "passed"}


def measure(title: str, root: Path, targets: list[Target]) -> bool:
    before = passing_tests(root)
    count = split_all(targets)
    broken = before - passing_tests(root)
    print(
        f"{title}: {count} of {len(targets)} long functions split "
        f"({count / len(targets):.0%}); {len(before) - len(broken)} of the {len(before)} tests that passed still pass",
        *sorted(broken),
        flush=True,
    )
    return bool(before) and not broken


def run_command(title: str, targets: list[Target], budget: float) -> None:
    offered = 0
    for target in targets:
        report = asyncio.run(
            decompose(Request(StartAtFunction(target.source, target.line), Settings(sys.executable, budget)))
        )
        offered += bool(report.fixes)
        said = (*report.fixes[0].checks, *report.warnings) if report.fixes else (report.error, *report.warnings)
        print(f"  {target.qualname}: {'; '.join(filter(None, said))}", file=sys.stderr, flush=True)
    print(f"{title}: offered for {offered} of {len(targets)} long functions", flush=True)


def show(targets: list[Target], count: int, seed: int) -> None:
    random.Random(seed).shuffle(targets)
    changes = (minimal_change(target.source, split(target)) for target in targets)
    for change in islice((change for change in changes if change.edits), count):
        print(change.diff(change.before.path.name))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--command", action="store_true")
    parser.add_argument("--budget", type=float, default=60, help="seconds for each function, with --command")
    parser.add_argument("--show", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=list(LIBRARIES))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every n-th long function")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, is_sound, every = Path(temporary).resolve(), True, []
        for library in [arguments.only] if arguments.only else LIBRARIES:
            version = LIBRARIES[library]
            root = shutil.copytree(release(library, version, arguments.cache), folder / f"{library}-{version}")
            targets = list(long_functions(root / library))[:: arguments.every]
            every += targets
            if arguments.command:
                run_command(f"{library} {version}", targets, arguments.budget)
            elif not arguments.show:
                is_sound &= measure(f"{library} {version}", root, targets)
        if arguments.show:
            show(every, arguments.show, arguments.seed)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
