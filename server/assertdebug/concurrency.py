"""Runs stages beside each other."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any


async def side_by_side(*work: Awaitable[object]) -> None:
    """If one fails or is cancelled, the others end too."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        await stop(tasks)


async def stop(tasks: Iterable[asyncio.Future[Any] | None]) -> None:
    """Returns once they have cleaned up."""
    running = [task for task in tasks if task]
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)
