"""The quickest way to run a case again and again, with each of its assertions counting by itself."""

import ast
import builtins
import contextlib
import inspect
import unittest
from collections.abc import Callable
from functools import partial
from typing import Any

from assertdebug_probe.context import Context, Runnable
from assertdebug_probe.examples import DoctestCase, ExampleCase
from assertdebug_probe.soft_checks import CHECK, softened

_MARKS_THAT_MATTER = ("xfail", "usefixtures", "filterwarnings")

Run = Callable[[], object]
"""Raises if the case fails."""


def quick_run(context: Context, runnable: Runnable) -> Run:
    if isinstance(runnable, ExampleCase):
        with contextlib.suppress(Exception):  # A top-level `await` or a failing import takes the usual way.
            return _example(context, runnable)
    if isinstance(runnable, DoctestCase):
        _soften_doctest(runnable)
    return _bare_test(context, runnable) or partial(usual_run, runnable)


def usual_run(runnable: Runnable) -> None:
    errors: list[BaseException] = []
    if runnable.run(lambda error, _: errors.append(error)) != "passed":
        raise errors.pop() if errors else AssertionError("skipped")


def _example(context: Context, example: ExampleCase) -> Run:
    tree = ast.parse(example.case["code"].strip())
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        tree.body[0] = ast.copy_location(ast.Assert(tree.body[0].value), tree.body[0])
    code, namespace = softened(tree, example.filename), vars(context.module_of(example.case))
    return lambda: exec(code, dict(namespace))


def _soften_doctest(case: DoctestCase) -> None:
    strict = case._check

    def check(example: Any, namespace: dict[str, Any]) -> None:
        with getattr(builtins, CHECK)(example.lineno + 1):
            strict(example, namespace)

    case._check = check  # type: ignore[method-assign]


def _bare_test(context: Context, runnable: Any) -> Run | None:
    """A test that needs nothing from its runner can be called, which is many times quicker."""
    item = getattr(runnable, "item", None)
    if item is None:
        return _bare_unittest(getattr(runnable, "test_class", None), getattr(runnable, "method", ""))
    if not hasattr(item, "originalname") or any(mark.name in _MARKS_THAT_MATTER for mark in item.iter_markers()):
        return None
    given = getattr(getattr(item, "callspec", None), "params", {})
    parameters = {name: given[name] for name in item._fixtureinfo.argnames if name in given}
    if len(parameters) < len(item._fixtureinfo.argnames) or _needs_fixtures(context, item):
        return None
    if inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj):
        return None
    if item.cls and issubclass(item.cls, unittest.TestCase):
        return _bare_unittest(item.cls, item.originalname)
    if item.cls:
        return lambda: getattr(item.cls(), item.originalname)(**parameters)
    return lambda: item.obj(**parameters)


def _needs_fixtures(context: Context, item: Any) -> bool:
    """What installed plugins add to every test is taken not to matter, until a case shows that it does."""
    for name, definitions in item._fixtureinfo.name2fixturedefs.items():
        function = inspect.unwrap(definitions[-1].func)
        if function.__name__ == "get_direct_param_fixture_func" or name.startswith("_unittest_setUpClass"):
            continue
        if name in item._fixtureinfo.argnames or name.startswith(("_xunit", "_unittest")):
            return True
        if context.places.project_path(function.__code__.co_filename):
            return True
    return False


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
