"""Copies of the standard library's modules, which a test's patches do not reach.

Binding a function early is not enough: `os.path.realpath` looks `os.lstat` up as it runs, and pyfakefs and freezegun
search every loaded module for the functions that they replace. A copy is no module, and its functions see only copies.
"""

import builtins
import importlib
from collections.abc import Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

__all__ = ["BUILTINS", "copy_modules", "io", "json", "linecache", "os", "redirected", "signal"]

_copies: dict[str, SimpleNamespace] = {}
_real = SimpleNamespace(import_module=builtins.__import__)


def _import(name: str, scope: Any = None, _: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
    if name in _copies and not level:
        return _copies[name if fromlist else name.partition(".")[0]]
    return _real.import_module(name, scope, None, fromlist, level)


BUILTINS: dict[str, Any] = {**vars(builtins), "__import__": _import}
"""Code that has these as its `__builtins__` gets the copies when it imports."""


def copy_modules(*names: str) -> list[Any]:
    """As they are now. Their classes are shared, and so are their lists and dicts."""
    new = {name: importlib.import_module(name) for name in names if name not in _copies}
    for name, module in new.items():
        _copies[name] = _copies.setdefault(module.__name__, SimpleNamespace(**vars(module)))
        _copies[name].__builtins__ = BUILTINS
    for name in new:
        namespace = vars(_copies[name])
        namespace.update({key: redirected(value) for key, value in namespace.items()})
    return [_copies[name] for name in names]


def redirected(value: Any) -> Any:
    """The copy of a module, or a function that sees the copy of its own."""
    if type(value) is ModuleType:
        return _copies.get(value.__name__, value)
    if type(value) is not FunctionType or (home := _copies.get(value.__globals__.get("__name__", ""))) is None:
        return value
    function = FunctionType(value.__code__, vars(home), value.__name__, value.__defaults__, value.__closure__)
    function.__kwdefaults__ = value.__kwdefaults__
    vars(function).update(vars(value))
    return function


if TYPE_CHECKING:
    import io
    import json
    import linecache
    import os
    import signal
else:
    io, json, linecache, os, signal, *_ = copy_modules(
        "io", "json", "linecache", "os", "signal", "os.path", "genericpath", "time", "tokenize"
    )
