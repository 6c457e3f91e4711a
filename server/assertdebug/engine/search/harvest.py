"""Keeps the edits that pass screening, and puts the first through the gate while the search goes on."""

import asyncio
from dataclasses import dataclass, field, replace

from assertdebug.engine.gate import offer
from assertdebug.engine.search.frontier import Trial
from assertdebug.engine.search.subjects import Subject
from assertdebug.engine.session import Session
from assertdebug.engine.trust.smells import smell_cost
from assertdebug.engine.trust.vetting import objection
from assertdebug.values.report import Candidate
from assertdebug.workspace.screening import Version

MAX_COST = 10.0
MAX_SURVIVORS = 60
RIVAL_MARGIN = 3.0
"""Once an edit passes, the search goes on only through edits that are at most this much less plausible."""
_MAX_REJECTIONS = 6


@dataclass(frozen=True)
class Survivor:
    """An edit that passed every case in a warm worker, as the `text` of a function. It is not verified yet."""

    candidate: Candidate
    version: Version
    text: str
    is_odd: bool = False
    """Whether it makes code that nobody would write."""


@dataclass
class Harvest:
    """What a search leaves for ranking. Every edit that costs less than `searched_to` has been tried."""

    survivors: list[Survivor] = field(default_factory=list)
    searched_to: float = MAX_COST
    offering: asyncio.Future[None] | None = None
    _rejections: int = 0

    @property
    def horizon(self) -> float:
        """The dearest edit that is still worth trying."""
        if len(self.survivors) >= MAX_SURVIVORS or self._rejections >= _MAX_REJECTIONS:
            return 0.0
        return min([MAX_COST, *(survivor.candidate.cost + RIVAL_MARGIN for survivor in self.survivors)])

    def keep(self, session: Session, subject: Subject, trial: Trial) -> None:
        loaded = subject.version.loaded
        place = "" if loaded.holds(session.target.path, session.target.line) else f" in `{loaded.qualname}`"
        candidate = subject.candidate(trial.mutation, place)
        # Vetting comes first: a worker on a newer Python may accept text that this one cannot parse.
        if objection(session, candidate) is None:
            smell = smell_cost(loaded, trial.text)
            candidate = replace(candidate, cost=candidate.cost + smell)
            self.survivors.append(Survivor(candidate, subject.version, trial.text, is_odd=smell > 0))
            self.offering = self.offering or asyncio.ensure_future(self._offer_first(session))

    async def _offer_first(self, session: Session) -> None:
        while self.survivors and self._rejections < _MAX_REJECTIONS and not session.budget.spent:
            best = min(self.survivors, key=lambda survivor: survivor.candidate.cost)
            verdict = await offer(session, best.candidate)
            if verdict.verified:
                return
            self.survivors.remove(best)
            self._rejections += 1
            if self._rejections == _MAX_REJECTIONS:
                session.warn(
                    f"The search was ended: edits that pass in a warm process fail in a fresh one. {verdict.reason}"
                )
        self.offering = None
