"""Swaps another value of a module's or a class's constant into the running program."""

import __future__

import ast
import contextlib
import linecache
import sys
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import OuterFunction

_SECONDS_TO_EVALUATE = 0.2


class CannotSwap(Exception):
    """This version needs a fresh process."""


class LiveConstant:
    """Later constants that are made from it follow, and so do modules that imported it by name.

    Whatever else took its value at import keeps the old one.
    """

    def __init__(self, context: Context, place: OuterFunction, forget_results: Callable[[], None]) -> None:
        self._context, self._forget_results = context, forget_results
        files = {module: vars(module).get("__file__") for module in sys.modules.values() if type(module) is ModuleType}
        own = {module: context.places.project_path(file) for module, file in files.items() if isinstance(file, str)}
        self._modules = [module for module, path in own.items() if path]
        home = next((module for module in self._modules if own[module] == place["path"]), None)
        owner = getattr(home, place["class_name"], None) if place["class_name"] else home
        if home is None or owner is None:
            raise CannotSwap("its module is not loaded")
        self._globals, self._owner = vars(home), owner
        text = context.overlay.sources.get(place["path"]) or "".join(linecache.getlines(place["path"]))
        self._followers = _made_from(ast.parse(text), place["line"])

    def running(self, text: str, _: object = None) -> contextlib.AbstractContextManager[None]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statement = ast.parse(f"if 1:\n{text}" if text[0] in " \t" else text).body[0]
            return self._assigned([_compiled(statement), *self._followers])

    @contextlib.contextmanager
    def _assigned(self, statements: list[CodeType]) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            for statement in statements:
                for name, value in self._evaluated(statement).items():
                    old = vars(self._owner).get(name)
                    for holder in {self._owner, *(one for one in self._modules if vars(one).get(name, self) is old)}:
                        undo.callback(setattr, holder, name, old)
                        setattr(holder, name, value)
            self._forget_results()
            yield

    def _evaluated(self, statement: CodeType) -> dict[str, Any]:
        scope: dict[str, Any] = {}
        try:
            with self._context.watchdog.limit(_SECONDS_TO_EVALUATE), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                exec(statement, {**self._globals, **vars(self._owner)}, scope)
        except BaseException as error:
            raise CannotSwap(str(error)) from None
        return {name: value for name, value in scope.items() if name in vars(self._owner) and name[:2] != "__"}


def _made_from(module: ast.Module, line: int) -> list[CodeType]:
    """The later assignments of the same scope that read what the one at the line binds, directly or not."""
    bodies = [node.body for node in ast.walk(module) if isinstance(node, ast.Module | ast.ClassDef)]
    body = next((body for body in bodies if any(node.lineno == line for node in body)), [])
    changed, followers = set[str](), []
    for statement in (node for node in body if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)):
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        if statement.lineno == line or any(node.id in changed for node in names):
            changed.update(node.id for node in names if isinstance(node.ctx, ast.Store))
            followers += [_compiled(statement)] * (statement.lineno != line)
    return followers


def _compiled(statement: ast.stmt) -> CodeType:
    module, flags = ast.Module([statement], []), __future__.annotations.compiler_flag
    code: CodeType = compile(module, "<constant>", "exec", flags, dont_inherit=True)
    return code
