"""Measures the time that goes into imports, so that it can be left out of limits and timings."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.clocks import monotonic, thread_time

_Module = TypeVar("_Module")


class ImportClock:
    """`listeners` hear True as an outermost import begins, in any thread, and False as it ends."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[bool], None]] = []
        self.under_way: list[None] = []
        self._began = self._ended_seconds = self._processor_seconds = 0.0
        self.untimed: set[str] = set()
        """Modules that an endless loop may ask for on every pass, or whose import may never end."""
        self.attempted: dict[str, None] = {}
        """In the order in which their imports began."""

    @property
    def seconds(self) -> float:
        """By the wall clock, so far."""
        return self._ended_seconds + (monotonic() - self._began if self.under_way else 0)

    def working_time(self) -> float:
        """The main thread's processor time, less that of the imports that have ended."""
        return thread_time() - self._processor_seconds

    def install(self) -> None:
        """Every way of importing a module that is not loaded yet goes through this function."""
        machinery = vars(sys.modules["_frozen_importlib"])
        original = machinery["_find_and_load_unlocked"]

        def find_and_load(name: str, *arguments: Any, **options: Any) -> Any:
            if name in self.untimed:
                return original(name, *arguments, **options)
            self.attempted[name] = None
            began = self._begin()
            try:
                return original(name, *arguments, **options)
            except ModuleNotFoundError as error:
                if error.name == name:
                    self.untimed.add(name)
                raise
            finally:
                self._end(began)

        # Warnings and tracebacks skip importlib's frames by their file's name.
        find_and_load.__code__ = find_and_load.__code__.replace(co_filename=original.__code__.co_filename)
        machinery["_find_and_load_unlocked"] = find_and_load

    def timed(self, load: Callable[[], _Module]) -> _Module:
        """For a module that is loaded by its location."""
        began = self._begin()
        try:
            return load()
        finally:
            self._end(began)

    @contextlib.contextmanager
    def as_an_import(self) -> Iterator[None]:
        began = self._begin()
        try:
            yield
        finally:
            self._end(began)

    def _begin(self) -> float | None:
        """The processor time, if this is the main thread's outermost import."""
        if self.under_way:
            self.under_way.append(None)
            return None
        began = thread_time() if platform_calls.is_main_thread() else None
        self._began = monotonic()
        self.under_way.append(None)
        try:
            for listener in self.listeners:
                listener(True)
        except BaseException:  # Such as a RecursionError.
            self.under_way.pop()
            raise
        return began

    def _end(self, began: float | None) -> None:
        try:
            if len(self.under_way) == 1:
                for listener in reversed(self.listeners):
                    listener(False)
                now = monotonic()
                self._began, self._ended_seconds = now, self._ended_seconds + now - self._began
            if began is not None:
                self._processor_seconds += thread_time() - began
        finally:
            self.under_way.pop()
