"""The quickest way to run a case again and again, with each of its assertions counting by itself."""

import ast
import builtins
import contextlib
import inspect
import unittest
from collections.abc import Callable
from typing import Any

from assertdebug_probe.context import Context, Runnable
from assertdebug_probe.examples import DoctestCase, ExampleCase
from assertdebug_probe.soft_checks import CHECK, softened

Run = Callable[[], object]
"""Raises if the case fails."""


def quick_run(context: Context, runnable: Runnable) -> Run:
    if isinstance(runnable, ExampleCase):
        with contextlib.suppress(SyntaxError):  # A top-level `await` takes the usual way.
            return _example(context, runnable)
    if isinstance(runnable, DoctestCase):
        _soften_doctest(runnable)
    return _bare_test(runnable) or (lambda: _usual(runnable))


def _usual(runnable: Runnable) -> None:
    errors: list[BaseException] = []
    if runnable.run(lambda error, _: errors.append(error)) != "passed":
        raise errors.pop() if errors else AssertionError("skipped")


def _example(context: Context, example: ExampleCase) -> Run:
    tree = ast.parse(example.case["code"].strip())
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        tree.body[0] = ast.copy_location(ast.Assert(tree.body[0].value), tree.body[0])
    code, namespace = softened(tree, example.filename), vars(context.module())
    return lambda: exec(code, dict(namespace))


def _soften_doctest(case: DoctestCase) -> None:
    strict = case._check

    def check(example: Any, namespace: dict[str, Any]) -> None:
        with getattr(builtins, CHECK)(example.lineno + 1):
            strict(example, namespace)

    case._check = check  # type: ignore[method-assign]


def _bare_test(runnable: Any) -> Run | None:
    """A test that needs nothing from its runner can be called, which is many times quicker."""
    item = getattr(runnable, "item", None)
    if item is None:
        return _bare_unittest(getattr(runnable, "test_class", None), getattr(runnable, "method", ""))
    if not hasattr(item, "originalname") or any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    definitions = item._fixtureinfo.name2fixturedefs
    fixtures = [
        name
        for name in item.fixturenames
        if name not in definitions or definitions[name][-1].func.__name__ != "get_direct_param_fixture_func"
    ]
    if item.cls and issubclass(item.cls, unittest.TestCase):
        is_plain = all(name.startswith("_unittest_setUpClass") or name == "request" for name in fixtures)
        return _bare_unittest(item.cls, item.originalname) if is_plain else None
    if fixtures or inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj):
        return None
    if item.cls:
        return lambda: getattr(item.cls(), item.originalname)(**parameters)
    return lambda: item.obj(**parameters)


def _bare_unittest(test_class: Any, method: str) -> Run | None:
    if test_class is None or test_class.run is not unittest.TestCase.run:
        return None
    has_wider_fixture = any("setUpClass" in vars(base) for base in test_class.__mro__ if base is not unittest.TestCase)
    if has_wider_fixture or hasattr(inspect.getmodule(test_class), "setUpModule"):
        return None
    if getattr(getattr(test_class, method), "__unittest_expecting_failure__", False):
        return None

    def run() -> None:
        test = test_class(method)
        try:
            test.setUp()
            try:
                getattr(test, method)()
            finally:
                test.tearDown()
        finally:
            if test._cleanups:
                test.doCleanups()

    return run
