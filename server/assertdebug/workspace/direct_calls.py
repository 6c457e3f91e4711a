"""Calls the function directly, in a warm worker."""

from collections.abc import Sequence

from assertdebug.source.variants import describe_variant
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.text import SourceText
from assertdebug.workspace.worker import Worker


async def seeds(worker: Worker, skip: Sequence[Case] = ()) -> list[Seed]:
    """The distinct calls that the worker's cases make. An input's `seed` means something only in this worker."""
    skipped = [number for number, case in enumerate(worker.cases) if case in skip]
    return [
        Seed(Input(found["arguments"], number), found["shown"], worker.cases[found["case"]], found["passed"])
        for number, found in enumerate(await worker.request("calls.seeds", skip=skipped))
    ]


async def call(
    worker: Worker, inputs: Sequence[Input], source: SourceText | None = None, seconds: float = 0.05
) -> list[Outcome]:
    """Calls the undecorated function, or its version in `source`, giving each input `seconds` of processor time."""
    replies = await worker.request(
        "calls.call",
        patience=2 + 3 * seconds * len(inputs),
        inputs=list(map(encode_input, inputs)),
        variant=describe_variant(worker.target, source) if source else None,
        seconds=seconds,
    )
    return [Outcome(**reply) for reply in replies]


def encode_input(given: Input) -> dict[str, object]:
    return {"arguments": dict(given.arguments), "seed": given.seed}
