"""What every part of one probe process shares."""

import builtins
import sys
from types import ModuleType

from assertdebug_probe.activity import ActivityLog
from assertdebug_probe.guard.audit_hook import Guard
from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.marks import Marks
from assertdebug_probe.host.places import Places
from assertdebug_probe.host.wire import Wire
from assertdebug_probe.load.by_location import import_file
from assertdebug_probe.load.new_files import show_new_files
from assertdebug_probe.load.overlay import Overlay
from assertdebug_probe.protocol.set_up import Case
from assertdebug_probe.record.block_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder
from assertdebug_probe.watchdog import Watchdog


class Context:
    def __init__(self, wire: Wire, marks: Marks, guard: Guard) -> None:
        self.wire, self.marks, self.guard = wire, marks, guard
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
        self.overlay = Overlay(setup, self.recorder.sites, wire)
        self._modules: dict[str, ModuleType] = {}
        setattr(builtins, RECORDER, self.recorder)
        show_new_files(setup["sources"], self.scratch)
        self.overlay.install()
        self.imports.install()

    def report_outside_cases(self) -> None:
        if any((activity := self.activity.take()).values()):
            self.wire.send({"event": "outside_cases", "activity": activity})

    def module(self, path: str) -> ModuleType:
        """One of the set-up's modules."""
        if path not in self._modules:
            self._modules[path] = self.imports.timed(lambda: import_file(path, self.setup["modules"][path]["name"]))
        return self._modules[path]

    def module_of(self, case: Case) -> ModuleType:
        """Where an example or a doctest runs."""
        return self.module(case["location"][0] if case["location"] else self.setup["home"])
