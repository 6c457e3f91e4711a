"""What one probe process knows, and the shape of a case."""

import builtins
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Protocol

from assertdebug_probe.failures import Comparison
from assertdebug_probe.guard import Guard
from assertdebug_probe.instrument import RECORDER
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
    def __init__(self, wire: Wire, guard: Guard) -> None:
        self.wire, self.guard, self.setup = wire, guard, wire.setup
        self.places = Places(self.setup["root"], self.setup["path"])
        self.recorder = Recorder(self.places)
        self.watchdog = Watchdog(self.recorder, self.setup["memory_bytes"])
        self.overlay = Overlay(self.setup["sources"], self.setup["functions"], self.recorder.sites, self.problem)
        self.cases: list[Runnable] = []
        self._modules: dict[str, ModuleType] = {}
        setattr(builtins, RECORDER, self.recorder)
        self.overlay.install()

    def problem(self, cause: str, next_step: str) -> None:
        """Something that kept cases from running. It ends the run only if no other case reaches the function."""
        self.wire.send("problem", cause=cause, next_step=next_step)

    def module(self) -> ModuleType:
        """The target's module, as the tests imported it or else by its dotted name."""
        return self._import(self.setup["path"], self.setup["module"])

    def case_module(self) -> ModuleType:
        """Where examples and doctests run. It differs from `module` in a worker for one of the function's callees."""
        return self._import(*self.setup["case_module"])

    def _import(self, path: str, name: str) -> ModuleType:
        if path not in self._modules:
            self._modules[path] = import_file(path, name)
        return self._modules[path]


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
