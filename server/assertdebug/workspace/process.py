"""One probe process: starts it, talks to it, and leaves nothing of it behind."""

import asyncio
import contextlib
import importlib.util
import json
import os
import struct
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple, cast

from assertdebug.values.errors import RunError
from assertdebug.workspace import system
from assertdebug.workspace.interpreter import NEXT_STEP
from assertdebug.workspace.scratch import remove_stale_folders, scratch_folder, writing_scratch
from assertdebug_probe.protocol import MESSAGE_START
from assertdebug_probe.protocol.events import Event
from assertdebug_probe.protocol.requests import Message
from assertdebug_probe.protocol.scratch_files import MARKS, MARKS_LAYOUT
from assertdebug_probe.protocol.set_up import SetUp, Start

_MAX_MESSAGE_BYTES = 256 << 20
_SECRET_SUFFIXES = ("_API_KEY", "_ADMIN_KEY", "_AD_TOKEN")


def package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


class Silent(Exception):
    """The probe said nothing in the time that it was given."""


class Marks(NamedTuple):
    progress: int
    importing: bool
    imports: int
    started_program: bool
    forked: bool


class Probe:
    def __init__(self, process: asyncio.subprocess.Process, scratch: Path) -> None:
        self.scratch = scratch
        self._process = process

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
        return cast(Event, json.loads(text)) if marked else await self.receive(deadline - time.monotonic())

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
            system.kill_group(self._process.pid)
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        self._process._transport.close()  # type: ignore[attr-defined]


@contextlib.asynccontextmanager
async def start_probe(python: str, setup: SetUp) -> AsyncIterator[Probe]:
    with scratch_folder() as scratch:
        with writing_scratch():
            (scratch / MARKS).write_bytes(bytes(MARKS_LAYOUT.size))
            (scratch / "output").touch()
            (scratch / "tmp").mkdir()
        probe = Probe(await _spawn(python, setup, scratch), scratch)
        try:
            probe.send({"setup": setup, "scratch": str(scratch)})
            yield probe
        finally:
            await probe.end()


async def _spawn(python: str, setup: SetUp, scratch: Path) -> asyncio.subprocess.Process:
    folder = package_folder("assertdebug_probe")
    assert folder
    with (scratch / "output").open("wb") as output:
        try:
            return await asyncio.create_subprocess_exec(
                python,
                str(folder / "boot.py"),
                cwd=setup["root"],
                env=_environment(python, scratch, bool(setup["guard"])),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=output,
                limit=_MAX_MESSAGE_BYTES,
                **system.own_process_group(),
            )
        except OSError as error:
            raise RunError(f"Cannot start {python}: {error.strerror}.", NEXT_STEP) from None


def _environment(python: str, scratch: Path, guarded: bool) -> dict[str, str]:
    environment = {
        name: value for name, value in os.environ.items() if name not in ("ASSERTDEBUG_API_KEY", "PYTHONOPTIMIZE")
    }
    programs = Path(python).parent
    if (programs.parent / "pyvenv.cfg").exists():  # As activating it would.
        environment["PATH"] = f"{programs}{os.pathsep}{environment.get('PATH', os.defpath)}"
    # A replay must walk sets in the same order.
    environment.setdefault("PYTHONHASHSEED", "0")
    environment["HYPOTHESIS_STORAGE_DIRECTORY"] = str(scratch / "hypothesis")
    if guarded:
        environment = {name: value for name, value in environment.items() if not name.endswith(_SECRET_SUFFIXES)}
        environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp"))
    return environment


def remove_stale_scratch() -> None:
    """Never fails: a temporary folder that is of no use is reported when a probe needs it."""
    with contextlib.suppress(RunError):
        remove_stale_folders()
