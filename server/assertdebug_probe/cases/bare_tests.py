"""Calls a test that needs nothing from its runner, which is many times quicker."""

import inspect
import unittest
from typing import Any

from assertdebug_probe.cases.runnable import Call
from assertdebug_probe.host.places import Places

_MARKS_THAT_MATTER = ("xfail", "usefixtures", "filterwarnings")


def bare_pytest(item: Any, places: Places) -> Call | None:
    if not hasattr(item, "originalname") or any(mark.name in _MARKS_THAT_MATTER for mark in item.iter_markers()):
        return None
    given = getattr(getattr(item, "callspec", None), "params", {})
    parameters = {name: given[name] for name in item._fixtureinfo.argnames if name in given}
    if len(parameters) < len(item._fixtureinfo.argnames) or _needs_fixtures(item, places):
        return None
    if inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj):
        return None
    if item.cls and issubclass(item.cls, unittest.TestCase):
        return bare_unittest(item.cls, item.originalname)
    if item.cls:
        return lambda: getattr(item.cls(), item.originalname)(**parameters)
    return lambda: item.obj(**parameters)


def _needs_fixtures(item: Any, places: Places) -> bool:
    """What installed plugins add to every test is taken not to matter, until a case shows that it does."""
    for name, definitions in item._fixtureinfo.name2fixturedefs.items():
        function = inspect.unwrap(definitions[-1].func)
        if function.__name__ == "get_direct_param_fixture_func" or name.startswith("_unittest_setUpClass"):
            continue
        if name in item._fixtureinfo.argnames or name.startswith(("_xunit", "_unittest")):
            return True
        if places.project_path(function.__code__.co_filename):
            return True
    return False


def bare_unittest(test_class: Any, method: str) -> Call | None:
    if test_class.run is not unittest.TestCase.run:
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
