"""A warm, guarded probe process that answers requests."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace.decoding import decode_case
from assertdebug.workspace.process import Json, Probe, Silent, start_probe
from assertdebug.workspace.reading import last_words
from assertdebug.workspace.scratch import require_room

_LEAST_WAIT = 0.05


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

        It is lost if it neither replies nor marks progress for `patience` seconds, imports and a busy machine aside.
        """
        self._probe.send({"operation": operation, "arguments": arguments})
        reply = await self._expect("reply", patience)
        if "error" in reply:
            raise WorkerLost(reply["error"], self._probe.marks().progress)
        return reply["value"]

    async def _expect(self, name: str, patience: float) -> Json:
        marks, queued, wait, trouble = None, 0.0, patience, ""
        while True:
            try:
                event = await self._probe.receive(min(wait, self._budget.remaining))
            except Silent:
                before, queued_before = marks, queued
                marks, queued = self._probe.marks(), self._probe.seconds_queued()
                wait = patience if marks != before or marks.importing else queued - queued_before
                if self._budget.spent or wait < min(patience, _LEAST_WAIT):
                    raise WorkerLost("The time was up." if self._budget.spent else "It hung.", marks.progress) from None
                continue
            if event is None or event["event"] == "done":
                require_room(self._probe.scratch)
                raise WorkerLost(
                    trouble or last_words(self._probe) or "The process ended.", self._probe.marks().progress
                )
            if event["event"] == "import_failed":
                trouble = f"Importing {event['name']} failed: {event['failure']['message']}."
            if event["event"] == name:
                return event


@contextlib.asynccontextmanager
async def start_worker(python: str, setup: Json, target: Target, budget: Budget) -> AsyncIterator[Worker]:
    async with start_probe(python, setup) as probe:
        worker = Worker(probe, target, budget)
        worker.cases = [decode_case(case) for case in (await worker._expect("ready", float("inf")))["cases"]]
        yield worker
