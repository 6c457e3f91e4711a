"""Calls the function directly, in a warm worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assertdebug.source.variants import describe_outer
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.values.trace import Trace
from assertdebug.workspace.decoding import decode_outcome, decode_trace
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


async def vary(
    worker: Worker, origins: Sequence[Seed | None], constants: Sequence[float | str], names: Sequence[str], turn: int
) -> list[Seed]:
    """Copies of the seeds with their objects changed. A copy keeps the `case` and `passed` of its origin."""
    numbers = [one.input.seed if one else None for one in origins]
    added = await worker.request(
        operations.vary(origins=numbers, constants=constants, names=names, turn=turn), 3 * _PATIENCE
    )
    return [_seed(worker, found) for found in added]


async def record_call(worker: Worker, given: Input, seconds: float) -> tuple[Trace, Mapping[str, str]]:
    """Its blocks, and the parts of what it left behind. The worker's function must be traced."""
    reply = await worker.request(
        operations.record_call(given=encode_input(given), seconds=seconds), _PATIENCE + seconds
    )
    return decode_trace(reply["trace"]), reply["effects"]


async def seen_types(
    worker: Worker, names: Sequence[str], inputs: Sequence[Input], hinted: Sequence[str]
) -> dict[str, dict[str, str]]:
    return await worker.request(
        operations.seen_types(names=names, inputs=list(map(encode_input, inputs)), hinted=hinted)
    )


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
    given, case = Input(data["literals"], data["number"]), worker.cases[data["case"]]
    return Seed(given, data["shown"], case, data["passed"], data["digest"], data["objects"], data["drawn"])
