"""What a child has recorded reaches its parent as files in the scratch folder. A child may be killed at any time."""

import contextlib
from collections.abc import Sequence
from typing import TypedDict

from assertdebug_probe.host.clocks import monotonic
from assertdebug_probe.host.unpatched import io, json, os
from assertdebug_probe.protocol import events
from assertdebug_probe.record.call_tree import CallRecorder
from assertdebug_probe.record.recorder import Recorder

_MAX_LETTERS = 100
_PREFIX = "child-"


class Letter(TypedDict):
    """`born` is when the child began, on the clock that all processes share."""

    born: float
    calls: events.CallTree | None
    trace: events.Trace | None


class Writer:
    """Writes whenever an outermost call has ended."""

    def __init__(self, scratch: str, recorder: Recorder, calls: CallRecorder | None) -> None:
        self._scratch, self._recorder, self._calls = scratch, recorder, calls
        self._born, self._count = monotonic(), 0
        recorder.on_idle = self._write_trace
        if calls:
            calls.clear()
            calls.on_idle = lambda: self._write(f"calls-{self._count:03}", calls.take(), None)

    def _write_trace(self) -> None:
        if self._count < _MAX_LETTERS and self._recorder.recording.visits:
            self._write("trace", None, self._recorder.so_far().to_wire())

    def _write(self, name: str, calls: events.CallTree | None, trace: events.Trace | None) -> None:
        self._count += 1
        path = os.path.join(self._scratch, f"{_PREFIX}{os.getpid()}-{name}")
        letter: Letter = {"born": self._born, "calls": calls, "trace": trace}
        if self._count <= _MAX_LETTERS:
            with contextlib.suppress(OSError):
                with io.open(f"{path}.part", "w", encoding="utf-8") as file:
                    file.write(json.dumps(letter))
                os.replace(f"{path}.part", path)


def take_letters(scratch: str) -> list[Letter]:
    """The oldest child's first."""
    letters: list[Letter] = []
    with contextlib.suppress(OSError):
        for name in sorted(os.listdir(scratch)):
            if name.startswith(_PREFIX) and not name.endswith(".part"):
                with io.open(path := os.path.join(scratch, name), encoding="utf-8") as file:
                    letters.append(json.loads(file.read()))
                os.remove(path)
    return sorted(letters, key=lambda letter: letter["born"])


def with_children(
    tree: events.CallTree, letters: Sequence[Letter], spawns: Sequence[tuple[float, int | None, int]]
) -> events.CallTree:
    functions, calls, total = list(tree["functions"]), list(tree["calls"]), tree["total"]
    for letter in letters:
        if not (theirs := letter["calls"]):
            continue
        before = [spawn[1:] for spawn in spawns if spawn[0] <= letter["born"]]
        starter, line = before[-1] if before else (None, 0)
        offset = len(calls)
        for call in theirs["calls"]:
            call["function"] += len(functions)
            call["occurrence"] = None
            if call["parent"] is None:
                call["parent"], call["calling_line"], call["apart"] = starter, line, "process"
            else:
                call["parent"] += offset
            calls.append(call)
        functions += theirs["functions"]
        total += theirs["total"]
    return {"functions": functions, "calls": calls, "total": total}
