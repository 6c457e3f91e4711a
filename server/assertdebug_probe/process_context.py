"""What every part of one probe process shares."""

import builtins
import os
import sys
from collections.abc import Callable
from types import ModuleType

from assertdebug_probe.activity import ActivityLog
from assertdebug_probe.guard.audit_hook import Guard
from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.marks import Marks
from assertdebug_probe.host.places import Places, is_installed
from assertdebug_probe.host.wire import Wire
from assertdebug_probe.load.lessons import file_of, take_lesson
from assertdebug_probe.load.new_files import show_new_files
from assertdebug_probe.load.overlay import Overlay
from assertdebug_probe.load.reruns import Reruns
from assertdebug_probe.load.scripts import import_script
from assertdebug_probe.protocol.set_up import Case
from assertdebug_probe.record.line_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder
from assertdebug_probe.watchdog import Watchdog


class Context:
    def __init__(self, wire: Wire, marks: Marks, guard: Guard, on_child: list[Callable[[], None]]) -> None:
        self.wire, self.marks, self.guard, self.on_child = wire, marks, guard, on_child
        setup = self.setup = wire.start["setup"]
        self.scratch = wire.start["scratch"]
        self.plain_import_path = tuple(sys.path)
        """As Python made it, before the project's folders joined."""
        self.places = Places(setup["root"], setup["path"])
        self.recorder = Recorder(self.places)
        self.activity = ActivityLog(self.recorder, marks, guard)
        self.imports = ImportClock()
        self.imports.listeners.append(marks.importing)
        self.watchdog = Watchdog(self.recorder, self.imports, setup["memory_bytes"], setup["import_seconds"])
        self.overlay = Overlay(setup, self.recorder.sites, wire.send_unless_forked)
        self.reruns = Reruns(self.overlay, self.places, self.imports)
        self._modules: dict[str, ModuleType] = {}
        self._twinned: set[str] = set()
        self._environment = dict(os.environ)
        setattr(builtins, RECORDER, self.recorder)
        show_new_files(setup["sources"], self.scratch)
        self.overlay.install()
        self.imports.install()

    def report_outside_cases(self) -> None:
        if any((activity := self.activity.take()).values()):
            self.wire.send({"event": "outside_cases", "activity": activity})

    def report_imports(self) -> None:
        """Libraries go to a warm process, which is not guarded. So only those count that the user's code asked for."""
        files = filter(None, map(file_of, list(sys.modules.values())))
        own = (self.places.project_path(file) for file in files if not is_installed(file))
        self.wire.send({"event": "own_files", "paths": list(filter(None, own))})
        if not self.setup["guard"] and (
            lesson := take_lesson(self.imports, self.places, self.overlay.sources, self._environment)
        ):
            self.wire.send({"event": "imported", "lesson": lesson})

    def module(self, path: str) -> ModuleType:
        """One of the set-up's modules."""
        if path not in self._modules:
            self._modules[path] = self.imports.timed(lambda: self.load(path))
        return self._modules[path]

    def load(self, path: str) -> ModuleType:
        lines = [function["line"] for function in self.setup["traced"] if function["path"] == path]
        if (worker := self.setup["worker"]) and worker["function"]["path"] == path:
            lines.append(worker["function"]["line"])
        return import_script(self.overlay, path, self.setup["modules"][path]["name"], lines)

    def use_twin(self, path: str) -> bool:
        """The module as a rerun has left it stands for the real one. False if it defined no function."""
        if twin := self.reruns.twins.get(path):
            self._modules[path] = twin
            self._twinned.add(path)
        return twin is not None

    def rebuild_for(self, case: Case) -> bool:
        """From now on its module is imported anew for each run, with the objects that it builds. False if it was."""
        path = self._home_of(case)
        is_new = case["kind"] in ("example", "doctest") and path not in self._twinned
        self._twinned.update([path] * is_new)
        return is_new

    def _home_of(self, case: Case) -> str:
        return case["location"][0] if case["location"] else self.setup["home"]

    def module_of(self, case: Case) -> ModuleType:
        """Where an example or a doctest runs."""
        path = self._home_of(case)
        if path not in self._twinned:
            return self.module(path)
        with self.reruns.afresh():  # Whether it imports is up to the edit that is being tried.
            return self.load(path)
