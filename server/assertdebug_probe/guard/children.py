"""Notices programs and forks. A program may read the files on disk, and never see an overlay."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from assertdebug_probe.host.marks import Marks
from assertdebug_probe.host.unpatched import os
from assertdebug_probe.protocol.scratch_files import FORKED, STARTED_PROGRAM

FORK_EXEC = "_posixsubprocess.fork_exec"
PROGRAM_EVENTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile"),
    *("_winapi.CreateProcess", FORK_EXEC),
)
FORK_EVENTS = ("os.fork", "os.forkpty")
_EVENTS = frozenset((*PROGRAM_EVENTS, *FORK_EVENTS, "socket.connect"))
_RUN_HELPERS = ("platform", "uuid", "ctypes.util")
# None of these runs Python code of the project. Of any other program, a shell included, that is not known.
_PLAIN_TOOLS = frozenset(
    {
        "cat",
        "date",
        "echo",
        "false",
        "fc-list",
        "git",
        "hostname",
        "id",
        "ls",
        "lscpu",
        "nproc",
        "sleep",
        "stty",
        "tput",
    }
    | {"true", "uname", "which", "whoami"}
)
_START_PROGRAMS = ("subprocess", "os", "assertdebug_probe.children.inviting", __name__)


def notice_children(marks: Marks) -> list[Callable[[], None]]:
    """Call it before the guard is installed, so that an attempt counts also where it is refused.

    What is added to the list that it returns hears of each child.
    """
    listeners: list[Callable[[], None]] = []

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        for listener in listeners if event != "socket.connect" else ():
            listener()
        caller = _calling_module(sys._getframe(1))
        if event in FORK_EVENTS:
            marks.set(FORKED)
        elif event == "socket.connect":
            if caller == "multiprocessing.forkserver":
                marks.set(STARTED_PROGRAM)
        elif caller not in _RUN_HELPERS and not _is_a_plain_tool(event, arguments):
            marks.set(STARTED_PROGRAM)

    sys.addaudithook(audit)
    if os.name == "posix":
        _audit_fork_exec()
    return listeners


def _is_a_plain_tool(event: str, arguments: tuple[Any, ...]) -> bool:
    program = arguments[0] if arguments and event != "os.system" else None
    if program is None and event in ("subprocess.Popen", "_winapi.CreateProcess"):  # Windows has a command line.
        program = str(arguments[1]).partition(" ")[0]
    name = os.path.basename(os.fsdecode(program)) if isinstance(program, str | bytes) else ""
    return name.removesuffix(".exe") in _PLAIN_TOOLS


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
