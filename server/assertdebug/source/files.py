"""Reads and writes source files so that every untouched byte stays."""

import io
import os
import shutil
import tempfile
import tokenize
from collections.abc import Sequence
from pathlib import Path

from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText

MAX_FILE_BYTES = 5_000_000


def read_source(path: Path) -> SourceText:
    path = path.resolve()
    try:
        refuse_oversize(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return SourceText(path, data.decode(encoding), encoding)
    except (SyntaxError, UnicodeError) as error:
        raise RunError(
            f"Cannot decode {path.name}: {error}.", "Save it as UTF-8, or name its encoding in a coding line."
        ) from None


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise RunError(
            f"{path.name} has {size:,} bytes, over the limit of {MAX_FILE_BYTES:,}.",
            "Move the function to a smaller module.",
        )


def write_changes(changes: Sequence[FileChange]) -> None:
    """Writes nothing unless every file still holds the text that its edits were made for."""
    contents = [(change.before.path, _new_content(change)) for change in changes]
    for path, content in contents:
        try:
            _replace(path, content)
        except OSError as error:
            raise RunError(f"Cannot write {path}: {error.strerror}.", "Check its permissions.") from None


def _new_content(change: FileChange) -> bytes:
    path = change.before.path
    if (read_source(path).text if path.exists() else "") != change.before.text:
        raise RunError(f"{path.name} has changed since the run, so it was left alone.", "Run again.")
    try:
        return change.after.text.encode(change.before.encoding)
    except UnicodeEncodeError:
        raise RunError(
            f"The edit has characters that {change.before.encoding} cannot hold.", f"Save {path.name} as UTF-8."
        ) from None


def _replace(path: Path, content: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return
    # A full disk or a kill must not leave half a file.
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        shutil.copymode(path, temporary)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
