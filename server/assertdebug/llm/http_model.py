"""A model behind OpenAI's protocol. The `openai` package is slow to import and may be absent, so it is loaded late."""

import asyncio
import contextlib
import importlib
import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from assertdebug.llm import http_errors
from assertdebug.llm.endpoint import AZURE_API_VERSION, Endpoint
from assertdebug.llm.model import (
    LARGE_WINDOW,
    REASONING_TOKENS,
    ModelError,
    Reply,
    Tool,
    ToolsRefused,
    UnusableReply,
    on_the_wire,
    tokens_in,
)
from assertdebug.values.conversation import Message, ToolCall

if TYPE_CHECKING:
    import openai

RETRIES = 2


class HttpModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.name, self.context_window = endpoint.model, endpoint.window
        # OpenAI's newer models refuse the old name; llama.cpp's Python server silently ignores the new one.
        modern = endpoint.is_openai or endpoint.is_azure
        self._limit_names = ["max_completion_tokens", "max_tokens"][:: 1 if modern else -1]
        self._options: dict[str, Any] = {"temperature": 0}

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, timeout: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        deadline = time.monotonic() + timeout
        await _load_openai()
        seconds = max(0.0, min(deadline - time.monotonic(), self.endpoint.timeout))
        if self.context_window >= LARGE_WINDOW:  # Reasoning counts against the limit, and any model may reason.
            room = self.context_window - tokens_in(messages, tools)
            max_tokens = max(max_tokens, min(max_tokens + REASONING_TOKENS, room))
        try:
            return await asyncio.wait_for(self._post(messages, max_tokens, tools, time.monotonic() + seconds), seconds)
        except asyncio.TimeoutError:
            raise http_errors.timed_out(self.endpoint, seconds) from None

    async def _post(self, messages: Sequence[Message], limit: int, tools: Sequence[Tool], deadline: float) -> Reply:
        import openai

        wire: dict[str, Any] = {"model": self.name, "messages": list(map(on_the_wire, messages))}
        wire |= {"tools": [{"type": "function", "function": tool.schema} for tool in tools]} if tools else {}
        failures = 0
        async with _client(self.endpoint) as client:
            while True:
                options: dict[str, Any] = self._options | dict.fromkeys(self._limit_names[:1], limit)
                try:
                    response = await client.chat.completions.with_raw_response.create(**wire, **options)
                    _raise_hidden_error(response)
                    return _reply(self.endpoint, response.text)
                except openai.APIError as error:
                    if http_errors.ran_out_of_room(error):
                        return Reply("", truncated=True)
                    if refused := http_errors.refused_parameter(error, options):
                        self._drop(refused)
                        continue
                    if tools and http_errors.refuses_tools(error):
                        raise ToolsRefused(str(http_errors.explain(self.endpoint, error))) from None
                    delay = http_errors.retry_delay(error, failures)
                    if delay is None or failures == RETRIES or time.monotonic() + delay >= deadline:
                        raise http_errors.explain(self.endpoint, error) from None
                failures += 1
                await asyncio.sleep(delay)

    def _drop(self, parameter: str) -> None:
        self._options.pop(parameter, None)
        self._limit_names = [name for name in self._limit_names if name != parameter]


async def list_models(endpoint: Endpoint, timeout: float = 15.0) -> list[str]:
    """The names that the server offers. Raises ModelError."""
    await _load_openai()
    import openai

    try:
        async with _client(endpoint) as client:
            response = await asyncio.wait_for(client.models.with_raw_response.list(), timeout)
        return sorted(str(entry["id"]) for entry in json.loads(response.text)["data"] or ())
    except asyncio.TimeoutError:
        raise ModelError(f"{endpoint.address} did not list its models within {timeout:g} s. Check the URL.") from None
    except openai.APIError as error:
        raise http_errors.explain(endpoint, error) from None
    except (ValueError, LookupError, TypeError):
        raise http_errors.not_an_api(endpoint) from None


async def _load_openai() -> None:
    try:
        await asyncio.to_thread(importlib.import_module, "openai.resources.chat")
    except ImportError as error:
        raise ModelError(
            f"This model needs the openai package, which cannot be imported ({error}). "
            "Install it in the Python that runs Assert & Debug: pip install openai"
        ) from None


def _client(endpoint: Endpoint) -> "openai.AsyncOpenAI":
    import openai

    # A redirect or a proxy must not carry the user's code off a server that they chose for being local.
    transport = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not endpoint.is_local)
    # The package would fill in a missing key or address from the environment, and refuses an empty key.
    shared: dict[str, Any] = {"api_key": endpoint.key or "none", "max_retries": 0, "http_client": transport}
    shared["timeout"] = openai.Timeout(None, connect=10.0)
    if endpoint.host == "api.anthropic.com":  # Its list of models takes no bearer token.
        shared["default_headers"] = {"x-api-key": endpoint.key, "anthropic-version": "2023-06-01"}
    if endpoint.has_deployments:
        resource = endpoint.base_url.rstrip("/").removesuffix("/openai")
        version = endpoint.api_version or AZURE_API_VERSION
        return openai.AsyncAzureOpenAI(azure_endpoint=resource, api_version=version, **shared)
    return openai.AsyncOpenAI(base_url=endpoint.base_url, **shared)


def _raise_hidden_error(response: Any) -> None:
    """OpenRouter gives a provider's error, with its status, inside a reply with status 200."""
    import openai

    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        data = json.loads(response.text)
        body = data.get("error") or data["choices"][0]["error"]
        if 400 <= (status := int(body["code"])) < 600:
            error = openai.APIStatusError(str(body), response=response.http_response, body=body)
            error.status_code = status
            raise error


def _reply(endpoint: Endpoint, body: str) -> Reply:
    try:
        data = json.loads(body)
        if data.get("error"):
            raise http_errors.reported(endpoint, data["error"])
        choice = data["choices"][0]
        content, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        calls = tuple(_tool_call(at, one) for at, one in enumerate(choice["message"].get("tool_calls") or ()))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise http_errors.not_an_api(endpoint) from None
    if refusal or choice.get("finish_reason") == "content_filter":
        why = http_errors.quoted(endpoint, refusal or "its content filter stopped the reply")
        raise UnusableReply(f"The model refused to answer ({why}). Try another model.")
    usage = data.get("usage")
    truncated = choice.get("finish_reason") == "length"
    return Reply(text, _count(usage, "prompt_tokens"), _count(usage, "completion_tokens"), truncated, calls)


def _tool_call(at: int, call: Any) -> ToolCall:
    arguments, extra = call["function"].get("arguments") or "{}", call.get("extra_content")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(call.get("id") or f"call_{at}", call["function"]["name"], text, json.dumps(extra) if extra else "")


def _count(usage: object, name: str) -> int | None:
    # Servers that do not count send no figure, or 0, or -1.
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and count > 0 else None
