"""Has a warm process fork a run's probes. Whatever goes wrong there, the probe can still start cold."""

import asyncio
import contextlib
import json
import os
import signal
import socket
from collections.abc import Mapping, Sequence
from typing import IO

from assertdebug.values.warmth import Warmth
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.warm_address import WarmAddress
from assertdebug_probe.protocol.set_up import SetUp
from assertdebug_probe.protocol.warm import Lesson, WarmRequest

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_LEAST_SECONDS_WORTH_LEARNING = 0.02


class Forked:
    """It has what is needed of `asyncio.subprocess.Process`."""

    def __init__(self, pid: int, control: _Streams, incoming: _Streams, outgoing: _Streams) -> None:
        self.pid, self.stdout, self.stdin = pid, incoming[0], outgoing[1]
        self._writers = control[1], incoming[1], outgoing[1]
        self._ending = asyncio.ensure_future(_number(control[0]))

    @property
    def returncode(self) -> int | None:
        return self._ending.result() if self._ending.done() else None

    async def wait(self) -> None:
        await asyncio.wait([self._ending])

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def close(self) -> None:
        for writer in self._writers:
            writer.transport.abort()


class WarmProcesses:
    """For one run. `unsaved` are the user's texts that stand in for files."""

    def __init__(self, warmth: Warmth, unsaved: Mapping[str, str]) -> None:
        self._warmth, self._unsaved = warmth, unsaved
        self._readying: dict[WarmAddress, asyncio.Future[None]] = {}

    def _address(self, python: Interpreter, setup: SetUp) -> WarmAddress:
        programs = {case["location"][0] if "command" in case and case["location"] else "" for case in setup["cases"]}
        program = programs.pop() if len(programs) == 1 and not setup["tests"]["search"] else ""
        return WarmAddress(self._warmth, python, setup["root"], program)

    async def fork(
        self, python: Interpreter, setup: SetUp, environment: Mapping[str, str], output: IO[bytes], limit: int
    ) -> Forked | None:
        """`limit` is the length of the longest line that it may send."""
        address = self._address(python, setup)
        request: WarmRequest = {"request": "fork", "environment": environment, "sources": list(setup["sources"])}
        with contextlib.suppress(OSError, asyncio.TimeoutError), contextlib.ExitStack() as on_error:
            if address not in self._readying:
                self._readying[address] = asyncio.ensure_future(self._ready(address, bool(setup["tests"]["pytest"])))
            await asyncio.wait_for(asyncio.shield(self._readying[address]), setup["import_seconds"])
            # One pair for each direction: a process that dies with input unread would reset a shared one.
            pairs = [[on_error.enter_context(end) for end in socket.socketpair()] for _ in range(2)]
            (to_it, its_input), (from_it, its_output) = pairs
            with its_input, its_output:
                control = await _ask(address, request, [its_input.fileno(), its_output.fileno(), output.fileno()])
            on_error.callback(control[1].transport.abort)
            if (pid := await asyncio.wait_for(_number(control[0]), setup["import_seconds"])) > 0:
                incoming = await asyncio.open_unix_connection(sock=from_it, limit=limit)
                on_error.callback(incoming[1].transport.abort)
                forked = Forked(pid, control, incoming, await asyncio.open_unix_connection(sock=to_it))
                on_error.pop_all()
                return forked
        return None

    async def _ready(self, address: WarmAddress, for_tests: bool) -> None:
        if self._warmth.outlives_runs:
            with contextlib.suppress(OSError):
                reader, writer = await _ask(address, {"request": "check", "unsaved": self._unsaved})
                with contextlib.closing(writer):
                    await reader.readline()
        address.start(for_tests)

    async def teach(self, python: Interpreter, setup: SetUp, lesson: Lesson) -> None:
        if lesson["seconds"] >= _LEAST_SECONDS_WORTH_LEARNING or self._warmth.outlives_runs:
            unsaved = self._unsaved if self._warmth.outlives_runs else None
            with contextlib.suppress(OSError):
                request: WarmRequest = {"request": "learn", "lesson": lesson, "unsaved": unsaved}
                (await _ask(self._address(python, setup), request))[1].close()


async def _ask(address: WarmAddress, request: WarmRequest, descriptors: Sequence[int] = ()) -> _Streams:
    reader, writer = await asyncio.open_unix_connection(sock=address.connect(descriptors))
    writer.write(json.dumps(request).encode() + b"\n")
    return reader, writer


async def _number(reader: asyncio.StreamReader) -> int:
    """0 if none comes."""
    with contextlib.suppress(OSError, ValueError):
        return int(await reader.readline())
    return 0
