"""What the rest of the program knows of a model."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from assertdebug.values.conversation import Message, ToolCall

REASONING_TOKENS = 8000
LARGE_WINDOW = 16_000
"""A model with less gets the compact form of things."""
# Code and values take more tokens than prose does.
CHARACTERS_PER_TOKEN = 3


@dataclass(frozen=True)
class Tool:
    """Each parameter is a text, and has its description."""

    name: str
    description: str
    parameters: Mapping[str, str]

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: {"type": "string", "description": text} for name, text in self.parameters.items()}
        parameters = {"type": "object", "properties": properties, "required": list(properties)}
        return {"name": self.name, "description": self.description, "parameters": parameters}


@dataclass(frozen=True)
class Reply:
    """Token counts are None where the server gave none."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    truncated: bool = False
    tool_calls: tuple[ToolCall, ...] = ()


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode("utf-8", "replace")) / CHARACTERS_PER_TOKEN)


def tokens_in(messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
    texts = (message.content + calls_text(message.tool_calls) for message in messages)
    return estimate_tokens("".join([*texts, *(json.dumps(tool.schema) for tool in tools)]))


def calls_text(calls: Sequence[ToolCall]) -> str:
    return "".join(f"\n{call.name}({call.arguments})" for call in calls)


def on_the_wire(message: Message) -> dict[str, Any]:
    """As OpenAI's protocol has it."""
    calls = [
        {"id": one.id, "type": "function", "function": {"name": one.name, "arguments": one.arguments}}
        | ({"extra_content": json.loads(one.extra)} if one.extra else {})
        for one in message.tool_calls
    ]
    extras = {"tool_calls": calls, "tool_call_id": message.answers}
    return {"role": message.role, "content": message.content} | {key: one for key, one in extras.items() if one}


class ModelError(Exception):
    """The model gave no usable reply. The message names the cause and the next step."""


class UnusableReply(ModelError):
    """The model refused, or said nothing. Another question may still get an answer."""


class ToolsRefused(ModelError):
    """It has no native tool calls."""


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

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, timeout: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        """Raises ModelError."""
        ...
