"""Calls the function directly, in a warm worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.source.variants import describe_outer
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.workspace.decoding import decode_outcome, encode_input
from assertdebug.workspace.worker import Worker

_PATIENCE = 4.0


@dataclass(frozen=True)
class Swap:
    """Another text, as `swappable_text` gives it, for a module-level function or method as it is loaded."""

    function: Target
    text: str


async def seeds(worker: Worker, skip: Sequence[Case] = ()) -> list[Seed]:
    """The distinct calls that the worker's cases make. An input's `seed` means something only in this worker."""
    skipped = [number for number, case in enumerate(worker.cases) if case in skip]
    return [
        Seed(
            Input(found["arguments"], number),
            found["shown"],
            worker.cases[found["case"]],
            found["passed"],
            found["digest"],
        )
        for number, found in enumerate(await worker.request("calls.seeds", skip=skipped))
    ]


async def vary(worker: Worker, seeds: Sequence[Seed], numbers: Sequence[float], count: int) -> list[Seed]:
    """Copies of the seeds with their objects changed. Seeds of plain data are left to the generator.

    A copy keeps the `case` and `passed` of the seed that it was made from.
    """
    usable = {
        seed.input.seed: seed
        for seed in seeds
        if seed.input.seed is not None and len(seed.input.arguments) < len(seed.shown)
    }
    if not usable:
        return []
    added = await worker.request("variations.vary", 3 * _PATIENCE, seeds=list(usable), count=count, numbers=numbers)
    return [
        replace(usable[new["origin"]], input=Input({}, new["seed"]), shown=new["shown"], digest=new["digest"])
        for new in added
    ]


async def call(
    worker: Worker, inputs: Sequence[Input], seconds: float = 0.05, swap: Swap | None = None
) -> list[Outcome]:
    """Calls the undecorated function once for each input, with `seconds` of processor time.

    Each call starts from the modules' state just after import. After several timeouts, the rest are "invalid".
    """
    replies = await worker.request(
        "calls.call",
        patience=_PATIENCE + 3 * seconds,
        inputs=list(map(encode_input, inputs)),
        swap={"function": describe_outer(swap.function), "text": swap.text} if swap else None,
        seconds=seconds,
    )
    return list(map(decode_outcome, replies))
