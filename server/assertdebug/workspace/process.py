"""One probe process: starts it, talks to it, and leaves nothing of it behind."""

import asyncio
import contextlib
import importlib.util
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from assertdebug.values.errors import RunError
from assertdebug.workspace import system
from assertdebug.workspace.interpreter import NEXT_STEP

Json = dict[str, Any]

_SCRATCH_PREFIX = "assertdebug-run-"
_MAX_MESSAGE_BYTES = 256 << 20
_SECRET_SUFFIXES = ("_API_KEY", "_ADMIN_KEY", "_AD_TOKEN")
_STALE_SECONDS = 24 * 3600


def package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


class Probe:
    def __init__(self, process: asyncio.subprocess.Process, scratch: Path) -> None:
        self.scratch = scratch
        self._process = process

    def send(self, message: Json) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self, seconds: float) -> Json | None:
        """None once the process has ended. Raises asyncio.TimeoutError."""
        assert self._process.stdout
        reading = asyncio.ensure_future(self._process.stdout.readline())
        deadline = time.monotonic() + seconds
        try:
            # A child that it forked may keep the pipe open, so the end of the process is looked for too.
            while not (await asyncio.wait([reading], timeout=min(0.25, max(0, deadline - time.monotonic()))))[0]:
                if self._process.returncode is not None:
                    return None
                if time.monotonic() >= deadline:
                    raise asyncio.TimeoutError
        finally:
            if reading.cancel():
                await asyncio.wait([reading])
        line = reading.result()
        if not line.endswith(b"\n"):
            return None
        # A sitecustomize module may print before the probe has taken over stdout.
        start = line.find(b'{"event"')
        return json.loads(line[start:]) if start >= 0 else await self.receive(deadline - time.monotonic())

    async def exit_status(self) -> int:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._process.wait(), 1)
        return self._process.returncode or 0

    def read(self, name: str, last_bytes: int = 20_000) -> str:
        """The end of a file in its scratch folder: "output" is what it printed, and "crash" faulthandler's log."""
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
async def start_probe(python: str, setup: Json) -> AsyncIterator[Probe]:
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX)).resolve()
    try:
        (scratch / "progress").write_bytes(bytes(8))
        (scratch / "tmp").mkdir()
        probe = Probe(await _spawn(python, setup, scratch), scratch)
        try:
            probe.send({**setup, "scratch": str(scratch)})
            yield probe
        finally:
            await probe.end()
    finally:
        _remove(scratch)


async def _spawn(python: str, setup: Json, scratch: Path) -> asyncio.subprocess.Process:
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


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if scratch.exists():  # A test made a folder read-only.
        for folder, subfolders, _ in os.walk(scratch):
            for path in (os.path.join(folder, name) for name in subfolders):
                if not os.path.islink(path):
                    with contextlib.suppress(OSError):
                        os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(scratch, ignore_errors=True)


def remove_stale_scratch() -> None:
    """A killed server cannot remove its scratch folders, so a later one does."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*"):
        with contextlib.suppress(OSError):
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > _STALE_SECONDS:
                _remove(folder)
