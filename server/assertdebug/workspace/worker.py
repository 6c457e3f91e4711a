"""A warm, guarded probe process that answers requests."""

import contextlib
from collections.abc import AsyncIterator
from typing import TypeVar, cast

from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace.decoding import decode_case
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.process import Probe, Silent, start_probe
from assertdebug.workspace.reading import last_words
from assertdebug.workspace.scratch import require_room
from assertdebug.workspace.warm import WarmProcesses
from assertdebug_probe.protocol.events import Event
from assertdebug_probe.protocol.requests import Request
from assertdebug_probe.protocol.set_up import SetUp

_LEAST_WAIT = 0.05
_LOOKS = 6
_Reply = TypeVar("_Reply")


class WorkerLost(Exception):
    """It crashed, hung or ran out of budget, and is of no more use. `progress` is the last mark that it made."""

    def __init__(self, reason: str, progress: int = 0) -> None:
        super().__init__(reason)
        self.progress = progress


class Worker:
    """`cases` are those that it could collect, in the order by which operations number them."""

    def __init__(self, probe: Probe, target: Target, budget: Budget) -> None:
        self.target = target
        self.cases: list[Case] = []
        self._probe, self._budget = probe, budget
        self._trouble = ""

    async def request(self, request: Request[_Reply], patience: float = float("inf")) -> _Reply:
        """It is lost after `patience` seconds with no reply and no progress, imports and a busy machine aside."""
        self._probe.send(request.message)
        while True:
            event = await self._next(patience)
            if event["event"] == "reply":
                return cast(_Reply, event["value"])

    async def _start(self) -> None:
        while True:
            event = await self._next(float("inf"))
            if event["event"] == "import_failed":
                self._trouble = f"Importing {event['name']} failed: {event['failure']['message']}."
            elif event["event"] == "collected":
                self.cases, self._trouble = list(map(decode_case, event["cases"])), ""
                return

    async def _next(self, patience: float) -> Event:
        event = await self._receive(patience)
        if event is None or event["event"] == "done":
            require_room(self._probe.scratch)
            raise self._lost(self._trouble or last_words(self._probe) or "The process ended.")
        if event["event"] == "operation_failed":
            raise self._lost(event["reason"])
        return event

    async def _receive(self, patience: float) -> Event | None:
        marks, queued, left = None, 0.0, patience
        while True:
            wait = min(max(left, _LEAST_WAIT), patience / _LOOKS, self._budget.remaining)
            with contextlib.suppress(Silent):
                return await self._probe.receive(wait)
            before, queued_before = marks, queued
            marks, queued = self._probe.marks(), self._probe.seconds_queued()
            left = patience if marks != before or marks.importing else left - wait + queued - queued_before
            if self._budget.spent or left <= 0:
                raise self._lost("The time was up." if self._budget.spent else "It hung.")

    def _lost(self, reason: str) -> WorkerLost:
        return WorkerLost(reason, self._probe.marks().progress)


@contextlib.asynccontextmanager
async def start_worker(
    python: Interpreter, setup: SetUp, warm: WarmProcesses | None, target: Target, budget: Budget
) -> AsyncIterator[Worker]:
    async with start_probe(python, setup, warm) as probe:
        worker = Worker(probe, target, budget)
        await worker._start()
        yield worker
