"""Keeps a unittest class and its module set up from one run of a test to the next, as a suite does between tests."""

import unittest
from typing import Any

from assertdebug_probe.cases.shared_set_up import SharedSetUp


class SharedClasses:
    def __init__(self) -> None:
        self._suite: Any = unittest.TestSuite()
        self._state: Any = unittest.TestResult()

    def enter(self, test: unittest.TestCase, shared: SharedSetUp) -> bool:
        """False if its set-up fails or skips it. Nothing is left up then."""
        suite, state, test_class = self._suite, self._state, type(test)
        if state._previousTestClass is test_class:
            return True
        with shared.untimed():
            suite._tearDownPreviousClass(test, state)
        problems = len(state.errors) + len(state.skipped)
        with shared.setting_up(test_class, self.leave):
            try:
                suite._handleModuleFixture(test, state)
                suite._handleClassSetUp(test, state)
            finally:
                state._previousTestClass = test_class
        is_up = len(state.errors) + len(state.skipped) == problems
        if not is_up:
            self.leave()
        return is_up

    def leave_for(self, upcoming: object) -> None:
        """A test that comes next sees to it itself."""
        if upcoming is None:
            self.leave()

    def leave(self) -> None:
        state, self._state = self._state, unittest.TestResult()
        if state._previousTestClass:
            self._suite._tearDownPreviousClass(None, state)
            self._suite._handleModuleTearDown(state)
