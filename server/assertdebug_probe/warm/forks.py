"""The children of a warm process: makes probes of them, reports their ends, and ends those that nobody waits for."""

import contextlib
import os
import signal
import socket
import sys
import time
from collections.abc import Mapping, Sequence

_SECONDS_TO_END = 1.0


class Forks:
    def __init__(self) -> None:
        self._clients: dict[int, socket.socket | None] = {}
        self._deadlines: dict[int, float] = {}
        self.bell, self._clapper = socket.socketpair()
        """It can be read once a child has ended."""
        self._clapper.setblocking(False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._clapper.fileno(), warn_on_full_buffer=False)

    def __bool__(self) -> bool:
        return bool(self._clients)

    @property
    def clients(self) -> list[socket.socket]:
        """One can be read only once it has hung up."""
        return list(filter(None, self._clients.values()))

    @property
    def seconds_to_wait(self) -> float | None:
        return max(0.0, min(self._deadlines.values()) - time.monotonic()) if self._deadlines else None

    def fork(self, client: socket.socket | None) -> int:
        """In the child, this object is of no more use."""
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        if pid := os.fork():
            self._clients[pid] = client
            _tell(client, pid)
            return pid
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for line in filter(None, (client, self.bell, self._clapper, *self.clients)):
            line.close()
        return 0

    def attend(self, readable: Sequence[object]) -> None:
        if self.bell in readable:
            self.bell.recv(4096)
        for pid, client in list(self._clients.items()):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                _tell(client, os.waitstatus_to_exitcode(status))
                del self._clients[pid]
                self._deadlines.pop(pid, None)
            elif client in readable:  # It ends itself and its descendants, unless it is stuck.
                self._clients[pid], self._deadlines[pid] = None, time.monotonic() + _SECONDS_TO_END
            elif self._deadlines.get(pid, float("inf")) <= time.monotonic():
                del self._deadlines[pid]
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            if client and (ended or client in readable):
                client.close()


def _tell(client: socket.socket | None, number: int) -> None:
    if client:
        with contextlib.suppress(OSError):
            client.sendall(b"%d\n" % number)


def become_a_probe(streams: Sequence[int], environment: Mapping[str, str], inherited: Mapping[str, str]) -> None:
    """As if it had been started with those. What libraries have added to the `inherited` environment stays."""
    os.setsid()
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    for name in inherited.keys() - environment.keys():
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in environment.items() if inherited.get(name) != value})
    sys.dont_write_bytecode = False
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if numpy_random := sys.modules.get("numpy.random"):  # Python does that for its own generator.
        numpy_random.seed()
