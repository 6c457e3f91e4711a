"""Loads a package that answers further operations, and gives it what the protocol promises."""

import contextlib
import importlib
from collections.abc import Callable, Iterator, Sequence

from assertdebug_probe.host import platform_calls
from assertdebug_probe.load.by_location import import_package
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import FailureKind, Refusal
from assertdebug_probe.protocol.extension import Host
from assertdebug_probe.protocol.requests import Handler
from assertdebug_probe.watchdog import Stopped

_PACKAGE = "assertdebug_extension"

Extension = Callable[[Host], Sequence[Handler]]


def load_extension(folder: str) -> Extension:
    import_package(folder, _PACKAGE)
    extension: Extension = importlib.import_module(f"{_PACKAGE}.handlers").handlers
    return extension


class ExtensionHost:
    def __init__(self, context: Context) -> None:
        self.scratch = context.scratch
        self._watchdog, self._guard = context.watchdog, context.guard

    @contextlib.contextmanager
    def limit(self, cpu_seconds: float, patience: float) -> Iterator[None]:
        with self._watchdog.limit(cpu_seconds + patience):
            platform_calls.interrupt_after_cpu(cpu_seconds)
            yield
        if self._watchdog.stopped:
            raise self._watchdog.stopped

    def limit_passed(self, error: BaseException) -> FailureKind | None:
        return error.kind if isinstance(error, Stopped) else None

    def refusals(self) -> list[Refusal]:
        return list(self._guard.refusals)
