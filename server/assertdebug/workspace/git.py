"""Asks git about the project. Nothing here changes a repository."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from assertdebug.source.files import decoded_source
from assertdebug.values.text import SourceText

# Otherwise a repository's own settings could make git run a program, and `diff` would write the index.
_SETTINGS = ("core.quotePath=false", "core.fsmonitor=false", "diff.autoRefreshIndex=false")
_GIT = ("git", "--no-optional-locks", *(word for setting in _SETTINGS for word in ("-c", setting)))


class Answer(NamedTuple):
    """`status` is None if git is not installed, or took too long."""

    status: int | None
    output: bytes = b""
    complaint: str = ""

    @property
    def names(self) -> list[str]:
        """Of output that was asked for with -z."""
        return [os.fsdecode(name) for name in self.output.split(b"\0") if name]


async def git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    seconds: float | None = None,
    variables: Mapping[str, str] | None = None,
) -> Answer:
    pipe, environment = asyncio.subprocess.PIPE, {**os.environ, **(variables or {})}
    try:
        process = await asyncio.create_subprocess_exec(
            *_GIT, *arguments, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )
    except OSError:
        return Answer(None)
    try:
        output, complaint = await asyncio.wait_for(process.communicate(given), seconds)
        return Answer(process.returncode, output, " ".join(complaint.decode("utf-8", "replace").split()))
    except asyncio.TimeoutError:
        return Answer(None)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def source_at(root: Path, revision: str, path: Path, seconds: float | None = None) -> SourceText | None:
    """None if the revision has no such file. Raises RunError if it cannot be decoded."""
    name = Path(os.path.relpath(path, root)).as_posix()
    answer = await git(root, "cat-file", "blob", f"{revision}:./{name}", seconds=seconds)
    return decoded_source(path, answer.output) if answer.status == 0 else None
