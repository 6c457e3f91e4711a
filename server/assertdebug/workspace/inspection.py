"""Asks a warm worker about the code that it has loaded, and about its interpreter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from assertdebug.workspace.worker import Worker
from assertdebug_probe.protocol import inspect_operations as operations


@dataclass(frozen=True)
class CallOfTest:
    """The function at `path` and `first_line` gave `result`. `calling_line` is in the test's file, or 0."""

    path: Path
    first_line: int
    calling_line: int
    result: str


@dataclass(frozen=True)
class InterpreterFacts:
    """`pytest` is its version, where it is installed."""

    version: str
    pytest: str | None
    landlock: bool


async def calls_of_test(worker: Worker, test_file: Path, test_files: Iterable[Path]) -> list[CallOfTest]:
    """The last calls that the worker's first case makes from `test_files` into the project, in the order they end."""
    names = sorted({str(test_file), *map(str, test_files)})
    calls = await worker.request(operations.calls_of_test(test_file=str(test_file), test_files=names))
    return [CallOfTest(Path(one["path"]), one["first_line"], one["calling_line"], one["result"]) for one in calls]


async def private_names(worker: Worker, owner: Sequence[str]) -> frozenset[str]:
    """Those of the target's module, and of the class at the dotted path `owner` with its bases."""
    return frozenset(await worker.request(operations.private_names(owner=list(owner))))


async def interpreter_facts(worker: Worker) -> InterpreterFacts:
    facts = await worker.request(operations.interpreter_facts())
    return InterpreterFacts(facts["version"], facts["pytest"], facts["landlock"])
