"""Keeps downloads, scores and model replies on disk. Many processes may share one folder."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assertdebug.source.files import write_error
from assertdebug.source.user_cache import digest

VERSION = 1


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, kind: str, name: str) -> Path:
        return self.folder / f"bench-{VERSION}" / kind / name

    def read(self, kind: str, key: object) -> Any:
        """None for an entry that is missing or damaged."""
        try:
            return json.loads(self._entry(kind, key).read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, kind: str, key: object, value: object) -> None:
        write_whole(self._entry(kind, key), json.dumps(value).encode())

    def _entry(self, kind: str, key: object) -> Path:
        return self.path(kind, f"{digest(key)}.json")


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees all of the file or none of it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            file.write(content)
        os.replace(file.name, path)
    except OSError as error:
        raise write_error(path, error, "choose another folder with --cache") from None
