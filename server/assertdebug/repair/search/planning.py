"""Decides what the search tries: slips, omissions and synthesis, in callees and suspects too; then pairs of edits."""

import contextlib
import heapq
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations

from assertdebug.repair.prospects import Prospects
from assertdebug.repair.search.constants import constants_read
from assertdebug.repair.search.edits.catalogue import OF_A_CONSTANT, OMISSIONS, SLIPS, mutations
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.synthesis import Synthesis
from assertdebug.repair.search.frontier import Frontier, Trial
from assertdebug.repair.search.pacing import gathered
from assertdebug.repair.search.subjects import Student, Subject, both
from assertdebug.repair.search.twins import Twins
from assertdebug.source.targets import find_target, is_constant, outermost, relocate
from assertdebug.trace.lines import ochiai
from assertdebug.trace.places import Atlas
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.verify.objections import Vetting
from assertdebug.verify.rivals import Rival
from assertdebug.workspace import screening
from assertdebug.workspace.screening import Callee, Version
from assertdebug.workspace.worker import Worker

MAX_CALLEES = 12
MAX_FIRST_EDITS, _FIRST_EDITS_ALIKE = 6, 2
MAX_PAIRED = 110
_MOST_REPEATED = 40
_CHEAPEST_SLIP, _CHEAPEST_OMISSION, _CHEAPEST_SYNTHESIS = 0.8, 2.6, 3.2
_COST_OF_A_CALLEE, _COST_OF_A_LEVEL = 0.8, 0.4
_COST_OF_A_CONSTANT = 0.4
_COST_OF_A_SECOND_EDIT = 1.5
_COST_AT_WHICH_TO_COMBINE = 6.0


class Planner:
    def __init__(self, student: Student, vetting: Vetting, main: Subject, prospects: Prospects) -> None:
        self._student, self._vetting, self.main = student, vetting, main
        self.frontier = frontier = Frontier()
        self._progress: list[tuple[Subject, Trial, tuple[int, ...]]] = []
        self._slips: list[Mutation] = []
        self._pairs: set[Mutation] = set()
        self._atlas, self._twins = Atlas(student.workspace), Twins()
        self._opened = {main.version.loaded}
        self._open(main)
        frontier.plan(_CHEAPEST_SLIP + _COST_OF_A_CALLEE, self._follow_calls)
        frontier.plan(_CHEAPEST_SLIP + prospects.least_cost, partial(self._follow_prospects, prospects))
        frontier.plan(_COST_AT_WHICH_TO_COMBINE - 1, self._pair_slips, waits=True)
        frontier.plan(_COST_AT_WHICH_TO_COMBINE, self._build_on_progress, waits=True)

    def note_progress(self, subject: Subject, trial: Trial, failing: tuple[int, ...]) -> None:
        """An edit left fewer checks failing, or the same ones without a crash."""
        if subject.first is None and trial.mutation not in self._pairs and not is_constant(subject.version.loaded):
            self._progress.append((subject, trial, failing))

    def repeated_elsewhere(self) -> Iterator[Rival]:
        """Edits that mended a part, each together with the same edit in other functions."""
        for subject, trial, _ in sorted(self._progress, key=lambda one: one[1].cost)[:_MOST_REPEATED]:
            yield from self._twins.together(subject, trial.mutation)

    def _open(self, subject: Subject) -> None:
        self.frontier.plan(subject.cost + _CHEAPEST_SLIP, partial(self._add_slips, subject))
        self.frontier.plan(subject.cost + _CHEAPEST_OMISSION, partial(self._add_omissions, subject))
        self.frontier.plan(subject.cost + _CHEAPEST_SYNTHESIS, partial(self._synthesise, subject))

    async def _add(self, subject: Subject, making: Iterable[Mutation]) -> list[Mutation]:
        made = await gathered(making)
        self.frontier.add(subject, made)
        return made

    async def _add_slips(self, subject: Subject, _: Worker) -> None:
        slips = await self._add(subject, mutations(subject.code, SLIPS))
        self._twins.note(subject, slips)
        if subject is self.main:
            self._slips = slips
        if subject.first is None:
            self._plan_constants(subject)

    def _plan_constants(self, reader: Subject) -> None:
        for constant, line in constants_read(self._student.workspace, self._atlas, reader.code):
            cost = reader.cost_at(line) + _COST_OF_A_CONSTANT
            self.frontier.plan(cost + _CHEAPEST_SLIP, partial(self._edit_constant, constant, reader, cost))

    async def _edit_constant(self, constant: Target, reader: Subject, cost: float, _: Worker) -> None:
        if constant not in self._opened:
            self._opened.add(constant)
            subject = await self._student.study_constant(constant, reader, cost)
            await self._add(subject, mutations(subject.code, OF_A_CONSTANT))
            self._plan_constants(subject)

    async def _add_omissions(self, subject: Subject, _: Worker) -> None:
        await self._add(subject, mutations(subject.code, OMISSIONS))

    async def _synthesise(self, subject: Subject, worker: Worker) -> None:
        synthesis = Synthesis(subject.code, subject.suspicion.scores)
        sampled = await screening.sample(worker, subject.version, await gathered(synthesis.wanted()))
        await self._add(subject, synthesis.mutations(sampled))

    async def _follow_calls(self, worker: Worker) -> None:
        main = self.main
        costs: dict[Target, float] = {}
        for callee in await screening.callees(worker, main.version):
            target = self._function_at(callee)
            if target and target != main.version.loaded and not self._vetting.is_test_code(target):
                cost = (
                    _COST_OF_A_CALLEE
                    + _COST_OF_A_LEVEL * callee.depth
                    + (1 - ochiai(callee.reach, main.suspicion.observation.total))
                )
                costs[target] = min(cost, costs.get(target, cost))
        for target in heapq.nsmallest(MAX_CALLEES, costs, key=costs.__getitem__):
            self._plan_function(target, costs[target])

    async def _follow_prospects(self, prospects: Prospects, _: Worker) -> None:
        for prospect in await prospects.wait():
            if not self._vetting.is_test_code(prospect.function):
                self._plan_function(prospect.function, prospect.cost)

    def _plan_function(self, function: Target, cost: float) -> None:
        async def study(worker: Worker) -> None:
            if function not in self._opened:
                self._opened.add(function)
                await self._study(Version(function, function, self.main.version.failing), cost, None, worker)

        self.frontier.plan(cost + _CHEAPEST_SLIP, study)

    def _function_at(self, callee: Callee) -> Target | None:
        with contextlib.suppress(RunError):
            return outermost(find_target(self._student.workspace.source_of(callee.path), callee.line))
        return None

    async def _study(self, version: Version, cost: float, first: Mutation | None, worker: Worker) -> None:
        self._open(await self._student.study(worker, version, cost, first))

    async def _build_on_progress(self, _: Worker) -> None:
        """Searches afresh on top of the edits that mended most for the least."""
        total = len(self.main.version.failing)
        best: list[tuple[Subject, Trial, tuple[int, ...]]] = []
        for subject, trial, failing in sorted(self._progress, key=lambda one: one[1].cost + 3 * len(one[2]) / total):
            if len(best) < MAX_FIRST_EDITS and sum(other == failing for *_, other in best) < _FIRST_EDITS_ALIKE:
                best.append((subject, trial, failing))
        for subject, trial, failing in best:
            loaded = subject.version.loaded
            with contextlib.suppress(RunError):
                version = Version(loaded, relocate(loaded, loaded.source.edited(trial.mutation.edits)), failing)
                cost = trial.cost + _COST_OF_A_SECOND_EDIT
                self.frontier.plan(cost + _CHEAPEST_SLIP, partial(self._study, version, cost, trial.mutation))

    async def _pair_slips(self, _: Worker) -> None:
        """Two slips may hide each other, so that mending one shows no progress."""
        main = self.main
        likeliest = heapq.nsmallest(MAX_PAIRED, self._slips, key=main.cost_of)
        pairs = await self._add(
            main,
            (
                Mutation(
                    one.cost + main.cost_of(other) + _COST_OF_A_SECOND_EDIT,
                    one.line,
                    both(one.title, other.title),
                    one.edits + other.edits,
                )
                for one, other in combinations(likeliest, 2)
                if one.edits[-1].end < other.edits[0].start or other.edits[-1].end < one.edits[0].start
            ),
        )
        self._pairs = set(pairs)
