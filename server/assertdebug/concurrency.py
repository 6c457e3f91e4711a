"""Runs stages beside each other."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Iterable
from typing import Any, TypeVar

_Result = TypeVar("_Result")


@contextlib.asynccontextmanager
async def meanwhile(work: Awaitable[_Result]) -> AsyncIterator[asyncio.Future[_Result]]:
    """It ends with the block, if not before."""
    task = asyncio.ensure_future(work)
    try:
        yield task
    finally:
        await stop([task])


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
