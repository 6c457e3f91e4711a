"""Follows pytest's fixtures of wider scope, which run for one test and serve many."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from assertdebug_probe.cases.failures import describe
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Activity


class SharedFixtures:
    """A pytest plugin."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._last_test = ""
        self._last_users: dict[object, str] = {}
        self._activities: dict[object, Activity] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        log = self._context.activity
        before = log.take()
        yield
        own = self._activities[fixturedef] = log.take()
        log.add(before)
        log.add(own)
        fixturedef._finalizers[:] = [partial(self._finalize, fixturedef, each) for each in fixturedef._finalizers]

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """A test depends on what its fixtures did as much as the test for which they were set up."""
        self._last_test = item.nodeid
        if not self._activities or call.when == "teardown" or not hasattr(item, "_fixtureinfo"):
            return
        declared = (each for overrides in item._fixtureinfo.name2fixturedefs.values() for each in overrides)
        requested = getattr(getattr(item, "_request", None), "_fixture_defs", {}).values()
        for fixture in self._activities.keys() & {*declared, *requested}:
            self._last_users[fixture] = item.nodeid
            self._context.activity.add({**self._activities[fixture], "refusals": []})

    def tear_down(self, session: Any, next_item: Any) -> None:
        """They stay up until an item outside their scope runs. Their errors are not that item's."""
        self._finalize(None, partial(session._setupstate.teardown_exact, next_item))

    def _finalize(self, fixture: object, finalizer: Callable[[], object]) -> None:
        try:
            finalizer()
        except pytest.skip.Exception:
            pass
        except BaseException as error:
            test = self._last_users.get(fixture, self._last_test)
            failure = describe(error, self._context.places)
            self._context.wire.send({"event": "teardown_failed", "name": test, "failure": failure})
