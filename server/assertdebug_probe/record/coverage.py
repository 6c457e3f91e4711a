"""Notes which of some given lines a case runs."""

from collections.abc import Mapping, Sequence
from types import CodeType, FrameType
from typing import Literal

from assertdebug_probe.host.places import Places
from assertdebug_probe.record.hooks import Ending, hooks_for


class _Lines:
    """Those of one function that the case has yet to run, each with its bit."""

    awaits_an_end = False

    def __init__(self, bits: dict[int, int]) -> None:
        self.bits, self.missing = bits, set(bits)

    def starts(self) -> Literal["lines", "nothing"]:
        return "lines" if self.missing else "nothing"

    def began(self, frame: FrameType) -> None:
        pass

    def ran(self, line: int) -> Literal["not this line", "no lines"]:
        self.missing.discard(line)
        return "not this line" if self.missing else "no lines"

    def left(self, frame: FrameType, ending: Ending, value: object) -> None:
        pass


class Coverage:
    """The lines are numbered in the order given, and a case's coverage has a bit for each."""

    def __init__(self, places: Places, lines: Mapping[str, Sequence[int]]) -> None:
        every = ((path, line) for path, numbers in lines.items() for line in numbers)
        self._bits = {place: bit for bit, place in enumerate(every)}
        self._watched: list[_Lines] = []
        self._hooks = hooks_for(places, self._watch)

    def _watch(self, code: CodeType, path: str) -> _Lines | None:
        bits = {line: self._bits[path, line] for *_, line in code.co_lines() if line and (path, line) in self._bits}
        if not bits:
            return None
        self._watched.append(lines := _Lines(bits))
        return lines

    def start(self) -> None:
        for lines in self._watched:
            lines.missing.update(lines.bits)
        self._hooks.start()

    def finish(self) -> str:
        self._hooks.stop()
        ran = (lines for lines in list(self._watched) if len(lines.missing) < len(lines.bits))
        bits = {bit for lines in ran for line, bit in lines.bits.items() if line not in lines.missing}
        return f"{sum(1 << bit for bit in bits):x}"
