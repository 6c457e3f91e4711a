"""Answers the server. An import cannot be undone, so a fork tries each lesson, and takes over if it holds."""

import contextlib
import gc
import json
import mmap
import os
import select
import signal
import socket
import struct
import sys
from typing import NamedTuple

from assertdebug_probe.load.lessons import file_of
from assertdebug_probe.protocol.warm import IDLE_SECONDS, Fork, Learn, WarmRequest
from assertdebug_probe.warm.forks import Forks, become_a_probe
from assertdebug_probe.warm.freshness import Freshness
from assertdebug_probe.warm.preloading import preload

_MAX_UNFIT_PACKAGES = 6
_SECONDS_FOR_A_REQUEST = 5.0
_SUCCESS = -1


class _Attempt(NamedTuple):
    """`ended` can be read once the fork has got through or has died. `position` is that of its last module."""

    learn: Learn
    pid: int
    ended: int
    position: mmap.mmap


class WarmParent:
    """Its owner holds the other end of the lifeline, which therefore closes however the owner ends."""

    def __init__(self, listener: int, lifeline: int, root: str) -> None:
        self._listener: socket.socket | None = socket.socket(fileno=listener)
        self._lifeline, self._root = lifeline, root
        self._environment = dict(os.environ)
        self._forks, self._freshness = Forks(), Freshness(root)
        self._waiting: list[Learn] = []
        self._attempt: _Attempt | None = None
        self._unfit: set[str] = set()
        self._loaded: set[str] = set()
        for descriptor in (listener, lifeline):
            os.set_inheritable(descriptor, False)

    def serve(self) -> None:
        """Returns only in a fork that is to be a probe."""
        while self._listener or self._forks:
            if self._listener and self._waiting and not self._attempt:
                self._try(self._waiting.pop(0))
                continue
            seconds = self._forks.seconds_to_wait if self._forks else IDLE_SECONDS
            readable = select.select([*self._news(), self._forks.bell, *self._forks.clients], [], [], seconds)[0]
            is_idle = not (readable or self._forks)
            self._forks.attend(readable)
            if self._lifeline in readable or is_idle:
                self._retire()
            elif self._attempt and self._attempt.ended in readable:
                self._conclude(self._attempt)
            elif self._listener and self._listener in readable and self._answer(self._listener.accept()[0]):
                return
        os._exit(0)

    def _news(self) -> list[int | socket.socket]:
        """Forks wait for a lesson, as they would for their own imports. Once one has failed, they wait no more."""
        if not self._listener:
            return []
        if not self._attempt:
            return [self._lifeline, self._listener]
        return [self._lifeline, self._attempt.ended, *([self._listener] if self._unfit else [])]

    def _retire(self) -> None:
        """It stays only to see its children out."""
        if self._listener:
            self._listener.close()
        if self._attempt:
            with contextlib.suppress(OSError):
                os.kill(self._attempt.pid, signal.SIGKILL)
        self._listener = self._attempt = None

    def _answer(self, client: socket.socket) -> bool:
        """Whether this is now a probe."""
        request, streams = _read(client)
        if request and request["request"] == "fork" and self._loaded.isdisjoint(request["sources"]):
            return self._fork(client, request, streams)
        if request and request["request"] == "learn":
            lesson, is_worth_it = request["lesson"], len(self._unfit) < _MAX_UNFIT_PACKAGES
            lesson["modules"] = [one for one in lesson["modules"] if is_worth_it and _package(one) not in self._unfit]
            self._waiting.append(request)
        elif request and request["request"] == "check":
            if self._freshness.holds(request["unsaved"]):
                with contextlib.suppress(OSError):
                    client.sendall(b"\n")
            else:
                self._retire()
        for descriptor in (client.detach(), *streams):
            os.close(descriptor)
        return False

    def _fork(self, client: socket.socket, request: Fork, streams: list[int]) -> bool:
        if self._forks.fork(client):
            for descriptor in streams:
                os.close(descriptor)
            return False
        assert self._listener
        for descriptor in (self._listener.detach(), self._lifeline, *([self._attempt.ended] if self._attempt else [])):
            os.close(descriptor)
        become_a_probe(streams, request["environment"], self._environment)
        return True

    def _try(self, learn: Learn) -> None:
        modules = learn["lesson"]["modules"]
        modules = learn["lesson"]["modules"] = [one for one in modules if one[0] not in sys.modules]
        if not modules:
            self._note(learn)
            return
        position, (ended, ending) = mmap.mmap(-1, 8), os.pipe()
        if pid := self._forks.fork(None):
            os.close(ending)
            self._attempt = _Attempt(learn, pid, ended, position)
            return
        os.close(ended)
        try:
            signal.alarm(int(10 + 5 * learn["lesson"]["seconds"]))
            preload(learn["lesson"], self._root, lambda at: struct.pack_into("q", position, 0, at))
            signal.alarm(0)
        except BaseException:
            os._exit(1)
        struct.pack_into("q", position, 0, _SUCCESS)
        os.close(ending)
        self._forks = Forks()
        self._note(learn)

    def _note(self, learn: Learn) -> None:
        files = filter(None, map(file_of, list(sys.modules.values())))
        folders: dict[str, str] = {}
        for folder, name in map(os.path.split, files):
            folders[folder] = folders.get(folder) or os.path.realpath(folder)
            self._loaded.add(os.path.join(folders[folder], name))
        if learn["unsaved"] is not None:
            self._freshness.note(learn["lesson"], learn["unsaved"])
        gc.freeze()  # Or each fork's first collection would copy every page.

    def _conclude(self, attempt: _Attempt) -> None:
        os.close(attempt.ended)
        self._attempt, (position,) = None, struct.unpack_from("q", attempt.position)
        if position == _SUCCESS:
            self._retire()
            return
        learn, modules = attempt.learn, attempt.learn["lesson"]["modules"]
        self._unfit.add(_package(modules[position]))
        rest = [one for one in modules[position:] if _package(one) not in self._unfit]
        parts = [modules[:position], rest if len(self._unfit) < _MAX_UNFIT_PACKAGES else []]
        self._waiting[:0] = [{**learn, "lesson": {**learn["lesson"], "modules": part}} for part in parts]


def _package(module: tuple[str, str | None]) -> str:
    return module[0].partition(".")[0]


def _read(client: socket.socket) -> tuple[WarmRequest | None, list[int]]:
    """None from another user, or from a client that has left."""
    streams: list[int] = []
    with contextlib.suppress(OSError, ValueError):
        _, user, _ = struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if user == os.geteuid():
            client.settimeout(_SECONDS_FOR_A_REQUEST)
            streams = socket.recv_fds(client, 1, 3)[1]
            with client.makefile("rb") as lines:
                return json.loads(lines.readline()), streams
    return None, streams
