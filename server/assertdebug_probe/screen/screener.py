"""Tries many versions of a function in one warm process. Passing here is a hint; only a fresh process verifies."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from time import process_time

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.host.clocks import monotonic
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Refusal
from assertdebug_probe.protocol.screen_operations import Calibration, Screened, Screening, Version
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.screen.check_runner import CASE_SHIFT, CheckRunner
from assertdebug_probe.swap.live_code import CannotSwap, LiveFunctions, Transform, no_collections

_BATCH_SECONDS = 0.3


class Screener:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions) -> None:
        self.context = context
        self._suite, self._functions = suite, functions
        self._order = list(range(len(suite.cases)))
        self._crashes: set[int] = set()
        """The checks that the unchanged code fails with an exception or a timeout."""
        self._usual_refusals: set[Refusal] = set()
        self._unsteady_settings: set[str] = set()

    @cached_property
    def runner(self) -> CheckRunner:
        """Only once it is needed, as it changes how the cases run."""
        return CheckRunner(self.context, self._suite.cases)

    @contextlib.contextmanager
    def running(self, function: OuterFunction, text: str, transform: Transform | None = None) -> Iterator[None]:
        live = self._functions.find(function)
        variant = live.compile(text, transform)
        for state in self._functions.module_states:
            state.restore_plain_data()
        with no_collections(), live.swapped(variant):
            yield

    def order(self, failing: Sequence[int]) -> list[int]:
        """The failing cases, the quickest first; then those that last rejected a candidate."""
        limits = self.runner.limits
        first = sorted({key >> CASE_SHIFT for key in failing}, key=lambda number: (round(limits[number], 2), number))
        return first + [number for number in self._order if number not in first]

    def calibrate(
        self,
        function: OuterFunction,
        text: str,
        limits: Sequence[float],
        failed: Sequence[int],
        wrong_answers: Sequence[int],
    ) -> Calibration:
        runner = self.runner
        runner.limits = list(limits)
        with self.running(function, text):
            runner.soften(failed)
        failing: list[int] = []
        checks = 0
        for number, limit in enumerate(limits):
            with self.running(function, text):
                runner.calibrate(number)
            is_wrong_answer = bool(runner.failed) and not runner.is_crash[runner.failed[0]]
            if (bool(runner.failed), is_wrong_answer) != (number in failed, number in wrong_answers):
                runner.use_runner(number)
                runner.limits[number] = limit
                with self.running(function, text):
                    runner.soften([number] if number in failed else [])
                with self.running(function, text):
                    runner.calibrate(number)
            failing += runner.failed
            self._crashes.update(key for key in runner.failed if runner.is_crash[key])
            checks += runner.checks - (runner.checks > 1 and runner.failed[-1:] != [number << CASE_SHIFT])
            self._learn_refusals(function, text, number)
        # A case that passed in a fresh process and fails here cannot be run twice: only a fresh one can judge by it.
        unfit = {key >> CASE_SHIFT for key in failing} - set(failed)
        self._order = [number for number in self._order if number not in unfit]
        return {"failing": [key for key in failing if key >> CASE_SHIFT not in unfit], "checks": checks}

    def _learn_refusals(self, function: OuterFunction, text: str, number: int) -> None:
        """Those of the case that has just run. A second run shows whether they name something new each time."""
        if first := set(self.context.guard.refusals):
            with self.running(function, text):
                self.runner.run([number], patience=20)
            self._usual_refusals |= first
            self._unsteady_settings.update(setting for _, setting in self.context.guard.refusals.keys() - first)

    def _has_new_refusal(self) -> bool:
        new = self.context.guard.refusals.keys() - self._usual_refusals
        return any(setting not in self._unsteady_settings for _, setting in new)

    def screen(
        self, function: OuterFunction, texts: Sequence[str], failing: Sequence[int], patience: float
    ) -> Screening:
        runner, known, order = self.runner, frozenset(failing), self.order(failing)
        notable: list[tuple[int, Screened]] = []
        started, deadline, done = process_time(), monotonic() + _BATCH_SECONDS, 0
        for text in texts:
            self.context.marks.progress(done)
            try:
                with self.running(function, text):
                    rejecter = runner.run(order, patience, known)
            except (SyntaxError, ValueError, CannotSwap):
                notable.append((done, "invalid"))
            else:
                if runner.timeouts == len(runner.failed) > 0 and patience == 1:
                    notable.append((done, "promising" if runner.mended else "slow"))
                elif rejecter is None and not self._has_new_refusal():
                    notable.append((done, runner.failed))
                elif runner.failed and runner.failed[0] in self._crashes and not runner.is_crash[runner.failed[0]]:
                    notable.append((done, "nearer"))
                elif rejecter is not None and order.index(rejecter) > len(known):
                    self._order.remove(rejecter)
                    self._order.insert(0, rejecter)
                    order = self.order(failing)
            done += 1
            if monotonic() > deadline:
                break
        return {"done": done, "notable": notable, "seconds": process_time() - started}

    def is_unspoilt(self, version: Version) -> bool:
        failing, runner = version["failing"], self.runner
        order = self.order(failing)
        numbers = order[:1] + order[len({key >> CASE_SHIFT for key in failing}) :][:2]
        with self.running(version["function"], version["text"]):
            runner.run(numbers, patience=20)
        return runner.timeouts > 0 or set(runner.failed) == {key for key in failing if key >> CASE_SHIFT in numbers}
