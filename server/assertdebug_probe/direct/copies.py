"""Copies the arguments of a call, also where they hold things that `copy` refuses."""

import contextvars
import copy
import io
import threading
from collections.abc import Callable
from types import MappingProxyType, ModuleType
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_SHARED = (ModuleType, MappingProxyType, contextvars.ContextVar, threading.local, io.TextIOWrapper)
_COPIERS: dict[type, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(_SHARED, lambda value, _: value),
    type(threading.Lock()): lambda *_: threading.Lock(),
    type(threading.RLock()): lambda *_: threading.RLock(),
    type({}.items()): lambda view, memo: copy.deepcopy(dict(view), memo).items(),
    type({}.keys()): lambda view, memo: copy.deepcopy(dict.fromkeys(view), memo).keys(),
    type({}.values()): lambda view, memo: copy.deepcopy(dict(enumerate(view)), memo).values(),
}


def copied(value: _Value, memo: dict[int, Any] | None = None) -> _Value:
    """A copy gets locks of its own, and shares modules and open files."""
    copiers = vars(copy)["_deepcopy_dispatch"]
    added = _COPIERS.keys() - copiers.keys()
    copiers.update((kind, _COPIERS[kind]) for kind in added)
    vars(copy)["setattr"] = _fill_slot
    try:
        return copy.deepcopy(value, memo)
    finally:
        for kind in added:
            del copiers[kind]
        vars(copy).pop("setattr", None)


def _fill_slot(owner: object, name: str, value: object) -> None:
    """A frozen class refuses even `copy`."""
    try:
        setattr(owner, name, value)
    except AttributeError:
        object.__setattr__(owner, name, value)
