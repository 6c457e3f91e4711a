"""What instrumented code calls. It records the first blocks of a run, and only counts the rest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from operator import length_hint
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, TypeVar

from assertdebug_probe.host.clocks import perf_counter
from assertdebug_probe.host.places import Places
from assertdebug_probe.record.block_probes import Site
from assertdebug_probe.record.line_probes import Mark
from assertdebug_probe.record.recording import Activation, Callee, Recording, Snapshot, Visit
from assertdebug_probe.rendering.render import SCALARS
from assertdebug_probe.rendering.trees import USUAL_ROOM, freeze

_STRIDE = 997
_LAST_WORDS = 40
_MAX_NOTES, _NOTES_IN_A_COMPREHENSION = 60, 24
_SECONDS_OF_TREES = 0.25
_UNTELLING = (ModuleType, FunctionType, BuiltinFunctionType, MethodType, type)
_FRAME_IS_A_COPY = sys.version_info < (3, 13)
_STAR_PARAMETERS = (0x04, 0x08)
_getframe = sys._getframe
_Value = TypeVar("_Value")


class _Awaited(NamedTuple):
    place: tuple[str, int]
    windows: Sequence[Sequence[int]]
    occurrence: int


class Recorder:
    """A probe is `skip() or at(site)`.

    `skip` is C code that is true for a stride of blocks, so counting is nearly free.
    """

    skip: Callable[[], int]

    def __init__(self, places: Places) -> None:
        self.sites: list[Site] = []
        self.journal: Callable[[Recording], None] | None = None
        self.on_idle: Callable[[], None] | None = None
        """Hears when an outermost call has ended."""
        self.on_block: Callable[[FrameType, Visit, bool], None] | None = None
        """Hears when a recorded block starts, and, with True, when its call ends there."""
        self.keeps_last_frame = False
        self.reached = False
        """Unlike a recording's, this stays set until it is taken."""
        self._places = places
        self.start(())

    def start(self, windows: Sequence[Sequence[int]]) -> None:
        """Begins a recording that keeps the blocks whose numbers are in these ranges."""
        self.recording = Recording(self.sites)
        self.overhead = 0.0
        self.has_room = True
        """For more notes from a comprehension."""
        self._entries: dict[Site, int] = {}
        self._windows = list(windows)
        self._live: dict[FrameType, Activation] = {}
        self._named: Snapshot | None = None
        self._depth = 0
        self._issued = 0
        self._stride: Iterator[int] = repeat(1, 0)
        self._stop: tuple[int, BaseException] | None = None
        self._awaited: _Awaited | None = None
        self._only_call: FrameType | None = None
        self._finished: Recording | None = None
        self._plan()

    def start_at_call(self, windows: Sequence[Sequence[int]], path: str, line: int, occurrence: int) -> None:
        """The recording is that of one call of the function defined at the line, and of the calls under it."""
        self.start(())
        self._awaited = _Awaited((path, line), windows, occurrence)

    def so_far(self) -> Recording:
        self.recording.total = self._count()
        return self.recording

    def finish(self) -> Recording:
        for frame, activation in list(self._live.items()):
            if activation.visit:  # A suspended generator, or a thread that still runs.
                activation.visit.after = self._snapshot(frame)
        recording = self._finished or self.so_far()
        self.start(())
        return recording

    def stop_soon(self, error: BaseException) -> None:
        """Records a few more blocks, so that the trace shows how the run ended, and then raises `error` at each one."""
        if self._stop is None:
            count = self._count()
            self._stop = (count + _LAST_WORDS, error)
            self._windows = [(count, sys.maxsize)]
            self._plan()

    def _count(self) -> int:
        return self._issued - length_hint(self._stride)

    def _plan(self) -> None:
        count = self._issued = self._count()
        while self._windows and count >= self._windows[0][1]:
            del self._windows[0]
        self.on = bool(self._windows) and count >= self._windows[0][0]
        # Strides end at multiples of _STRIDE, so that a replay samples the same blocks. A window starts on time.
        skipped = -count % _STRIDE
        if self._windows:
            skipped = max(0, min(skipped, self._windows[0][0] - count - 1))
        if self._stop:
            skipped = 0
        self._until = self._windows[0][1] if self.on else 0
        self._stride = repeat(1, skipped)
        self._issued += skipped
        self.skip = chain(self._stride, repeat(0)).__next__

    def at(self, site: int) -> None:
        index = self._issued
        if self._stop and index >= self._stop[0]:
            raise self._stop[1].with_traceback(None)
        self._issued = index + 1
        if not index % _STRIDE:
            self.recording.path_digest = hash((self.recording.path_digest, site))
        if self.on or self._live:
            frame = _getframe(1)
            activation = self._live.get(frame)
            if self.on or (activation and activation.visit):
                try:
                    self._visit(frame, activation or self._activate(frame, site, None), site, index)
                except RecursionError:
                    self._issued = index  # The block never starts.
                    raise
        if index + 1 >= self._until:
            was_on = self.on
            self._plan()
            if was_on and not self.on:
                self._end_window()

    def _end_window(self) -> None:
        """The blocks still open will end unseen, and must not claim later values."""
        for activation in list(self._live.values()):
            if activation.visit:
                activation.visit.cut = True
                activation.visit = None

    def _visit(self, frame: FrameType, activation: Activation, site: int, index: int) -> None:
        values = self._snapshot(frame)
        if activation.visit:
            activation.visit.after = values
        visit = activation.visit = Visit(index, site, activation, values)
        self.recording.visits.append(visit)
        self.has_room = True
        if activation.pending:  # Calls that raised.
            activation.pending.clear()
        if self.journal:
            self.recording.total = index + 1
            self.journal(self.recording)
        if self.on_block:
            self.on_block(frame, visit, False)

    def _snapshot(self, frame: FrameType, is_the_last: bool = False) -> Snapshot:
        if self._named is not None:
            named, self._named = self._named, None
            return named
        variables = frame.f_locals
        values = dict(variables)
        # Left full, the copy would keep objects alive after the code drops them. But a tracer writes it back into
        # the frame, and `locals()` hands it to the code.
        if _FRAME_IS_A_COPY and frame.f_trace is None and "start_reading" not in frame.f_code.co_names:
            variables.clear()
        started, room = perf_counter(), USUAL_ROOM if is_the_last or self.overhead < _SECONDS_OF_TREES else 0
        for name, value in values.items():
            if type(value) not in SCALARS:
                values[name] = freeze(value, room)
        self.overhead += perf_counter() - started
        return values

    def _frozen(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        started = perf_counter()
        frozen = freeze(value, USUAL_ROOM if self.overhead < _SECONDS_OF_TREES else 0)
        self.overhead += perf_counter() - started
        return frozen

    def _activate(self, frame: FrameType, site: int, arguments: Snapshot | None) -> Activation:
        stack, outer = [], frame.f_back
        while outer and outer not in self._live:
            stack.append((outer.f_code.co_filename, outer.f_lineno))
            outer = outer.f_back
        parent = self._live.get(outer) if outer else None
        caller = None if parent else self._places.test_line(reversed(stack))
        activation = self._live[frame] = Activation(site, arguments, parent, caller)
        return activation

    def enter(self, site: int) -> None:
        entries, function = self._entries, self.sites[site]
        occurrence = entries[function] = entries.get(function, -1) + 1
        if (awaited := self._awaited) and (function[1:3], occurrence) == (awaited.place, awaited.occurrence):
            self.start(awaited.windows)
            self._only_call, self._entries = _getframe(1), entries
        self.reached = self.recording.reached = True
        if not self._depth:
            self.recording.last_entry = self._count()
        self._depth += 1
        if self.on:
            frame = _getframe(1)
            values, code = self._snapshot(frame), frame.f_code
            count = (
                code.co_argcount + code.co_kwonlyargcount + sum(bool(code.co_flags & flag) for flag in _STAR_PARAMETERS)
            )
            arguments = {name: values[name] for name in code.co_varnames[:count] if name in values}
            self._activate(frame, site, arguments).occurrence = occurrence

    def returning(self, value: _Value) -> _Value:
        if self.keeps_last_frame:
            way = self.recording.last_return = [(frame := _getframe(1), frame.f_lineno)]
            while self._depth <= 1 and (outer := way[-1][0].f_back):
                way.append((outer, outer.f_lineno))
        if self._live and (activation := self._live.get(_getframe(1))):
            activation.returned = (self._frozen(value),)
        return value

    def raising(self) -> None:
        if self._live and (activation := self._live.get(_getframe(1))):
            activation.raised = freeze(sys.exc_info()[1])
            _note_interruption(activation)

    def catching(self) -> None:
        if self._live and (activation := self._live.get(_getframe(1))):
            _note_interruption(activation)

    def leave(self) -> None:
        self._depth = self._depth - 1 if self._depth else 0
        activation = self._live.pop(frame := _getframe(1), None) if self._live else None
        if activation:
            activation.ended = True
            if activation.visit:
                activation.visit.after = self._snapshot(frame, activation.parent is None and self._only_call is frame)
                activation.visit.last = True
                if self.on_block:
                    self.on_block(frame, activation.visit, True)
        self._named = None
        if self._only_call and self._only_call is _getframe(1):
            self._finished = self.finish()
            if activation:
                self._finished.keep_only(activation)
        if self.on_idle and not self._depth:
            self.on_idle()

    def start_reading(self) -> None:
        self._named = {}

    def read(self, name: str, value: Any) -> None:
        if self._named is not None:
            self._named[name] = self._frozen(value)

    def _caller(self) -> Activation | None:
        frame: FrameType | None = _getframe(2)
        if frame in self._live:
            return self._live[frame]
        while frame and frame.f_code.co_name.startswith("<"):  # A comprehension has a frame of its own.
            frame = frame.f_back
        return self._live.get(frame) if frame else None

    def note(self, mark: Mark, value: _Value) -> _Value:
        if (activation := self._caller()) and (visit := activation.visit):
            count = len(visit.notes)
            if count < _MAX_NOTES and (mark[0] != "read" or not issubclass(type(value), _UNTELLING)):
                visit.notes += ((mark, value if type(value) in SCALARS else self._frozen(value)),)
            self.has_room = count < _NOTES_IN_A_COMPREHENSION
        else:
            self.has_room = False
        return value

    def calling(self, callee: _Value, line: int, arguments: int) -> _Value:
        if (activation := self._caller()) and (visit := activation.visit):
            record = None
            if len(visit.notes) < _MAX_NOTES and (found := self._places.project_code(callee)):
                name, code = found
                definition = self._places.project_path(code.co_filename) or "", code.co_firstlineno
                record = Callee(name, definition, line, arguments)
                visit.notes += (record,) * (not arguments)
            activation.pending.append(record)
            self.has_room = len(visit.notes) < _NOTES_IN_A_COMPREHENSION
            if self.journal and (frame := _getframe(1)) in self._live:  # This call may be the one that never returns.
                visit.after = self._snapshot(frame)
                self.journal(self.recording)
        return callee

    def passing(self, prefix: str, value: _Value) -> _Value:
        if (activation := self._caller()) and activation.pending and (record := activation.pending[-1]):
            record.arguments.append((prefix, freeze(value)))
            if len(record.arguments) == record.awaited and activation.visit:
                activation.visit.notes += (record,)
                if self.journal:
                    self.journal(self.recording)
        return value

    def called(self, value: _Value) -> _Value:
        if (activation := self._caller()) and activation.pending and (record := activation.pending.pop()):
            record.result = (self._frozen(value),)
        return value


def _note_interruption(activation: Activation) -> None:
    """The rest of the block never ran."""
    if activation.visit and (traceback := sys.exc_info()[2]):
        activation.visit.stopped_at = traceback.tb_lineno
