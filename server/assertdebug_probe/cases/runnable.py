"""The shape of a case that is ready to run, and of all that were collected."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from assertdebug_probe.cases.expectations import Comparison
from assertdebug_probe.cases.hypothesis_tests import HypothesisTest
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.protocol.events import Status
from assertdebug_probe.protocol.set_up import Case

OnFailure = Callable[[BaseException, Comparison | None], None]
Call = Callable[[], object]
"""Raises if the case fails."""


class Runnable:
    """It can run any number of times."""

    case: Case
    stage = 0
    """Its runner puts it after all those of a lower one."""
    output = ""
    """The end of what a command printed in its last run."""
    parameters: Sequence[object] = ()
    """The same objects serve every run, and an edit may change them."""
    hypothesis: HypothesisTest | None = None

    def run(self, failed: OnFailure) -> Status:
        """Calls `failed` at the first failure, before any clean-up."""
        raise NotImplementedError

    def run_or_raise(self) -> None:
        errors: list[BaseException] = []
        if self.run(lambda error, _: errors.append(error)) != "passed":
            raise errors.pop() if errors else AssertionError("skipped")

    def for_screening(self) -> Call:
        """The quickest way to run it again and again. An example's or a doctest's checks then each count alone."""
        return self.run_or_raise

    def share(self, shared: SharedSetUp) -> None:
        """Says that it is about to be run again and again."""

    def shortcut(self) -> Callable[[OnFailure], object] | None:
        """Runs `for_screening` as `run` would, where that leaves out some of what its runner does."""
        return None


class Suite(NamedTuple):
    """`leave_fixtures` tears down the shared fixtures that the next case, if there is one, has no use for."""

    cases: Sequence[Runnable]
    leave_fixtures: Callable[[Runnable | None], None] = lambda _: None
