"""Imports libraries ahead of the project, and gives up on any that would not come out as it does in a probe."""

import _thread
import contextlib
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import ModuleSpec
from typing import Any

from assertdebug_probe.host.places import Places
from assertdebug_probe.load.lessons import digests_of, file_of
from assertdebug_probe.protocol.warm import Lesson


class Unfit(BaseException):
    """This process is spoilt. It is no Exception, so that no library takes it for a missing module."""


def names_in(folders: Iterable[str]) -> set[str]:
    """Of the top-level modules that they may hold."""
    names: set[str] = set()
    for folder in folders:
        with contextlib.suppress(OSError):
            entries = os.listdir(folder)
            names.update(name.removesuffix(".py") for name in entries if name.endswith(".py"))
            names.update(name for name in entries if os.path.exists(os.path.join(folder, name, "__init__.py")))
    return names


class _Doorman:
    """The first finder on the meta path. It finds nothing, and refuses what the probe did not take from a library."""

    def __init__(self, lesson: Lesson, places: Places) -> None:
        self.has_refused = False
        self._attempted = None if lesson["attempted"] is None else set(lesson["attempted"])
        self._own, self._places = names_in(lesson["folders"]), places

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name in self._own or (
            self._is_in_the_project(name, path) if self._attempted is None else name not in self._attempted
        ):
            self.has_refused = True
            raise Unfit
        return None

    def _is_in_the_project(self, name: str, path: Any) -> bool:
        specs = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        return bool(spec and spec.has_location and spec.origin and self._places.project_path(spec.origin))


def preload(lesson: Lesson, root: str, begins: Callable[[int], None]) -> None:
    """`begins` hears the position of each module. Raises whatever spoils the process."""
    doorman, descriptors = _Doorman(lesson, Places(root, "")), _count("fd")
    sys.meta_path.insert(0, doorman)
    with warnings.catch_warnings(), _variables_read(lesson["changed"]) as variables:
        warnings.simplefilter("ignore")
        for position, (name, file) in enumerate(lesson["modules"]):
            if name in sys.modules:
                continue
            begins(position)
            # A project must gain no bytecode, not even in its virtual environment.
            sys.dont_write_bytecode = sys.prefix.startswith(root) and not name.startswith("assertdebug_probe.")
            module = importlib.import_module(name)
            is_the_same = file in (None, file_of(module)) and _agree(lesson, variables)
            if doorman.has_refused or not is_the_same or _count("fd") > descriptors or _has_threads():
                raise Unfit
    sys.meta_path.remove(doorman)


@contextlib.contextmanager
def _variables_read(changed: Iterable[str]) -> Iterator[set[str]]:
    """Going through them all counts as reading those that the probe has `changed`."""
    read: set[str] = set()
    kind: Any = type(os.environ)
    plain_get, plain_iterate = kind.__getitem__, kind.__iter__

    def get(environment: object, name: str) -> Any:
        read.add(os.fsdecode(name))
        return plain_get(environment, name)

    def iterate(environment: object) -> Any:
        read.update(changed)
        return plain_iterate(environment)

    kind.__getitem__, kind.__iter__ = get, iterate
    yield read
    kind.__getitem__, kind.__iter__ = plain_get, plain_iterate


def _agree(lesson: Lesson, variables: set[str]) -> bool:
    """A project often sets a variable just so that a library's import finds it."""
    theirs, names = lesson["environment"], list(variables)
    ours = digests_of({name: os.environ[name] for name in names if name in os.environ})
    variables.clear()
    return theirs is None or all(ours.get(name) == theirs.get(name) for name in names)


def _count(folder: str) -> int:
    return len(os.listdir(f"/proc/self/{folder}"))


def _has_threads() -> bool:
    """A fork has none of them. A library that is ready for that, as OpenBLAS is, ends its own at the first fork."""
    if _count("task") > 1 and not _thread._count():
        if not (pid := os.fork()):
            os._exit(0)
        os.waitpid(pid, 0)
    return _count("task") > 1
