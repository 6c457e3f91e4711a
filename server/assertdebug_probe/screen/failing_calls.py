"""Tries an edit on copies of the calls that a slow failing case makes, so that the case itself need not run.

An edit that does there what the unchanged function does, or what a rejected edit did, would fail the case too.
"""

import contextlib
import copy
import dis
import inspect
import re
import sys
from collections.abc import Callable
from types import FrameType, FunctionType, ModuleType
from typing import Any

from assertdebug_probe.process_context import Context
from assertdebug_probe.rendering.digests import digest_of, whole_digest_of
from assertdebug_probe.syntax_trees import nested_code

_MAX_CALLS = 40
_LEAST_GAIN = 4
_LEAST_LIMIT = 0.02
_ODD = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_VARARGS
_ODD |= inspect.CO_VARKEYWORDS
_CONSTANTS = (str, bytes, int, float, bool, tuple, frozenset, type(None), re.Pattern, ModuleType)
_OUTPUT = {"print", "logging", "warn", "stdout", "stderr"}

Conduct = tuple[str | None, ...]
"""For each call, a digest of its result or exception, and of its arguments afterwards."""


class FailingCalls:
    """It judges nothing unless the copies show all that the function was seen to do, and are much quicker."""

    def __init__(self, context: Context, function: FunctionType, run_case: Callable[[], bool]) -> None:
        self._context, self._function = context, function
        self._calls: list[dict[str, Any]] = []
        self._rejected: set[Conduct] = set()
        self._defaults = digest_of((function.__defaults__, function.__kwdefaults__))
        self._seconds = 0.0
        if _shows_its_effects(function):
            self._learn(run_case)

    def _learn(self, run_case: Callable[[], bool]) -> None:
        clock = self._context.imports.working_time
        began = clock()
        run_case()
        self._seconds = clock() - began
        real = self._watch(run_case)
        began = clock()
        replayed = self._replay() if 0 < len(real) == len(self._calls) <= _MAX_CALLS else None
        is_quick = (clock() - began) * _LEAST_GAIN < self._seconds
        # A call that crashes shows the watcher no exception. One that changes nothing works by some other means.
        if replayed and is_quick and all(seen in (None, again) for seen, again in zip(real, replayed, strict=True)):
            untouched = [whole_digest_of((None, arguments)) for arguments in self._calls]
            if not set(replayed) & set(untouched):
                self._rejected.add(replayed)

    def _watch(self, run_case: Callable[[], bool]) -> list[str | None]:
        code, real = self._function.__code__, list[str | None]()
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        arguments: dict[str, Any] | None = None

        def entered(frame: FrameType, event: str, _: object) -> Any:
            nonlocal arguments
            if frame.f_code is not code or arguments is not None or len(self._calls) > _MAX_CALLS:
                return None
            arguments, frame.f_trace_lines = {name: frame.f_locals[name] for name in names}, False
            with contextlib.suppress(Exception):
                if whole_digest_of(arguments):
                    self._calls.append(copy.deepcopy(arguments))
            return left

        def left(frame: FrameType, event: str, value: object) -> Any:
            nonlocal arguments
            if event == "return":
                has_returned = dis.opname[code.co_code[frame.f_lasti]].startswith("RETURN")
                real.append(whole_digest_of((value, arguments)) or "" if has_returned else None)
                arguments = None
            return left

        sys.settrace(entered)
        try:
            has_ended = run_case()
        finally:
            sys.settrace(None)
        return real if has_ended else []

    @property
    def can_judge(self) -> bool:
        return bool(self._rejected)

    def conduct(self) -> Conduct | None:
        """Of the version that is swapped in. None if only the case can tell."""
        function = self._function
        is_comparable = self._defaults == digest_of((function.__defaults__, function.__kwdefaults__))
        return self._replay() if is_comparable and _shows_its_effects(function) else None

    def is_known_to_fail(self, conduct: Conduct | None) -> bool:
        return conduct in self._rejected

    def note_failure(self, conduct: Conduct | None) -> None:
        if conduct:
            self._rejected.add(conduct)

    def _replay(self) -> Conduct | None:
        watchdog, positional = self._context.watchdog, self._function.__code__.co_argcount
        with contextlib.suppress(BaseException), watchdog.limit(max(_LEAST_LIMIT, self._seconds)):
            conduct: list[str | None] = []
            for arguments in map(copy.deepcopy, self._calls):
                items = list(arguments.items())
                try:
                    result = self._function(*(value for _, value in items[:positional]), **dict(items[positional:]))
                except Exception as error:
                    result = ("raised", type(error), str(error))
                conduct.append(whole_digest_of((result, arguments)))
            return tuple(conduct) if all(conduct) and not watchdog.stopped else None
        return None


def _shows_its_effects(function: FunctionType) -> bool:
    """Whether, as far as its own text goes, its result and its arguments are all that it changes."""
    codes = [inner for _, inner in nested_code(function.__code__)]
    names = {name for code in codes for name in code.co_names}
    assigns = any(dis.opmap["STORE_GLOBAL"] in code.co_code[::2] for code in codes)
    shared = (function.__globals__[name] for name in names & function.__globals__.keys())
    is_constant = all(callable(one) or type(one) in _CONSTANTS for one in shared)
    return is_constant and not (function.__code__.co_flags & _ODD or assigns or names & _OUTPUT)
