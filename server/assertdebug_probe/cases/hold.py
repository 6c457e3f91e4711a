"""Has debugpy hold the program. It attaches as late as it can, since it slows every block."""

import atexit
import builtins
import contextlib
import importlib.machinery
import sys
import traceback
from collections.abc import Sequence
from itertools import takewhile
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

from assertdebug_probe.host.places import PROBE_FOLDER
from assertdebug_probe.host.unpatched import BUILTINS, copy_modules, json, os, redirected
from assertdebug_probe.load.by_location import import_package
from assertdebug_probe.protocol.set_up import READ_VARIABLES, Debugger
from assertdebug_probe.rendering.render import render

_MAX_VARIABLES = 50
_USED_BY_DEBUGPY = (
    *("codecs", "datetime", "glob", "inspect", "pathlib", "pkgutil", "platform", "queue", "random", "select"),
    *("shutil", "site", "socket", "subprocess", "sysconfig", "tempfile", "threading", "traceback", "uuid"),
)
_SETTINGS = {"PYDEVD_DISABLE_FILE_VALIDATION": "1", "PYDEVD_INTERRUPT_THREAD_TIMEOUT": "2"}
_SETTINGS["PYDEVD_USE_CYTHON"] = "NO"  # Its compiled modules would import the real library, and not the copies.
_set_aside: dict[str, ModuleType] = {}
_attached: list[Any] = []


def prepare_hold(debugger: Debugger) -> None:
    """Loads debugpy before a test can patch what it uses, and keeps it out of sight until the failure.

    The test's patches stay in force in a hold, so debugpy gets copies of the standard library.
    """
    copy_modules(*_USED_BY_DEBUGPY)
    [threading] = copy_modules("threading")
    dummy = threading._DummyThread  # debugpy makes one for each of our threads, and it looks `Thread` up by name.
    threading._DummyThread = type(dummy.__name__, (dummy,), {"__init__": redirected(dummy.__init__)})
    folder = os.path.join(debugger["package"], "")

    def create_module(loader: importlib.machinery.SourceFileLoader, spec: Any) -> ModuleType | None:
        if not loader.path.startswith(folder):
            return None
        module = ModuleType(spec.name)
        vars(module)["__builtins__"] = BUILTINS
        return module

    importlib.machinery.SourceFileLoader.create_module = create_module  # type: ignore[method-assign,assignment]
    environment, path, hook = dict(os.environ), list(sys.path), sys.breakpointhook
    os.environ.update(_SETTINGS)
    before = {name for name in sys.modules if name.partition(".")[0] != "debugpy"}
    with contextlib.suppress(Exception):  # The hold says why, when it tries again.
        _load_debugpy(debugger)
        importlib.import_module("debugpy.server.api")
    new = {name: sys.modules[name] for name in sys.modules.keys() - before}
    own = {
        name: sys.modules.pop(name) for name, one in new.items() if str(getattr(one, "__file__", "")).startswith(folder)
    }
    if "debugpy.server.api" in own:
        _set_aside.update(own)
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    sys.path[:], sys.breakpointhook = path, hook


def _load_debugpy(debugger: Debugger) -> Any:
    """In place of any that the project has."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "debugpy"]:
        del sys.modules[name]
    sys.modules.update(_set_aside)
    return _set_aside.get("debugpy") or import_package(debugger["package"], "debugpy")


def attach(debugger: Debugger) -> Any:
    """Connects out to the server's loopback port, so this process listens on nothing."""
    if not _attached:
        os.environ.update(_SETTINGS)
        _attached.append(debugpy := _load_debugpy(debugger))
        debugpy.configure(subProcess=False, qt="none")
        debugpy.connect(("127.0.0.1", debugger["port"]), access_token=debugger["token"])
        _spare_the_waiting(sys.modules["pydevd"])
        debugpy.wait_for_client()
    return _attached[0]


def hold(error: BaseException, last_return: Sequence[tuple[FrameType, int]], debugger: Debugger) -> None:
    stack = _stack(error, last_return)
    codes = {(frame.f_code.co_name, line): frame.f_code for frame, line in traceback.walk_tb(stack)}
    setattr(builtins, READ_VARIABLES, lambda visible, function, line: _variables(visible, codes.get((function, line))))
    attach(debugger).trigger_exception_handler((type(error), error, stack))


def stop_in(frame: FrameType, debugger: Debugger) -> None:
    """As soon as the recorder has returned to it. `debugpy.breakpoint` cannot be told the frame."""
    attach(debugger)
    sys.modules["pydevd"].settrace(stop_at_frame=frame, trace_only_current_thread=True, patch_multiprocessing=False)


def _spare_the_waiting(pydevd: Any) -> None:
    """It would nap for a fifth of a second at each stop, and wait at the exit for threads that end with us."""
    pydevd.TIMEOUT_SLOW = pydevd.TIMEOUT_FAST
    atexit.unregister(pydevd.stoptrace)


def _stack(error: BaseException, last_return: Sequence[tuple[FrameType, int]]) -> TracebackType | None:
    """After a wrong result, the function's frame and its callers' go on top, as they were when it returned."""
    frames = list(traceback.walk_tb(error.__traceback__))
    if last_return and all(frame.f_code is not last_return[0][0].f_code for frame, _ in frames):
        depths = {frame: depth for depth, (frame, _) in enumerate(frames, 1)}
        way = list(takewhile(lambda one: one[0] not in depths, last_return))
        if len(way) == len(last_return):  # It was called by a fixture, or in another thread.
            frames += way[:1]
        else:  # What its caller called later would seem to have called it.
            frames[depths[last_return[len(way)][0]] :] = reversed(way)
    stack = None
    for frame, line in reversed(frames):
        if not frame.f_code.co_filename.startswith(PROBE_FOLDER) or len(frames) == 1:
            stack = TracebackType(stack, frame, frame.f_lasti, line)
    return stack


def _variables(visible: dict[str, Any], code: CodeType | None) -> str:
    """The server evaluates this over DAP, because debugpy's own `variables` would run the user's `__repr__`."""
    own = (*code.co_varnames, *code.co_cellvars, *code.co_freevars) if code else ()
    names = [name for name in own if name in visible and name.isidentifier() and name != "__class__"]
    return json.dumps({name: render(visible[name]) for name in names[:_MAX_VARIABLES]})
