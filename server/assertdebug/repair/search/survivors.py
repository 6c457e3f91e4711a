"""Keeps the edits that pass screening, and puts the first through the gate while the search goes on."""

import asyncio
import heapq
from dataclasses import replace

from assertdebug.repair.search.frontier import Trial
from assertdebug.repair.search.subjects import Subject
from assertdebug.run import Run
from assertdebug.values.report import Candidate
from assertdebug.verify.gate import Gate
from assertdebug.verify.marks import marks_of_text
from assertdebug.verify.rivals import Rival
from assertdebug.verify.weights import cost_of
from assertdebug.workspace.direct_calls import Swap

MAX_COST = 10.0
MAX_SURVIVORS = 60
RIVAL_MARGIN = 3.0
"""Once an edit passes, the search goes on only through edits that are at most this much less plausible."""
_MAX_REJECTIONS = 6
_MAX_TRADES, _MOST_COST_OF_A_TRADE = 5, 6.0


class Survivors:
    """`rivals` passed every case in a warm worker, which is no verification."""

    def __init__(self, run: Run, gate: Gate) -> None:
        self.rivals: list[Rival] = []
        self.offering: asyncio.Future[None] | None = None
        self._run, self._gate, self._rejections = run, gate, 0
        self._trades: list[tuple[float, Subject, Trial]] = []

    @property
    def horizon(self) -> float:
        """The dearest edit that is still worth trying."""
        if len(self.rivals) >= MAX_SURVIVORS or self._rejections >= _MAX_REJECTIONS:
            return 0.0
        return min(
            [MAX_COST, *(max(one.candidate.cost, one.rarity + one.distance - 1) + RIVAL_MARGIN for one in self.rivals)]
        )

    def _candidate(self, subject: Subject, trial: Trial) -> Candidate:
        loaded, function = subject.version.loaded, self._gate.vetting.function
        place = "" if loaded.holds(function.path, function.line) else f" in `{loaded.qualname}`"
        return subject.candidate(trial.mutation, place)

    def note_trade(self, subject: Subject, trial: Trial, broken: int) -> None:
        if trial.cost <= _MOST_COST_OF_A_TRADE:
            self._trades.append((trial.cost + broken, subject, trial))

    def trades(self) -> tuple[Candidate, ...]:
        best = heapq.nsmallest(_MAX_TRADES, self._trades, key=lambda trade: trade[0])
        candidates = (self._candidate(subject, trial) for _, subject, trial in best)
        return tuple(candidate for candidate in candidates if self._gate.vetting.objection(candidate) is None)

    def keep(self, subject: Subject, trial: Trial) -> None:
        loaded, vetting, candidate = subject.version.loaded, self._gate.vetting, self._candidate(subject, trial)
        # Vetting comes first: a worker on a newer Python may accept text that this one cannot parse.
        if vetting.objection(candidate) is None:
            rarity = trial.mutation.cost + (subject.first.cost if subject.first else 0)
            self.add(Rival(candidate, Swap(loaded, trial.text), rarity, candidate.cost - rarity))

    def add(self, rival: Rival) -> None:
        rival = replace(rival, is_a_dodge=self._gate.vetting.is_a_dodge(rival.candidate))
        self.rivals.append(replace(rival, candidate=replace(rival.candidate, cost=cost_of(marks_of_text(rival)))))
        self.offering = self.offering or asyncio.ensure_future(self._offer_first())

    async def _offer_first(self) -> None:
        while self.rivals and self._rejections < _MAX_REJECTIONS and not self._run.budget.spent:
            best = min(self.rivals, key=lambda rival: rival.candidate.cost)
            rejected = await self._gate.offer(best.candidate)
            if rejected is None:
                return
            self.rivals.remove(best)
            self._rejections += not rejected.is_silencer
            if self._rejections == _MAX_REJECTIONS:
                self._run.remarks.warn(
                    f"The search was ended: edits that pass in a warm process fail in a fresh one. {rejected.reason}"
                )
        self.offering = None
