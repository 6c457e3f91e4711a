"""What one probe process knows, and the shape of a case."""

import builtins
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Protocol

from assertdebug_probe.activity import ActivityLog
from assertdebug_probe.failures import Comparison
from assertdebug_probe.guard import Guard
from assertdebug_probe.import_clock import ImportClock
from assertdebug_probe.instrument import RECORDER
from assertdebug_probe.marks import Marks
from assertdebug_probe.new_files import show_new_files
from assertdebug_probe.overlay import Overlay
from assertdebug_probe.places import Places
from assertdebug_probe.recorder import Recorder
from assertdebug_probe.watchdog import Watchdog
from assertdebug_probe.wire import Json, Wire

OnFailure = Callable[[BaseException, Comparison | None], None]


class Runnable(Protocol):
    """A case that is ready to run, any number of times."""

    case: Json

    def run(self, failed: OnFailure) -> str:
        """Returns its status. Calls `failed` at the first failure, before any clean-up."""
        ...


class Context:
    def __init__(self, wire: Wire, marks: Marks, guard: Guard) -> None:
        self.wire, self.marks, self.guard, self.setup = wire, marks, guard, wire.setup
        setup = self.setup
        self.places = Places(setup["root"], setup["path"])
        self.recorder = Recorder(self.places)
        self.activity = ActivityLog(self.recorder, marks, guard)
        self.imports = ImportClock()
        self.imports.listeners.append(marks.importing)
        self.watchdog = Watchdog(self.recorder, self.imports, setup["memory_bytes"], setup["import_seconds"])
        self.overlay = Overlay(setup["sources"], setup["functions"], self.recorder.sites, self._loaded, self.problem)
        self.cases: list[Runnable] = []
        self.leave_fixtures: Callable[[Runnable | None], None] = lambda _: None
        """Tears down the shared fixtures that the next case, if there is one, has no use for."""
        self._modules: dict[str, ModuleType] = {}
        setattr(builtins, RECORDER, self.recorder)
        show_new_files(setup["sources"], setup["scratch"])
        self.overlay.install()
        self.imports.install()

    def _loaded(self, path: str) -> None:
        if not self.wire.is_in_fork:
            self.wire.send("loaded", path=path)

    def problem(self, cause: str, next_step: str) -> None:
        """Something that kept cases from running. It ends the run only if no other case reaches the function."""
        self.wire.send("problem", cause=cause, next_step=next_step)

    def report_outside_cases(self) -> None:
        if any((activity := self.activity.take()).values()):
            self.wire.send("outside_cases", activity=activity)

    def module(self, path: str | None = None) -> ModuleType:
        """The module at one of the set-up's paths, by default the target's, as the tests imported it or by name."""
        path = path or self.setup["path"]
        if path not in self._modules:
            name, _ = self.setup["modules"][path]
            self._modules[path] = self.imports.timed(lambda: import_file(path, name))
        return self._modules[path]

    def module_of(self, case: Json) -> ModuleType:
        """Where an example or a doctest runs."""
        return self.module(case["location"][0] if case["location"] else self.setup["home"])


def import_file(path: str, name: str) -> ModuleType:
    def is_it(module: object) -> bool:
        filename = vars(module).get("__file__") if type(module) is ModuleType else None
        return (
            isinstance(filename, str)
            and filename.endswith(os.path.basename(path))
            and os.path.realpath(filename) == path
        )

    loaded = next(filter(is_it, [sys.modules.get(name), *sys.modules.values()]), None)
    if loaded:
        return loaded
    if "." in name and is_it(module := importlib.import_module(name)):
        return module
    # A script, or a file whose name another module has taken.
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    try:
        loader.exec_module(module)
    except BaseException:
        if sys.modules.get(name) is module:
            del sys.modules[name]
        raise
    return module
