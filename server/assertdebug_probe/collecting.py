"""Turns the cases that the server asked for, or a search for tests, into things to run."""

import importlib.util
import sys
from collections.abc import Callable, Sequence

from assertdebug_probe.context import Context, Runnable
from assertdebug_probe.examples import DoctestCase, ExampleCase
from assertdebug_probe.unittest_cases import load_unittest_cases


def with_cases(context: Context, work: Callable[[Context], None]) -> None:
    """Fills `context.cases` and calls `work`, inside a pytest session where there is one."""
    setup = context.setup

    def proceed(tests: Sequence[Runnable]) -> None:
        context.cases = _chosen(context, tests)
        work(context)

    if setup["pytest"] and importlib.util.find_spec("pytest"):
        # Files in the project must gain no bytecode, but pytest itself is slow to import without.
        sys.dont_write_bytecode = bool(setup["guard"]) or not _is_outside_project(context, sys.prefix)
        from assertdebug_probe.pytest_cases import with_pytest_cases

        sys.dont_write_bytecode = True
        if with_pytest_cases(context, proceed):
            return
        context.wire.send("pytest_stopped")
        proceed(())
        return
    if setup["pytest"]:
        context.wire.send("no_pytest")
    proceed(list(load_unittest_cases(context, setup["unittest_files"])))


def _is_outside_project(context: Context, path: str) -> bool:
    return not path.startswith(context.setup["root"])


def _chosen(context: Context, tests: Sequence[Runnable]) -> list[Runnable]:
    setup = context.setup
    by_id = {test.case["id"]: test for test in tests}
    search = setup["search"]
    # Where pytest collects doctests too, its run has the project's flags and fixtures.
    pytest_doctests = {test.case["id"].rpartition("::")[2] for test in tests} if search else set()
    chosen: list[Runnable] = []
    for number, case in enumerate(setup["cases"]):
        if case["kind"] == "example":
            chosen.append(ExampleCase(context, case, number))
        elif case["kind"] == "doctest":
            if case["id"] not in pytest_doctests:
                chosen.append(DoctestCase(context, case))
        elif case["id"] in by_id:
            chosen.append(by_id[case["id"]])
    if search:
        rank = {path: number for number, path in enumerate(search["first"])}
        done = set(search["done"])
        found = [test for test in by_id.values() if test.case["id"] not in done]
        found.sort(key=lambda test: rank.get(test.case["location"][0], len(rank)))
        hints = list(map(_plain, search["hints"]))
        chosen += sorted(found, key=lambda test: not any(hint in _plain(test.case["id"]) for hint in hints))
    return chosen


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
