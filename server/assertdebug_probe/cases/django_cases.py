"""Runs `manage.py test` with the project's own runner, and takes over where that would run the suite."""

import os
import sys
import unittest
from collections.abc import Callable
from typing import Any

from assertdebug_probe.cases.django_databases import Databases
from assertdebug_probe.cases.failures import describe
from assertdebug_probe.cases.runnable import Runnable, Suite
from assertdebug_probe.cases.shared_classes import SharedClasses
from assertdebug_probe.cases.unittest_cases import flatten, importable_name, load_unittest_cases
from assertdebug_probe.process_context import Context


def with_django_cases(context: Context, manage: str, work: Callable[[Suite], None]) -> str | None:
    """Calls `work` while the test databases are up. Returns what went wrong, if it never came to that."""
    has_started = False

    def start(suite: Suite) -> None:
        nonlocal has_started
        has_started = True
        work(suite)

    try:
        from django.test import runner, utils

        databases, get_runner = Databases(context), utils.get_runner

        def get_our_runner(*arguments: Any) -> type:
            own = get_runner(*arguments)
            return _taking_over(own if hasattr(own, "run_suite") else runner.DiscoverRunner, context, databases, start)

        utils.get_runner = get_our_runner
        sys.argv = [manage, "test"]
        with open(manage, "rb") as file:
            # Under its own name, it would pass for the caller of every test.
            code = compile(file.read(), "<manage.py>", "exec", dont_inherit=True)
        exec(code, {"__name__": "__main__", "__file__": manage})
    except BaseException as error:
        if has_started and not isinstance(error, SystemExit):
            raise
        if not has_started:
            cause = error.__context__ if isinstance(error, SystemExit) and error.__context__ else error
            return " ".join(describe(context.guard.explained(cause), context.places)["message"].split())
    return None if has_started else "it ran no tests"


def _taking_over(base: Any, context: Context, databases: Databases, work: Callable[[Suite], None]) -> type:
    cases: dict[str, Runnable] = {}
    classes = SharedClasses()

    class Runner(base):  # type: ignore[misc]
        def build_suite(self, *_: object, **__: object) -> Any:
            self.parallel, self.interactive, self.keepdb = 0, False, False
            labels = []
            for path in context.setup["tests"]["unittest_files"]:
                if found := dict(load_unittest_cases(context, path, label := _label(path), classes)):
                    labels.append(label)
                    cases.update(found)
            return super().build_suite(labels) if labels else unittest.TestSuite()

        def get_databases(self, suite: Any) -> Any:
            """An example, or a plain unittest test, may use the database without saying so."""
            wanted = super().get_databases(suite)
            return {**databases.default(), **wanted} if isinstance(wanted, dict) else {*databases.default(), *wanted}

        def setup_databases(self, **options: Any) -> Any:
            databases.rename(options.get("aliases"))
            return super().setup_databases(**options)

        def run_suite(self, suite: Any, **_: object) -> unittest.TestResult:
            unittest.removeHandler()
            kinds, ordered = getattr(self, "reorder_by", ()), []
            for test in flatten(suite):
                if case := cases.get(test.id()):
                    case.stage = next((at for at, kind in enumerate(kinds) if isinstance(test, kind)), len(kinds))
                    ordered.append(case)
            work(Suite(ordered, classes.leave_for))
            return unittest.TestResult()

    return Runner


def _label(path: str) -> str:
    """Under any name but its app's, a test file would define that app's models a second time."""
    from django.apps import apps

    for app in sorted(apps.get_app_configs(), key=lambda app: -len(app.path)):
        if path.startswith(folder := os.path.join(os.path.realpath(app.path), "")):
            return ".".join([app.name, *path.removeprefix(folder).removesuffix(".py").split(os.sep)])
    return importable_name(path)
