"""Records the project's calls in a case, with their arguments and results. Past its limits it only counts them."""

import _thread
import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import CodeType, FrameType
from typing import Any, Literal

from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.clocks import monotonic, perf_counter
from assertdebug_probe.host.places import Places
from assertdebug_probe.protocol import events
from assertdebug_probe.record.hooks import Ending, hooks_for
from assertdebug_probe.rendering.render import SCALARS, render

MAX_CALLS = 4000
MAX_SECONDS = 0.4
"""Once either is passed, only the first few calls of each function are kept."""
_KEPT_OF_EACH = 10
_LINES_OF_EACH, _SPARE_LINES = 3000, 200_000
_MAX_YIELDS = 12
_MAX_DEPTH = 200
_UNCHANGING = SCALARS | {str, bytes}
_IS_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# These call __repr__, __eq__ and the like to word a failure that has already happened.
_REPORTERS = ("_pytest.assertion", "_pytest._io", "_pytest._code", "unittest.util")


class _Call:
    def __init__(self, function: "_Function", number: int, data: events.TreeCall) -> None:
        self.function, self.number, self.data = function, number, data
        self.lines: dict[int, None] = {}
        self.objects: dict[str, Any] = {}
        self.yields: list[str] = []
        self.outer_coroutine: _Call | None = None


_COROUTINE: ContextVar[_Call | None] = ContextVar("assertdebug", default=None)
"""The innermost one under way. A new task inherits it from the one that made the task."""


class _Function:
    """A line is taken to belong to its latest call that has not ended."""

    def __init__(self, recorder: "CallRecorder", code: CodeType, path: str, number: int) -> None:
        self.code, self.path, self.number = code, path, number
        self.lines: set[int] = set()
        self.live: list[_Call] = []
        self.count, self.awaits_an_end = 0, False
        is_class_body = not code.co_flags & inspect.CO_OPTIMIZED and code.co_name != "<module>"
        self.makes_calls = code.co_name == "<module>" or not (code.co_name.startswith("<") or is_class_body)
        stars = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]
        self._recorder, self._patience = recorder, _LINES_OF_EACH

    def starts(self) -> Literal["frame", "lines", "nothing"]:
        recorder = self._recorder
        self.count += 1
        if self.makes_calls and (recorder.has_room or self.count <= _KEPT_OF_EACH) and recorder.ignored is None:
            return "frame"
        return "lines" if self._patience > 0 or recorder.spare_lines > 0 else "nothing"

    def began(self, frame: FrameType) -> None:
        self.awaits_an_end = True
        self._recorder.begin(frame, self)

    def ran(self, line: int) -> Literal["more", "no lines"]:
        recorder = self._recorder
        if recorder.ignored is None:
            if recorder.importing is None:  # Only the first test would run those lines, which says nothing.
                self.lines.add(line)
            if self.live:
                lines = self.live[-1].lines
                lines.pop(line, None)
                lines[line] = None
        self._patience -= 1
        if self._patience < 0:
            recorder.spare_lines -= 1
            if recorder.spare_lines < 0:
                return "no lines"
        return "more"

    def left(self, frame: FrameType, ending: Ending, value: object) -> None:
        self._recorder.end(frame, self, ending, value)
        self.awaits_an_end = bool(self.live) or self._recorder.ignored is not None


class CallRecorder:
    """`on_idle` hears when an outermost call has ended."""

    def __init__(self, places: Places) -> None:
        self.on_idle: Callable[[], None] | None = None
        self.spawns: list[tuple[float, int | None, int]] = []
        self._places = places
        self._hooks = hooks_for(places, self._watch)
        self.clear()

    def clear(self) -> None:
        self.has_room, self.spare_lines = True, _SPARE_LINES
        self.ignored: FrameType | None = None
        self.importing: FrameType | None = None
        self._hooks.watchers.clear()
        self._numbering = _thread.RLock()
        self._functions: list[_Function] = []
        self._calls: list[_Call] = []
        self._live: dict[int, _Call] = {}
        self._seconds = 0.0

    def start(self) -> None:
        self.clear()
        self.spawns = []
        self._hooks.start()

    def forget(self) -> None:
        """Starts afresh in the middle of a case."""
        self._hooks.stop()
        self.start()

    def finish(self) -> events.CallTree:
        self._hooks.stop()
        return self.take()

    def take(self) -> events.CallTree:
        calls, functions = list(self._calls), list(self._functions)
        self.clear()
        for call in calls:
            call.data["lines"] = list(call.lines)
            if call.yields:
                shown = [*call.yields[:_MAX_YIELDS], *"…" * (len(call.yields) > _MAX_YIELDS)]
                call.data["returned"] = f"<yields {', '.join(shown)}>"
        return {
            "functions": [
                (one.path, one.code.co_name, one.code.co_firstlineno, sorted(one.lines), one.count) for one in functions
            ],
            "calls": [call.data for call in calls],
            "total": sum(one.count for one in functions if one.makes_calls),
        }

    def note_spawn(self, frame: FrameType | None) -> None:
        """A child's calls belong under the call that started it."""
        parent, line = self._caller(frame)
        self.spawns.append((monotonic(), parent.number if parent else None, line))

    def _watch(self, code: CodeType, path: str) -> _Function:
        with self._numbering:
            self._functions.append(function := _Function(self, code, path, len(self._functions)))
        return function

    def begin(self, frame: FrameType, function: _Function) -> None:
        began = perf_counter()
        if _words_a_failure(frame.f_back, self._places):
            self.ignored = frame
            return
        if function.code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            self.importing = self.importing or (None if function.path.startswith("<") else frame)
        parent, line = self._caller(frame.f_back)
        is_coroutine = function.code.co_flags & inspect.CO_COROUTINE
        if is_coroutine and not (parent and parent.function.code.co_flags & _IS_ASYNC) and (maker := self._maker()):
            parent, line = maker, next(reversed(maker.lines), 0)
        is_apart = parent is None and not platform_calls.is_main_thread()
        if is_apart:  # The main thread is waiting for it, as a rule.
            parent, line = self._caller(sys._current_frames().get(platform_calls.MAIN_THREAD))
        variables = frame.f_locals if function.parameters else {}
        arguments = {name: variables[name] for name in function.parameters if name in variables}
        data: events.TreeCall = {
            "function": function.number,
            "occurrence": function.count - 1,
            "parent": parent.number if parent else None,
            "calling_line": line,
            "apart": "thread" if is_apart else None,
            "arguments": {name: render(value) for name, value in arguments.items()},
            "changed": {},
            "returned": None,
            "raised": None,
            "lines": (),
        }
        with self._numbering:
            self._calls.append(call := _Call(function, len(self._calls), data))
        call.objects = {name: value for name, value in arguments.items() if type(value) not in _UNCHANGING}
        self._live[id(frame)] = call
        function.live.append(call)
        if is_coroutine:
            call.outer_coroutine = _COROUTINE.get()
            _COROUTINE.set(call)
        self._spend(began)

    def _maker(self) -> _Call | None:
        """The coroutine that made the current task, if it belongs to this recording."""
        call = _COROUTINE.get()
        return call if call and self._calls[call.number : call.number + 1] == [call] else None

    def _spend(self, began: float) -> None:
        self._seconds += perf_counter() - began
        self.has_room = len(self._calls) < MAX_CALLS and self._seconds < MAX_SECONDS

    def _caller(self, frame: FrameType | None) -> tuple[_Call | None, int]:
        for _ in range(_MAX_DEPTH):
            if frame is None:
                break
            # A generator that was dropped may have left its entry, under an id that is used again.
            if (call := self._live.get(id(frame))) and call.function.code.co_name == frame.f_code.co_name:
                return call, frame.f_lineno or 0
            frame = frame.f_back
        return None, 0

    def end(self, frame: FrameType, function: _Function, ending: Ending, value: object) -> None:
        if frame is self.ignored:
            self.ignored = None
        if frame is self.importing:
            self.importing = None
        call = self._live.get(id(frame))
        if call is None or call.function is not function:
            return
        if ending == "yielded":
            if len(call.yields) <= _MAX_YIELDS and not function.code.co_flags & _IS_ASYNC:
                call.yields.append(render(value, 60))
            call.objects = {}  # It may never end, and they must not outlive it.
            return
        began, data = perf_counter(), call.data
        self._live.pop(id(frame), None)
        function.live.remove(call)
        if _COROUTINE.get() is call:
            _COROUTINE.set(call.outer_coroutine)
        if ending == "returned":
            data["returned"] = render(value)
        elif not isinstance(value, GeneratorExit):
            data["raised"] = render(value)
        after = {name: render(value) for name, value in call.objects.items()}
        data["changed"] = {name: text for name, text in after.items() if text != data["arguments"][name]}
        call.objects = {}
        self._spend(began)
        if self.on_idle and data["parent"] is None and data["apart"] is None:
            self.on_idle()


def _words_a_failure(caller: FrameType | None, places: Places) -> bool:
    for _ in range(12):
        if caller is None or places.project_path(caller.f_code.co_filename):
            break
        if str(caller.f_globals.get("__name__")).startswith(_REPORTERS):
            return True
        caller = caller.f_back
    return False
