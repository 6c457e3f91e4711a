"""Finds the project's functions that run under the target, however they are called."""

import sys
from collections import Counter
from types import CodeType, FrameType

from assertdebug_probe.context import Context
from assertdebug_probe.live_code import FILENAME
from assertdebug_probe.scoring import scorer_of
from assertdebug_probe.screening import screen_of
from assertdebug_probe.wire import Json

_MAX_DEPTH = 4
_SECONDS = 1.0


def callees(context: Context, function: Json, text: str, failing: list[int]) -> list[list[object]]:
    """Each has its path, first line and depth, and the numbers of failing and of passing checks that ran it."""
    bench, scorer, project_path = screen_of(context), scorer_of(context), context.places.project_path
    depths: dict[CodeType, int] = {}
    reach = {True: Counter[CodeType](), False: Counter[CodeType]()}
    current: set[CodeType] = set()

    def entered(frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        if code in current or code.co_filename.startswith("<") or not project_path(code.co_filename):
            return
        depth, outer = 1, frame.f_back
        while outer and outer.f_code.co_filename != FILENAME and depth <= _MAX_DEPTH:
            depth += not outer.f_code.co_name.startswith("<")
            outer = outer.f_back
        if outer and depth <= _MAX_DEPTH:
            current.add(code)
            depths[code] = min(depth, depths.get(code, depth))

    def end_check(key: int, error: BaseException | None) -> None:
        reach[key in failing].update(current)
        current.clear()
        sys.settrace(entered)  # An exception that passes through a trace function turns it off.

    deadline = context.imports.working_time() + _SECONDS
    with bench.running(function, text):
        try:
            for number in bench.order(failing):
                if context.imports.working_time() < deadline:
                    sys.settrace(entered)
                    scorer.run([number], 30, listener=end_check)
        finally:
            sys.settrace(None)
    return [
        [project_path(code.co_filename), code.co_firstlineno, depths[code], count, reach[False][code]]
        for code, count in reach[True].items()
    ]
