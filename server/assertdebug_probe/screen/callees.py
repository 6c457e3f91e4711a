"""Finds the project's functions that run under the target, however they are called."""

import sys
from collections import Counter
from types import CodeType, FrameType

from assertdebug_probe.protocol.screen_operations import Callee, Version
from assertdebug_probe.screen.rig import Rig
from assertdebug_probe.swap.live_code import FILENAME

_MAX_DEPTH = 4


def callees(rig: Rig, version: Version) -> list[Callee]:
    project_path = rig.context.places.project_path
    failing = version["failing"]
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

    with rig.running(version["function"], version["text"]):
        try:
            for number in rig.affordable(failing):
                sys.settrace(entered)
                rig.runner.run([number], 30, listener=end_check)
        finally:
            sys.settrace(None)
    return [
        {
            "path": project_path(code.co_filename) or "",
            "line": code.co_firstlineno,
            "depth": depths[code],
            "reach": {"failing": count, "passing": reach[False][code]},
        }
        for code, count in reach[True].items()
    ]
