"""Remembers a model's replies, so that a repeated run costs nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from assertdebug.bench.cache import Cache
from assertdebug.llm.model import Model, Reply, Tool, on_the_wire
from assertdebug.source.user_cache import digest
from assertdebug.values.conversation import Message, ToolCall


class CachedModel:
    """One for each task. `identity` tells apart models of one name on different servers."""

    def __init__(self, model: Model, cache: Cache, identity: Sequence[str]) -> None:
        self.name, self.context_window = model.name, model.context_window
        self._model = model
        self._cache = cache
        self._identity = [model.name, *identity]
        self._asked: Counter[str] = Counter()
        self.hits = 0

    async def complete(
        self, messages: Sequence[Message], max_tokens: int, timeout: float, tools: Sequence[Tool] = ()
    ) -> Reply:
        prompt = digest([self._identity, list(map(on_the_wire, messages)), max_tokens, *(one.schema for one in tools)])
        # The engine may ask again in hope of a better reply. The first one must not come back each time.
        key = [prompt, self._asked[prompt]]
        if known := self._cache.read("replies", key):
            self.hits += 1
            reply = Reply(**known | {"tool_calls": tuple(ToolCall(**one) for one in known.get("tool_calls", ()))})
        else:
            reply = await self._model.complete(messages, max_tokens, timeout, tools)
            self._cache.write("replies", key, asdict(reply))
        self._asked[prompt] += 1
        return reply
