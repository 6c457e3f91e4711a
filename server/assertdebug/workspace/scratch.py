"""The folder in which a probe may write."""

import contextlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from assertdebug.values.errors import RunError
from assertdebug_probe.protocol.scratch_files import PREFIX

_STALE_SECONDS = 24 * 3600
_LEAST_FREE_BYTES = 64 << 10


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with writing_scratch():
        folder = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
    try:
        require_room(folder)
        yield folder
    finally:
        _remove(folder)


@contextlib.contextmanager
def writing_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unusable(error.strerror or str(error)) from None


def require_room(folder: Path) -> None:
    """On a full disk a probe fails in odd ways, and cannot even log why."""
    with contextlib.suppress(OSError):
        usage = shutil.disk_usage(folder)
        if usage.total and usage.free < _LEAST_FREE_BYTES:
            raise _unusable(f"{folder.parent} is full")


def _unusable(reason: str) -> RunError:
    return RunError(
        f"Cannot write in the temporary folder: {reason}.", "Free some space there, or set TMPDIR to another folder."
    )


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # A test made a folder read-only.
        for parent, subfolders, _ in os.walk(folder):
            for path in (os.path.join(parent, name) for name in subfolders):
                if not os.path.islink(path):
                    with contextlib.suppress(OSError):
                        os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def remove_stale_folders() -> None:
    """A killed server cannot remove its scratch folders, so a later one does."""
    with writing_scratch():
        folders = list(Path(tempfile.gettempdir()).glob(f"{PREFIX}*"))
    for folder in folders:
        with contextlib.suppress(OSError):
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > _STALE_SECONDS:
                _remove(folder)
