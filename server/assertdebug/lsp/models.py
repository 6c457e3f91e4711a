"""Builds the model that the user chose, in the engine process."""

import asyncio
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from assertdebug.llm.endpoint import AZURE_API_VERSION, OPENAI_URL, Endpoint
from assertdebug.llm.exchanges import RecordedModel
from assertdebug.llm.http_model import HttpModel
from assertdebug.llm.model import Model, ModelError, Reply, Tool, ToolsRefused
from assertdebug.lsp.companion import Channel
from assertdebug.values.conversation import Message, ToolCall
from assertdebug.values.errors import RunError

ModelChoice = Mapping[str, Any]
"""As in client/src/protocol.ts."""


@dataclass(frozen=True)
class EditorModel:
    """One of the editor's own models (`vscode.lm`), reached through the language server."""

    name: str
    context_window: int
    channel: Channel

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, timeout: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        params = {"model": self.name, "messages": [asdict(message) for message in messages], "timeout": timeout}
        params["tools"] = [tool.schema for tool in tools]
        try:
            answer = await asyncio.wait_for(self.channel.ask("complete", params), timeout)
        except asyncio.TimeoutError:
            raise ModelError(f"{self.name} gave no reply in {timeout:.0f} s. Raise the budget.") from None
        if tools and "tool" in answer.get("error", "").lower():
            raise ToolsRefused(f"{self.name} failed: {answer['error']}")
        if "error" in answer:
            raise ModelError(f"{self.name} failed: {answer['error'].rstrip('.')}. Try again, or run Choose Model.")
        return Reply(answer["value"]["text"], tool_calls=tuple(ToolCall(**one) for one in answer["value"]["calls"]))


def endpoint_of(choice: ModelChoice) -> Endpoint:
    """Also makes the `openai` package importable, where the extension has installed it."""
    if choice.get("libraries"):
        sys.path.insert(0, choice["libraries"])
    provider = choice.get("provider", "compatible")
    if provider != "openai" and not choice.get("baseUrl"):
        raise RunError("The model has no address.", "Set its baseUrl, or run Choose Model.")
    return Endpoint(
        model=choice.get("name", ""),
        base_url=OPENAI_URL if provider == "openai" else choice["baseUrl"],
        key=choice.get("apiKey") or os.environ.get("ASSERTDEBUG_API_KEY", ""),
        api_version=(choice.get("apiVersion") or AZURE_API_VERSION) if provider == "azure" else "",
        context_window=choice.get("contextWindow"),
        timeout=choice.get("timeout") or Endpoint.timeout,
    )


def model_of(choice: ModelChoice, channel: Channel) -> Model:
    if not str(choice.get("name") or "").strip():
        raise RunError("The model has no name, so nothing was sent.", "Set its name, or run Choose Model.")
    model: Model
    if choice.get("provider") == "editor":
        model = EditorModel(choice["name"], choice["contextWindow"], channel)
    else:
        model = HttpModel(endpoint_of(choice))
    return RecordedModel(model, lambda exchange: channel.tell("exchange", exchange.text))
