"""Keeps edited and generated code from changing files, using the network or starting programs."""

import contextlib
import re
import sys
from collections.abc import Callable
from typing import Any

from assertdebug_probe.guard import landlock, windows
from assertdebug_probe.guard.children import FORK_EVENTS, PROGRAM_EVENTS
from assertdebug_probe.guard.sqlite_attach import check_attachments
from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.unpatched import os
from assertdebug_probe.protocol.events import Refusal
from assertdebug_probe.protocol.set_up import GuardRules

MAX_FILE_BYTES = 1 << 30
_MAX_REFUSALS = 1000
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC | getattr(os, "O_TEMPORARY", 0)
_DEVICES = ("nul", r"\\.\nul", "con", "conout$") if os.name == "nt" else ("/dev/stdout", "/dev/stderr")
# Of Windows' CreateFile: the rights that only read, and the pipes that multiprocessing and asyncio make for themselves.
_READING_RIGHTS = 0x80000000 | 0x00120089
_OPEN_EXISTING = 3
_DELETE_ON_CLOSE = 0x04000000
_OWN_PIPES = (r"\\.\pipe\pyc-", r"\\.\pipe\python-pipe-")
_CHANGES_THE_REGISTRY = ("CreateKey", "DeleteKey", "DeleteValue", "SetValue", "LoadKey", "SaveKey", "ConnectRegistry")

# For each event, the positions of the paths that it changes, each with that of its dir_fd.
_CHANGES_AN_ENTRY = {
    "os.remove": [(0, 1)],
    "os.rmdir": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.symlink": [(1, 2)],
}
_WRITES_ITS_SECOND = ("_winapi.CopyFile2", "_winapi.CreateJunction")
_CHANGES_A_FILE = {
    "os.truncate": None,
    "os.chmod": 2,
    "os.chown": 3,
    "os.utime": 3,
    "os.chflags": None,
    "os.setxattr": None,
    "os.removexattr": None,
}
_ADDRESS_EVENTS = ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg")
_LOOKUP_EVENTS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")
_SOCK_STREAM = 1
_LOCALHOST = ("localhost", "127.0.0.1", "::1")
_DENIED_TO_LIBPQ = r'server at "([^"]+)"(?: \(([^)]+)\))?, port (\d+) failed: Permission denied'

Check = Callable[[str, tuple[Any, ...]], None]


class Blocked(PermissionError):
    """The guard refused an action."""

    refusal: Refusal


class Guard:
    """`refusals` keeps each distinct one in order, because the code may swallow the exception."""

    def __init__(self) -> None:
        self.refusals: dict[Refusal, None] = {}
        self._may_write = False
        self.has_landlock = False
        self._writable: tuple[str, ...] = ()
        self._addresses: set[tuple[str, int]] = set()
        self._refuses_network = False

    def install(self, rules: GuardRules, scratch: str, memory_bytes: int, debugger_port: int | None) -> None:
        """For the rest of the process. Call it before any thread starts."""
        folders = [os.path.realpath(path) for path in (scratch, os.devnull, *rules["write"])]
        self._writable = tuple(os.path.join(os.path.normcase(path), "") for path in folders)
        self._may_write, self._refuses_network = bool(rules["write"]), not rules["network"]
        for host, port in [*rules["connect"], *([("127.0.0.1", debugger_port)] if debugger_port else [])]:
            self._addresses.update((one, port) for one in (_LOCALHOST if host == "localhost" else [host]))
            if host in _LOCALHOST:
                self._addresses.add(("localhost", port))
        platform_calls.cap_resources(memory_bytes, MAX_FILE_BYTES, rules["programs"])
        if platform_calls.LINUX:
            # Locks of `multiprocessing` live in /dev/shm.
            writable, ports = [*folders, "/dev/shm"], {port for _, port in self._addresses}
            self.has_landlock = landlock.restrict(writable, rules["network"], rules["programs"], ports)
        checks: dict[str, Check] = {"open": self._open, "os.mkdir": self._mkdir, "sqlite3.connect": self._database}
        checks |= dict.fromkeys(_CHANGES_AN_ENTRY, self._entry) | dict.fromkeys(_CHANGES_A_FILE, self._file)
        if not rules["network"]:
            checks |= dict.fromkeys(_ADDRESS_EVENTS, self._address) | dict.fromkeys(_LOOKUP_EVENTS, self._lookup)
        if not rules["programs"]:
            checks |= dict.fromkeys((*PROGRAM_EVENTS, *FORK_EVENTS), self._program)
            checks |= dict.fromkeys(("os.kill", "os.killpg"), self._signal)
        if os.name == "nt":
            checks |= self._checks_for_windows(rules)
        check_attachments(self._attachment)

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks:
                checks[event](event, arguments)

        sys.addaudithook(audit)

    def _checks_for_windows(self, rules: GuardRules) -> dict[str, Check]:
        checks: dict[str, Check] = {"_winapi.CreateFile": self._create_file}
        checks |= dict.fromkeys(_WRITES_ITS_SECOND, lambda _, arguments: self._check_path(arguments[1]))
        if not rules["network"]:
            windows.audit_overlapped_calls()
            checks[windows.CONNECT] = lambda _, arguments: self._check_connection(*arguments[0][:2])
            checks[windows.SEND] = lambda _, arguments: self._refuse_address(arguments[0])
        if not rules["programs"]:
            refuse = self._refuse
            checks["_winapi.TerminateProcess"] = lambda *_: refuse("end a process", "allow-programs")
            for name in _CHANGES_THE_REGISTRY:
                checks[f"winreg.{name}"] = lambda *_: refuse("change the registry", "allow-programs")
        return checks

    def take_refusals(self) -> list[Refusal]:
        refusals, self.refusals = self.refusals, {}
        return list(refusals)

    def explained(self, error: BaseException) -> BaseException:
        """Where Landlock has refused PostgreSQL's C client, only the error's text tells. It becomes a refusal."""
        if self.has_landlock and self._refuses_network and type(error).__name__ == "OperationalError":
            with contextlib.suppress(Exception):
                for name, number, port in re.findall(_DENIED_TO_LIBPQ, str(error))[:1]:
                    refusal = self._refusal(_connecting(number or name, port), "allow-connect")
                    return refusal.with_traceback(error.__traceback__)
        return error

    def _refuse(self, action: str, setting: str) -> None:
        raise self._refusal(action, setting)

    def _refusal(self, action: str, setting: str) -> Blocked:
        action = action[:200]
        error = Blocked(f"The guard refused to {action} (the setting {setting} would allow it)")
        error.refusal = action, setting
        is_flood = len(self.refusals) >= _MAX_REFUSALS
        self.refusals[("do more things than can be listed", setting) if is_flood else error.refusal] = None
        return error

    def _check_path(self, path: Any, folder: int | None = None, follow: bool = True) -> None:
        name = platform_calls.path_of_descriptor(path) if isinstance(path, int) else os.fsdecode(path)
        if name is None:
            return
        if folder is not None and folder >= 0:
            name = os.path.join(platform_calls.path_of_descriptor(folder) or os.sep, name)
        parent, last = os.path.split(name)
        real = os.path.realpath(name) if follow or last in ("", "..") else os.path.join(os.path.realpath(parent), last)
        if not os.path.join(os.path.normcase(real), "").startswith(self._writable):
            self._refuse(f"change {real}", "allow-write")

    def _open(self, event: str, arguments: tuple[Any, ...]) -> None:
        path, _, flags = arguments
        if flags & _WRITE_FLAGS and not isinstance(path, int) and os.path.normcase(os.fsdecode(path)) not in _DEVICES:
            self._check_path(path)

    def _create_file(self, event: str, arguments: tuple[Any, ...]) -> None:
        path, rights, _, disposition, flags = arguments
        only_reads = not rights & ~_READING_RIGHTS and disposition == _OPEN_EXISTING and not flags & _DELETE_ON_CLOSE
        if not (only_reads or path.startswith(_OWN_PIPES)):
            self._open(event, (path, "w", os.O_WRONLY))

    def _mkdir(self, event: str, arguments: tuple[Any, ...]) -> None:
        try:
            os.stat(arguments[0], dir_fd=None if arguments[2] in (None, -1) else arguments[2])
        except OSError:
            self._check_path(arguments[0], arguments[2])

    def _database(self, event: str, arguments: tuple[Any, ...]) -> None:
        name, _, options = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")
        if name not in ("", ":memory:") and "mode=memory" not in options and "mode=ro" not in options:
            self._check_path(name)

    def _attachment(self, name: str | None) -> None:
        if name is not None:
            self._database("", (name,))
        elif not self.has_landlock and not self._may_write:
            self._refuse("attach a database whose name is not spelt out in the SQL", "allow-write")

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
        if address is None or in_socketpair:
            return
        is_tcp = isinstance(address, tuple) and len(address) > 1 and arguments[0].type == _SOCK_STREAM
        if event != "socket.connect" or not is_tcp:
            self._refuse_address(address)
        self._check_connection(*address[:2])

    def _refuse_address(self, address: object) -> None:
        self._refuse(f"use the network address {address!r}", "allow-network")

    def _lookup(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.getaddrinfo" and arguments[0] not in _LOCALHOST and _can_be_listed(arguments[0]):
            self._check_connection(*arguments[:2])
        elif arguments[0] not in (None, "", *_LOCALHOST):
            self._refuse(f"look up the host {arguments[0]!r}", "allow-network")

    def _check_connection(self, host: Any, port: Any) -> None:
        if (host, port) not in self._addresses:
            self._refuse(_connecting(host, port), "allow-connect" if _can_be_listed(host) else "allow-network")

    def _program(self, event: str, arguments: tuple[Any, ...]) -> None:
        self._refuse(f"start the program {arguments[0]!r}" if arguments else "fork a process", "allow-programs")

    def _signal(self, event: str, arguments: tuple[Any, ...]) -> None:
        if arguments[0] != os.getpid():
            self._refuse(f"signal the process {arguments[0]}", "allow-programs")


def _connecting(host: object, port: object) -> str:
    return f"connect to [{host}]:{port}" if ":" in str(host) else f"connect to {host}:{port}"


def _can_be_listed(host: object) -> bool:
    return bool(re.fullmatch(r"localhost|[0-9.]+|.*:.*", str(host)))
