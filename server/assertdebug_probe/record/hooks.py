"""Tells watchers which calls and lines run, in every thread. `sys.monitoring` is used where Python has it.

`id`, `sys._getframe` and `frame.f_code` each run every audit hook, so the frequent events do without them.
"""

import dis
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Generic, Literal, Protocol, TypeVar

from assertdebug_probe.host.places import Places

Ending = Literal["returned", "yielded", "raised"]

_CAN_SUSPEND = 0x20 | 0x80 | 0x200
_RESUME, _RETURN, _YIELD = dis.opmap.get("RESUME"), dis.opmap["RETURN_VALUE"], dis.opmap["YIELD_VALUE"]
_getframe = sys._getframe


class Watcher(Protocol):
    """Of one piece of the project's code."""

    @property
    def awaits_an_end(self) -> bool: ...

    def starts(self) -> Literal["frame", "lines", "nothing"]:
        """How much it wants of this call. It may be told of lines anyway."""

    def began(self, frame: FrameType) -> None: ...

    def ran(self, line: int) -> Literal["more", "not this line", "no lines"]:
        """What it still wants to hear."""

    def left(self, frame: FrameType, ending: Ending, value: object) -> None: ...


_Watcher = TypeVar("_Watcher", bound=Watcher)


class Hooks(Generic[_Watcher]):
    """`watch` is asked about each piece of code that starts and is not among `watchers`, with its real path."""

    def __init__(self, places: Places, watch: Callable[[CodeType, str], _Watcher | None]) -> None:
        self.watchers: dict[tuple[str, int, str], _Watcher | None] = {}
        self._places, self._watch = places, watch

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def _watcher(self, code: CodeType) -> _Watcher | None:
        key = code.co_filename, code.co_firstlineno, code.co_name
        if key not in self.watchers:
            path = self._places.project_path(key[0])
            self.watchers[key] = self._watch(code, path) if path else None
        return self.watchers[key]


def hooks_for(places: Places, watch: Callable[[CodeType, str], _Watcher | None]) -> Hooks[_Watcher]:
    return _Monitoring(places, watch) if hasattr(sys, "monitoring") else _Tracing(places, watch)


class _Monitoring(Hooks[_Watcher]):
    def __init__(self, places: Places, watch: Callable[[CodeType, str], _Watcher | None]) -> None:
        super().__init__(places, watch)
        api: Any = vars(sys)["monitoring"]
        self._api, self._events = api, api.events
        self._tool = next(number for number in (4, 3, 5, 2, 1) if api.get_tool(number) is None)
        self._followed: list[CodeType] = []
        api.use_tool_id(self._tool, "assertdebug")
        callbacks: dict[int, Callable[..., object]] = {
            api.events.PY_START: self._started,
            api.events.LINE: self._ran,
            api.events.PY_RETURN: self._leaving("returned"),
            api.events.PY_YIELD: self._leaving("yielded"),
            api.events.PY_UNWIND: self._leaving("raised"),
        }
        for event, callback in callbacks.items():
            api.register_callback(self._tool, event, callback)

    def start(self) -> None:
        self._api.set_events(self._tool, self._events.PY_START | self._events.PY_UNWIND)

    def stop(self) -> None:
        """Taking the events off also brings back the lines that were disabled."""
        self._api.set_events(self._tool, 0)
        while self._followed:
            self._api.set_local_events(self._tool, self._followed.pop(), 0)

    def _started(self, code: CodeType, offset: int) -> object:
        watcher, events = self._watcher(code), self._events
        if watcher is None:
            return self._api.DISABLE
        if not self._api.get_local_events(self._tool, code):
            self._followed.append(code)
            self._api.set_local_events(self._tool, code, events.LINE | events.PY_RETURN | events.PY_YIELD)
        if watcher.starts() == "frame":
            watcher.began(_getframe(1))
        return None

    def _ran(self, code: CodeType, line: int) -> object:
        watcher = self._watcher(code)
        return None if watcher and watcher.ran(line) == "more" else self._api.DISABLE

    def _leaving(self, ending: Ending) -> Callable[[CodeType, int, object], None]:
        def left(code: CodeType, offset: int, value: object) -> None:
            if (watcher := self._watcher(code)) and watcher.awaits_an_end:
                watcher.left(_getframe(1), ending, value)

        return left


class _Tracing(Hooks[_Watcher]):
    def __init__(self, places: Places, watch: Callable[[CodeType, str], _Watcher | None]) -> None:
        super().__init__(places, watch)
        self._is_on = False
        self._foreign: set[str] = set()
        threading.settrace(self._entered)  # Now, as a fixture's thread may serve many cases.

    def start(self) -> None:
        self._is_on = True
        sys.settrace(self._entered)

    def stop(self) -> None:
        sys.settrace(None)
        self._is_on = False

    def _entered(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if code.co_filename in self._foreign or not self._is_on:
            return None
        watcher = self._watcher(code)
        if watcher is None:
            if not self._places.project_path(code.co_filename):
                self._foreign.add(code.co_filename)
            return None
        if code.co_flags & _CAN_SUSPEND and not _is_at_its_start(code, frame.f_lasti):
            return frame.f_trace
        wanted = watcher.starts()
        if wanted == "frame":
            watcher.began(frame)
        return None if wanted == "nothing" else _tracer(watcher, code)


def _tracer(watcher: Watcher, code: CodeType) -> Callable[[FrameType, str, Any], object]:
    """Python reports a return, a yield and an exception's way out as the same event."""
    raised: BaseException | None = None

    def trace(frame: FrameType, event: str, argument: Any) -> object:
        nonlocal raised
        if event == "line":
            if watcher.ran(frame.f_lineno) == "no lines":
                frame.f_trace_lines = False
        elif event == "exception":
            raised = argument[1]
        elif event == "return":
            error, raised = raised, None
            if watcher.awaits_an_end:
                operation = code.co_code[frame.f_lasti]
                if operation == _RETURN:
                    watcher.left(frame, "returned", argument)
                elif error is not None and argument is None and not isinstance(error, StopIteration):
                    watcher.left(frame, "raised", error)
                elif operation == _YIELD:
                    watcher.left(frame, "yielded", argument)
        return frame.f_trace

    return trace


def _is_at_its_start(code: CodeType, offset: int) -> bool:
    return offset < 0 if _RESUME is None else code.co_code[offset : offset + 2] == bytes((_RESUME, 0))
