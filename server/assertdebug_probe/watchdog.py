"""Stops code that runs too long, takes too much memory or floods its output."""

import _thread
import faulthandler
from time import sleep
from types import FrameType, TracebackType

from assertdebug_probe.host import import_clock, platform_calls
from assertdebug_probe.host.clocks import monotonic
from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.unpatched import os
from assertdebug_probe.protocol.events import FailureKind
from assertdebug_probe.record.recorder import Recorder

MAX_OUTPUT_BYTES = 64 << 20
_TICK = 0.02
_GRACE = 0.1
_KILL_SLACK = 0.5


class Stopped(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Watchdog:
    """`with watchdog.limit(seconds):` raises Stopped inside the block. It is cheap enough to use for each candidate.

    The limit is on processor time, so that a busy machine changes nothing; waiting may take twice as long.
    Neither counts imports, which may take `import_seconds` in all, nor time spent in the queue for a processor.
    `stopped` is set afterwards if a limit was passed, even where the code swallowed the exception.
    """

    def __init__(self, recorder: Recorder, imports: ImportClock, memory_bytes: int, import_seconds: float) -> None:
        self.stopped: Stopped | None = None
        self._recorder, self._imports = recorder, imports
        self._memory_bytes, self._import_seconds = memory_bytes, import_seconds
        self._seconds = self._processor_left = 0.0
        self._deadline: float | None = None
        self._raise_at = 0.0
        self._output_start: int | None = None
        self._queued = platform_calls.seconds_queued()
        self._queued_outside_imports = self._queued_in_imports = self._imported = self._imported_at_start = 0.0
        self._stops_imports = False
        self._kill: tuple[float, int] | None = None
        self._kill_lock = _thread.allocate_lock()
        imports.listeners.append(self._importing)
        platform_calls.after_fork(self._leave_fork_alone)
        platform_calls.on_interrupt(self._interrupted)
        _thread.start_new_thread(self._watch, ())

    def limit(self, seconds: float) -> "Watchdog":
        self._seconds = seconds
        return self

    def __enter__(self) -> None:
        self.stopped = self._output_start = None
        self._stops_imports = False
        self._imported_at_start, self._processor_left = self._imported, self._seconds
        self._deadline = self._clock() + 2 * self._seconds + 0.5
        platform_calls.interrupt_after_cpu(self._seconds)

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.disarm()

    def disarm(self) -> None:
        self._deadline = None
        platform_calls.interrupt_after_cpu(0)

    def kill_after(self, seconds: float, log: int) -> None:
        """The last resort, for C code that never looks at signals. The stack is written to the descriptor `log`."""
        self._kill = self._clock() + seconds, log
        self._schedule_kill(False)

    def cancel_kill(self) -> None:
        with self._kill_lock:
            if self._kill:
                self._kill = None
                faulthandler.cancel_dump_traceback_later()

    def _schedule_kill(self, is_importing: bool) -> None:
        with self._kill_lock:
            if self._kill:
                left = max(_TICK, self._kill[0] - self._clock()) + is_importing * 2 * self._import_seconds
                faulthandler.dump_traceback_later(left, file=self._kill[1], exit=True)

    def _leave_fork_alone(self) -> None:
        """A fork has none of our threads, and faulthandler would wait for its own for ever."""
        self._deadline = self._kill = None
        self._kill_lock = _thread.allocate_lock()

    def _clock(self) -> float:
        """The wall clock, which stands still during imports and in the queue for a processor."""
        return monotonic() - self._imports.seconds - self._queued_outside_imports

    def _importing(self, begins: bool) -> None:
        if not begins:
            self._count_imports()
        if self._deadline is not None and begins:
            self._processor_left = platform_calls.interrupt_after_cpu(self._import_seconds) or self._seconds
        elif self._deadline is not None:
            platform_calls.interrupt_after_cpu(self._processor_left)
        self._schedule_kill(begins)

    def _count_imports(self) -> None:
        self._imported = self._imports.seconds - self._queued_in_imports

    def _imports_are_overdue(self) -> bool:
        self._count_imports()
        if self._imported - self._imported_at_start > self._import_seconds:
            self._trip("timeout", f"Still importing after {self._import_seconds:.3g} s, so it was stopped")
            self._stops_imports = True
        return self._stops_imports

    def _trip(self, kind: FailureKind, message: str) -> None:
        if self.stopped is None:
            traced = self._recorder.recording.reached
            self._raise_at = monotonic() + (_GRACE if traced else 0)
            self.stopped, self._stops_imports = Stopped(kind, message), kind != "timeout"
            if traced:
                self._recorder.stop_soon(self.stopped)

    def _time_is_up(self) -> None:
        self._trip("timeout", f"Still running after {self._seconds:.3g} s, so it was stopped")

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if self._deadline is None or (self._imports.under_way and not self._imports_are_overdue()):
            return
        if self.stopped is None and self._recorder.on and self._recorder.overhead > self._seconds / 4:
            return  # The time went into recording, which is bounded. The thread's deadline allows for that.
        self._time_is_up()
        if self.stopped and monotonic() >= self._raise_at and not _inside_watchdog(frame):
            raise self.stopped.with_traceback(None)

    def _watch(self) -> None:
        while True:
            sleep(_TICK)
            self._count_queueing()
            platform_calls.poll_cpu_timer()
            deadline = self._deadline
            if deadline is None:
                continue
            if self._imports.under_way:
                self._imports_are_overdue()
            if not self._imports.under_way and self._clock() > deadline + self._recorder.overhead:
                self._time_is_up()
            elif platform_calls.resident_bytes() > self._memory_bytes:
                self._trip("memory", f"Used more than {self._memory_bytes >> 20:,} MB of memory, so it was stopped")
            elif self._output_growth() > MAX_OUTPUT_BYTES:
                self._trip("output", f"Printed more than {MAX_OUTPUT_BYTES >> 20} MB, so it was stopped")
            if self.stopped and self._deadline == deadline and monotonic() >= self._raise_at:
                platform_calls.interrupt_main_thread()

    def _count_queueing(self) -> None:
        before, self._queued = self._queued, max(self._queued, platform_calls.seconds_queued())
        if self._imports.under_way:
            self._queued_in_imports += self._queued - before
        else:
            self._queued_outside_imports += self._queued - before
        if self._queued // _KILL_SLACK > before // _KILL_SLACK:
            self._schedule_kill(bool(self._imports.under_way))

    def _output_growth(self) -> int:
        try:
            size = os.fstat(1).st_size + os.fstat(2).st_size
        except OSError:
            return 0
        if self._output_start is None:
            self._output_start = size
        return size - self._output_start


def _inside_watchdog(frame: FrameType | None) -> bool:
    """An exception there would leave the timer armed."""
    return frame is not None and frame.f_code.co_filename in (__file__, platform_calls.__file__, import_clock.__file__)
