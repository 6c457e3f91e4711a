"""What is said to a model and by it, and what it concludes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assertdebug.values.cases import Case

Fault = Literal["code", "test", "environment", "unclear"]
Variable = str | Sequence[str]
"""Of a prompt: a text, or versions of it from the fullest to the shortest."""


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is JSON. So is `extra`, which some servers want back with the call."""

    id: str
    name: str
    arguments: str
    extra: str = ""


@dataclass(frozen=True)
class Message:
    """A tool's message `answers` the call with that id."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    answers: str = ""


Turn = tuple[Message, ...]
"""A reply of the model's, and what it was told next."""


@dataclass(frozen=True)
class Transcript:
    """Enough to go on in another run. `edits` counts those of the search that the model has been shown."""

    opening: Mapping[str, Variable]
    turns: tuple[Turn, ...] = ()
    files: frozenset[Path] = frozenset()
    edits: int = 0


@dataclass(frozen=True)
class ModelsDiagnosis:
    """The model's account of why a case fails. It is never evidence."""

    case: Case
    fault: Fault
    text: str
    transcript: Transcript


@dataclass(frozen=True)
class FollowUp:
    """The user's answer to a diagnosis."""

    diagnosis: ModelsDiagnosis
    text: str
