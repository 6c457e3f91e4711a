"""A worker's cases, ready to run on one version of a function after another."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.screen.check_runner import CASE_SHIFT, CheckRunner
from assertdebug_probe.swap.live_code import LiveFunctions, Transform, no_collections
from assertdebug_probe.swap.module_state import saved_data

_SECONDS_TO_WATCH_FAILING, _SECONDS_TO_WATCH_PASSING = 1.0, 0.15


class Rig:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions) -> None:
        self.context, self.cases, self.functions = context, suite.cases, functions
        self.shared = SharedSetUp(context.imports, partial(saved_data, places=context.places))
        self.put_parameters_back = [saved_data(case.parameters, context.places) for case in suite.cases]
        self._order = list(range(len(suite.cases)))

    @cached_property
    def runner(self) -> CheckRunner:
        """Only once it is needed, as it changes how the cases run."""
        return CheckRunner(self.context, self.cases, self.put_parameters_back)

    @contextlib.contextmanager
    def running(self, function: OuterFunction, text: str, transform: Transform | None = None) -> Iterator[None]:
        swapping = self.functions.find_swappable(function).running(text, transform)
        self.reset()
        try:
            with no_collections(), swapping:
                yield
        finally:
            self.shared.reset()

    def reset(self) -> None:
        self.shared.reset()
        for state in self.functions.module_states:
            state.restore_plain_data()

    def order(self, failing: Sequence[int]) -> list[int]:
        """The failing cases, the quickest first; then those that last rejected a candidate."""
        limits = self.runner.limits
        first = sorted({key >> CASE_SHIFT for key in failing}, key=lambda number: (round(limits[number], 2), number))
        return first + [number for number in self._order if number not in first]

    def affordable(self, failing: Sequence[int]) -> Iterator[int]:
        """The cases in order, for as long as watching them is worth its time."""
        clock, numbers = self.context.imports.working_time, {key >> CASE_SHIFT for key in failing}
        for are_failing, seconds in ((True, _SECONDS_TO_WATCH_FAILING), (False, _SECONDS_TO_WATCH_PASSING)):
            deadline = clock() + seconds
            yield from (one for one in self.order(failing) if (one in numbers) == are_failing and clock() < deadline)

    def promote(self, number: int) -> None:
        self._order.remove(number)
        self._order.insert(0, number)

    def leave_out(self, cases: Collection[int]) -> None:
        self._order = [number for number in self._order if number not in cases]
