"""A long function has tens of thousands of edits. While they are made, workers are fed and Cancel is heard."""

import asyncio
from collections.abc import Iterable
from time import monotonic
from typing import TypeVar

_SECONDS_BETWEEN_PAUSES = 0.02

_Item = TypeVar("_Item")


async def gathered(items: Iterable[_Item]) -> list[_Item]:
    made, paused = [], monotonic()
    for item in items:
        made.append(item)
        if monotonic() - paused > _SECONDS_BETWEEN_PAUSES:
            await asyncio.sleep(0.001)
            paused = monotonic()
    return made
