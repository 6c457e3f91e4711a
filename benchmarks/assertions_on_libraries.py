"""Adds assertions to functions of libraries with half of their tests hidden, and judges them with all the tests.

The functions are a seeded sample of those that the visible half calls, and that have a branch or a loop and 6 to 40
lines. A mutant of mutmut's counts if it changes a real call's result, and makes no call crash. It needs mutmut.
"""

import argparse
import ast
import asyncio
import json
import os
import random
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mutmut.mutation.file_mutation import create_mutations, deep_replace

import assertdebug_probe
from assertdebug.api import add_assertions
from assertdebug.assertions.writing import write_assertions
from assertdebug.cli.model_choice import model_from
from assertdebug.cli.model_options import add_model_options
from assertdebug.inputs.spelling import is_generator
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.files import read_source
from assertdebug.source.syntax import body_without_docstring, loops
from assertdebug.source.targets import all_targets, function_node, outermost, relocate
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Settings
from benchmarks.libraries import (
    DEFAULT_CACHE,
    FOR_THE_SUITES,
    UNTUNED,
    PreparationError,
    environment,
    modules_of,
    package_in,
    release,
    run_pytest,
    suite_outcomes,
)

HALVES = {
    "tune": {"toolz": "1.2.0", "sqlparse": "0.6.1", "tabulate": "0.10.0", "cachetools": "8.0.5", "tomlkit": "0.15.3"}
    | {"pyrsistent": "0.20.0", "boltons": "25.0.0", "humanize": "4.12.3", "more-itertools": "10.7.0"}
    | {"h11": "0.16.0", "isodate": "0.7.2", "schedule": "1.2.2", "tinydb": "4.8.2"},
    "score": UNTUNED,
}
PLUGIN = Path(__file__).with_name("real_calls_plugin.py")
_MOST_MUTANTS = 40
_HIDING = """

import zlib as _zlib
import pytest as _pytest


@_pytest.hookimpl(specname="pytest_collection_modifyitems")
def pytest_hide_half(items):
    items[:] = [item for item in items if _zlib.crc32(item.nodeid.encode()) % 2]
"""


def candidates(package: Path) -> Iterator[Target]:
    for path in modules_of(package):
        for target in all_targets(read_source(path)):
            node = function_node(target)
            body = body_without_docstring(node)
            decides = any(isinstance(one, ast.If | ast.For | ast.While) for one in ast.walk(node))
            is_plain = target == outermost(target) and not is_generator(node)
            if is_plain and decides and 6 <= target.last_line - body[0].lineno + 1 <= 40:
                yield target


def watched(root: Path, python: Path, versions: dict[Target, list[tuple[str, str]]]) -> list[dict[str, Any]]:
    """What the plugin says of each function, after a run of the suite."""
    orders = [
        {"path": str(one.path), "line": one.first_line, "name": one.name, "versions": pairs}
        for one, pairs in versions.items()
    ]
    (root / "real_calls.json").write_text(json.dumps(orders))
    shutil.copy(PLUGIN, root)
    search_path = os.pathsep.join(map(str, (root / "src", Path(assertdebug_probe.__file__).parents[1])))
    arguments = ["-p", PLUGIN.stem, "-q", "--continue-on-collection-errors"]
    _, output = run_pytest(root, python, arguments, 900, {"PYTHONPATH": search_path})
    (root / PLUGIN.name).unlink()
    answers: list[dict[str, Any]] = json.loads((root / "real_calls.json").read_text())
    if answers and "calls" not in answers[0]:
        raise PreparationError(f"pytest did not finish: {output[-2000:]}")
    return answers


def mutants(target: Target) -> Iterator[Target]:
    """mutmut passes over decorated functions and nested classes, so it is given the function alone."""
    source, indent = target.source, target.source.indent(target.line)
    own, header = "".join(source.lines[target.line - 1 : target.last_line]), "class Owner:\n" * bool(indent)
    module, mutations, *_ = create_mutations(target.path.name, header + own)
    for mutation in random.Random(0).sample(mutations, min(len(mutations), _MOST_MUTANTS)):
        text = deep_replace(module, mutation.original_node, mutation.mutated_node).code.removeprefix(header)
        whole = "".join([*source.lines[: target.line - 1], text, *source.lines[target.last_line :]])
        try:
            yield relocate(target, replace(source, text=whole))
        except RunError:
            continue


def with_assertions(original: Target, version: Target, assertions: list[Assertion]) -> str:
    lines = {
        a.lineno: b.lineno for a, b in zip(*(loops(function_node(one)) for one in (original, version)), strict=False)
    }
    return write_assertions(version, [replace(one, line=lines.get(one.line, 0)) for one in assertions]).after.text


def measure(library: str, version: str, folder: Path, options: argparse.Namespace) -> tuple[Counter[str], list[int]]:
    root = shutil.copytree(release(library, version, options.cache), folder / library)
    python, package = environment(FOR_THE_SUITES, options.cache), package_in(root, library)
    conftest = root / "conftest.py"
    whole = conftest.read_text() if conftest.exists() else ""
    conftest.write_text(whole + _HIDING)
    every = list(candidates(package))
    answers = watched(root, python, {one: [] for one in every})
    called = [one for one, seen in zip(every, answers, strict=True) if seen["calls"]]
    added: dict[Target, list[Assertion]] = {}
    sizes = []
    settings = Settings(str(python), options.budget, assertion_density=options.density)
    for target in random.Random(0).sample(called, len(called))[: options.count]:
        request = Request(StartAtFunction(target.source, target.line), settings, model_from(options))
        report = asyncio.run(add_assertions(request))
        added[target] = list(report.assertions)
        for change in (change for fix in report.fixes for change in fix.candidate.changes):
            sizes.append(len(change.after.lines) - len(change.before.lines))
            with options.diffs.open("a") as diffs:
                print(f"### {library}: {target.qualname}\n{change.diff(target.path.name, 45)}", file=diffs)
        said = "; ".join(one.expression for one in report.assertions) or report.error or report.warnings[-1]
        print(f"  {target.qualname}: {said[:200]}", flush=True)
    conftest.write_text(whole)
    return judged(root, python, added), sizes


def judged(root: Path, python: Path, added: dict[Target, list[Assertion]]) -> Counter[str]:
    texts: dict[Path, Any] = {}
    for target, assertions in sorted(added.items(), key=lambda pair: -pair[0].line):
        texts[target.path] = write_assertions(relocate(target, texts.get(target.path, target.source)), assertions).after
    files = {path.relative_to(root).as_posix(): source.text for path, source in texts.items()}
    # Tests are counted by their function, as parameters from a set are numbered anew in each run.
    before, after = (
        Counter(test.partition("[")[0] for test, end in suite_outcomes(root, python, one).items() if end == "passed")
        for one in ({}, files)
    )
    broken = list((before - after).elements())
    print(*broken, sep="\n")
    counts = Counter(functions=len(added), with_assertions=sum(map(bool, added.values())), broken_tests=len(broken))
    versions = {
        target: [(one.source.text, with_assertions(target, one, assertions)) for one in mutants(target)]
        for target, assertions in added.items()
    }
    for (target, assertions), seen in zip(added.items(), watched(root, python, versions), strict=True):
        print(f"  {target.qualname}: {len(assertions)} added; {seen['caught']} of {seen['silent']} mutants caught")
        counts.update(
            silent=seen["silent"], caught=seen["caught"], silent_where_added=seen["silent"] * bool(assertions)
        )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--density", choices=["normal", "dense"], default="normal", help="(default: normal)")
    parser.add_argument("--only", metavar="LIBRARY")
    parser.add_argument("--count", type=int, default=20, help="functions of each library (default: 20)")
    parser.add_argument("--budget", type=float, default=60, metavar="SECONDS", help="for each function (default: 60)")
    parser.add_argument(
        "--diffs", type=Path, default=Path(os.devnull), metavar="FILE", help="append the results, to read"
    )
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads")
    add_model_options(parser)
    options = parser.parse_args()
    options.diffs, total, sizes = options.diffs.absolute(), Counter[str](), list[int]()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "src").mkdir()  # mutmut looks for one where it runs.
        os.chdir(folder)
        for library, version in HALVES[options.half].items():
            if options.only in (None, library):
                counts, own = measure(library, version, Path(folder).resolve(), options)
                print(library, dict(counts), flush=True)
                total, sizes = total + counts, sizes + own
    print(f"{dict(total)}; a median of {statistics.median(sizes or [0]):g} added lines, where there are any")


if __name__ == "__main__":
    main()
