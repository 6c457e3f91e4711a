"""Attaches debugpy at a failure and lets it hold the program there. Attaching earlier would slow every block."""

import importlib.util
import json
import os
import sys
import traceback
from types import CodeType, FrameType, TracebackType
from typing import Any

from assertdebug_probe.render import render
from assertdebug_probe.wire import Json

_MAX_VARIABLES = 50
_held_code: dict[tuple[str, int], CodeType] = {}


def hold(error: BaseException, last_return: tuple[FrameType, int] | None, debugger: Json) -> None:
    """Connects out to the server's loopback port, so this process listens on nothing."""
    os.environ.update(PYDEVD_DISABLE_FILE_VALIDATION="1", PYDEVD_INTERRUPT_THREAD_TIMEOUT="2")
    debugpy = _load(debugger["package"])
    debugpy.configure(subProcess=False, qt="none")
    debugpy.connect(("127.0.0.1", debugger["port"]), access_token=debugger["token"])
    debugpy.wait_for_client()
    debugpy.trigger_exception_handler((type(error), error, _stack(error, last_return)))


def _stack(error: BaseException, last_return: tuple[FrameType, int] | None) -> TracebackType | None:
    """After a wrong result, the function's own frame goes on top, as it was when it returned."""
    frames = list(traceback.walk_tb(error.__traceback__))
    if last_return and all(frame.f_code is not last_return[0].f_code for frame, _ in frames):
        frames.append(last_return)
    stack = None
    for frame, line in reversed(frames):
        if frame.f_globals.get("__package__") != __package__ or len(frames) == 1:
            _held_code[frame.f_code.co_name, line] = frame.f_code
            stack = TracebackType(stack, frame, frame.f_lasti, line)
    return stack


def variables(visible: dict[str, Any], function: str, line: int) -> str:
    """The server evaluates this over DAP, because debugpy's own `variables` would run the user's `__repr__`."""
    code = _held_code.get((function, line))
    own = (*code.co_varnames, *code.co_cellvars, *code.co_freevars) if code else ()
    names = [name for name in own if name in visible and name.isidentifier() and name != "__class__"]
    return json.dumps({name: render(visible[name]) for name in names[:_MAX_VARIABLES]})


def _load(folder: str) -> Any:
    """By location: a path entry would show the user's code our other packages."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "debugpy"]:
        del sys.modules[name]
    spec = importlib.util.spec_from_file_location("debugpy", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules["debugpy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
