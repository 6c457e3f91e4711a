"""unittest tests, for an interpreter that has no pytest."""

import contextlib
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from assertdebug_probe.cases.bare_tests import bare_unittest
from assertdebug_probe.cases.failures import UnexpectedPass, describe
from assertdebug_probe.cases.hypothesis_tests import hypothesis_test
from assertdebug_probe.cases.runnable import Call, OnFailure, Runnable
from assertdebug_probe.cases.shared_classes import SharedClasses
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.load.by_location import import_file
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Status


class UnittestCase(Runnable):
    def __init__(self, test: unittest.TestCase, case_id: str, path: str, classes: SharedClasses) -> None:
        self._test_class, self._method = type(test), test._testMethodName
        code = getattr(getattr(test, self._method), "__code__", None)
        line = code.co_firstlineno if code and os.path.realpath(code.co_filename) == path else 1
        self.case = {"kind": "unittest", "id": case_id, "code": "", "origin": "project", "location": (path, line)}
        self.hypothesis = hypothesis_test(getattr(test, self._method))
        self._test, self._classes = test, classes
        self._shared: SharedSetUp | None = None

    def run(self, failed: OnFailure) -> Status:
        result = _Result(failed)
        test = self._test_class(self._method)
        with self.hypothesis.running() if self.hypothesis else contextlib.nullcontext():
            # A suite of one runs the fixtures of the class and the module.
            (test if self._is_set_up() else unittest.TestSuite([test]))(result)
        return result.status

    def _is_set_up(self) -> bool:
        return self._shared is not None and self._classes.enter(self._test, self._shared)

    def share(self, shared: SharedSetUp) -> None:
        self._shared = shared

    def for_screening(self) -> Call:
        return self._quickest or self.run_or_raise

    def shortcut(self) -> Callable[[OnFailure], object] | None:
        quickest = self._quickest
        return (lambda _: quickest()) if quickest else None

    @cached_property
    def _quickest(self) -> Call | None:
        bare = bare_unittest(self._test_class, self._method)
        call = (lambda: bare() if self._is_set_up() else self.run_or_raise()) if bare else None
        return self.hypothesis.replaying(call or self.run_or_raise) if self.hypothesis else call


class _DoctestOfASuite(Runnable):
    """One that a `load_tests` function adds. It cannot be made again from its class."""

    def __init__(self, test: Any, file: str, path: str) -> None:
        self._test, self._names = test, dict(test._dt_test.globs)
        self.case = {
            "kind": "unittest",
            "id": f"{file}::{test.id()}",
            "code": "",
            "origin": "project",
            "location": (path, 1),
        }

    def run(self, failed: OnFailure) -> Status:
        self._test._dt_test.globs = dict(self._names)
        result = _Result(failed)
        self._test.run(result)
        return result.status


class _Result(unittest.TestResult):
    def __init__(self, failed: OnFailure) -> None:
        super().__init__()
        self.status: Status = "skipped"
        self._failed = failed

    def addSuccess(self, test: unittest.TestCase) -> None:
        if self.status != "failed":
            self.status = "passed"

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        if self.status != "failed":
            self.status = "failed"
            self._failed(err[1], None)

    addFailure = addError

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.addError(test, (None, UnexpectedPass("It passes, but is marked with expectedFailure"), None))

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(test, err)


def load_unittest_cases(
    context: Context, path: str, module_name: str, classes: SharedClasses
) -> Iterator[tuple[str, Runnable]]:
    """The selected ones, each with the id that unittest has for it."""
    name = os.path.relpath(path, context.setup["root"]).replace(os.sep, "/")
    try:
        with context.watchdog.limit(context.setup["import_seconds"]):
            module = context.imports.timed(partial(import_file, path, module_name))
            suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    except unittest.SkipTest:
        return
    except BaseException as error:
        if getattr(error, "name", None) != "pytest":  # The server knows that there is none.
            context.wire.send({"event": "import_failed", "name": name, "failure": describe(error, context.places)})
        return
    selected = context.setup["tests"]["selected"]
    for test in flatten(suite):
        case: Runnable
        if type(test).__module__ == "doctest":
            case = _DoctestOfASuite(test, name, path)
        else:
            case = UnittestCase(test, f"{name}::{type(test).__name__}::{test._testMethodName}", path, classes)
        if selected is None or any(f"{case.case['id']}::".startswith(f"{one}::") for one in selected):
            yield test.id(), case


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def importable_name(path: str) -> str:
    folder, filename = os.path.split(path)
    parts = [os.path.splitext(filename)[0]]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return ".".join(parts)
