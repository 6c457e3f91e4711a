"""What the search has still to do, cheapest first."""

import heapq
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.subjects import Subject
from assertdebug.workspace.worker import Worker

Step = Callable[[Worker], Awaitable[None]]
"""Work that adds trials, none of which costs less than the step itself."""

_SPREAD_OF_A_BATCH = 0.6


class Trial(NamedTuple):
    """`text` is the edited function, once it has been made."""

    cost: float
    serial: int
    mutation: Mutation
    text: str = ""


@dataclass(frozen=True)
class Batch:
    """`is_patient` marks trials that were cut short once, and now get more time."""

    subject: Subject
    is_patient: bool
    trials: list[Trial]


class Frontier:
    def __init__(self) -> None:
        self._serials = count()
        self._steps: list[tuple[float, int, Step]] = []
        self._queues: dict[tuple[Subject, bool], list[Trial]] = {}
        self._waiting: set[int] = set()
        self._seen: set[int] = set()

    def plan(self, cost: float, step: Step, waits: bool = False) -> None:
        """A step that `waits` builds on the cheaper work, so it starts only when all of that has ended."""
        serial = next(self._serials)
        heapq.heappush(self._steps, (cost, serial, step))
        if waits:
            self._waiting.add(serial)

    def add(self, subject: Subject, mutations: Iterable[Mutation]) -> None:
        self._seen.add(hash(subject.text))
        queue = self._queues.setdefault((subject, False), [])
        queue += (Trial(subject.cost_of(mutation), next(self._serials), mutation) for mutation in mutations)
        heapq.heapify(queue)

    def put_back(self, subject: Subject, is_patient: bool, trials: Iterable[Trial]) -> None:
        for trial in trials:
            heapq.heappush(self._queues.setdefault((subject, is_patient), []), trial)

    @property
    def cheapest(self) -> float:
        """What the least of the work that is left costs, second chances apart."""
        heads = [queue[0].cost for (_, is_patient), queue in self._queues.items() if queue and not is_patient]
        return min([*heads, *(step[0] for step in self._steps)], default=float("inf"))

    def take(self, size: int, horizon: float, is_busy: bool) -> Step | Batch | None:
        """The next work that costs no more than `horizon`. No text is handed out twice, unless it was put back.

        `is_busy` says that work which was taken earlier is still going on.
        """
        while True:
            waiting = [(queue[0].cost, key) for key, queue in self._queues.items() if queue]
            cost, key = min(waiting, key=lambda pair: pair[0], default=(float("inf"), None))
            if self._steps and self._steps[0][0] <= min(cost, horizon):
                return None if is_busy and self._steps[0][1] in self._waiting else heapq.heappop(self._steps)[2]
            if key is None or cost > horizon:
                return None
            if trials := self._fresh(key[0], self._queues[key], size, min(horizon, cost + _SPREAD_OF_A_BATCH)):
                return Batch(*key, trials)

    def _fresh(self, subject: Subject, queue: list[Trial], size: int, dearest: float) -> list[Trial]:
        trials: list[Trial] = []
        while queue and len(trials) < size and queue[0].cost <= dearest:
            trial = heapq.heappop(queue)
            if not trial.text:
                try:
                    trial = trial._replace(text=subject.edited_text(trial.mutation))
                except ValueError:
                    continue
                if hash(trial.text) in self._seen:
                    continue
                self._seen.add(hash(trial.text))
            trials.append(trial)
        return trials
