"""A library's older code under the tests of its next release, installed as a developer's checkout is."""

import os
import shutil
import tempfile
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from benchmarks.libraries import canonical, environment, metadata, observe, release, remembered, site_packages
from benchmarks.real_bug_places import Place, transplant

# Every file gets this time, so that none stands out as changed.
FILE_TIME = 1_700_000_000

SCRIPT = """\
#!{python}
import sys
from importlib.metadata import EntryPoint

sys.exit(EntryPoint({name!r}, {value!r}, "console_scripts").load()())
"""


@dataclass(frozen=True, kw_only=True)
class Releases:
    """Two consecutive releases. `code` is the path of the library's package or module in both.

    `timed` are test files that use the clock. They fail at random on a busy machine, so they are removed.
    """

    library: str
    older: str
    newer: str
    code: str
    requirements: list[str]
    timed: list[str] = field(default_factory=list)

    @property
    def pair(self) -> dict[str, Any]:
        """These fields alone, also of a subclass."""
        return {part.name: getattr(self, part.name) for part in fields(Releases)}

    def texts(self, file: str, cache: Path) -> tuple[str, str]:
        """The file in the older release and in the newer."""
        older, newer = (release(self.library, version, cache) / file for version in (self.older, self.newer))
        return older.read_text(encoding="utf-8"), newer.read_text(encoding="utf-8")

    def fixed(self, places: Sequence[Place], cache: Path) -> dict[str, str]:
        """The text of each older file once these places are as in the newer release."""
        files = {}
        for file in sorted({place.file for place in places}):
            older, newer = self.texts(file, cache)
            files[file] = transplant([place.function for place in places if place.file == file], newer, older)
        return files

    def buggy_outcomes(self, cache: Path, seconds: float) -> dict[str, str]:
        def run() -> dict[str, str]:
            with scratch_checkout(self, cache) as checkout:
                return dict(observe(checkout.root, checkout.python, seconds=seconds)["outcomes"])

        return remembered(cache, "buggy-outcomes", self.pair, run)


@dataclass(frozen=True)
class Checkout:
    root: Path
    python: Path

    @contextmanager
    def edited(self, files: dict[str, str]) -> Iterator[None]:
        before = {file: (self.root / file).read_bytes() if (self.root / file).exists() else None for file in files}
        try:
            for file, text in files.items():
                self._write(file, text.encode())
            yield
        finally:
            for file, content in before.items():
                self._write(file, content)

    def _write(self, file: str, content: bytes | None) -> None:
        path = self.root / file
        path.unlink() if content is None else path.write_bytes(content)
        # Python trusts bytecode if the size and the second agree, and edits come faster than that.
        for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*"):
            bytecode.unlink()


@contextmanager
def scratch_checkout(releases: Releases, cache: Path, *, newer_code: bool = False) -> Iterator[Checkout]:
    # Within the cache, because hard links cannot leave a file system.
    (cache / "scratch").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache / "scratch", ignore_cleanup_errors=True) as folder:
        yield check_out(releases, Path(folder), cache, newer_code=newer_code)


def check_out(releases: Releases, home: Path, cache: Path, *, newer_code: bool = False) -> Checkout:
    """Lays out the project, and beside it an environment in which it is installed."""
    root = home / releases.library
    # The newer release's egg-info would be found before the installed metadata.
    history = shutil.ignore_patterns(".git", ".hg", "*.egg-info", "__pycache__")
    shutil.copytree(release(releases.library, releases.newer, cache), root, ignore=history)
    for timed in releases.timed:
        (root / timed).unlink()
    version = releases.newer if newer_code else releases.older
    _replace_code(root / releases.code, release(releases.library, version, cache) / releases.code)
    python = _clone(environment(releases.requirements, cache), home / "environment", releases.library)
    _install(python, (root / releases.code).parent, metadata(releases.library, version, cache))
    return Checkout(root, python)


def level_times(root: Path) -> None:
    for path in [root, *root.rglob("*")]:
        os.utime(path, (FILE_TIME, FILE_TIME))


def library_files(code: Path) -> list[Path]:
    """The files of a package, less its tests; or the one file of a module. Relative to the folder that holds `code`."""
    paths = [path.relative_to(code.parent) for path in sorted([code, *code.rglob("*")]) if path.is_file()]
    return [path for path in paths if not {"test", "tests", "__pycache__"} & set(path.parts)]


def _replace_code(code: Path, replacement: Path) -> None:
    for path in library_files(code):
        (code.parent / path).unlink()
    # An emptied folder would be a namespace package, and would name what the newer release adds.
    for folder in sorted(code.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    for path in library_files(replacement):
        (code.parent / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(replacement.parent / path, code.parent / path)


def _clone(shared: Path, home: Path, library: str) -> Path:
    """An environment with the same packages, less any copy of the library that a requirement brought in."""
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    site = site_packages(python)
    shutil.copytree(site_packages(shared), site, copy_function=os.link, dirs_exist_ok=True)
    for installed in list(distributions(path=[str(site)])):
        if canonical(installed.name) == canonical(library):
            for top in {file.parts[0] for file in installed.files or []} - {"..", "__pycache__"}:
                shutil.rmtree(site / top) if (site / top).is_dir() else (site / top).unlink()
    return python


def _install(python: Path, import_root: Path, dist_info: Path) -> None:
    """What an editable install does, without the seconds that a build takes."""
    site = site_packages(python)
    (site / "checkout.pth").write_text(f"{import_root}\n")
    shutil.copytree(dist_info, site / dist_info.name)
    for installed in Distribution.discover(path=[str(site)]):
        for entry in installed.entry_points.select(group="console_scripts"):
            script = python.with_name(entry.name)
            script.write_text(SCRIPT.format(python=python, name=entry.name, value=entry.value))
            script.chmod(0o755)
