"""Ties the server's requests and the probe's handlers to one declaration, so that mypy checks both against it."""

from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, ParamSpec, TypedDict, TypeVar

_Arguments = ParamSpec("_Arguments")
_Reply = TypeVar("_Reply")


class Message(TypedDict):
    operation: str
    arguments: Mapping[str, object]


WIND_UP: Message = {"operation": "wind_up", "arguments": {}}
"""Asks a run to stop after the present case, and to tear its fixtures down."""


class Request(Generic[_Reply]):
    def __init__(self, message: Message) -> None:
        self.message = message


class Handler(NamedTuple):
    operation: str
    answer: Callable[..., object]


class Operation(Generic[_Arguments, _Reply]):
    """Decorates a function with keyword-only parameters and no body."""

    def __init__(self, declaration: Callable[_Arguments, _Reply]) -> None:
        self._name = declaration.__name__

    def __call__(self, *_: _Arguments.args, **arguments: _Arguments.kwargs) -> Request[_Reply]:
        return Request({"operation": self._name, "arguments": arguments})

    def answered_by(self, answer: Callable[_Arguments, _Reply]) -> Handler:
        return Handler(self._name, answer)
