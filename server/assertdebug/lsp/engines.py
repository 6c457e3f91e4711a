"""Gives each run a fresh engine process.

The engine parses and compiles for seconds on end. Apart from it, the server answers at once, keeps no stale module
in astroid's cache, and does not grow. One process is kept ready, with its imports done.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from assertdebug.lsp.companion import Channel, Companion, CompanionError, Handlers
from assertdebug.values.errors import RunError
from assertdebug.values.warmth import Warmth

_MODULE = "assertdebug.lsp.engine_main"


class Engine:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def ask(self, name: str, *arguments: object) -> Any:
        """Calls a method of `engine_main.Services`."""
        try:
            answer = await self._channel.ask(name, *arguments)
        except CompanionError as error:
            raise RunError(f"The engine failed: {error}.", "Run again; the log has the details.") from None
        if isinstance(answer, RunError):
            raise answer
        return answer


class Engines:
    """The warm processes that engines start belong to the server, and serve later runs too."""

    def __init__(self, warmth: Warmth | None) -> None:
        self.warmth = warmth
        self._descriptors = [warmth.lifeline] if warmth else []
        self._spare: asyncio.Future[Companion] | None = None

    def warm_up(self) -> None:
        self._spare = self._spare or asyncio.ensure_future(Companion.start(_MODULE, self._descriptors))

    @asynccontextmanager
    async def fresh(self, handlers: Handlers) -> AsyncIterator[Engine]:
        """Leaving the block cancels what the engine is doing, and waits until its children have ended."""
        spare, self._spare = self._spare, None
        companion = await spare if spare else None
        if not companion or not companion.alive:
            companion = await Companion.start(_MODULE, self._descriptors)
        companion.channel.handlers = handlers
        try:
            yield Engine(companion.channel)
        finally:
            await asyncio.shield(companion.stop())
            # Not sooner: its imports would compete with the run for the processor.
            if not companion.is_loop_ending:
                self.warm_up()
