"""Stops code that runs too long, takes too much memory or floods its output."""

import _thread
import os
from time import sleep
from types import FrameType, TracebackType

from assertdebug_probe import system
from assertdebug_probe.clocks import monotonic
from assertdebug_probe.recorder import Recorder

MAX_OUTPUT_BYTES = 64 << 20
_TICK = 0.02
_GRACE = 0.1
_fstat = os.fstat


class Stopped(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Watchdog:
    """`with watchdog.limit(seconds):` raises Stopped inside the block. It is cheap enough to use for each candidate.

    The limit is on processor time, so that a busy machine changes nothing; waiting may take twice as long.
    `stopped` is set afterwards if a limit was passed, even where the code swallowed the exception.
    """

    def __init__(self, recorder: Recorder, memory_bytes: int) -> None:
        self.stopped: Stopped | None = None
        self._recorder, self._memory_bytes = recorder, memory_bytes
        self._seconds = 0.0
        self._deadline: float | None = None
        self._raise_at = 0.0
        self._output_start: int | None = None
        system.on_interrupt(self._interrupted)
        _thread.start_new_thread(self._watch, ())

    def limit(self, seconds: float) -> "Watchdog":
        self._seconds = seconds
        return self

    def __enter__(self) -> None:
        self.stopped = self._output_start = None
        self._deadline = monotonic() + (2 * self._seconds + 0.5 if system.POSIX else self._seconds + _TICK)
        system.interrupt_after_cpu(self._seconds)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.disarm()

    def disarm(self) -> None:
        self._deadline = None
        system.interrupt_after_cpu(0)

    def _trip(self, kind: str, message: str) -> None:
        if self.stopped is None:
            traced = self._recorder.recording.reached
            self._raise_at = monotonic() + (_GRACE if traced else 0)
            self.stopped = Stopped(kind, message)
            if traced:
                self._recorder.stop_soon(self.stopped)

    def _time_is_up(self) -> None:
        self._trip("timeout", f"Still running after {self._seconds:.3g} s, so it was stopped")

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if self._deadline is None:
            return
        if self.stopped is None and self._recorder.on and self._recorder.overhead > self._seconds / 4:
            return  # The time went into recording, which is bounded. The thread's deadline allows for that.
        self._time_is_up()
        if self.stopped and monotonic() >= self._raise_at and not _inside_watchdog(frame):
            raise self.stopped.with_traceback(None)

    def _watch(self) -> None:
        while True:
            sleep(_TICK)
            deadline = self._deadline
            if deadline is None:
                continue
            if monotonic() > deadline + self._recorder.overhead:
                self._time_is_up()
            elif system.resident_bytes() > self._memory_bytes:
                self._trip("memory", f"Used more than {self._memory_bytes >> 20:,} MB of memory, so it was stopped")
            elif self._output_growth() > MAX_OUTPUT_BYTES:
                self._trip("output", f"Printed more than {MAX_OUTPUT_BYTES >> 20} MB, so it was stopped")
            if self.stopped and self._deadline == deadline and monotonic() >= self._raise_at:
                system.interrupt_main_thread()

    def _output_growth(self) -> int:
        try:
            size = _fstat(1).st_size + _fstat(2).st_size
        except OSError:
            return 0
        if self._output_start is None:
            self._output_start = size
        return size - self._output_start


def _inside_watchdog(frame: FrameType | None) -> bool:
    """An exception there would leave the timer armed."""
    return frame is not None and frame.f_code.co_filename in (__file__, system.__file__)
