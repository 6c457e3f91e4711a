"""Notes which lines of a function one direct call runs. It gives up on a long call, to keep within its limit."""

import sys
from types import CodeType, FrameType
from typing import Any

from assertdebug_probe.syntax_trees import nested_code

_MOST_EVENTS = 1500


class PathWatcher:
    """Lines count from the one that is given, which is that of `def`."""

    def __init__(self, code: CodeType, line: int) -> None:
        self._codes, self._line = {id(inner) for _, inner in nested_code(code)}, line
        self._seen: set[int] = set()
        self._room = 0

    def __enter__(self) -> None:
        self._seen, self._room = set(), _MOST_EVENTS
        sys.settrace(self._entered)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    @property
    def lines(self) -> list[int]:
        return [line - self._line for line in self._seen]

    @property
    def is_whole(self) -> bool:
        return self._room > 0

    def _entered(self, frame: FrameType, event: str, argument: object) -> Any:
        self._spend()
        return self._ran if id(frame.f_code) in self._codes else None

    def _ran(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self._seen.add(frame.f_lineno)
            self._spend()
        return self._ran

    def _spend(self) -> None:
        self._room -= 1
        if self._room <= 0:
            sys.settrace(None)
