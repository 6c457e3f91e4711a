"""Names a call, or a moment in one, so that another execution of the case can find it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.values.errors import RunError
from assertdebug.values.trace import Trace


@dataclass(frozen=True)
class CallChoice:
    """A function's dotted name, and which of its calls, from 0; by default the last. A path parts namesakes."""

    function: str
    occurrence: int | None = None
    path: Path | None = None

    @staticmethod
    def named(text: str, folder: Path) -> "CallChoice":
        """As `[FILE::]NAME[#N]`, where N counts from 1. Raises RunError."""
        named = re.fullmatch(r"(?:(.+)::)?([\w.]+)(?:#(\d+))?", text)
        if not named:
            raise RunError(f"{text} names no call.", "Write it as the list of calls does, such as Cart.total#2.")
        path = (folder / named[1]).resolve() if named[1] else None
        return CallChoice(named[2], int(named[3]) - 1 if named[3] else None, path)


@dataclass(frozen=True)
class Spot:
    """Just before a call comes to a line, or just after. `visit` counts those times from 0, or from -1 backwards."""

    call: CallChoice
    line: int
    visit: int = -1
    is_after: bool = False

    @staticmethod
    def at(trace: Trace, position: int, line: int = 0, is_after: bool = False) -> "Spot":
        """By default, at the first line of that step."""
        step = trace.steps[position]
        call = trace.calls[step.call]
        alike = [at for at, one in enumerate(trace.steps) if (one.call, one.line) == (step.call, step.line)]
        is_past_a_gap = step.index - trace.steps[0].index != position
        visit = alike.index(position) - len(alike) * is_past_a_gap
        return Spot(CallChoice(call.function, call.occurrence, call.path), line or step.line, visit, is_after)


@dataclass(frozen=True)
class Stops:
    """Where a live session stops before the failure. Breakpoints are as DAP has them; none counts before `first`."""

    first: Spot | None = None
    breakpoints: Mapping[Path, Sequence[Mapping[str, object]]] = field(default_factory=dict)
