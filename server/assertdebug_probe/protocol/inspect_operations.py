"""Operations that ask a worker about the code that it has loaded, and about its interpreter."""

# mypy: disable-error-code="empty-body"

from collections.abc import Sequence
from typing import TypedDict

from assertdebug_probe.protocol.requests import Operation


class InterpreterFacts(TypedDict):
    version: str
    pytest: str | None
    landlock: bool


@Operation
def private_names(*, owner: Sequence[str]) -> Sequence[str]:
    """Those of the target's module, and of the class at the dotted path `owner` with its bases."""


@Operation
def interpreter_facts() -> InterpreterFacts:
    """What `assertdebug doctor` reports."""
