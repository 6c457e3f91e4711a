"""A warm, guarded probe process that answers requests."""

import asyncio
import contextlib
import struct
from collections.abc import AsyncIterator
from typing import Any

from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace.decoding import decode_case
from assertdebug.workspace.process import Json, Probe, start_probe
from assertdebug.workspace.reading import last_words


class WorkerLost(Exception):
    """It crashed, hung or ran out of budget, and is of no more use. `progress` is the last mark that it made."""

    def __init__(self, reason: str, progress: int = 0) -> None:
        super().__init__(reason)
        self.progress = progress


class Worker:
    """`cases` are those that it could collect, in the order of the probe's `context.cases`."""

    def __init__(self, probe: Probe, target: Target, budget: Budget) -> None:
        self.target = target
        self.cases: list[Case] = []
        self._probe, self._budget = probe, budget

    async def request(self, operation: str, patience: float = float("inf"), **arguments: Any) -> Any:
        """Calls "module.function" of the probe.

        It is lost if it neither replies nor marks progress for `patience` seconds.
        """
        self._probe.send({"operation": operation, "arguments": arguments})
        reply = await self._expect("reply", patience)
        if "error" in reply:
            raise WorkerLost(reply["error"], self._progress())
        return reply["value"]

    async def _expect(self, name: str, patience: float) -> Json:
        progress, trouble = None, ""
        while True:
            try:
                event = await self._probe.receive(min(patience, self._budget.remaining))
            except asyncio.TimeoutError:
                if self._budget.spent or progress == self._progress():
                    raise WorkerLost(
                        "The time was up." if self._budget.spent else "It hung.", self._progress()
                    ) from None
                progress = self._progress()
                continue
            if event is None or event["event"] == "done":
                raise WorkerLost(trouble or last_words(self._probe) or "The process ended.", self._progress())
            if event["event"] == "import_failed":
                trouble = f"Importing {event['name']} failed: {event['failure']['message']}."
            if event["event"] == name:
                return event

    def _progress(self) -> int:
        return int(struct.unpack("q", (self._probe.scratch / "progress").read_bytes())[0])


@contextlib.asynccontextmanager
async def start_worker(python: str, setup: Json, target: Target, budget: Budget) -> AsyncIterator[Worker]:
    async with start_probe(python, setup) as probe:
        worker = Worker(probe, target, budget)
        worker.cases = [decode_case(case) for case in (await worker._expect("ready", float("inf")))["cases"]]
        yield worker
