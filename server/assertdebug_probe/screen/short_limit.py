"""A limit on processor time that is finer than the watchdog's, whose timer moves only with the kernel's tick.

Most of a search through a `while` loop is spent waiting for endless candidates, so milliseconds count.
"""

from types import FrameType

from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.unpatched import signal

_LONGEST = 0.01


class ShortLimit:
    """Wakes by the wall clock, and has the watchdog stop the code once it has really had its time."""

    def __init__(self, imports: ImportClock) -> None:
        self._imports = imports
        self._deadline: float | None = None
        self._is_ticking = False
        if platform_calls.POSIX:
            signal.signal(signal.SIGALRM, self._tick)

    def arm(self, seconds: float) -> None:
        if not platform_calls.POSIX or seconds > _LONGEST:
            return
        self._deadline = self._imports.working_time() + seconds
        # Tests that have taken the alarm for themselves keep it.
        if not self._is_ticking and signal.getsignal(signal.SIGALRM) == self._tick:
            self._is_ticking = True
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds / 2)

    def pause(self) -> None:
        self._deadline = None

    def disarm(self) -> None:
        self._deadline = None
        if self._is_ticking:
            self._is_ticking = False
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _tick(self, number: int, frame: FrameType | None) -> None:
        deadline = self._deadline  # On a busy machine the next tick comes inside this one, and may clear it.
        if deadline is not None and not self._imports.under_way and self._imports.working_time() > deadline:
            self._deadline = None
            platform_calls.interrupt_main_thread()
