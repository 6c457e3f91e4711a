"""What the user has said about each function. Dismissals are kept on disk; the rest lasts as long as the server."""

import json
import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.lsp.results import FunctionKey
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError

_FORMAT_VERSION = 1


@dataclass
class Notes:
    examples: list[Case] = field(default_factory=list)
    expect: str = ""
    known_cases: tuple[Case, ...] = ()


def default_storage() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
    return Path(state) / "assertdebug"


class Dismissals:
    """Read afresh each time, since several windows share the file."""

    def __init__(self, storage: Path) -> None:
        self._file = storage / "dismissed.json"

    def of(self, key: FunctionKey) -> frozenset[str]:
        return frozenset(self._read().get(_name(key), ()))

    def add(self, key: FunctionKey, claim: str) -> None:
        self._write({**self._read(), _name(key): sorted({claim, *self.of(key)})})

    def forget(self, key: FunctionKey) -> None:
        self._write({name: claims for name, claims in self._read().items() if name != _name(key)})

    def _read(self) -> dict[str, list[str]]:
        try:
            stored = json.loads(self._file.read_text("utf-8"))
            if stored["version"] != _FORMAT_VERSION:
                raise ValueError(f"it has version {stored['version']}")
            return {name: [str(claim) for claim in claims] for name, claims in stored["functions"].items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            logging.warning("Ignoring %s: %s", self._file, error)
            return {}

    def _write(self, functions: dict[str, list[str]]) -> None:
        draft = self._file.with_suffix(f".{os.getpid()}")
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps({"version": _FORMAT_VERSION, "functions": functions}, indent=1), "utf-8")
            draft.replace(self._file)
        except OSError as error:
            raise RunError(f"Cannot write {self._file}: {error.strerror}.", "Check its permissions.") from None


def _name(key: FunctionKey) -> str:
    return f"{key[0]}::{key[1]}"
