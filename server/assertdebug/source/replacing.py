"""Gives several files new content, all of them or none, and changes nothing else about them."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def replace_contents(contents: Mapping[Path, bytes]) -> None:
    """An OSError has the file that could not be written as its `filename`."""
    with ExitStack() as drafts, ExitStack() as undo:
        twins: dict[Path, Path | None] = {}
        for path, content in contents.items():
            with _blamed_on(path):
                twins[path] = _twin(path, content, drafts) if path.exists() else None
        # Renaming needs no room, so it comes last.
        for path in sorted(contents, key=lambda path: twins[path] is not None):
            with _blamed_on(path):
                _put(path, contents[path], twins[path], undo)
        undo.pop_all()


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename = path
        raise


def _twin(path: Path, content: bytes, drafts: ExitStack) -> Path | None:
    """A file that can take its place in one step, so that even a kill leaves it whole. None if that would show."""
    status = path.stat()
    # Elsewhere Python cannot read a file's extended attributes or its access list.
    if sys.platform != "linux" or status.st_nlink > 1:
        return None
    try:
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".assertdebug-")
    except PermissionError:
        return None
    twin = Path(name)
    drafts.callback(twin.unlink, missing_ok=True)
    with os.fdopen(handle, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(handle)
    try:
        os.chown(twin, status.st_uid, status.st_gid)
        shutil.copystat(path, twin)
        os.utime(twin)
        return twin if _attributes(twin) == _attributes(path) else None
    except OSError:
        return None


def _attributes(path: Path) -> dict[str, bytes]:
    assert sys.platform == "linux"
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


def _put(path: Path, content: bytes, twin: Path | None, undo: ExitStack) -> None:
    if path.exists():
        undo.callback(_restore, path, path.read_bytes())
    else:
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            folder.mkdir()
            undo.callback(folder.rmdir)
        path.touch(exist_ok=False)
        undo.callback(path.unlink)
    if twin:
        # A file that is mounted by itself, as in a container, cannot be renamed over.
        with suppress(OSError):
            twin.replace(path)
            return
    _overwrite(path, content)


def _restore(path: Path, content: bytes) -> None:
    if path.read_bytes() != content:
        _overwrite(path, content)


def _overwrite(path: Path, content: bytes) -> None:
    """The file grows first, so that a full disk shows before any of its bytes has changed."""
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        for start, part in ((size, content[size:]), (0, content[:size])):
            file.seek(start)
            file.write(part)
            file.flush()
            os.fsync(file.fileno())
        file.truncate(len(content))
