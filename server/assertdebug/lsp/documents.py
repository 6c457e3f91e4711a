"""The text of each file as the editor has it, and LSP's way of naming places in it."""

from functools import lru_cache
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from assertdebug.source.files import read_source
from assertdebug.values.errors import RunError
from assertdebug.values.text import Position, SourceText, Span


def path_of(uri: str) -> Path | None:
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(name).resolve() if name else None


def range_of(source: SourceText, span: Span) -> types.Range:
    def position(at: Position) -> types.Position:
        return types.Position(at.line - 1, source.utf16_column(at))

    return types.Range(position(span.start), position(span.end))


class Documents:
    def __init__(self) -> None:
        self._open: dict[Path, tuple[SourceText, str, int]] = {}
        self._folders: dict[Path, Path] = {}
        self.touched: set[Path] = set()
        """The files that have been opened, or have changed on disk."""
        self.edits = 0
        """How often the text of an open file has changed."""

    def put(self, uri: str, version: int, text: str) -> None:
        if path := path_of(uri):
            self.edits += path in self._open
            self.touched.add(path)
            self._open[path] = (SourceText(path, text), uri, version)

    def close(self, uri: str) -> None:
        if path := path_of(uri):
            self._open.pop(path, None)

    def set_folders(self, uris: list[str]) -> None:
        spelt = [Path(name) for uri in uris if uri.startswith("file:") and (name := to_fs_path(uri))]
        self._folders = {folder.resolve(): folder for folder in spelt}

    def folder(self, path: Path) -> Path | None:
        """The innermost workspace folder that is or holds `path`."""
        return next((parent for parent in (path, *path.parents) if parent in self._folders), None)

    def first_folder(self) -> Path:
        if not self._folders:
            raise RunError("No folder is open.", "Open the project's folder, or one of its files.")
        return next(iter(self._folders))

    def uri(self, path: Path) -> str:
        """As the editor spells it: by another route through a symbolic link, it would open a second copy."""
        if path in self._open:
            return self._open[path][1]
        folder = self.folder(path)
        return (self._folders[folder] / path.relative_to(folder) if folder else path.absolute()).as_uri()

    def version(self, path: Path) -> int | None:
        return self._open[path][2] if path in self._open else None

    def text(self, path: Path) -> SourceText:
        return self._open[path][0] if path in self._open else saved_text(path)

    def open_texts(self) -> dict[Path, SourceText]:
        return {path: source for path, (source, _, _) in self._open.items()}

    def unsaved(self) -> tuple[SourceText, ...]:
        return tuple(source for source, _, _ in self._open.values() if source.text != saved_text(source.path).text)


def saved_text(path: Path) -> SourceText:
    """Empty for a file that is missing or unreadable."""
    try:
        status = path.stat()
        return _read(path, status.st_mtime_ns, status.st_size)
    except (OSError, RunError):
        return SourceText(path, "")


@lru_cache(maxsize=4096)
def _read(path: Path, _modified: int, _size: int) -> SourceText:
    return read_source(path)
