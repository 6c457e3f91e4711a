"""Calls a function of ours in another process, so that a hang or a crash costs only that call."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from assertdebug.values.errors import RunError
from assertdebug.workspace.system import describe_exit, kill_group, own_process_group

T = TypeVar("T")


class CallLost(Exception):
    """The call hung, raised what it should not, or its process died."""


def run_own_command(arguments: Sequence[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    """Runs `assertdebug` as a user would, from `folder`."""
    command = [sys.executable, "-m", "assertdebug", *arguments]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")


class Isolated:
    """A process that serves one call after another. It is replaced after a lost call, and ends when its parent does."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closed = False
        self._lock = threading.Lock()

    def call(self, function: Callable[[], T], timeout: float) -> T:
        """`function` and its result travel by pickle. A RunError is raised again here."""
        process = self._started()
        assert process.stdin
        with contextlib.suppress(OSError, ValueError):
            pickle.dump(function, process.stdin)
            process.stdin.flush()
        try:
            reply = self._replies.get(timeout=timeout)
        except queue.Empty:
            self._stop()
            raise CallLost(f"It was stopped after {timeout:.0f} s.") from None
        if reply is None:
            self._stop()
            raise CallLost(f"Its process {describe_exit(process.returncode)}.")
        value, error = reply
        if error:
            raise error
        return cast(T, value)

    def close(self) -> None:
        """Any thread may call this. A call under way is lost."""
        self._closed = True
        self._stop()

    def _started(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise CallLost("The run was stopped.")
            if self._process is None:
                # The parent's path, and not the current folder: a user's module must not shadow one of ours.
                code = f"import sys; sys.path[:] = {[*filter(None, sys.path)]!r}; import {__name__} as m; m._serve()"
                self._process = subprocess.Popen(
                    [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **own_process_group()
                )
                self._replies = queue.SimpleQueue()
                threading.Thread(target=_read, args=(self._process.stdout, self._replies), daemon=True).start()
            return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                kill_group(process)
                process.wait()
                assert process.stdin
                with contextlib.suppress(OSError):
                    process.stdin.close()


def _read(stream: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Ends with None."""
    try:
        with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(stream))
    finally:
        messages.put(None)


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            _read(requests, calls)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while function := calls.get():
        pickle.dump(_outcome(function), replies)
        replies.flush()


def _outcome(function: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return function(), None
    except RunError as error:
        return None, error
    except Exception:
        return None, CallLost(traceback.format_exc(limit=-4))
