"""Digests of everything that decides what the tests do."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from assertdebug.source.discovery import every_file, imported_words, read_leniently
from assertdebug.source.targets import function_node
from assertdebug.source.user_cache import digest
from assertdebug.values.code import Target
from assertdebug.values.settings import Surroundings

_LEFT_BY_RUNS = re.compile(r"\.coverage.*|coverage\.xml|.*\.(log|pyc|swp)|\.DS_Store")
_OF_A_SESSION = re.compile(r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|(TERM|TMUX|SSH|XDG|DBUS|VSCODE|ASSERTDEBUG).*")


@dataclass(frozen=True)
class ProjectState:
    """Each test file has a digest of its own. `shared` is that of all else but the function's body."""

    shared: str
    tests: Mapping[Path, str]


def project_state(
    root: Path,
    python: str,
    surroundings: Surroundings,
    unsaved: Mapping[Path, str],
    function: Target,
    tests: Collection[Path],
) -> ProjectState:
    """Python files count by their text, and other files and installed packages by their size and time."""
    paths = [path for path in every_file(root) if not _LEFT_BY_RUNS.fullmatch(path.name)]
    texts = {path: read_leniently(path) for path in paths if path.suffix == ".py"} | dict(unsaved)
    texts[function.path] = _without_body(function)
    imported = {word for text in texts.values() for word in imported_words(text)}
    own = {path for path in tests if path.stem not in imported}
    stamped = [*(path for path in paths if path not in texts), Path(python), *_package_folders(python)]
    shared = [
        *sorted((str(path), text) for path, text in texts.items() if path not in own),
        *map(_stamp, stamped),
        *sorted(item for item in os.environ.items() if not _OF_A_SESSION.fullmatch(item[0])),
        (surroundings.pytest_args, str(surroundings.working_folder), surroundings.variables),
    ]
    return ProjectState(digest(shared), {path: digest(texts.get(path)) for path in tests})


def stamp_of(root: Path, python: str, loaded: Collection[Path]) -> list[tuple[str, int, int]]:
    """Quick, by size and time: of the project's files, and with an interpreter, of the code that it may import."""
    paths = [*(path for path in every_file(root) if not _LEFT_BY_RUNS.fullmatch(path.name)), *sorted(loaded)]
    if python:
        installed = _package_folders(python)
        listed = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        elsewhere = (folder for folder in (*listed, *_editable(installed)) if not folder.is_relative_to(root))
        paths += [Path(python), *installed, *(path for folder in elsewhere for path in every_file(folder, ".py"))]
    return list(map(_stamp, paths))


def _package_folders(python: str) -> list[Path]:
    prefix = Path(python).parent.parent
    return [*prefix.glob("lib/*/*-packages"), prefix / "Lib/site-packages"]


def _editable(folders: Iterable[Path]) -> Iterator[Path]:
    for record in (path for folder in folders for path in folder.glob("*.dist-info/direct_url.json")):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            origin = json.loads(read_leniently(record))
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path).removeprefix("/" * (os.name == "nt")))


def _without_body(function: Target) -> str:
    first, lines = function_node(function).body[0].lineno, function.source.lines
    start = first - 1 if first > function.line else function.last_line
    return "".join([*lines[:start], *lines[function.last_line :]])


def _stamp(path: Path) -> tuple[str, int, int]:
    try:
        status = path.stat()
    except OSError:
        return str(path), 0, 0
    return str(path), status.st_size, status.st_mtime_ns
