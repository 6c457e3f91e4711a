"""Follows pytest's fixtures of wider scope, which run for one test and serve many."""

import contextlib
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from assertdebug_probe.cases.failures import describe
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Activity


class SharedFixtures:
    """A pytest plugin."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._last_test = ""
        self._last_users: dict[object, str] = {}
        self._activities: dict[Any, Activity] = {}
        self._parent: object = None
        self.shared: SharedSetUp | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            _mend_if_stopped(fixturedef)
            return
        log, shared = self._context.activity, self.shared
        before = log.take()
        with shared.setting_up(fixturedef, partial(fixturedef.finish, request)) if shared else contextlib.nullcontext():
            yield
            if shared and fixturedef.cached_result and fixturedef not in shared.stale:
                shared.values[fixturedef] = fixturedef.cached_result[0]
        _mend_if_stopped(fixturedef)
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
        self._parent = next_item.parent if next_item else None
        self._finalize(None, partial(session._setupstate.teardown_exact, next_item))

    def values(self, item: Any, fixtures: dict[str, Any]) -> dict[str, object] | None:
        """Of the item's shared fixtures, if they are up as its runner would have them, and no others are."""
        results = {name: fixture.cached_result for name, fixture in fixtures.items()}
        if not all(result and result[1] is None and result[2] is None for result in results.values()):
            return None
        is_narrow = any(one.scope != "session" and one.cached_result for one in self._activities)
        if is_narrow and self._parent is not item.parent:
            return None
        return {name: result[0] for name, result in results.items()}

    def _finalize(self, fixture: object, finalizer: Callable[[], object]) -> None:
        try:
            with self.shared.untimed() if self.shared and fixture else contextlib.nullcontext():
                finalizer()
        except pytest.skip.Exception:
            pass
        except BaseException as error:
            test = self._last_users.get(fixture, self._last_test)
            failure = describe(error, self._context.places)
            self._context.wire.send({"event": "teardown_failed", "name": test, "failure": failure})


def _mend_if_stopped(fixture: Any) -> None:
    """pytest would neither tear it down nor set it up again. A result under a key that nobody asks for does both."""
    if fixture.cached_result is None:
        fixture.cached_result = (None, object(), None)
