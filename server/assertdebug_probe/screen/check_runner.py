"""Runs the cases check by check, each under a limit on processor time, and notes which checks fail.

A check is one execution of an assertion, or the end of a case. Its key packs the case, the line and the count.
"""

import builtins
import traceback
from collections.abc import Callable, Collection, Sequence
from itertools import takewhile
from types import CodeType, TracebackType

from assertdebug_probe.cases.assert_rewriting import CHECK, soften_functions
from assertdebug_probe.cases.failures import is_wrong_answer
from assertdebug_probe.cases.runnable import Runnable
from assertdebug_probe.host.clocks import process_time, thread_time
from assertdebug_probe.host.platform_calls import TICK
from assertdebug_probe.process_context import Context
from assertdebug_probe.screen.short_limit import ShortLimit
from assertdebug_probe.swap.live_code import FILENAME
from assertdebug_probe.watchdog import Stopped

CASE_SHIFT = 40
_LINE_SHIFT = 20
_MAX_CHECKS = 50_000
_MAX_TIMEOUTS = 3
_MOST_PATIENCE = 1.0
_SHORTEST_LIMIT = 0.001

Listener = Callable[[int, BaseException | None], None]


class CheckRunner:
    """It is also the context manager around each assertion."""

    def __init__(self, context: Context, cases: Sequence[Runnable], resets: Sequence[Callable[[], None]]) -> None:
        """Each case's reset comes before each of its runs."""
        self._context, self._cases, self._resets = context, cases, resets
        self._runs = [runnable.for_screening() for runnable in cases]
        self.limits = [0.0] * len(self._runs)
        self.failed: list[int] = []
        self.is_crash: dict[int, bool] = {}
        """For each check, whether its latest failure was anything but a wrong answer."""
        self.timeouts = 0
        self.checks = 0
        self.gave_up = False
        self._known: Collection[int] | None = None
        self._listener: Listener | None = None
        self.mended = False
        self._counts: dict[int, int] = {}
        self._case = self._line = self._depth = 0
        self._running = False
        self._seconds = 0.0
        self._short_limit = ShortLimit(context.imports)
        setattr(builtins, CHECK, self._opening)

    def run(
        self,
        order: Sequence[int],
        patience: float = 1,
        known: Collection[int] | None = None,
        listener: Listener | None = None,
    ) -> int | None:
        """Runs cases until the attempt is hopeless, and returns the case that showed it.

        With `known`, the checks that failed before, it is hopeless at a failure unless one of them has been mended,
        and once it has failed as many checks as before; or one more, if they are all other ones.
        """
        self.failed, self.timeouts, self.checks = [], 0, 0
        self._known, self._listener = known, listener
        self.mended = self.gave_up = False
        self._context.guard.refusals.clear()
        for number in order:
            self._run_case(number, min(self.limits[number] * patience, self.limits[number] + _MOST_PATIENCE))
            if self.gave_up and known is not None:
                return number
            self.gave_up = False
        return None

    def _run_case(self, number: int, seconds: float) -> None:
        self._case, self._counts, self._depth, self._running = number << CASE_SHIFT, {}, 0, True
        self._seconds = seconds
        self._resets[number]()
        watchdog = self._context.watchdog
        error: BaseException | None = None
        try:
            with watchdog.limit(max(seconds, TICK)):
                self._short_limit.arm(seconds)
                self._runs[number]()
        except BaseException as raised:
            error = raised
        self._running = False
        watchdog.disarm()
        self._short_limit.disarm()
        if not self.gave_up:
            self._note(self._case, error or watchdog.stopped)

    def _opening(self, line: int) -> "CheckRunner":
        if not self._depth:
            self._line = line
        return self

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        self._depth -= 1
        if not self._running:  # The cases are being run for their calls, and those after a failure are wanted too.
            return not self._depth and isinstance(error, Exception)
        if self._depth or self.gave_up:
            return False
        watchdog = self._context.watchdog
        watchdog.disarm()
        self._short_limit.pause()
        count = self._counts[self._line] = self._counts.get(self._line, 0) + 1
        self._note(self._case | self._line << _LINE_SHIFT | count, error or watchdog.stopped)
        watchdog.__enter__()
        self._short_limit.arm(self._seconds)
        if self.gave_up and error is None:
            raise Stopped("timeout", "The test was stopped")
        return not self.gave_up

    def _note(self, key: int, error: BaseException | None) -> None:
        self.checks += 1
        if self._listener:
            self._listener(key, error)
        known = self._known
        if error is None and self.checks < _MAX_CHECKS:
            self.mended = self.mended or (known is not None and key in known)
            return
        self.failed.append(key)
        self.is_crash[key] = not is_wrong_answer(error)
        self.timeouts += isinstance(error, Stopped)
        is_a_trade = known is not None and not any(one in known for one in self.failed)
        is_hopeless = known is not None and (not self.mended or len(self.failed) >= len(known) + is_a_trade)
        self.gave_up = (
            is_hopeless or self.checks >= _MAX_CHECKS or (isinstance(error, Stopped) and self.timeouts >= _MAX_TIMEOUTS)
        )

    def soften(self, order: Sequence[int]) -> None:
        """Runs cases that fail, to learn which test functions they fail in."""
        codes: set[CodeType] = set()
        project_path = self._context.places.project_path

        def note_tests(key: int, error: BaseException | None) -> None:
            stack = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__ if error else None)]
            home = (self._cases[key >> CASE_SHIFT].case["location"] or (None,))[0]
            callers = takewhile(lambda code: code.co_filename != FILENAME, stack)
            codes.update(code for code in callers if home and project_path(code.co_filename) == home)

        self.run(order, listener=note_tests)
        soften_functions(codes)

    def use_runner(self, number: int) -> None:
        """For a case that does not behave the same when it is simply called."""
        self._runs[number] = self._cases[number].run_or_raise

    def calibrate(self, number: int) -> None:
        """Lowers a case's limit to a multiple of the longest time that one of its checks takes."""
        longest, last, others = 0.0, self._context.imports.working_time(), _in_other_threads()

        def time_check(key: int, error: BaseException | None) -> None:
            nonlocal longest, last, others
            now, others_now = self._context.imports.working_time(), _in_other_threads()
            # The watchdog counts every thread, and a test client runs the code in one. Less than a tick is noise.
            taken = now - last + (others_now - others if others_now - others > TICK / 2 else 0)
            longest, last, others = longest if isinstance(error, Stopped) else max(longest, taken), now, others_now

        self.run([number], listener=time_check)
        self.limits[number] = _SHORTEST_LIMIT + 4 * longest


def _in_other_threads() -> float:
    return process_time() - thread_time()
