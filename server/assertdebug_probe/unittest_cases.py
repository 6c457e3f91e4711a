"""unittest tests, for an interpreter that has no pytest."""

import os
import sys
import unittest
from collections.abc import Iterator
from functools import partial
from typing import Any

from assertdebug_probe.context import Context, OnFailure, import_file
from assertdebug_probe.failures import UnexpectedPass, describe


class UnittestCase:
    def __init__(self, test: unittest.TestCase, case_id: str, path: str) -> None:
        self.test_class, self.method = type(test), test._testMethodName
        code = getattr(getattr(test, self.method), "__code__", None)
        line = code.co_firstlineno if code and os.path.realpath(code.co_filename) == path else 1
        self.case = {"kind": "unittest", "id": case_id, "location": [path, line]}

    def run(self, failed: OnFailure) -> str:
        result = _Result(failed)
        # A suite of one, so that class and module fixtures run.
        unittest.TestSuite([self.test_class(self.method)]).run(result)
        return result.status


class _Result(unittest.TestResult):
    def __init__(self, failed: OnFailure) -> None:
        super().__init__()
        self.status = "skipped"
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


def load_unittest_cases(context: Context, paths: list[str]) -> Iterator[UnittestCase]:
    for path in paths:
        name = os.path.relpath(path, context.setup["root"]).replace(os.sep, "/")
        try:
            with context.watchdog.limit(context.setup["import_seconds"]):
                module = context.imports.timed(partial(import_file, path, _importable_name(path)))
                suite = unittest.defaultTestLoader.loadTestsFromModule(module)
        except unittest.SkipTest:
            continue
        except BaseException as error:
            if getattr(error, "name", None) != "pytest":  # The server knows that there is none.
                context.wire.send("import_failed", name=name, failure=describe(error, context.places))
            continue
        for test in _flatten(suite):
            yield UnittestCase(test, f"{name}::{type(test).__name__}::{test._testMethodName}", path)


def _flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from _flatten(test)
        elif type(test).__module__ != "doctest":
            yield test


def _importable_name(path: str) -> str:
    folder, filename = os.path.split(path)
    parts = [os.path.splitext(filename)[0]]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return ".".join(parts)
