"""A function that the search edits, with how suspicious each of its lines is."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from assertdebug.repair.search.demands import hints_from
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.source.discovery import may_hold_tests
from assertdebug.source.edits import minimal_change
from assertdebug.source.targets import relocate
from assertdebug.source.variants import swappable_text
from assertdebug.trace.clues.recent import earlier_texts
from assertdebug.trace.lines import Suspicion
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.facts import Facts, Hints
from assertdebug.values.report import Candidate
from assertdebug.values.text import FileChange, SourceText, TextEdit, apply_edits
from assertdebug.workspace import screening
from assertdebug.workspace.screening import Observation, Reach, Version
from assertdebug.workspace.worker import Worker
from assertdebug.workspace.workspace import Workspace

_COST_OF_NO_SUSPICION = 1.2
_COST_OF_A_PARTIAL_CAUSE = 1.5
_MOST_MARKS = 6
_CHARACTERS_OF_SIBLINGS = 80_000


@dataclass(eq=False)
class Subject:
    """`cost` is what every edit of it costs besides its own: for being in a callee, or for following `first`."""

    version: Version
    suspicion: Suspicion
    hints: Hints
    cost: float = 0.0
    first: Mutation | None = None

    @cached_property
    def code(self) -> EditableFunction:
        return EditableFunction(
            self.version.current, self.suspicion.observation.facts, self.hints, self.suspicion.scores
        )

    @cached_property
    def text(self) -> str:
        return swappable_text(self.version.current)

    @cached_property
    def _line_costs(self) -> dict[int, float]:
        scores, seen = self.suspicion.scores, self.suspicion.observation
        target, most = self.version.current, max(scores.values(), default=1.0)
        costs, cost = {}, 0.0
        for line in range(target.first_line, target.last_line + 1):
            if line in scores:
                cost = _COST_OF_NO_SUSPICION * (1 - scores[line] / most)
                # One edit here cannot mend the checks that never come here.
                cost += _COST_OF_A_PARTIAL_CAUSE * (seen.lines[line].failing < seen.total.failing)
            costs[line] = cost
        return costs

    def cost_of(self, mutation: Mutation) -> float:
        return mutation.cost + self.cost_at(mutation.line)

    def cost_at(self, line: int) -> float:
        return self.cost + self._line_costs.get(line, 0.0)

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


@dataclass(frozen=True)
class Student:
    """Studies functions in the light of the cases that fail in `function`."""

    workspace: Workspace
    function: Target
    failing: Sequence[CaseResult]
    _marks: list[str] = field(default_factory=list)
    _texts: dict[Path, list[SourceText]] = field(default_factory=dict)
    _others: dict[Path, list[SourceText]] = field(default_factory=dict)

    async def study(
        self, worker: Worker, version: Version, cost: float = 0.0, first: Mutation | None = None
    ) -> Subject:
        seen = await screening.observe(worker, version)
        # After a first edit, the failures' lines are those of another text.
        suspicion = Suspicion(seen) if first else Suspicion.of(version.loaded, seen, self.failing, self.function)
        # A function that builds a pattern never sees the text that it fails on.
        own = [mark for one in seen.facts.oddities.values() for mark in one.marks]
        marks = dict.fromkeys([*self._marks[: _MOST_MARKS // 2], *own, *self._marks])
        self._marks.extend(mark for mark in marks if mark not in self._marks)
        hints = replace(
            self.hints(version.loaded, seen.raised),
            raised_at=suspicion.raised_at,
            marks=tuple(marks)[:_MOST_MARKS],
            earlier=await self._earlier(version.loaded),
            home=version.loaded.source,
            siblings=self._siblings(version.loaded.path),
        )
        return Subject(version, suspicion, hints, cost, first)

    async def study_constant(self, constant: Target, reader: Subject, cost: float) -> Subject:
        hints = replace(reader.hints, earlier=await self._earlier(constant))
        unseen = Suspicion(Observation(Facts(), Reach(1, 0), {}, ()))
        return Subject(Version(constant, constant, reader.version.failing), unseen, hints, cost)

    def hints(self, function: Target, raised: Sequence[str]) -> Hints:
        return hints_from(self.workspace, self.failing, function, raised)

    async def _earlier(self, function: Target) -> tuple[str, ...]:
        if function.path not in self._texts:
            self._texts[function.path] = await earlier_texts(self.workspace.project.root, function.path)
        texts = []
        for source in self._texts[function.path]:
            with contextlib.suppress(RunError):
                texts += [swappable_text(relocate(function, source))] if source != function.source else []
        return tuple(text for text in dict.fromkeys(texts) if text != swappable_text(function))

    def _siblings(self, path: Path) -> tuple[SourceText, ...]:
        """Some other modules of its package."""
        if path not in self._others:
            self._others[path], room = [], _CHARACTERS_OF_SIBLINGS
            for other in sorted(path.parent.glob("*.py")) if (path.parent / "__init__.py").exists() else ():
                source = self.workspace.own_source(other) if other != path and not may_hold_tests(other) else None
                if source and len(source.text) <= room:
                    self._others[path].append(source)
                    room -= len(source.text)
        return tuple(self._others[path])
