"""Lists the project's functions that a test calls."""

import contextlib
import sys
from types import FrameType
from typing import Any

from assertdebug_probe.context import Context
from assertdebug_probe.render import render
from assertdebug_probe.watchdog import Stopped

_KEPT = 200


def calls_of_test(context: Context) -> list[list[Any]]:
    """The last calls that the first case makes from its own file: path and line of each, calling line, and result."""
    test_file, calls = context.setup["path"], []
    project_path = context.places.project_path

    def note(frame: FrameType, event: str, value: object) -> None:
        path = project_path(frame.f_code.co_filename) if event == "return" else None
        if not path or path == test_file or frame.f_code.co_name.startswith("<"):
            return
        caller = frame.f_back
        while caller and not project_path(caller.f_code.co_filename):
            caller = caller.f_back
        if caller and project_path(caller.f_code.co_filename) == test_file:
            calls.append([path, frame.f_code.co_firstlineno, caller.f_lineno, render(value)])
            del calls[:-_KEPT]

    with contextlib.suppress(Stopped), context.watchdog.limit(context.setup["case_seconds"]):
        sys.setprofile(note)
        try:
            context.cases[0].run(lambda *_: sys.setprofile(None))
        finally:
            sys.setprofile(None)
    return calls
