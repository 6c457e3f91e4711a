"""Reads and writes source files so that every untouched byte stays."""

import errno
import io
import os
import tokenize
from collections.abc import Sequence
from pathlib import Path

from assertdebug.source.replacing import replace_contents
from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText

MAX_FILE_BYTES = 5_000_000
_REMEDIES = {
    "ENOSPC": "Free some space on its disk",
    "EDQUOT": "Free some of your quota on its disk",
    "EFBIG": "Raise the limit on the size of files",
    "EROFS": "Make its disk writable",
    "EIO": "Check its disk",
    "EACCES": "Check its permissions",
    "EPERM": "Check its permissions",
}


def read_source(path: Path) -> SourceText:
    path = path.resolve()
    try:
        refuse_oversize(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    return decoded_source(path, data)


def decoded_source(path: Path, data: bytes) -> SourceText:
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
    """Writes nothing unless every file can be written, and still holds the text that its edits were made for."""
    contents = {change.before.path.resolve(): _new_content(change) for change in changes}
    for path in contents:
        # The mode counts as well as the access, which root always has.
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise RunError(f"{path} is read-only, so no file was changed.", "Make it writable, and run again.")
    try:
        replace_contents(contents)
    except OSError as error:
        raise write_error(error.filename, error) from None


def write_error(path: Path | str, error: OSError, alternative: str = "") -> RunError:
    """`alternative` is another way out, such as "choose another --output"."""
    remedy = _REMEDIES.get(errno.errorcode.get(error.errno or 0, ""), "Check the path")
    return RunError(
        f"Cannot write {path}: {error.strerror or error}.",
        f"{remedy}, or {alternative}." if alternative else f"{remedy}.",
    )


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
