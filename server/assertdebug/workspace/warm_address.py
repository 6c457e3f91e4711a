"""Starts warm processes and finds them again. It imports little, so that one can start before the engine loads."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assertdebug.values.warmth import Warmth
from assertdebug.workspace import system
from assertdebug.workspace.environment import boot_script, environment_for
from assertdebug.workspace.interpreter import Interpreter
from assertdebug_probe.protocol.warm import WARM_OPTION, Learn, Lesson

_SECONDS_TO_END = 2.0
_FOR_WORKERS = ("assertdebug_probe.serving",)
_FOR_TESTS = ("assertdebug_probe.cases.doctests", "assertdebug_probe.cases.unittest_cases", "pytest")

_started: dict[str, list["subprocess.Popen[bytes]"]] = {}


@contextlib.contextmanager
def keeping_warm(outlives_runs: bool = False) -> Iterator[Warmth | None]:
    """None where a fork is not safe: on macOS, system libraries that a package has loaded do not survive one."""
    if sys.platform != "linux" or os.environ.get("ASSERTDEBUG_PORTABLE"):
        yield None
        return
    lifeline, held_end = os.pipe()
    warmth = Warmth(f"assertdebug-{os.urandom(12).hex()}", lifeline, outlives_runs)
    try:
        yield warmth
    finally:
        os.close(held_end)
        os.close(lifeline)
        for process in _started.pop(warmth.name, ()):
            try:
                process.wait(_SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                system.kill_group(process)
                process.wait()


@dataclass(frozen=True)
class WarmAddress:
    """A script has one of its own, by its `program`, so that it finds no library loaded that only the tests import."""

    warmth: Warmth
    python: Interpreter
    root: str
    program: str = ""

    @property
    def _socket_name(self) -> str:
        """In Linux's abstract namespace, so it goes with the process."""
        key = json.dumps([self.python.path, self.python.variables, self.root, self.program]).encode()
        return f"\0{self.warmth.name}-{zlib.crc32(key):x}-{zlib.adler32(key):x}"

    def start(self, for_tests: bool) -> None:
        """Unless one is there. Requests may be sent at once. Where it fails, probes start cold, and say why."""
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self._socket_name)
            listener.listen(socket.SOMAXCONN)
            descriptors = listener.fileno(), self.warmth.lifeline
            process = subprocess.Popen(
                [self.python.path, boot_script(), WARM_OPTION, *map(str, descriptors), self.root],
                cwd=self.root,
                env=environment_for(self.python, with_secrets=False),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,
            )
            _started.setdefault(self.warmth.name, []).append(process)
            # On the command line, the first failure should not wait for what only a search needs.
            guess = self._guess([*_FOR_WORKERS * (self.warmth.outlives_runs or not for_tests), *_FOR_TESTS * for_tests])
            learn: Learn = {"request": "learn", "lesson": guess, "unsaved": {} if self.warmth.outlives_runs else None}
            with self.connect() as line:
                line.sendall(json.dumps(learn).encode() + b"\n")

    def _guess(self, names: Sequence[str]) -> Lesson:
        folders = [self.root, *(os.path.join(self.root, name) for name in ("src", "lib"))]
        modules = [(name, None) for name in names]
        return {
            "modules": modules,
            "attempted": None,
            "environment": None,
            "changed": [],
            "folders": folders,
            "files": [],
            "seconds": 2,
        }

    def connect(self, descriptors: Sequence[int] = ()) -> socket.socket:
        """Ready for its request. Raises OSError."""
        with contextlib.ExitStack() as on_error:
            line = on_error.enter_context(socket.socket(socket.AF_UNIX))
            line.connect(self._socket_name)
            if struct.unpack("3i", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1] != os.geteuid():
                raise PermissionError("Another user has taken the address.")
            socket.send_fds(line, [b"\0"], descriptors)
            on_error.pop_all()
        return line
