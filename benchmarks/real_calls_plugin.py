"""A pytest plugin that copies the calls of some functions, and then repeats them on mutants.

It reads its orders from real_calls.json, and writes its answers there.
"""

import contextlib
import copy
import inspect
import json
import signal
import sys
from pathlib import Path
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from assertdebug_probe.rendering.digests import digest_of

_FILE = Path("real_calls.json").absolute()
_MOST_CALLS, _SECONDS = 60, 0.2
_orders = json.loads(_FILE.read_text())
_calls: dict[tuple[str, int], list[tuple[FrameType, dict[str, Any]]]] = {
    (one["path"], one["line"]): [] for one in _orders
}
_in_this_test: dict[tuple[str, int], int] = {}


def _note(frame: FrameType, event: str, _: object) -> None:
    place = frame.f_code.co_filename, frame.f_code.co_firstlineno
    if place in _calls and len(_calls[place]) < _MOST_CALLS and _in_this_test.get(place, 0) < 10:
        _in_this_test[place] = _in_this_test.get(place, 0) + 1
        with contextlib.suppress(Exception):
            _calls[place].append((frame, copy.deepcopy(dict(frame.f_locals))))


def pytest_runtest_setup() -> None:
    _in_this_test.clear()
    sys.settrace(_note)


def _compiled(text: str, like: CodeType) -> CodeType | None:
    codes = [compile(text, "<mutant>", "exec")]
    for code in codes:
        codes += [one for one in code.co_consts if isinstance(one, CodeType)]
    namesakes = [code for code in codes if code.co_name == like.co_name and code.co_freevars == like.co_freevars]
    return min(namesakes, key=lambda code: abs(code.co_firstlineno - like.co_firstlineno), default=None)


def _behaviour(code: CodeType, frame: FrameType, given: dict[str, Any]) -> tuple[str, str]:
    try:
        return "returned", _digest_of_a_call(code, frame, copy.deepcopy(given))
    except BaseException as error:
        return "raised", type(error).__name__


def _digest_of_a_call(code: CodeType, frame: FrameType, values: dict[str, Any]) -> str:
    signature = inspect.getargs(code)
    cells = tuple(CellType(values[name]) for name in code.co_freevars)
    positional = [*(values[name] for name in signature.args[: code.co_argcount]), *values.get(signature.varargs, ())]
    named = {name: values[name] for name in signature.args[code.co_argcount :]} | values.get(signature.varkw, {})
    try:
        signal.setitimer(signal.ITIMER_PROF, _SECONDS, _SECONDS)
        return digest_of([FunctionType(code, frame.f_globals, closure=cells)(*positional, **named), values])
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _judged(order: dict[str, Any]) -> dict[str, int]:
    calls, silent, caught = _calls[order["path"], order["line"]], 0, 0
    expected = [(call, _behaviour(call[0].f_code, *call)) for call in calls] if order["versions"] else []
    steady = [
        (call, one) for call, one in expected if one[0] == "returned" and one == _behaviour(call[0].f_code, *call)
    ]
    for texts in order["versions"] if steady else ():
        plain, checked = (_compiled(text, calls[0][0].f_code) for text in texts)
        changed = []
        for call, before in steady if plain and checked else ():
            if (after := _behaviour(plain, *call))[0] == "raised":
                break
            changed += [call] * (after != before)
        else:
            silent += bool(changed)
            caught += any(_behaviour(checked, *call) == ("raised", "AssertionError") for call in changed)
    return {"calls": len(calls), "silent": silent, "caught": caught}


def _too_slow(*_: object) -> None:
    raise KeyboardInterrupt


def pytest_sessionfinish() -> None:
    sys.settrace(None)
    signal.signal(signal.SIGPROF, _too_slow)
    _FILE.write_text(json.dumps(list(map(_judged, _orders))))
