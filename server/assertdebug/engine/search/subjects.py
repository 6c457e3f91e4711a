"""A function that the search edits, with how suspicious each of its lines is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from assertdebug.engine.search.flow import origins
from assertdebug.engine.search.hints import hints_from
from assertdebug.engine.session import Session
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.source.edits import minimal_change
from assertdebug.source.variants import swappable_text
from assertdebug.values.facts import Hints
from assertdebug.values.report import Candidate
from assertdebug.values.text import FileChange, TextEdit, apply_edits
from assertdebug.workspace import screening
from assertdebug.workspace.screening import Observation, Reach, Version
from assertdebug.workspace.worker import Worker

_COST_OF_NO_SUSPICION = 1.2
_COST_OF_A_PARTIAL_CAUSE = 1.5


@dataclass(eq=False)
class Subject:
    """`cost` is what every edit of it costs besides its own: for being in a callee, or for following the edit `first`.

    `flow` has the lines that the wrong value came through, and `raised_at` those where an exception came from.
    """

    version: Version
    observation: Observation
    hints: Hints
    cost: float = 0.0
    first: Mutation | None = None
    flow: Mapping[int, str] = field(default_factory=dict)
    raised_at: frozenset[int] = frozenset()

    @cached_property
    def code(self) -> EditableFunction:
        return EditableFunction(self.version.current, self.observation.facts, self.hints)

    @cached_property
    def text(self) -> str:
        return swappable_text(self.version.current)

    @cached_property
    def suspicion(self) -> dict[int, float]:
        """From 0 to 1, for each line that a failing check ran."""
        nearness = {line: 1 / (1 + order) for order, line in enumerate(self.flow)}
        return {
            line: 0.8 * ochiai(reach, self.observation.total)
            + (0.2 if line in self.raised_at else 0.05 + 0.05 * nearness[line] if line in nearness else 0.0)
            for line, reach in self.observation.lines.items()
        }

    @cached_property
    def _line_costs(self) -> dict[int, float]:
        target, most = self.version.current, max(self.suspicion.values(), default=1.0)
        costs, cost = {}, 0.0
        for line in range(target.first_line, target.last_line + 1):
            if line in self.suspicion:
                cost = _COST_OF_NO_SUSPICION * (1 - self.suspicion[line] / most)
                # One edit here cannot mend the checks that never come here.
                cost += _COST_OF_A_PARTIAL_CAUSE * (
                    self.observation.lines[line].failing < self.observation.total.failing
                )
            costs[line] = cost
        return costs

    def cost_of(self, mutation: Mutation) -> float:
        return self.cost + mutation.cost + self._line_costs.get(mutation.line, 0.0)

    def edited_text(self, mutation: Mutation) -> str:
        """Raises ValueError if its edits overlap."""
        start = self.version.current.source.offset(self.version.current.line)
        return apply_edits(
            self.text, [TextEdit(edit.start - start, edit.end - start, edit.text) for edit in mutation.edits]
        )

    def candidate(self, mutation: Mutation, place: str) -> Candidate:
        change, title = FileChange(self.version.current.source, mutation.edits), mutation.title
        if self.first:
            change = minimal_change(self.version.loaded.source, change.after.text)
            title = both(self.first.title, title)
        return Candidate(title + place, "search", (change,), self.cost_of(mutation))


def both(first: str, second: str) -> str:
    return f"{first}, and {second[0].lower()}{second[1:]}"


def ochiai(reach: Reach, total: Reach) -> float:
    """1 for what all the failing checks run and no passing one does."""
    return reach.failing / math.sqrt(max(total.failing, reach.failing, 1) * max(reach.failing + reach.passing, 1))


async def study(
    session: Session, worker: Worker, version: Version, cost: float = 0.0, first: Mutation | None = None
) -> Subject:
    observation = await screening.observe(worker, version)
    subject = Subject(version, observation, hints_from(session, version.loaded, observation.raised), cost, first)
    if first is None:
        failures = [result.failure for result in session.failing if result.failure]
        frames = (
            [frame for frame in failure.frames if version.loaded.holds(frame.path, frame.line)] for failure in failures
        )
        subject.raised_at = frozenset(own[-1].line for own in frames if own)
        trace = next((result.trace for result in session.failing if result.trace), None)
        if trace and version.loaded.holds(session.target.path, session.target.line):
            subject.flow = origins(session.target, trace)
    return subject
