"""Tries many versions of the function in one warm process. Passing here is a hint; only a fresh process verifies."""

import mmap
import os
import struct
import warnings
from collections.abc import Callable
from functools import lru_cache
from time import process_time

from assertdebug_probe.context import Context, Runnable
from assertdebug_probe.live_code import CannotSwap, live_code
from assertdebug_probe.wire import Json

_SHORTEST_LIMIT = 0.004


def _ignore(*_: object) -> None:
    pass


def quick_check(runnable: Runnable) -> Callable[[], bool]:
    """The quickest way to learn whether a case passes."""
    call = runnable.plain_call() if hasattr(runnable, "plain_call") else None
    if call is None:
        return lambda: runnable.run(_ignore) == "passed"
    return lambda: call() is not NotImplemented


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._checks = [quick_check(runnable) for runnable in context.cases]
        self._limits = [context.setup["case_seconds"]] * len(self._checks)
        with open(os.path.join(context.setup["scratch"], "progress"), "r+b") as file:
            self._progress = mmap.mmap(file.fileno(), 8)

    def passes(self, number: int) -> bool:
        context = self._context
        context.guard.blocked = ""
        try:
            with context.watchdog.limit(self._limits[number]):
                return self._checks[number]() and not context.watchdog.stopped
        except BaseException:
            return False

    def calibrate(self, endless: list[int]) -> list[bool]:
        """Runs the unchanged code, and limits each case to a multiple of the time that it took."""
        outcomes = []
        for number in range(len(self._checks)):
            started = process_time()
            outcomes.append(number not in endless and self.passes(number))
            self._limits[number] = _SHORTEST_LIMIT + 5 * (process_time() - started)
        return outcomes

    def mark(self, serial: int) -> None:
        """The server reads this after a crash or a hang, to learn which candidate it was."""
        self._progress[:] = struct.pack("q", serial)


@lru_cache(maxsize=1)
def screen_of(context: Context) -> Screen:
    return Screen(context)


def calibrate(context: Context, endless: list[int]) -> list[bool]:
    return screen_of(context).calibrate(endless)


def screen(context: Context, texts: list[str], order: list[int]) -> list[Json]:
    """For each text, how many of the cases in `order` pass before the first that fails."""
    bench, live, results = screen_of(context), live_code(context), []
    for serial, text in enumerate(texts):
        bench.mark(serial)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                variant = live.compile(text)
            with live.swapped(variant):
                passed = next((count for count, number in enumerate(order) if not bench.passes(number)), len(order))
            results.append({"passed": passed})
        except (SyntaxError, ValueError):
            results.append({"invalid": True})
        except CannotSwap:
            results.append({"unswappable": True})
    return results
