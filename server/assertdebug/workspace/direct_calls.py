"""Calls the function directly, in a warm worker."""

from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.source.variants import describe_outer
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.workspace.decoding import decode_outcome
from assertdebug.workspace.encoding import encode_input
from assertdebug.workspace.worker import Worker
from assertdebug_probe.protocol import direct_operations as operations

_PATIENCE = 4.0


@dataclass(frozen=True)
class Swap:
    """Another text, as `swappable_text` gives it, for a module-level function or method as it is loaded."""

    function: Target
    text: str


async def seeds(worker: Worker, skip: Sequence[Case] = ()) -> list[Seed]:
    """The distinct calls that the worker's cases make. An input's `seed` means something only in this worker."""
    skipped = [number for number, case in enumerate(worker.cases) if case in skip]
    return [_seed(worker, found) for found in await worker.request(operations.seeds(skip=skipped))]


async def vary(worker: Worker, seeds: Sequence[Seed], numbers: Sequence[float], count: int) -> list[Seed]:
    """Copies of the seeds with their objects changed. Seeds of plain data are left to the generator.

    A copy keeps the `case` and `passed` of the seed that it was made from.
    """
    usable = [
        one.input.seed for one in seeds if one.input.seed is not None and len(one.input.arguments) < len(one.shown)
    ]
    if not usable:
        return []
    added = await worker.request(operations.vary(seeds=usable, count=count, numbers=numbers), 3 * _PATIENCE)
    return [_seed(worker, found) for found in added]


async def call(
    worker: Worker, inputs: Sequence[Input], seconds: float = 0.05, swap: Swap | None = None
) -> list[Outcome]:
    """Calls the undecorated function once for each input, with `seconds` of processor time.

    Each call starts from the modules' state just after import. After several timeouts, the rest are "invalid".
    """
    request = operations.call(
        inputs=list(map(encode_input, inputs)),
        swap={"function": describe_outer(swap.function), "text": swap.text} if swap else None,
        seconds=seconds,
    )
    return list(map(decode_outcome, await worker.request(request, _PATIENCE + 3 * seconds)))


def _seed(worker: Worker, data: operations.Seed) -> Seed:
    given = Input(data["literals"], data["number"])
    return Seed(given, data["shown"], worker.cases[data["case"]], data["passed"], data["digest"])
