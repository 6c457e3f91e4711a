"""Lets the user read exactly what was sent and received, whatever the provider."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from assertdebug.llm.model import Model, ModelError, Reply, Tool, calls_text
from assertdebug.values.conversation import Message


@dataclass(frozen=True)
class Exchange:
    """Without a `reply`, `error` says what came instead."""

    model: str
    messages: tuple[Message, ...]
    reply: Reply | None
    error: str
    seconds: float

    @property
    def text(self) -> str:
        parts = [
            f"=== Sent to {self.model} ({one.role}) ===\n{one.content}{calls_text(one.tool_calls)}"
            for one in self.messages
        ]
        if self.reply is None:
            parts.append(f"=== No reply after {self.seconds:.1f} s ===\n{self.error}")
        else:
            sent, received = self.reply.prompt_tokens or "uncounted", self.reply.completion_tokens or "uncounted"
            cut = ", cut short" if self.reply.truncated else ""
            heading = f"Received after {self.seconds:.1f} s (tokens: {sent} in, {received} out{cut})"
            parts.append(f"=== {heading} ===\n{self.reply.text}{calls_text(self.reply.tool_calls)}")
        return "\n".join(parts) + "\n\n"


class RecordedModel:
    """Passes every exchange with `inner` to `record`, also one that failed or was cancelled."""

    def __init__(self, inner: Model, record: Callable[[Exchange], None]) -> None:
        self.name, self.context_window = inner.name, inner.context_window
        self._inner = inner
        self._record = record

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, timeout: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        started, reply, problem = time.monotonic(), None, "The run was stopped."
        try:
            reply, problem = await self._inner.complete(messages, max_tokens, timeout, tools), ""
            return reply
        except ModelError as error:
            problem = str(error)
            raise
        finally:
            self._record(Exchange(self.name, tuple(messages), reply, problem, time.monotonic() - started))
