"""Lists the project's functions that a test calls."""

import contextlib
import sys
from collections.abc import Sequence
from types import FrameType

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.inspect_operations import CallOfTest
from assertdebug_probe.rendering.render import render
from assertdebug_probe.watchdog import Stopped

_KEPT = 200
# These call __repr__, __eq__ and the like to word a failure that has already happened.
_REPORTERS = ("_pytest.assertion", "_pytest._io", "_pytest._code", "unittest.util", "pprint")


def calls_of_test(context: Context, suite: Suite, test_file: str, test_files: Sequence[str]) -> list[CallOfTest]:
    calls: list[CallOfTest] = []
    if not suite.cases:
        return calls
    project_path = context.places.project_path

    def note(frame: FrameType, event: str, value: object) -> None:
        path = project_path(frame.f_code.co_filename) if event == "return" else None
        if not path or path in test_files or frame.f_code.co_name.startswith("<"):
            return
        caller = frame.f_back
        while caller and not project_path(caller.f_code.co_filename):
            if caller.f_globals.get("__name__", "").startswith(_REPORTERS):
                return
            caller = caller.f_back
        if caller and project_path(caller.f_code.co_filename) in test_files:
            first_line, line = frame.f_code.co_firstlineno, _line_in_test(caller, context, test_file)
            calls.append({"path": path, "first_line": first_line, "calling_line": line, "result": render(value)})
            del calls[:-_KEPT]

    with contextlib.suppress(Stopped), context.watchdog.limit(context.setup["case_seconds"]):
        sys.setprofile(note)
        try:
            suite.cases[0].run(lambda *_: sys.setprofile(None))
        finally:
            sys.setprofile(None)
    return calls


def _line_in_test(frame: FrameType | None, context: Context, test_file: str) -> int:
    """Where the test's own file is, at or above a frame."""
    while frame and context.places.project_path(frame.f_code.co_filename) != test_file:
        frame = frame.f_back
    return frame.f_lineno if frame else 0
