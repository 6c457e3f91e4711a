"""What the rest of the program knows of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Reply:
    """Token counts are None where the server gave none."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    truncated: bool = False


class ModelError(Exception):
    """The model gave no usable reply. The message names the cause and the next step."""


class UnusableReply(ModelError):
    """The model refused, or said nothing. Another question may still get an answer."""


class ContextOverflow(ModelError):
    """The prompt was too long. `window` is the model's size in tokens, where the server named it."""

    def __init__(self, window: int | None = None) -> None:
        super().__init__(
            "The prompt does not fit the model's context window. Choose a model with a larger one, "
            "or correct the context window setting."
        )
        self.window = window


class Model(Protocol):
    """A provider: an HTTP endpoint, the editor's own models, or a cache around either."""

    @property
    def name(self) -> str: ...

    @property
    def context_window(self) -> int: ...

    async def complete(self, messages: Sequence[Message], max_tokens: int, timeout: float) -> Reply:
        """Raises ModelError."""
        ...
