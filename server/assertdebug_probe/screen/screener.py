"""Tries many versions of a function in one warm process. Passing here is a hint; only a fresh process verifies."""

import contextlib
from collections.abc import Collection, Sequence

from assertdebug_probe.host.clocks import fine_work_time, monotonic
from assertdebug_probe.protocol.screen_operations import Screened, Screening, Version
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.screen.calibrator import Calibrator
from assertdebug_probe.screen.check_runner import CASE_SHIFT
from assertdebug_probe.screen.failing_calls import FailingCalls
from assertdebug_probe.screen.rig import Rig
from assertdebug_probe.swap.live_code import CannotSwap

_BATCH_SECONDS = 0.3
_QUICK_LIMIT = 0.02


class Screener:
    def __init__(self, rig: Rig, unchanged: Calibrator) -> None:
        self._rig, self._unchanged = rig, unchanged
        self._calls: dict[tuple[str, int, int], FailingCalls] = {}

    def screen(
        self, function: OuterFunction, texts: Sequence[str], failing: Sequence[int], patience: float
    ) -> Screening:
        rig, known, order = self._rig, frozenset(failing), self._rig.order(failing)
        notable: list[tuple[int, Screened]] = []
        calls = self._failing_calls(function, order[0]) if order and known == set(self._unchanged.failing) else None
        started, deadline, done = fine_work_time(), monotonic() + _BATCH_SECONDS, 0
        while done < len(texts) and (not done or monotonic() <= deadline):
            rig.context.marks.progress(done)
            try:
                result, rejecter = self._try(function, texts[done], calls, order, patience, known)
            except (SyntaxError, ValueError, CannotSwap):
                result, rejecter = "invalid", None
            if result is not None:
                notable.append((done, result))
            elif rejecter is not None and order.index(rejecter) > len(known):
                rig.promote(rejecter)
                order = rig.order(failing)
            done += 1
        return {"done": done, "notable": notable, "seconds": fine_work_time() - started}

    def _try(
        self,
        function: OuterFunction,
        text: str,
        calls: FailingCalls | None,
        order: Sequence[int],
        patience: float,
        known: Collection[int],
    ) -> tuple[Screened | None, int | None]:
        """What is notable about the version, if anything; and the case that rejected it."""
        runner, conduct = self._rig.runner, None
        if calls and calls.can_judge:
            with self._rig.running(function, text):
                conduct = calls.conduct()
            if calls.is_known_to_fail(conduct):
                return None, None
        with self._rig.running(function, text):
            rejecter = runner.run(order, patience, known)
        if runner.timeouts == len(runner.failed) > 0 and patience == 1:
            return "promising" if runner.mended else "slow", rejecter
        if rejecter is None and not self._unchanged.has_new_refusal():
            return runner.failed, None
        if runner.failed and runner.failed[0] in self._unchanged.crashes and not runner.is_crash[runner.failed[0]]:
            return "nearer", rejecter
        if calls and rejecter == order[0] and not runner.mended:
            calls.note_failure(conduct)
        return None, rejecter

    def _failing_calls(self, function: OuterFunction, number: int) -> FailingCalls | None:
        key = function["path"], function["line"], number
        if (
            key not in self._calls
            and function["name"]
            and number not in self._unchanged.runaways
            and self._rig.runner.limits[number] > _QUICK_LIMIT
        ):

            def run_case() -> bool:
                self._rig.reset()
                live.forget_results()
                self._rig.runner.run([number], patience=3)
                self._rig.context.marks.still_working()
                return not self._rig.runner.timeouts

            with contextlib.suppress(CannotSwap):
                if (live := self._rig.functions.find(function)).has_no_closures:
                    self._calls[key] = FailingCalls(self._rig.context, live.function, run_case)
        return self._calls.get(key)

    def is_unspoilt(self, version: Version) -> bool:
        failing, runner = version["failing"], self._rig.runner
        order = self._rig.order(failing)
        passing = order[len({key >> CASE_SHIFT for key in failing}) :]
        numbers = order[:1] + [number for number in passing if runner.limits[number] < _QUICK_LIMIT][:2]
        with self._rig.running(version["function"], version["text"]):
            runner.run(numbers, patience=20)
        return runner.timeouts > 0 or set(runner.failed) == {key for key in failing if key >> CASE_SHIFT in numbers}
