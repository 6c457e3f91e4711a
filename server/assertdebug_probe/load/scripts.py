"""Imports a script for its functions, without the top-level statements that need a keyboard or arguments."""

import ast
import builtins
import io
import sys
from collections.abc import Iterable
from functools import cached_property
from types import ModuleType
from typing import Any

from assertdebug_probe.load.by_location import import_file
from assertdebug_probe.load.overlay import Overlay
from assertdebug_probe.load.top_level import DEFINING, TopLevel
from assertdebug_probe.syntax_trees import call_of, placed

_SCRIPT = "__assertdebug_script__"


class OutOfInput(EOFError):
    """Its message says what lacks input, and what to do."""


class _Asked(BaseException):
    """Not an Exception, so that a loop which asks until it gets a good answer lets it through."""


def import_script(overlay: Overlay, path: str, name: str, lines: Iterable[int]) -> ModuleType:
    """Any module will do. The functions at `lines` must not need what is left out."""
    if path not in overlay.sources:
        return import_file(path, name)
    script = _Script(overlay.sources[path])
    overlay.rewrites[path] = _make_optional
    setattr(builtins, _SCRIPT, script)
    try:
        module = import_file(path, name)
    finally:
        del overlay.rewrites[path]
        script.keyboard.is_watched = False
    try:
        script.check(module, lines)
    except OutOfInput:
        if sys.modules.get(name) is module:
            del sys.modules[name]
        raise
    return module


def _make_optional(tree: ast.Module, text: str) -> None:
    for number, statement in enumerate(tree.body):
        if not isinstance(statement, DEFINING) and not isinstance(getattr(statement, "value", None), ast.Constant):
            attempt = ast.With([ast.withitem(call_of(f"{_SCRIPT}.attempt", number))], [statement])
            tree.body[number] = placed(ast.If(call_of(f"{_SCRIPT}.runs", number), [attempt], []), statement)


class _Keyboard(io.RawIOBase):
    is_watched = True

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        if self.is_watched:
            raise _Asked
        return 0


class _Script:
    """Once a statement is left out, only definitions follow. The rest may be what the user had to agree to."""

    def __init__(self, text: str) -> None:
        self.keyboard, self.real_stdin = _Keyboard(), sys.stdin
        self._text = text
        self._stdin = io.TextIOWrapper(io.BufferedReader(self.keyboard))
        self._may_ask_for_ever = "input" in text and ("except:" in text or "BaseException" in text)
        self._left_out: list[int] = []
        self._missing: set[str] = set()

    @cached_property
    def _top_level(self) -> TopLevel:
        """Most modules never need it."""
        return TopLevel(self._text)

    def runs(self, number: int) -> bool:
        if (self._may_ask_for_ever and self._top_level.asks_for_ever(number)) or (
            self._left_out
            and (self._top_level.uses[number].reads & self._missing or not self._top_level.defines(number))
        ):
            self._leave_out(number)
        return number not in self._left_out

    def _leave_out(self, number: int) -> None:
        self._left_out.append(number)
        self._missing |= self._top_level.uses[number].writes

    def attempt(self, number: int) -> "_Attempt":
        return _Attempt(self, number, self._stdin)

    def excuses(self, number: int, error: BaseException) -> bool:
        is_its_end = isinstance(error, SystemExit) and error.code in (None, 0)
        may_lack = isinstance(error, Exception | SystemExit) and not isinstance(error, ImportError)
        if (
            isinstance(error, _Asked)
            or is_its_end
            or (may_lack and self._top_level.rests_on_the_user(number, self._left_out))
        ):
            self._leave_out(number)
        return number in self._left_out

    def check(self, module: ModuleType, lines: Iterable[int]) -> None:
        """A NameError of our making would pass for a fault of the function."""
        for function, reads in map(self._top_level.function_at, lines) if self._left_out else ():
            if lacking := sorted(reads & self._missing - vars(module).keys()):
                raise OutOfInput(f"{function} uses `{lacking[0]}`, which needs keyboard input or arguments")


class _Attempt:
    """A class, because a generator would add its frame to the traceback."""

    def __init__(self, script: _Script, number: int, stdin: io.TextIOWrapper) -> None:
        self._script, self._number, self._stdin, self._before = script, number, stdin, sys.stdin

    def __enter__(self) -> None:
        if self._before is self._script.real_stdin:  # The script may have put a file there.
            sys.stdin = self._stdin

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if sys.stdin is self._stdin:
            sys.stdin = self._before
        return error is not None and self._script.excuses(self._number, error)
