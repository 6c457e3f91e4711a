"""Asks a warm worker about the code that it has loaded, and about its interpreter."""

from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.workspace.worker import Worker
from assertdebug_probe.protocol import inspect_operations as operations


@dataclass(frozen=True)
class InterpreterFacts:
    """`pytest` is its version, where it is installed."""

    version: str
    pytest: str | None
    landlock: bool


async def private_names(worker: Worker, owner: Sequence[str]) -> frozenset[str]:
    """Those of the target's module, and of the class at the dotted path `owner` with its bases."""
    return frozenset(await worker.request(operations.private_names(owner=list(owner))))


async def interpreter_facts(worker: Worker) -> InterpreterFacts:
    facts = await worker.request(operations.interpreter_facts())
    return InterpreterFacts(facts["version"], facts["pytest"], facts["landlock"])
