"""Notices programs and forks. A program reads the files on disk, so it never sees an overlay."""

import os
import sys
from types import FrameType
from typing import Any

from assertdebug_probe.host.marks import Marks
from assertdebug_probe.protocol.scratch_files import FORKED, STARTED_PROGRAM

FORK_EXEC = "_posixsubprocess.fork_exec"
PROGRAM_EVENTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile"),
    *("_winapi.CreateProcess", FORK_EXEC),
)
FORK_EVENTS = ("os.fork", "os.forkpty")
_EVENTS = frozenset((*PROGRAM_EVENTS, *FORK_EVENTS, "socket.connect"))
_RUN_HELPERS = ("platform", "uuid", "ctypes.util")
_START_PROGRAMS = ("subprocess", "os", __name__)


def notice_children(marks: Marks) -> None:
    """Call it before the guard is installed, so that an attempt counts also where it is refused."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        caller = _calling_module(sys._getframe(1))
        if event in FORK_EVENTS:
            marks.set(FORKED)
        elif caller == "multiprocessing.forkserver" if event == "socket.connect" else caller not in _RUN_HELPERS:
            marks.set(STARTED_PROGRAM)

    sys.addaudithook(audit)
    if os.name == "posix":
        _audit_fork_exec()


def _calling_module(frame: FrameType | None) -> object:
    while frame and frame.f_globals.get("__name__") in _START_PROGRAMS:
        frame = frame.f_back
    return frame.f_globals.get("__name__") if frame else None


def _audit_fork_exec() -> None:
    """`multiprocessing` starts programs through this, which raises no event before Python 3.14."""
    import _posixsubprocess

    original: Any = _posixsubprocess.fork_exec

    def fork_exec(command: Any, *arguments: Any) -> Any:
        sys.audit(FORK_EXEC, command[0] if command else "")
        return original(command, *arguments)

    _posixsubprocess.fork_exec = fork_exec
