"""The server's calls that differ between POSIX and Windows."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

_SECONDS_FOR_A_COMMAND = 30


def own_process_group() -> dict[str, Any]:
    """Arguments that give a child a group of its own, so that it can be ended with all that it started."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


class _Process(Protocol):
    @property
    def pid(self) -> int: ...

    def kill(self) -> None: ...


def kill_group(process: _Process) -> None:
    """On Windows, what a probe has started is in its job object, and ends with it. A number may be another's by now."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def output_of(command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Of a short command. Raises OSError or SubprocessError."""
    printed: bytes = subprocess.check_output(
        command,
        cwd=folder,
        env=environment or {**os.environ, "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=_SECONDS_FOR_A_COMMAND,
        **own_process_group(),
    )
    return printed.decode("utf-8", "surrogateescape")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def seconds_queued(pid: int) -> float:
    """How long a process has waited for a processor so far. 0 where it cannot be known."""
    with contextlib.suppress(OSError, IndexError, ValueError), open(f"/proc/{pid}/schedstat") as file:
        return int(file.read().split()[1]) / 1e9
    return 0.0


def describe_exit(status: int) -> str:
    with contextlib.suppress(ValueError):
        if status < 0:
            return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}"
