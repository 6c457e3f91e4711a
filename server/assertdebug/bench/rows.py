"""Reads JSON Lines, gzipped or plain. Every error names the row."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from assertdebug.values.errors import RunError

T = TypeVar("T")
_GZIP_MAGIC = b"\x1f\x8b"
_JSON_NAMES: dict[type, str] = {str: "text", list: "a list"}


@dataclass(frozen=True)
class Row:
    """`number` is the row's line in the file."""

    path: Path
    number: int
    fields: dict[str, Any]

    def error(self, cause: str, next_step: str = "Use the file as it was published.") -> RunError:
        return _error(self.path, self.number, cause, next_step)

    def text(self, name: str, default: str | None = None) -> str:
        return self._field(name, str, default)

    def texts(self, name: str) -> list[str]:
        values: list[Any] = self._field(name, list, None)
        if not all(isinstance(value, str) for value in values):
            raise self.error(f'"{name}" should be a list of texts')
        return values

    def argument_lists(self, name: str) -> list[list[Any]]:
        # MBPP+ spells one empty list as an empty object.
        values: list[Any] = [] if self.fields.get(name) == {} else self._field(name, list, None)
        if not all(isinstance(value, list) for value in values):
            raise self.error(f'"{name}" should be a list of argument lists')
        return values

    def _field(self, name: str, kind: type[T], default: T | None) -> T:
        value = self.fields.get(name, default)
        if value is None:
            raise self.error(f'"{name}" is missing')
        if not isinstance(value, kind):
            raise self.error(f'"{name}" should be {_JSON_NAMES[kind]}, not {json.dumps(value)[:40]}')
        return value


def read_rows(path: Path) -> list[Row]:
    rows = [parse_row(path, number, line) for number, line in _lines(path) if line.strip()]
    if not rows:
        raise _error(path, 1, "the file is empty", "Give a JSON Lines file with one task a row.")
    return rows


def parse_row(path: Path, number: int, line: bytes) -> Row:
    next_step = "Give a whole JSON Lines file, with one task a row."
    try:
        fields = json.loads(line.decode("utf-8-sig"))
    except UnicodeError:
        raise _error(path, number, "it is not UTF-8 text", next_step) from None
    except (ValueError, RecursionError) as error:
        cut = line.lstrip().startswith(b"{") and not line.endswith(b"\n")
        cause = "the file is cut short" if cut else f"it is not JSON ({getattr(error, 'msg', error)})"
        raise _error(path, number, cause, next_step) from None
    if not isinstance(fields, dict):
        raise _error(path, number, "it is not a JSON object", next_step)
    return Row(path, number, fields)


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    number = 0
    try:
        with path.open("rb") as file:
            lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
            for number, line in enumerate(lines, 1):
                yield number, line
    except EOFError:
        raise _error(path, number + 1, "the file is cut short", "Fetch it again.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise _error(path, number + 1, f"its compression is damaged ({error})", "Fetch it again.") from None
    except OSError as error:
        raise RunError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None


def _error(path: Path, number: int, cause: str, next_step: str) -> RunError:
    return RunError(f"{path.name}, row {number}: {cause}.", next_step)
