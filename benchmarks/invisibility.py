"""Runs libraries' test suites plainly, and with every function traced: `python -m benchmarks.invisibility`."""

import asyncio
import sys
from collections import Counter

from assertdebug.source.discovery import SuiteFiles
from assertdebug.source.files import read_source
from assertdebug.source.project import locate_project
from assertdebug.source.targets import all_targets
from assertdebug.values.settings import Budget, Settings
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.workspace import Workspace
from benchmarks.libraries import DEFAULT_CACHE, environment, release, suite_outcomes

RECORDED = ((0, 300),)
"""Values are taken for the first blocks of each test, and the rest are counted: both paths of a probe run."""
LIBRARIES = [
    ("toolz", "1.2.0", "toolz"),
    ("cachetools", "8.0.5", "src/cachetools"),
    ("sqlparse", "0.6.1", "sqlparse"),
    ("voluptuous", "0.15.2", "voluptuous"),
    ("inflection", "0.6.1", "inflection"),
    ("tomlkit", "0.15.3", "tomlkit"),
]


async def compare(library: str, version: str, package: str) -> bool:
    root, python = release(library, version, DEFAULT_CACHE), environment(["pytest==9.2.0"], DEFAULT_CACHE)
    files = [path for path in sorted((root / package).rglob("*.py")) if "tests" not in path.parts]
    targets = tuple(target for path in files for target in all_targets(read_source(path)))
    settings = Settings(budget=3600, case_timeout=300)
    workspace = Workspace(Interpreter(str(python)), locate_project(targets[0].source), targets[0].path, settings, {})
    batch = await workspace.execute(
        Job((), traced=targets, record="all", windows=RECORDED, search=Search(SuiteFiles())), Budget.of(3600)
    )
    traced = {result.case.id: result.status for result in batch.results if result.status != "skipped"}
    plain = {name: status for name, status in suite_outcomes(root, python, {}).items() if status != "uncollected"}
    different = sorted(name for name in plain.keys() | traced.keys() if plain.get(name) != traced.get(name))
    blocks = sum(result.trace.total for result in batch.results if result.trace)
    print(f"{library} {version}: {len(targets)} functions, {blocks:,} blocks, {dict(Counter(plain.values()))}")
    for name in different:
        print(f"  differs: {name}: {plain.get(name)} plainly, {traced.get(name)} traced")
    for problem in batch.problems:
        print(f"  {problem}")
    return bool(plain) and not different and not batch.problems


if __name__ == "__main__":
    chosen = [library for library in LIBRARIES if library[0] in sys.argv[1:] or not sys.argv[1:]]
    alike = [asyncio.run(compare(*library)) for library in chosen]
    sys.exit(not all(alike))
