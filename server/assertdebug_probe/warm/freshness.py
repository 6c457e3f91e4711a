"""Tells whether what a warm process has imported is still what a new probe would import."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Mapping

from assertdebug_probe.load.lessons import file_of
from assertdebug_probe.protocol.warm import Lesson
from assertdebug_probe.warm.preloading import names_in

_CONFIGURATION = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", ".env")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b(?:[^\n(]|\([^)]*\))*", re.MULTILINE)
_SETTING_THE_SCENE = re.compile(r"\b(?:environ|putenv|load_dotenv|sys\.path|sys\.modules|monkey)\b")

_Stamp = tuple[int, int, int] | set[str] | None


class Freshness:
    def __init__(self, root: str) -> None:
        watched = (sys.executable, *sys.path, *(os.path.join(root, name) for name in _CONFIGURATION))
        # An installation changes a folder of the import path. Any new file changes one of the project's.
        self._stamps = {path: _stamp(path) for path in watched if not _holds_the_project(path, root)}
        self._preambles: dict[str, tuple[_Stamp, set[str], list[str]]] = {}
        self._folders: set[str] = set()
        self._own_names: set[str] = set()

    def note(self, lesson: Lesson, unsaved: Mapping[str, str]) -> None:
        for file in filter(None, map(file_of, list(sys.modules.values()))):
            if file not in self._stamps:
                self._stamps[file] = _stamp(file)
        for path in lesson["files"]:
            self._preambles.setdefault(path, (None if path in unsaved else _stamp(path), *_preamble(path, unsaved)))
        self._folders.update(lesson["folders"])
        self._own_names = names_in(self._folders)

    def holds(self, unsaved: Mapping[str, str]) -> bool:
        """A new import does no harm. One that is gone would seem to be there still."""
        if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            return False
        for path, (stamp, imports, scene) in self._preambles.items():
            if path in unsaved or stamp is None or _stamp(path) != stamp:
                imports_now, scene_now = _preamble(path, unsaved)
                if scene_now != scene or not imports <= imports_now:
                    return False
        return sys.modules.keys().isdisjoint(names_in(self._folders) - self._own_names)


def _holds_the_project(path: str, root: str) -> bool:
    return os.path.isdir(path) and path.startswith(root) and not path.endswith("-packages")


def _stamp(path: str) -> _Stamp:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return set(os.listdir(path)) - {"__pycache__"}
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None


def _preamble(path: str, unsaved: Mapping[str, str]) -> tuple[set[str], list[str]]:
    """A file's import statements, and its lines that may change what an import does."""
    text = unsaved.get(path, "")
    if path not in unsaved:
        with contextlib.suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    scene = [line.strip() for line in text.splitlines() if _SETTING_THE_SCENE.search(line)]
    return {" ".join(statement.split()) for statement in _IMPORT.findall(text)}, scene
