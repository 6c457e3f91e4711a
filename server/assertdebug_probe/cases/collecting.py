"""Turns the cases that the server asked for, or a search for tests, into things to run."""

import importlib.util
import sys
from collections.abc import Callable, Sequence

from assertdebug_probe.cases.examples import ExampleCase
from assertdebug_probe.cases.hold import prepare_hold
from assertdebug_probe.cases.hypothesis_tests import borrow_storage
from assertdebug_probe.cases.runnable import Runnable, Suite
from assertdebug_probe.load.compilers import set_up_numba
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import SetUp


def import_runners(setup: SetUp) -> None:
    """Before the project's files can hide the standard library's. Examples do without these slow imports."""
    kinds = {case["kind"] for case in setup["cases"]}
    if any(setup["tests"].values()) or kinds - {"example", "command"}:
        from assertdebug_probe.cases import doctests, unittest_cases  # noqa: F401
    if "command" in kinds:
        from assertdebug_probe.cases import commands  # noqa: F401
    if setup["debugger"]:
        prepare_hold(setup["debugger"])


def with_cases(context: Context, work: Callable[[Suite], None]) -> None:
    """Calls `work`, inside a pytest session where there is one."""
    tests = context.setup["tests"]
    set_up_numba(context.scratch, context.setup["as_python"])

    def proceed(found: Suite) -> None:
        chosen = _chosen(context, found.cases)
        if any(runnable.hypothesis for runnable in chosen):
            borrow_storage(context.setup["root"])
        work(found._replace(cases=chosen))

    django = tests["django"]
    if tests["pytest"] and importlib.util.find_spec("pytest") and (not django or django["prefers_pytest"]):
        # Files in the project must gain no bytecode, but pytest itself is slow to import without.
        sys.dont_write_bytecode = bool(context.setup["guard"]) or not _is_outside_project(context, sys.prefix)
        from assertdebug_probe.cases.pytest_cases import with_pytest_cases

        sys.dont_write_bytecode = True
        if not with_pytest_cases(context, tests["pytest"], proceed):
            context.wire.send({"event": "pytest_stopped"})
            proceed(Suite(()))
        return
    if tests["pytest"]:
        context.wire.send({"event": "no_pytest"})
    if django and not _has_only_scripts(context.setup):
        _with_django(context, django["manage"], proceed)
    elif tests["unittest_files"]:
        from assertdebug_probe.cases.shared_classes import SharedClasses
        from assertdebug_probe.cases.unittest_cases import importable_name, load_unittest_cases

        classes, files = SharedClasses(), tests["unittest_files"]
        loaded = (load_unittest_cases(context, path, importable_name(path), classes) for path in files)
        proceed(Suite([case for cases in loaded for _, case in cases], classes.leave_for))
    else:
        proceed(Suite(()))


def _has_only_scripts(setup: SetUp) -> bool:
    """They set up what they need themselves."""
    are_scripts = ["command" in case and bool(case["command"]["arguments"]) for case in setup["cases"]]
    return bool(are_scripts) and all(are_scripts) and not setup["tests"]["search"]


def _with_django(context: Context, manage: str, proceed: Callable[[Suite], None]) -> None:
    """An example may well need no Django, so only tests make it a problem that it does not start."""
    from assertdebug_probe.cases.django_cases import with_django_cases

    if trouble := with_django_cases(context, manage, proceed):
        if context.setup["tests"]["unittest_files"]:
            cause = f"Django stopped before it ran any test: {trouble.rstrip('.')}."
            next_step = f"See that `{sys.executable} manage.py test` works, or choose another interpreter (--python)."
            context.wire.send({"event": "problem", "cause": cause, "next_step": next_step})
        proceed(Suite(()))


def _is_outside_project(context: Context, path: str) -> bool:
    return not path.startswith(context.setup["root"])


def _chosen(context: Context, tests: Sequence[Runnable]) -> list[Runnable]:
    setup = context.setup
    by_id = {test.case["id"]: test for test in tests}
    search = setup["tests"]["search"]
    # Where pytest collects doctests too, its run has the project's flags and fixtures.
    pytest_doctests = {test.case["id"].rpartition("::")[2] for test in tests} if search else set()
    chosen: list[Runnable] = []
    for number, case in enumerate(setup["cases"]):
        if case["kind"] == "example":
            chosen.append(ExampleCase(context, case, number))
        elif "command" in case:
            from assertdebug_probe.cases.commands import CommandCase

            chosen.append(CommandCase(context, case, case["command"]))
        elif case["kind"] == "doctest":
            if case["id"] not in pytest_doctests:
                from assertdebug_probe.cases.doctests import DoctestCase

                chosen.append(DoctestCase(context, case))
        elif case["id"] in by_id:
            chosen.append(by_id[case["id"]])
    if search:
        rank = {path: number for number, path in enumerate(search["first"])}
        done = set(search["done"])
        found = [test for test in by_id.values() if test.case["id"] not in done]
        found.sort(key=lambda test: rank.get((test.case["location"] or ("",))[0], len(rank)))
        hints = list(map(_plain, search["hints"]))
        chosen += sorted(
            found, key=lambda test: (test.stage, not any(hint in _plain(test.case["id"]) for hint in hints))
        )
    return chosen


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
