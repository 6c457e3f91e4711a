"""Tries many versions of a function in one warm process. Passing here is a hint; only a fresh process verifies."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from time import process_time

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.host.clocks import monotonic
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Refusal
from assertdebug_probe.protocol.screen_operations import Calibration, Ending, Screened, Screening, Stray, Version
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.screen.check_runner import CASE_SHIFT, CheckRunner
from assertdebug_probe.screen.failing_calls import Conduct, FailingCalls
from assertdebug_probe.screen.rehearsal import RUNAWAYS, Rehearsal, announce_entries
from assertdebug_probe.swap.live_code import CannotSwap, LiveFunctions, Transform, no_collections
from assertdebug_probe.swap.module_state import saved_data

_BATCH_SECONDS = 0.3
_SECONDS_TO_WATCH_FAILING, _SECONDS_TO_WATCH_PASSING = 1.0, 0.15
_QUICK_LIMIT = 0.02


class _Discarded(Exception):
    """The edit would fail the first case."""


class Screener:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions) -> None:
        self.context = context
        self._suite, self._functions = suite, functions
        self._order = list(range(len(suite.cases)))
        self._shared = SharedSetUp(context.imports, partial(saved_data, places=context.places))
        self._put_parameters_back = [saved_data(case.parameters, context.places) for case in suite.cases]
        self._failing: list[int] = []
        self._runaways: set[int] = set()
        self._calls: dict[tuple[str, int, int], FailingCalls] = {}
        self._crashes: set[int] = set()
        """The checks that the unchanged code fails with an exception or a timeout."""
        self._usual_refusals: set[Refusal] = set()
        self._unsteady_settings: set[str] = set()

    @cached_property
    def runner(self) -> CheckRunner:
        """Only once it is needed, as it changes how the cases run."""
        return CheckRunner(self.context, self._suite.cases, self._put_parameters_back)

    @contextlib.contextmanager
    def running(self, function: OuterFunction, text: str, transform: Transform | None = None) -> Iterator[None]:
        live = self._functions.find(function)
        variant = live.compile(text, transform)
        self._reset()
        try:
            with no_collections(), live.swapped(variant):
                yield
        finally:
            self._shared.reset()

    def _reset(self) -> None:
        self._shared.reset()
        for state in self._functions.module_states:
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

    def calibrate(
        self, function: OuterFunction, text: str, limits: Sequence[float], endings: Sequence[Ending]
    ) -> Calibration:
        expected = {ending["case"]: ending for ending in endings}
        self._runaways = {number for number, ending in expected.items() if ending["kind"] in RUNAWAYS}
        strays = self._rehearse(function, text, limits, endings)
        unfit = {number for number, stray in strays.items() if not stray["in_words_only"]}
        runner, checks = self.runner, 0
        runner.limits = list(limits)
        for number in (number for number in range(len(limits)) if number not in unfit):
            self.context.marks.progress(number)
            if not self._measure(function, text, number, expected.get(number)):
                unfit.add(number)
                if number in expected:
                    strays[number] = {"case": number, "reason": "fails only once there", "in_words_only": False}
                continue
            self._failing += runner.failed
            self._crashes.update(key for key in runner.failed if runner.is_crash[key])
            checks += runner.checks - (runner.checks > 1 and runner.failed[-1:] != [number << CASE_SHIFT])
            self._learn_refusals(function, text, number)
        return {"failing": self.leave_out(list(unfit)), "checks": checks, "strays": list(strays.values())}

    def leave_out(self, cases: Sequence[int]) -> Sequence[int]:
        """Only a fresh process can judge by them."""
        left_out = set(cases)
        self._order = [number for number in self._order if number not in left_out]
        self._failing = [key for key in self._failing if key >> CASE_SHIFT not in left_out]
        return self._failing

    def _rehearse(
        self, function: OuterFunction, text: str, limits: Sequence[float], endings: Sequence[Ending]
    ) -> dict[int, Stray]:
        """Each failure with its runner, and then by the shortcut. No assertion has been softened yet."""
        for runnable in self._suite.cases:
            runnable.share(self._shared)
            if runnable.hypothesis:
                runnable.hypothesis.keeps_examples = True
        rehearsal = Rehearsal(self.context, function, self._shared)
        strays: dict[int, Stray] = {}
        without_shortcut: list[int] = []
        for ending in endings:
            number = ending["case"]
            self.context.marks.progress(number)
            runnable, is_endless = self._suite.cases[number], ending["kind"] in ("timeout", "memory", "output")
            ample = max(limits[number], self.context.setup["case_seconds"])
            seconds = limits[number] if is_endless else ample
            with self.running(function, text, announce_entries):
                stray = rehearsal.stray(ending, runnable.run, ample if runnable.hypothesis else seconds)
            if stray:
                strays[number] = stray
            if (not stray or stray["in_words_only"]) and (shortcut := runnable.shortcut()):
                self._put_parameters_back[number]()
                with self.running(function, text, announce_entries):
                    other = rehearsal.stray(ending, shortcut, seconds)
                if other and not (stray and other["in_words_only"]):
                    without_shortcut.append(number)
        for number in without_shortcut:
            self.runner.use_runner(number)
        return strays

    def _measure(self, function: OuterFunction, text: str, number: int, expected: Ending | None) -> bool:
        """Whether the case still ends as it should once its checks count one by one, by its shortcut or without."""
        runner, limit = self.runner, self.runner.limits[number]
        for _ in range(2):
            # What is set up anew for each edit may have been paid for by another test in the fresh process.
            is_short = not self._shared.stale or (expected and expected["kind"] in RUNAWAYS)
            runner.limits[number] = limit if is_short else max(limit, self.context.setup["case_seconds"])
            if expected:
                with self.running(function, text):
                    runner.soften([number])
            elif self._suite.cases[number].shortcut():  # Its first run may have to take the long way.
                with self.running(function, text, announce_entries):
                    runner.run([number])
            with self.running(function, text, None if expected else announce_entries):
                runner.calibrate(number)
            is_wrong_answer = bool(runner.failed) and not runner.is_crash[runner.failed[0]]
            if (bool(runner.failed), is_wrong_answer) == (
                bool(expected),
                bool(expected and expected["kind"] == "assertion"),
            ):
                return True
            runner.use_runner(number)
        return False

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
        calls = self._failing_calls(function, order[0]) if order and known == set(self._failing) else None
        started, deadline, done = process_time(), monotonic() + _BATCH_SECONDS, 0
        for text in texts:
            self.context.marks.progress(done)
            try:
                conduct = self._conduct(calls, function, text)
                if calls and calls.is_known_to_fail(conduct):
                    raise _Discarded
                with self.running(function, text):
                    rejecter = runner.run(order, patience, known)
            except _Discarded:
                pass
            except (SyntaxError, ValueError, CannotSwap):
                notable.append((done, "invalid"))
            else:
                if runner.timeouts == len(runner.failed) > 0 and patience == 1:
                    notable.append((done, "promising" if runner.mended else "slow"))
                elif rejecter is None and not self._has_new_refusal():
                    notable.append((done, runner.failed))
                elif runner.failed and runner.failed[0] in self._crashes and not runner.is_crash[runner.failed[0]]:
                    notable.append((done, "nearer"))
                elif calls and rejecter == order[0] and not runner.mended:
                    calls.note_failure(conduct)
                elif rejecter is not None and order.index(rejecter) > len(known):
                    self._order.remove(rejecter)
                    self._order.insert(0, rejecter)
                    order = self.order(failing)
            done += 1
            if monotonic() > deadline:
                break
        return {"done": done, "notable": notable, "seconds": process_time() - started}

    def _failing_calls(self, function: OuterFunction, number: int) -> FailingCalls | None:
        key = function["path"], function["line"], number
        if key not in self._calls and number not in self._runaways and self.runner.limits[number] > _QUICK_LIMIT:

            def run_case() -> bool:
                self._reset()
                live.forget_results()
                self.runner.run([number], patience=3)
                self.context.marks.still_working()
                return not self.runner.timeouts

            with contextlib.suppress(CannotSwap):
                if (live := self._functions.find(function)).has_no_closures:
                    self._calls[key] = FailingCalls(self.context, live.function, run_case)
        return self._calls.get(key)

    def _conduct(self, calls: FailingCalls | None, function: OuterFunction, text: str) -> Conduct | None:
        if calls is None or not calls.can_judge:
            return None
        with self.running(function, text):
            return calls.conduct()

    def is_unspoilt(self, version: Version) -> bool:
        failing, runner = version["failing"], self.runner
        order = self.order(failing)
        passing = order[len({key >> CASE_SHIFT for key in failing}) :]
        numbers = order[:1] + [number for number in passing if runner.limits[number] < _QUICK_LIMIT][:2]
        with self.running(version["function"], version["text"]):
            runner.run(numbers, patience=20)
        return runner.timeouts > 0 or set(runner.failed) == {key for key in failing if key >> CASE_SHIFT in numbers}
