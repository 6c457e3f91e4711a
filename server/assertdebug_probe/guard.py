"""Keeps edited and generated code from changing files, using the network or starting programs."""

import os
import sys
from collections.abc import Callable
from typing import Any

from assertdebug_probe import landlock, system
from assertdebug_probe.wire import Json

MAX_FILE_BYTES = 1 << 30
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC

# For each event, the positions of the paths that it changes, each with that of its dir_fd.
_CHANGES_AN_ENTRY = {
    "os.remove": [(0, 1)],
    "os.rmdir": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.symlink": [(1, 2)],
}
_CHANGES_A_FILE = {
    "os.truncate": None,
    "os.chmod": 2,
    "os.chown": 3,
    "os.utime": 3,
    "os.chflags": None,
    "os.setxattr": None,
    "os.removexattr": None,
}
_PROGRAM_EVENTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile", "os.fork"),
    *("os.forkpty", "_winapi.CreateProcess"),
)
_ADDRESS_EVENTS = ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg")
_LOOKUP_EVENTS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")

Check = Callable[[str, tuple[Any, ...]], None]


class Blocked(PermissionError):
    """The guard refused an action."""


class Guard:
    """`blocked` keeps the first refusal, because the code may swallow the exception."""

    def __init__(self) -> None:
        self.blocked = ""
        self.has_landlock = False
        self._writable: tuple[str, ...] = ()
        self._debugger_port: int | None = None

    def install(self, rules: Json, scratch: str, memory_bytes: int, debugger_port: int | None) -> None:
        """For the rest of the process. Call it before any thread starts."""
        folders = [os.path.realpath(path) for path in (scratch, os.devnull, *rules["write"])]
        self._writable = tuple(os.path.join(os.path.normcase(path), "") for path in folders)
        self._debugger_port = debugger_port
        system.cap_resources(memory_bytes, MAX_FILE_BYTES)
        if system.LINUX:
            # Locks of `multiprocessing` live in /dev/shm.
            writable = [*folders, "/dev/shm"]
            self.has_landlock = landlock.restrict(writable, rules["network"], rules["programs"], debugger_port)
        checks: dict[str, Check] = {"open": self._open, "os.mkdir": self._mkdir, "sqlite3.connect": self._database}
        checks |= dict.fromkeys(_CHANGES_AN_ENTRY, self._entry) | dict.fromkeys(_CHANGES_A_FILE, self._file)
        if not rules["network"]:
            checks |= dict.fromkeys(_ADDRESS_EVENTS, self._address) | dict.fromkeys(_LOOKUP_EVENTS, self._lookup)
        if not rules["programs"]:
            checks |= dict.fromkeys(_PROGRAM_EVENTS, self._program)
            checks |= dict.fromkeys(("os.kill", "os.killpg"), self._signal)
        self._cover_unaudited_calls(rules["programs"])

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks:
                checks[event](event, arguments)

        sys.addaudithook(audit)

    def _cover_unaudited_calls(self, programs: bool) -> None:
        if os.name == "posix" and not programs:
            import _posixsubprocess

            # `multiprocessing` starts programs through this.
            _posixsubprocess.fork_exec = lambda command, *_: self._program("fork_exec", (command,))  # type: ignore[assignment]

    def _refuse(self, action: str, setting: str) -> None:
        message = f"{action[:200]} (the setting {setting} allows it)"
        self.blocked = self.blocked or message
        raise Blocked(f"The guard refused to {message}")

    def _check_path(self, path: Any, folder: int | None = None, follow: bool = True) -> None:
        name = system.path_of_descriptor(path) if isinstance(path, int) else os.fsdecode(path)
        if name is None:
            return
        if folder is not None and folder >= 0:
            name = os.path.join(system.path_of_descriptor(folder) or os.sep, name)
        parent, last = os.path.split(name)
        real = os.path.realpath(name) if follow or last in ("", "..") else os.path.join(os.path.realpath(parent), last)
        if not os.path.join(os.path.normcase(real), "").startswith(self._writable):
            self._refuse(f"change {real}", "allow-write")

    def _open(self, event: str, arguments: tuple[Any, ...]) -> None:
        path, _, flags = arguments
        if flags & _WRITE_FLAGS and not isinstance(path, int) and path not in ("/dev/stdout", "/dev/stderr"):
            self._check_path(path)

    def _mkdir(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not os.path.isdir(arguments[0]):
            self._check_path(arguments[0], arguments[2])

    def _database(self, event: str, arguments: tuple[Any, ...]) -> None:
        name, _, options = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")
        if name not in ("", ":memory:") and "mode=memory" not in options and "mode=ro" not in options:
            self._check_path(name)

    def _entry(self, event: str, arguments: tuple[Any, ...]) -> None:
        for path, folder in _CHANGES_AN_ENTRY[event]:
            self._check_path(arguments[path], arguments[folder], follow=False)

    def _file(self, event: str, arguments: tuple[Any, ...]) -> None:
        folder = _CHANGES_A_FILE[event]
        self._check_path(arguments[0], None if folder is None else arguments[folder])

    def _address(self, event: str, arguments: tuple[Any, ...]) -> None:
        address = arguments[1]
        # Windows builds `socketpair`, which asyncio needs, from a loopback connection.
        in_socketpair = sys._getframe(2).f_code.co_name in ("socketpair", "_fallback_socketpair")
        if address not in (None, ("127.0.0.1", self._debugger_port)) and not in_socketpair:
            self._refuse(f"use the network address {address!r}", "allow-network")

    def _lookup(self, event: str, arguments: tuple[Any, ...]) -> None:
        if arguments[0] not in (None, "", "localhost", "127.0.0.1", "::1"):
            self._refuse(f"look up the host {arguments[0]!r}", "allow-network")

    def _program(self, event: str, arguments: tuple[Any, ...]) -> None:
        self._refuse(f"start the program {arguments[0]!r}" if arguments else "fork a process", "allow-programs")

    def _signal(self, event: str, arguments: tuple[Any, ...]) -> None:
        if arguments[0] != os.getpid():
            self._refuse(f"signal the process {arguments[0]}", "allow-programs")
