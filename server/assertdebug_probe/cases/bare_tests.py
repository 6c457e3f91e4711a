"""Calls a test that needs nothing from its runner, which is many times quicker."""

import inspect
import unittest
from collections.abc import Callable, Mapping
from typing import Any

from assertdebug_probe.cases.runnable import Call

_MARKS_THAT_MATTER = ("xfail", "usefixtures", "filterwarnings")
_INERT_MARKS = ("parametrize", "skip", "skipif", "hypothesis")
_HOOKS = ("runtest_protocol", "runtest_setup", "runtest_call", "pyfunc_call", "runtest_makereport")


def bare_pytest(item: Any) -> Callable[[Mapping[str, object]], object] | None:
    """It takes the values of the test's shared fixtures, which must be up."""
    if not hasattr(item, "originalname") or _has_a_mark_that_matters(item):
        return None
    given = getattr(getattr(item, "callspec", None), "params", {})
    fixtures, wanted = fixtures_of(item), item._fixtureinfo.argnames
    if any(fixture.scope == "function" or name in given for name, fixture in fixtures.items()):
        return None
    if not set(wanted) <= {*given, *fixtures}:
        return None
    if inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj):
        return None
    if item.cls and issubclass(item.cls, unittest.TestCase):
        run = bare_unittest(item.cls, item.originalname)
        return (lambda _: run()) if run else None
    if item.cls and any(fixture.scope == "class" for fixture in fixtures.values()):
        return None

    def call(shared: Mapping[str, object]) -> object:
        test = getattr(item.cls(), item.originalname) if item.cls else item.obj
        return test(**{name: given[name] if name in given else shared[name] for name in wanted})

    return call


def fixtures_of(item: Any) -> dict[str, Any]:
    """With those that plugins add to every test, and without the stand-ins for its parameters."""
    fixtures = {name: definitions[-1] for name, definitions in item._fixtureinfo.name2fixturedefs.items()}
    return {name: one for name, one in fixtures.items() if one.func.__name__ != "get_direct_param_fixture_func"}


def _has_a_mark_that_matters(item: Any) -> bool:
    """A plugin or a conftest.py that takes part in running tests may act on any mark."""
    marks = {mark.name for mark in item.iter_markers()}.difference(_INERT_MARKS)
    if not marks or marks.intersection(_MARKS_THAT_MATTER):
        return bool(marks)
    hooks = (one.function for name in _HOOKS for one in getattr(item.ihook, f"pytest_{name}").get_hookimpls())
    return any(not str(hook.__module__).startswith(("_pytest.", "assertdebug_probe.")) for hook in hooks)


def bare_unittest(test_class: Any, method: str) -> Call | None:
    """Its class and its module must be set up."""
    if test_class.run is not unittest.TestCase.run or test_class.__call__ is not unittest.TestCase.__call__:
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
