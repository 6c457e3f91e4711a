"""One probe process: starts it, talks to it, and leaves nothing of it behind."""

import asyncio
import contextlib
import json
import os
import struct
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from assertdebug.values.errors import RunError
from assertdebug.workspace import system
from assertdebug.workspace.environment import boot_script, probe_environment
from assertdebug.workspace.interpreter import NEXT_STEP, Interpreter
from assertdebug.workspace.scratch import remove_stale_folders, scratch_folder, writing_scratch
from assertdebug.workspace.warm import Forked, WarmProcesses
from assertdebug_probe.protocol import MESSAGE_START
from assertdebug_probe.protocol.events import Event
from assertdebug_probe.protocol.requests import Message
from assertdebug_probe.protocol.scratch_files import MARKS, MARKS_LAYOUT
from assertdebug_probe.protocol.set_up import SetUp, Start
from assertdebug_probe.protocol.warm import Lesson

_MAX_MESSAGE_BYTES = 256 << 20


class Silent(Exception):
    """The probe said nothing in the time that it was given."""


class Marks(NamedTuple):
    progress: int
    importing: bool
    imports: int
    started_program: bool
    forked: bool


class Probe:
    def __init__(
        self,
        process: asyncio.subprocess.Process | Forked,
        scratch: Path,
        teach: Callable[[Lesson], Awaitable[None]] | None,
    ) -> None:
        self.scratch = scratch
        self._process, self._teach = process, teach

    def send(self, message: Start | Message) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self, seconds: float) -> Event | None:
        """None once the process has ended. Raises Silent."""
        assert self._process.stdout
        reading = asyncio.ensure_future(self._process.stdout.readline())
        deadline = time.monotonic() + seconds
        try:
            # A child that it forked may keep the pipe open, so the end of the process is looked for too.
            while not (await asyncio.wait([reading], timeout=min(0.25, max(0, deadline - time.monotonic()))))[0]:
                if self._process.returncode is not None:
                    return None
                if time.monotonic() >= deadline:
                    raise Silent
        finally:
            if reading.cancel():
                await asyncio.wait([reading])
        line = reading.result()
        if not line.endswith(b"\n"):
            return None
        _, marked, text = line.rpartition(MESSAGE_START)
        event = cast(Event, json.loads(text)) if marked else None
        if event and event["event"] == "imported" and self._teach:
            await self._teach(event["lesson"])
        return event or await self.receive(deadline - time.monotonic())

    def marks(self) -> Marks:
        with contextlib.suppress(OSError, struct.error):
            return Marks(*MARKS_LAYOUT.unpack((self.scratch / MARKS).read_bytes()))
        return Marks(0, False, 0, False, False)

    def seconds_queued(self) -> float:
        return system.seconds_queued(self._process.pid)

    async def exit_status(self) -> int:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        return self._process.returncode or 0

    def read(self, name: str, last_bytes: int = 20_000) -> str:
        """The end of a file in its scratch folder: "output" is what it printed."""
        with contextlib.suppress(OSError), (self.scratch / name).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - last_bytes))
            return file.read().decode("utf-8", "replace")
        return ""

    async def end(self) -> None:
        """Closing its input makes it end its own descendants, even those that left its group."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._process.wait(), 0.3)
        finally:
            system.kill_group(self._process)
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        (self._process if isinstance(self._process, Forked) else self._process._transport).close()  # type: ignore[attr-defined]


@contextlib.asynccontextmanager
async def start_probe(python: Interpreter, setup: SetUp, warm: WarmProcesses | None) -> AsyncIterator[Probe]:
    with scratch_folder() as scratch:
        with writing_scratch():
            (scratch / MARKS).write_bytes(bytes(MARKS_LAYOUT.size))
            (scratch / "output").touch()
            (scratch / "tmp").mkdir()
        process = await _spawn(python, setup, scratch, warm)
        probe = Probe(process, scratch, partial(warm.teach, python, setup) if warm else None)
        try:
            probe.send({"setup": setup, "scratch": str(scratch)})
            yield probe
        finally:
            await probe.end()


async def _spawn(
    python: Interpreter, setup: SetUp, scratch: Path, warm: WarmProcesses | None
) -> asyncio.subprocess.Process | Forked:
    environment = probe_environment(python, scratch, bool(setup["guard"]))
    with (scratch / "output").open("wb") as output:
        if warm and (forked := await warm.fork(python, setup, environment, output, _MAX_MESSAGE_BYTES)):
            return forked
        try:
            return await asyncio.create_subprocess_exec(
                python.path,
                boot_script(),
                cwd=setup["root"],
                env=environment,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=output,
                limit=_MAX_MESSAGE_BYTES,
                **system.own_process_group(),
            )
        except OSError as error:
            raise RunError(f"Cannot start {python.path}: {error.strerror}.", NEXT_STEP) from None


def remove_stale_scratch() -> None:
    """Never fails: a temporary folder that is of no use is reported when a probe needs it."""
    with contextlib.suppress(RunError):
        remove_stale_folders()
