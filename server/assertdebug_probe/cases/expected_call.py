"""Watches a command for the one call whose result the user has stated."""

import ast
import dis
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from assertdebug_probe.cases.expectations import Mismatch, difference_between
from assertdebug_probe.cases.failures import WrongResult
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import Expectation
from assertdebug_probe.rendering.render import render

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class BadExpectation(BaseException):
    """The stated value cannot be evaluated."""


class ExpectedCall:
    """A wrong result ends the command there, as an assert would. `note` hears of it first, as it may be swallowed.

    It is a profile function, because the trace function belongs to the recording.
    """

    def __init__(self, context: Context, expectation: Expectation, note: Callable[[BaseException], None]) -> None:
        self._places, self._expectation, self._note = context.places, expectation, note
        self._name = expectation["function"].rpartition(".")[2]
        self._text = context.overlay.sources[expectation["path"]]
        self._is_it: dict[CodeType, bool] = {}
        self._calls = 0
        self._resumable: set[FrameType] = set()
        self._frame: FrameType | None = None
        self._has_returned = False

    def __enter__(self) -> None:
        threading.setprofile(self._heard)
        sys.setprofile(self._heard)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        sys.setprofile(None)
        threading.setprofile(None)
        if error is None and not self._has_returned:
            actual = "no result" if self._frame else "no such call"
            raise self._wrong("never returned" if self._frame else "never happened", actual, self._expectation["value"])

    def _heard(self, frame: FrameType, event: str, value: Any) -> None:
        if self._has_returned:
            sys.setprofile(None)
        elif self._frame is None:
            if event == "call" and frame.f_code.co_name == self._name and self._is_a_new_call(frame):
                self._frame = frame if self._calls == self._expectation["call"] else None
                self._calls += 1
        # The same event stands for a yield, an await and an exception.
        elif frame is self._frame and event == "return" and _operation(frame).startswith("RETURN"):
            self._has_returned = True
            if error := self._objection(value, frame.f_globals):
                self._note(error)
                raise error

    def _is_a_new_call(self, frame: FrameType) -> bool:
        code = frame.f_code
        if code not in self._is_it:
            self._is_it[code] = self._is_the_function(code, str(frame.f_globals.get("__file__")))
        if not self._is_it[code] or frame in self._resumable:
            return False
        if code.co_flags & _RESUMABLE:
            self._resumable.add(frame)
        return True

    def _is_the_function(self, code: CodeType, file: str) -> bool:
        function = self._expectation["function"]
        if self._places.project_path(file) != self._expectation["path"]:
            return False
        is_swapped_in = code.co_filename.startswith("<")
        if qualname := getattr(code, "co_qualname", "").replace(".<locals>", ""):
            return function == qualname or (is_swapped_in and function.endswith(f".{qualname}"))
        return is_swapped_in or (function, code.co_firstlineno) in _definitions(ast.parse(self._text))

    def _objection(self, actual: Any, namespace: dict[str, Any]) -> BaseException | None:
        text = self._expectation["value"]
        try:
            expected = eval(text.strip(), dict(namespace))
        except Exception as error:
            return BadExpectation(f"The expected value `{text[:200]}` gives {type(error).__name__}: {error}.")
        if _are_equal(actual, expected):
            return None
        return self._wrong(
            f"returned {render(actual)}", render(actual), render(expected), difference_between(actual, expected)
        )

    def _wrong(self, what: str, actual: str, expected: str, difference: str = "") -> WrongResult:
        call = f"Call {self._expectation['call'] + 1} of {self._expectation['function']}"
        return WrongResult(f"{call} should return {expected}, and {what}", Mismatch(actual, expected, difference, True))


def _operation(frame: FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]


def _definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, int]]:
    """Python 3.10's code objects do not know their dotted names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + child.name, min(one.lineno for one in (child, *child.decorator_list))
            yield from _definitions(child, f"{prefix}{child.name}.")
        else:
            yield from _definitions(child, prefix)


def _are_equal(actual: Any, expected: Any) -> bool:
    """An object with no equality of its own goes by its attributes, and an array by all its items."""
    try:
        has_equality = any("__eq__" in vars(kind) for kind in type(actual).__mro__[:-1])
        if type(actual) is type(expected) and not has_equality and hasattr(actual, "__dict__"):
            return actual is expected or vars(actual) == vars(expected)
        same = actual == expected
        return bool(same.all() if hasattr(same, "all") else same)
    except Exception:
        return False
