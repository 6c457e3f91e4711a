"""Describes an exception as a failure: its kind, where it was, and what was expected."""

import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from assertdebug_probe.cases.expectations import Comparison, Mismatch, mismatch_of
from assertdebug_probe.guard.audit_hook import Blocked
from assertdebug_probe.host.places import PROBE_FOLDER, Places
from assertdebug_probe.host.unpatched import linecache
from assertdebug_probe.load.scripts import OutOfInput
from assertdebug_probe.protocol.events import Failure, FailureKind
from assertdebug_probe.rendering.render import render
from assertdebug_probe.watchdog import Stopped

MAX_MESSAGE = 500
_MAX_FRAMES = 60
_KINDS: dict[type[BaseException], FailureKind] = {
    RecursionError: "recursion",
    MemoryError: "memory",
    SystemExit: "exit",
    Blocked: "blocked",
}


class UnexpectedPass(AssertionError):
    """A test that is marked as bound to fail has passed."""


class WrongResult(BaseException):
    """A call in a command did not return what the user expects. `except Exception` lets it through."""

    def __init__(self, message: str, mismatch: Mismatch) -> None:
        super().__init__(message)
        self.mismatch = mismatch


def _from_doctest(error: BaseException, *names: str) -> Any:
    """The error, if it is one of these. doctest is slow to import, so its classes go by name."""
    return error if type(error).__module__ == "doctest" and type(error).__name__ in names else None


def is_wrong_answer(error: BaseException | None) -> bool:
    """pytest.fail and pytest.raises raise Failed."""
    return isinstance(error, AssertionError | WrongResult) or type(error).__name__ in ("Failed", "DocTestFailure")


def underlying(error: BaseException) -> BaseException:
    """doctest wraps what was raised."""
    if type(error).__name__ == "MultipleDoctestFailures":
        error = vars(error)["failures"][0]
    wrapper = _from_doctest(error, "UnexpectedException")
    return wrapper.exc_info[1] if wrapper else error


def describe(error: BaseException, places: Places, comparison: Comparison | None = None) -> Failure:
    example = _from_doctest(error, "DocTestFailure", "UnexpectedException")
    error = underlying(error)
    stack = list(traceback.walk_tb(error.__traceback__))
    frames = [
        (path, line, frame.f_code.co_name)
        for frame, line in stack
        if (path := places.project_path(frame.f_code.co_filename))
    ]
    place = places.test_line((frame.f_code.co_filename, line) for frame, line in stack)
    if example and example.test.filename and example.test.lineno is not None:
        place = (example.test.filename, example.test.lineno + example.example.lineno + 1)
    kind = _kind(error)
    actual, expected, difference, is_ordered = (
        _mismatch(error, stack, comparison) if kind == "assertion" else Mismatch()
    )
    return {
        "kind": kind,
        "message": _message(error, kind, stack),
        "exception": type(error).__name__,
        "expected": example.example.want.strip()[:MAX_MESSAGE] or None if example else expected,
        "actual": actual,
        "difference": difference,
        "frames": frames if len(frames) <= _MAX_FRAMES else frames[: _MAX_FRAMES // 2] + frames[-_MAX_FRAMES // 2 :],
        "place": place,
        "refusal": getattr(error, "refusal", None) if kind == "blocked" else None,
        "missing_module": (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else "",
        "ordered": bool(example) or is_ordered,
    }


def _kind(error: BaseException) -> FailureKind:
    if isinstance(error, Stopped):
        return error.kind
    if is_wrong_answer(error):
        return "assertion"
    if isinstance(error, OutOfInput):
        return "input"
    if isinstance(error, OSError | EOFError) and any(
        clue in _text(error) for clue in ("reading from stdin while output is captured", "EOF when reading a line")
    ):
        return "input"
    return next((kind for base, kind in _KINDS.items() if isinstance(error, base)), "exception")


def _text(error: BaseException) -> str:
    try:
        return str(error)[:MAX_MESSAGE]
    except Exception:
        return render(error)


def _message(error: BaseException, kind: str, stack: list[tuple[FrameType, int]]) -> str:
    if mismatch := _from_doctest(error, "DocTestFailure"):
        return f">>> {mismatch.example.source.strip()[:MAX_MESSAGE]}"
    if type(error).__name__ == "FixtureLookupError":
        return f"fixture {vars(error)['argname']!r} not found"
    if isinstance(error, OutOfInput):
        return str(error)
    if kind == "input":
        return "Waited for keyboard input, and there is none"
    if isinstance(error, SystemExit):
        return f"Called sys.exit({render(error.code)})"
    text = _text(error).strip()
    if kind == "assertion":
        return text.partition("\n")[0] or next(_source_lines(stack), "An assertion failed")
    if isinstance(error, Stopped | Blocked):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _source_lines(stack: list[tuple[FrameType, int]]) -> Iterator[str]:
    for frame, line in reversed(stack):
        if not frame.f_code.co_filename.startswith(PROBE_FOLDER):
            yield linecache.getline(frame.f_code.co_filename, line).strip()[:MAX_MESSAGE]


def _mismatch(error: BaseException, stack: list[tuple[FrameType, int]], comparison: Comparison | None) -> Mismatch:
    if isinstance(error, WrongResult):
        return error.mismatch
    if example := _from_doctest(error, "DocTestFailure"):
        return Mismatch(example.got.strip()[:MAX_MESSAGE] or "None", is_ordered=True)
    return mismatch_of(_text(error), stack, comparison)
