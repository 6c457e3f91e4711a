"""Screens versions of a function in a warm worker."""

from collections.abc import Sequence

from assertdebug.runtime.probe import Json
from assertdebug.runtime.worker import Worker


async def calibrate(worker: Worker, endless: Sequence[int] = ()) -> list[bool]:
    """Whether each of `worker.cases` passes there unchanged. Those in `endless` are not run. Call it first."""
    return list(await worker.request("screening.calibrate", endless=list(endless)))


async def screen(worker: Worker, texts: Sequence[str], order: Sequence[int]) -> list[Json]:
    """`texts` are edits of `swappable_text(worker.target)`, and `order` indexes `worker.cases`."""
    return list(await worker.request("screening.screen", patience=1.0, texts=list(texts), order=list(order)))
