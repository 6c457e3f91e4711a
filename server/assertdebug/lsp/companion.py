"""A second process of our own, and calls in both directions between it and its parent.

The companion lives until its standard input closes, so it also ends, and cleans up, when the parent is killed.
"""

import asyncio
import itertools
import json
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

Handlers = Mapping[str, Callable[..., Any]]

_HEADER_BYTES = 8
_CLEAN_UP_SECONDS = 20
_START = (
    "import importlib, json, sys; sys.path[:] = json.loads(sys.argv[1]); importlib.import_module(sys.argv[2]).main()"
)


class CompanionError(Exception):
    """The other side went away, or its handler failed."""


class Channel:
    """One end of the pipes. Both ends are our own code, so messages are pickled."""

    def __init__(
        self,
        read: Callable[[int], Awaitable[bytes]],
        write: Callable[[bytes], object],
        has_hung_up: Callable[[], bool] = bool,
    ) -> None:
        self.handlers: Handlers = {}
        self.has_hung_up = has_hung_up
        """It answers even while the event loop is kept busy."""
        self._read = read
        self._write = write
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._closed = False

    def tell(self, name: str, *arguments: object) -> None:
        self._send(("tell", 0, name, arguments))

    async def ask(self, name: str, *arguments: object) -> Any:
        if self._closed:
            raise CompanionError("the process has ended")
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._send(("ask", number, name, arguments))
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def listen(self) -> None:
        """Until the other side closes. Then cancels the handlers at work, and waits for them."""
        try:
            with suppress(EOFError, OSError):
                while True:
                    size = int.from_bytes(await self._read(_HEADER_BYTES), "big")
                    self._receive(*pickle.loads(await self._read(size)))
        finally:
            self._closed = True
            for task in self._answering:
                task.cancel()
            for future in self._waiting.values():
                if not future.done():
                    future.set_exception(CompanionError("the process has ended"))
            await asyncio.gather(*self._answering, return_exceptions=True)

    def _receive(self, kind: str, number: int, name: str, value: Any) -> None:
        if kind == "tell":
            self.handlers[name](*value)
        elif kind == "ask":
            task = asyncio.ensure_future(self._answer(number, name, value))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)
        elif (future := self._waiting.get(number)) and not future.done():
            if kind == "result":
                future.set_result(value)
            else:
                future.set_exception(CompanionError(value))

    async def _answer(self, number: int, name: str, arguments: tuple[object, ...]) -> None:
        try:
            self._send(("result", number, name, await self.handlers[name](*arguments)))
        except Exception as error:
            traceback.print_exc()
            self._send(("error", number, name, f"{type(error).__name__}: {error}"))

    def _send(self, message: tuple[str, int, str, object]) -> None:
        data = pickle.dumps(message)
        with suppress(OSError):  # `listen` hears of the other side's end.
            self._write(len(data).to_bytes(_HEADER_BYTES, "big") + data)


class Companion:
    """The parent's side."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._stdin = process.stdin
        self.is_loop_ending = False
        self.channel = Channel(process.stdout.readexactly, process.stdin.write)
        self._listening = asyncio.ensure_future(self._listen())

    @staticmethod
    async def start(module: str, descriptors: Sequence[int] = ()) -> "Companion":
        """Runs `module.main()` with our own import path. It inherits the descriptors."""
        flags = ["-I", "-S"] if sys.flags.no_site else ["-I"]
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, *flags, "-c", _START, json.dumps(sys.path), module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # An editor that kills our whole group must not stop the companion from ending its own children.
            start_new_session=True,
            pass_fds=descriptors,
        )
        return Companion(process)

    async def _listen(self) -> None:
        """Only the end of the event loop cancels it. A pipe that outlives the loop makes Windows' asyncio complain."""
        try:
            await self.channel.listen()
        except asyncio.CancelledError:
            self.is_loop_ending = True
            if not self.channel.handlers:  # It was never given work, so it has nothing to clean up.
                with suppress(ProcessLookupError):
                    self._process.kill()
            await self.stop()
            raise

    @property
    def alive(self) -> bool:
        return not self._listening.done()

    async def stop(self) -> None:
        self._stdin.close()
        try:
            await asyncio.wait_for(self._process.wait(), _CLEAN_UP_SECONDS)
        except asyncio.TimeoutError:
            self._process.kill()
            await self._process.wait()


def channel_to_parent() -> Channel:
    """The companion's side. Takes the standard streams away, so that no stray output or child can use them."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)

    hung_up = threading.Event()

    def read(size: int) -> bytes:
        data = incoming.read(size)
        if len(data) < size:
            hung_up.set()
            raise EOFError
        return data

    def write(data: bytes) -> None:
        outgoing.write(data)
        outgoing.flush()

    return Channel(lambda size: asyncio.to_thread(read, size), write, hung_up.is_set)
