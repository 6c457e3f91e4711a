"""What is kept about each start between runs. Dismissals are on disk; the rest lasts as long as the server."""

import json
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.lsp.starts import Key
from assertdebug.source.files import write_error
from assertdebug.values.cases import Case

_FORMAT_VERSION = 1


@dataclass
class Notes:
    examples: list[Case] = field(default_factory=list)
    expect: str = ""
    told: set[str] = field(default_factory=set)
    """Warnings that need not be raised again."""
    rewritten: set[Path] = field(default_factory=set)
    """Files that changed on disk during a run. The tests may write them each time, so that counts only once."""


class KnownCases:
    """What each function's last run found, until a change of a file may have brought a new test or a new route."""

    def __init__(self) -> None:
        self.clock = 0
        """Counts changes, so that one made during a run also outdates what that run finds."""
        self._changed_at: dict[Path | None, int] = {}
        self._found: dict[Key, tuple[tuple[Case, ...], int]] = {}

    def of(self, key: Key) -> tuple[Case, ...]:
        cases, began = self._found.get(key, ((), self.clock))
        changed = {path for path, at in self._changed_at.items() if at > began}
        homes = {case.location.path for case in cases if case.location and case.kind != "doctest"}
        # The function's own file changes with every attempt at a fix.
        return cases if changed <= {key[0]} - homes else ()

    def put(self, key: Key, cases: tuple[Case, ...], began: int) -> None:
        self._found[key] = cases, began

    def file_changed(self, path: Path | None) -> None:
        self.clock += 1
        self._changed_at[path] = self.clock

    def clear(self) -> None:
        self._found.clear()


def default_storage() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
    return Path(state) / "assertdebug"


class Dismissals:
    """Read afresh each time, since several windows share the file."""

    def __init__(self, storage: Path) -> None:
        self._file = storage / "dismissed.json"

    def of(self, key: Key) -> frozenset[str]:
        return frozenset(self._read().get(_name(key), ()))

    def under(self, folder: Path) -> frozenset[str]:
        """For a run that does not yet know which function it will blame."""
        own = (claims for name, claims in self._read().items() if Path(name.rpartition("::")[0]).is_relative_to(folder))
        return frozenset().union(*own)

    def add(self, key: Key, claim: str) -> None:
        self._write({**self._read(), _name(key): sorted({claim, *self.of(key)})})

    def forget(self, key: Key) -> None:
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
            with suppress(OSError):
                draft.unlink()
            raise write_error(self._file, error) from None


def _name(key: Key) -> str:
    return f"{key[0]}::{key[1]}"
