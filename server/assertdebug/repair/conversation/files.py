"""The part of the project that a model may read and edit: its own Python files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from assertdebug.present.listings import listing
from assertdebug.run import Run
from assertdebug.source.discovery import python_files
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText


class Files:
    """`seen` are those of which the model has been shown a part."""

    def __init__(self, run: Run, seen: Iterable[Path] = ()) -> None:
        self._run, self.root = run, run.workspace.project.root
        self.seen: set[Path] = set()
        for source in filter(None, map(self.at, seen)):
            self.note(source)

    def at(self, path: Path) -> SourceText | None:
        return self._run.workspace.own_source(path.resolve()) if path.suffix == ".py" else None

    def every(self) -> Iterator[SourceText]:
        """Those that it has seen come first."""
        return filter(None, map(self.at, dict.fromkeys([*sorted(self.seen), *python_files(self.root)])))

    def named(self, name: str, may_be_new: bool = False) -> SourceText:
        """By its path from the root, or by the end of one that was shown. Raises RunError."""
        if not name:
            raise RunError("A block has no file.", "Write the file's path on the line before SEARCH.")
        alike = [path for path in self.seen if path.as_posix().endswith(f"/{name}")]
        path = alike[0] if len(alike) == 1 and not (self.root / name).exists() else self._run.workspace.own_path(name)
        if source := self.at(path):
            return self.note(source)
        if may_be_new and not path.exists() and path.parent.is_dir():
            return SourceText(path, "")
        raise RunError(f"The project has no file {name} that can be read.", "")

    def note(self, source: SourceText) -> SourceText:
        """Its secrets are learned from the whole text, and put back into the model's edits."""
        self.seen.add(source.path)
        if self._run.asker:
            self._run.asker.will_edit(source.text)
        return source

    def shown(self, source: SourceText, lines: Iterable[int]) -> str:
        return listing(self.note(source), lines, self.root)

    def unrooted(self, text: str) -> str:
        return text.replace(str(self.root / "_")[:-1], "")
