"""Decomposes every long function of some PyPI libraries with no model, and runs their tests before and after.

With --show, it runs the whole command on a seeded sample instead, with any model, and prints the results.
"""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from assertdebug.api import decompose
from assertdebug.cli.model_choice import model_from
from assertdebug.cli.model_options import add_model_options
from assertdebug.decompose.decomposer import decomposed
from assertdebug.decompose.reserved import reserved_names
from assertdebug.decompose.reviewed import with_new_helpers
from assertdebug.llm.model import Model
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source, write_changes
from assertdebug.source.project import locate_project
from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import all_targets, function_node, relocate
from assertdebug.values.code import Target
from assertdebug.values.settings import Settings
from benchmarks.libraries import (
    DEFAULT_CACHE,
    FOR_THE_SUITES,
    UNTUNED,
    environment,
    modules_of,
    package_in,
    release,
    suite_outcomes,
)

LONG = 25
LIBRARIES = {"tabulate": "0.10.0", "sqlparse": "0.6.1", "markdown": "3.11.4"}
HALVES = {
    "tune": LIBRARIES
    | {"boltons": "25.0.0", "click": "8.5.1", "jinja2": "3.1.6", "more-itertools": "10.7.0", "pyparsing": "3.3.4"},
    "score": UNTUNED,
}


def long_functions(package: Path) -> Iterator[Target]:
    """A docstring does not count: no cut could shorten a function that is long only because of one."""
    for path in modules_of(package):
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


def passing_tests(root: Path, python: Path) -> set[str]:
    return {test for test, outcome in suite_outcomes(root, python, {}).items() if outcome == "passed"}


def measure(title: str, root: Path, python: Path, targets: list[Target]) -> bool:
    before = passing_tests(root, python)
    count = split_all(targets)
    broken = before - passing_tests(root, python)
    print(
        f"{title}: {count} of {len(targets)} long functions split "
        f"({count / len(targets):.0%}); {len(before) - len(broken)} of the {len(before)} tests that passed still pass",
        *sorted(broken),
        flush=True,
    )
    return bool(before) and not broken


def show(targets: list[Target], python: Path, count: int, model: Model | None) -> None:
    random.Random(0).shuffle(targets)
    for target in (one for one in targets if model or split(one) != one.source.text):
        request = Request(StartAtFunction(target.source, target.line), Settings(str(python), 120), model)
        report = asyncio.run(decompose(request))
        if not report.fixes:
            print(f"{target.qualname}: {report.error or report.warnings[-1]}", file=sys.stderr)
            continue
        after = report.fixes[0].candidate.changes[0].after
        imports = [
            one for one in after.lines if one.startswith(("import ", "from ")) and one not in target.source.lines
        ]
        functions = with_new_helpers(target, after)
        outer = (one for one in functions if sum(other.holds(one.path, one.line) for other in functions) == 1)
        print(f"### {target.path.name}: {target.qualname}\nBEFORE\n{target.text}AFTER")
        print(*imports, *(one.text for one in outer), sep="\n", flush=True)
        if not (count := count - 1):
            return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--show", type=int, metavar="N")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads")
    add_model_options(parser)
    arguments = parser.parse_args()
    python, is_sound, every = environment(FOR_THE_SUITES, arguments.cache), True, []
    with tempfile.TemporaryDirectory() as folder:
        for library, version in HALVES[arguments.half].items():
            root = shutil.copytree(release(library, version, arguments.cache), Path(folder, library).resolve())
            every += (targets := list(long_functions(package_in(root, library))))
            if not arguments.show:
                is_sound &= measure(f"{library} {version}", root, python, targets)
        if arguments.show:
            show(every, python, arguments.show, model_from(arguments))
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
