"""Cancels work that never yields to the event loop, so that the budget and Ctrl+C hold for any input."""

import _thread
import asyncio
import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_PATIENCE_SECONDS = 0.25
_SIGNAL: int = getattr(signal, "SIGUSR1", None) or getattr(signal, "SIGBREAK")  # noqa: B009
_ASYNCIO_FOLDER = os.path.dirname(asyncio.__file__)


@contextlib.contextmanager
def preempting(should_stop: Callable[[], bool]) -> Iterator[None]:
    """Once `should_stop`, a task that keeps the loop to itself gets a CancelledError wherever it is."""
    if threading.current_thread() is not threading.main_thread():
        yield  # Only that thread can be interrupted.
        return
    loop, ended, answered = asyncio.get_running_loop(), threading.Event(), threading.Event()

    def watch() -> None:
        while not ended.wait(_PATIENCE_SECONDS / 2):
            if should_stop():
                answered.clear()
                loop.call_soon_threadsafe(answered.set)
                if not answered.wait(_PATIENCE_SECONDS):
                    _thread.interrupt_main(signal.Signals(_SIGNAL))

    def interrupt(number: int, frame: FrameType | None) -> None:
        is_in_the_loop = frame is None or frame.f_code.co_filename.startswith(_ASYNCIO_FOLDER)
        if not (answered.is_set() or ended.is_set() or is_in_the_loop) and asyncio.current_task(loop):
            raise asyncio.CancelledError

    previous, watcher = signal.signal(_SIGNAL, interrupt), threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        answered.set()
        watcher.join()
        signal.signal(_SIGNAL, previous)
