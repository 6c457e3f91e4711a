"""Tries many versions of a function in one warm process. Passing here is a hint; only a fresh process verifies."""

import contextlib
import gc
import mmap
import os
import struct
import warnings
from collections.abc import Iterator
from functools import lru_cache
from time import process_time

from assertdebug_probe.calls import call
from assertdebug_probe.clocks import monotonic
from assertdebug_probe.context import Context
from assertdebug_probe.live_code import CannotSwap, LiveCode, Transform, live_code
from assertdebug_probe.module_state import ModuleState
from assertdebug_probe.scoring import CASE_SHIFT, scorer_of
from assertdebug_probe.wire import Json

_BATCH_SECONDS = 0.3
_MAX_TIMEOUTS = 4


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._functions: dict[tuple[str, int], LiveCode] = {}
        self._states: dict[str, ModuleState] = {}
        self.crashes: set[int] = set()
        """The checks that the unchanged code fails with an exception or a timeout."""
        self._order = list(range(len(context.cases)))
        with open(os.path.join(context.setup["scratch"], "progress"), "r+b") as file:
            self._progress = mmap.mmap(file.fileno(), 8)

    def live(self, function: Json) -> LiveCode:
        key = function["path"], function["line"]
        if key not in self._functions:
            is_target = key == (self._context.setup["path"], self._context.setup["outer"]["line"])
            live = self._functions[key] = live_code(self._context) if is_target else LiveCode(self._context, function)
            if function["path"] not in self._states:
                self._states[function["path"]] = ModuleState(live.namespace)
        return self._functions[key]

    @contextlib.contextmanager
    def running(self, function: Json, text: str, transform: Transform | None = None) -> Iterator[None]:
        live = self.live(function)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            variant = live.compile(text, transform)
        self.restore()
        # A full collection in the middle of a check would pass for an endless loop.
        gc.disable()
        try:
            with live.swapped(variant):
                yield
        finally:
            gc.enable()

    def restore(self) -> None:
        for state in self._states.values():
            state.restore()

    def order(self, failing: list[int]) -> list[int]:
        """The failing cases, the quickest first; then those that last rejected a candidate."""
        limits = scorer_of(self._context).limits
        first = sorted({key >> CASE_SHIFT for key in failing}, key=lambda number: (round(limits[number], 2), number))
        return first + [number for number in self._order if number not in first]

    def leave_out(self, number: int) -> None:
        self._order.remove(number)

    def promote(self, number: int) -> None:
        self.leave_out(number)
        self._order.insert(0, number)

    def mark(self, serial: int) -> None:
        """The server reads this after a crash or a hang, to learn which candidate it was."""
        self._progress[:] = struct.pack("q", serial)


@lru_cache(maxsize=1)
def screen_of(context: Context) -> Screen:
    return Screen(context)


def calibrate(
    context: Context, function: Json, text: str, limits: list[float], failed: list[int], wrong_answers: list[int]
) -> Json:
    """Runs the unchanged function. `limits` bounds each case's checks.

    `failed` numbers the cases that failed in a fresh process, and `wrong_answers` those that did so by an assertion.
    """
    bench, scorer = screen_of(context), scorer_of(context)
    scorer.limits = limits
    with bench.running(function, text):
        scorer.soften(failed)
    failing: list[int] = []
    checks = 0
    for number in range(len(limits)):
        limit = limits[number]
        with bench.running(function, text):
            scorer.calibrate(number)
        is_wrong_answer = bool(scorer.failed) and not scorer.is_crash[scorer.failed[0]]
        if (bool(scorer.failed), is_wrong_answer) != (number in failed, number in wrong_answers):
            scorer.use_runner(number)
            scorer.limits[number] = limit
            with bench.running(function, text):
                scorer.soften([number] if number in failed else [])
            with bench.running(function, text):
                scorer.calibrate(number)
        failing += scorer.failed
        bench.crashes.update(key for key in scorer.failed if scorer.is_crash[key])
        checks += scorer.checks - (scorer.checks > 1 and scorer.failed[-1:] != [number << CASE_SHIFT])
    # A case that passed in a fresh process and fails here cannot be run twice: only the gate can judge by it.
    unfit = {key >> CASE_SHIFT for key in failing} - set(failed)
    for number in unfit:
        bench.leave_out(number)
    return {"failing": [key for key in failing if key >> CASE_SHIFT not in unfit], "checks": checks}


def screen(context: Context, function: Json, texts: list[str], failing: list[int], leeway: float) -> Json:
    """Screens as many texts as fit in a moment. `notable` has, by position, those that were not plainly rejected.

    Each has the checks that still fail, or is "invalid", "slow", "promising" (slow, after it mended a check)
    or "nearer" (a wrong answer where there was a crash).
    """
    bench, scorer = screen_of(context), scorer_of(context)
    known, order = frozenset(failing), bench.order(failing)
    notable: dict[int, list[int] | str] = {}
    started, deadline, done = process_time(), monotonic() + _BATCH_SECONDS, 0
    for text in texts:
        bench.mark(done)
        try:
            with bench.running(function, text):
                rejecter = scorer.run(order, leeway, known)
        except (SyntaxError, ValueError, CannotSwap):
            notable[done] = "invalid"
        else:
            if scorer.timeouts == len(scorer.failed) > 0 and leeway == 1:
                notable[done] = "promising" if scorer.mended else "slow"
            elif rejecter is None and not context.guard.blocked:
                notable[done] = scorer.failed
            elif scorer.failed and scorer.failed[0] in bench.crashes and not scorer.is_crash[scorer.failed[0]]:
                notable[done] = "nearer"
            elif rejecter is not None and order.index(rejecter) > len(known):
                bench.promote(rejecter)
                order = bench.order(failing)
        done += 1
        if monotonic() > deadline:
            break
    return {"done": done, "notable": notable, "seconds": process_time() - started}


def is_unspoilt(context: Context, function: Json, text: str, failing: list[int]) -> bool:
    """Whether a known version still fails just the checks that it did, in the cases that are run most."""
    bench, scorer = screen_of(context), scorer_of(context)
    numbers = bench.order(failing)[:1] + bench.order(failing)[len({key >> CASE_SHIFT for key in failing}) :][:2]
    with bench.running(function, text):
        scorer.run(numbers, patience=20)
    return scorer.timeouts > 0 or set(scorer.failed) == {key for key in failing if key >> CASE_SHIFT in numbers}


def call_under(context: Context, function: Json, text: str, inputs: list[Json], seconds: float) -> list[Json]:
    """Calls the target while `function` has this text. After a few endless calls, the rest are not made."""
    bench = screen_of(context)
    outcomes: list[Json] = []
    timeouts = 0
    with bench.running(function, text):
        for serial, given in enumerate(inputs):
            bench.mark(serial)
            bench.restore()
            outcomes += call(context, [given], None, seconds) if timeouts < _MAX_TIMEOUTS else [{"kind": "invalid"}]
            timeouts += outcomes[-1]["kind"] == "timeout"
    return outcomes
