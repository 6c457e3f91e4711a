"""The one way to a fix: a search with a model beside it, a ranking, and bottom-up debugging for what is still open."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from assertdebug.concurrency import meanwhile, side_by_side
from assertdebug.present.wording import tests_named
from assertdebug.repair.bottom_up.climbing import Climb
from assertdebug.repair.bottom_up.tree import callees_of, grow_tree
from assertdebug.repair.conversation.opening import Scene
from assertdebug.repair.conversation.review import Review
from assertdebug.repair.conversation.talking import Conversation
from assertdebug.repair.model.rounds import ModelMethod, repair_with_model
from assertdebug.repair.prospects import Prospect, Prospects
from assertdebug.repair.search.searching import Searched, Studied, search, study_function
from assertdebug.repair.trades import Trade, first_trade
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion, Target
from assertdebug.values.conversation import ModelsDiagnosis
from assertdebug.values.report import Candidate, Fix, Opinion, Question, Suspect, Tested, TreeNode
from assertdebug.values.trace import Trace
from assertdebug.verify.gate import Gate
from assertdebug.verify.ranking import Ranked, Ranking
from assertdebug.verify.rivals import Rival
from assertdebug.verify.weights import SHOWN_AT_ONCE
from assertdebug.workspace.pool import Pool

_SEARCH_SECONDS_FOR_ANY_FIX = 15.0
_PROSPECTS_FOR_A_MODEL = 2
_HEAD_START_SECONDS, _EDITS_FOR_REVIEW = 5.0, 3

Searcher = Callable[[Run, Baseline, Pool, Studied, Gate, float, asyncio.Event], Awaitable[Searched]]
AssertionFinder = Callable[[Run], Awaitable[Sequence[Assertion]]]


@dataclass(frozen=True)
class Methods:
    """The ways to seek a fix. One that is None is left out.

    The rounds of `model` are for code that the user has yet to read, and stand in where there is no conversation.
    """

    search: Searcher | None = search
    model: ModelMethod | None = ModelMethod()  # noqa: RUF009 - it is frozen
    bottom_up: type[Climb] | None = Climb
    ranking: type[Ranking] = Ranking
    converses: bool = True


@dataclass(frozen=True)
class Repairs:
    """`opinions` are a model's verdicts on the steps of the trace `judged`.

    `lines` are the most suspicious of the function that the repair began with. `withheld` is the best edit that passes,
    where none is worth offering.
    """

    baseline: Baseline
    fixes: tuple[Fix, ...] = ()
    question: Question | None = None
    withheld: Candidate | None = None
    lines: tuple[Suspect, ...] = ()
    trade: Trade | None = None
    tree: TreeNode | None = None
    opinions: tuple[Opinion, ...] = ()
    judged: Trace | None = None
    diagnosis: ModelsDiagnosis | None = None
    screened: int = 0
    screening_seconds: float = 0.0

    @property
    def edits_of_the_code(self) -> list[Candidate]:
        return [fix.candidate for fix in self.fixes if not fix.candidate.edits_a_test]


async def _no_assertions(run: Run) -> Sequence[Assertion]:
    return ()


@dataclass(frozen=True)
class Aids:
    """What the caller of a repair can add to it."""

    focus: tuple[Case, ...] = ()
    """Where no edit mends every failure, one that mends these will do."""
    assertions: AssertionFinder = _no_assertions
    """Runs beside the search. What it finds helps to choose between fixes."""
    models_assertions: AssertionFinder = _no_assertions
    """Runs before a model's rounds."""
    on_change: Callable[[Repairs], None] = lambda _: None
    prospects: Prospects = Prospects()  # noqa: RUF009 - it is frozen
    traced: Callable[[Target, Baseline], Awaitable[CaseResult]] | None = None
    """A failing case with the blocks of one of the prospects, for the model."""
    scene: Callable[[], Scene | None] | None = None


def pool_for(run: Run, function: Target, baseline: Baseline) -> Pool:
    return Pool(run.workspace, function, baseline.results, run.budget)


async def repair(run: Run, function: Target, baseline: Baseline, methods: Methods, pool: Pool, aids: Aids) -> Repairs:
    """`pool` is the caller's, so that it can warm up sooner."""
    return await _Pipeline(run, function, baseline, methods, pool, aids).run()


async def any_fix(run: Run, function: Target, baseline: Baseline, methods: Methods) -> tuple[Fix, ...]:
    """For code that the user has yet to read. The model is asked only if the search finds nothing."""
    async with pool_for(run, function, baseline) as pool:
        pipeline = _Pipeline(run, function, baseline, replace(methods, bottom_up=None), pool, Aids(), is_choosy=False)
        return (await pipeline.run()).fixes


class _Pipeline:
    def __init__(
        self,
        run: Run,
        function: Target,
        baseline: Baseline,
        methods: Methods,
        pool: Pool,
        aids: Aids,
        is_choosy: bool = True,
    ) -> None:
        self._run, self._function, self._methods, self._aids, self._is_choosy = run, function, methods, aids, is_choosy
        self._repairs = Repairs(baseline)
        self._unlike = 0
        self._assertions: list[Assertion] = []
        self._pools = contextlib.AsyncExitStack()
        self._fixes: tuple[Fix, ...] = ()
        self._review = Review()
        self._conversation: Conversation | None = None
        self._has_ranked, self._has_a_models_fix = asyncio.Event(), asyncio.Event()
        self._begin(pool)

    def _begin(self, pool: Pool) -> None:
        run, function, baseline = self._run, self._function, self._repairs.baseline
        self._pool, self._searched = pool, Searched()
        self._studied: Studied | None = None
        self._ranked_for: Candidate | None = None
        self._has_moved = False
        self._gate = Gate(run, function, baseline, self._judged)
        self._ranking = self._new_ranking(function, baseline)

    def _new_ranking(self, function: Target, baseline: Baseline) -> Ranking:
        return self._methods.ranking(
            self._run, function, baseline, self._pool, self._gate, self._ranked, self._is_choosy, self._review.endorsed
        )

    def _update(self, **fields: Any) -> None:
        of_tests = self._conversation.attempts.of_tests if self._conversation else ()
        self._repairs = replace(self._repairs, **fields, fixes=self._review.applied_to([*self._fixes, *of_tests]))
        self._aids.on_change(self._repairs)

    def _judged(self, candidate: Candidate, tested: Tested | None) -> None:
        others = tuple(fix for fix in self._fixes if fix.candidate.changes != candidate.changes)
        is_shown = candidate.origin != "search" or candidate.cost <= SHOWN_AT_ONCE or not self._is_choosy
        self._fixes = (*others, Fix(candidate, tested)) if tested and is_shown else others
        self._update()

    def _ranked(self, ranked: Ranked) -> None:
        ranked_ones = {fix.candidate.changes for fix in ranked.fixes}
        # A model's fix may have come while the others were compared.
        late = (fix for fix in self._fixes if fix.candidate.origin == "model" and self._gate.tested(fix.candidate))
        self._unlike = ranked.unlike
        self._fixes = (*ranked.fixes, *(fix for fix in late if fix.candidate.changes not in ranked_ones))
        self._update(question=ranked.question, withheld=ranked.withheld)

    async def run(self) -> Repairs:
        asker, model = self._run.asker, self._methods.model if self._run.asker else None
        # A project that has its own prompts for the rounds keeps them.
        is_its_own = asker and asker.is_overridden("repair", "verdicts")
        converses = self._review.is_open = bool(
            model and self._methods.converses and self._aids.scene and not is_its_own
        )
        failing = [result.case for result in self._repairs.baseline.failing]
        others = [case for case in failing if case not in self._aids.focus]
        can_narrow = 0 < len(others) < len(failing) and bool(model or self._methods.search)
        share = 0.6 if converses else 1 / 3 if model else 0.75
        async with self._pools, meanwhile(self._converse()) as conversing:
            first_share = share / 2 if can_narrow else share
            await side_by_side(self._search(first_share), self._check(self._aids.assertions, 0.3))
            if converses and not conversing.done():
                await self._rank(self._searched.survivors, is_last=False)
            self._has_ranked.set()
            await conversing
            if is_narrowed := can_narrow and not (self._gate.verified or self._repairs.fixes):
                # The other failures may have the same cause, so no fix is preferred from now on.
                self._update(baseline=self._repairs.baseline.leaving(others))
                self._begin(await self._new_pool(self._function, self._repairs.baseline))
                await self._offer_again()
                await self._search(share)
            await self._settle(None if converses else model)
        if is_narrowed and self._repairs.fixes:
            self._run.remarks.warn(
                f"No edit was found that mends every failing test. What is offered mends "
                f"{tests_named(self._aids.focus)}, and may leave {tests_named(others)} failing."
            )
        if self._repairs.withheld and not self._repairs.fixes:
            self._run.remarks.warn(_too_weak(self._unlike))
        return self._repairs

    async def _converse(self) -> None:
        """It waits a little for the search, whose edits the model can then judge in its first reply."""
        run, aids = self._run, self._aids
        if not (self._review.is_open and aids.scene):
            return
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._has_ranked.wait(), run.budget.share(0.1, _HEAD_START_SECONDS).remaining)
        await aids.prospects.wait()
        if scene := aids.scene():
            baseline, passing = self._repairs.baseline, [fix.candidate for fix in self._fixes]
            self._conversation = Conversation(run.share(0.9), scene, baseline, self._gate, self._review, self._heard)
            await self._conversation.begin(passing[:_EDITS_FOR_REVIEW] or self._gate.verified[:1])

    def _heard(self) -> None:
        talk = self._conversation
        assert talk
        if talk.has_a_fix:
            self._has_a_models_fix.set()
        self._update(diagnosis=talk.diagnosis, opinions=talk.opinions, judged=talk.scene.finding.trace)

    async def _offer_again(self) -> None:
        """A fix of the model's may have been rejected only for the failures that are now left."""
        rejected = self._conversation.attempts.rejected if self._conversation else ()
        for candidate in (one for one in reversed(rejected) if not one.edits_a_test):
            if not (await self._gate.offer(candidate) or await self._gate.confirm(candidate)):
                self._has_a_models_fix.set()
                return

    async def _conclude(self) -> None:
        """The model reads what would be preferred, and its checks are run."""
        run, talk = self._run, self._conversation
        if talk and (unread := self._review.unread(self._fixes)):
            await talk.go_on_about(unread)
            await self._rank(self._searched.survivors, is_last=True)
        if talk:
            await self._review.run_checks(run.share(0.5), talk.home, self._fixes)
        if run.asker and run.asker.is_overridden("assertions") and not any(f.is_singled_out for f in self._fixes):
            await self._check(self._aids.models_assertions, 0.5)
        self._review.is_open = False
        self._update(question=self._repairs.question if self._review.leaves_a_choice(self._repairs.fixes) else None)

    async def _new_pool(self, function: Target, baseline: Baseline) -> Pool:
        await self._pool.close()
        return await self._pools.enter_async_context(pool_for(self._run, function, baseline))

    async def _settle(self, model: ModelMethod | None) -> None:
        run, climb = self._run, self._methods.bottom_up
        await self._rank(self._searched.survivors, is_last=model is None)
        if self._review.is_open:
            await self._conclude()
        is_settled = self._has_a_models_fix.is_set() or any(fix.is_singled_out for fix in self._repairs.fixes)
        if self._is_choosy and not is_settled:
            self._update(trade=await first_trade(run.share(0.3), self._repairs.baseline, self._searched.trades))
        if model and not any(fix.is_singled_out or not self._is_choosy for fix in self._repairs.fixes):
            await self._check(self._aids.models_assertions, 0.2)
            await self._ask(run.share(0.6 if climb else 0.9 if self._is_choosy else 1), model)
            await self._rank((), is_last=True)
        is_in_the_code = self._repairs.diagnosis is None or self._repairs.diagnosis.fault == "code"
        if climb and is_in_the_code and not (self._repairs.fixes or run.budget.spent or self._has_moved):
            await self._climb(climb)

    async def _ask(self, run: Run, model: ModelMethod) -> None:
        """Goes down the list of suspects until the model has mended one."""
        baseline, traced = self._repairs.baseline, self._aids.traced
        further = [
            one.function
            for one in await self._aids.prospects.wait()
            if not one.function.holds(self._function.path, self._function.line)
        ]
        functions = [self._function, *further[: _PROSPECTS_FOR_A_MODEL * bool(traced)]]

        def note(judged: Trace, opinions: tuple[Opinion, ...]) -> None:
            self._update(judged=judged, opinions=opinions)

        for function in functions:
            if not run.can_ask or any(candidate.origin == "model" for candidate in self._gate.verified):
                break
            if function != self._function and traced and run.asker:
                run.asker.will_edit(function.source.text)
                baseline = baseline.including(replace(one, trace=None) for one in baseline.failing)
                baseline = baseline.including([await traced(function, baseline)])
            share = run if function == functions[-1] else run.share(0.6)
            await repair_with_model(
                share, function, baseline, self._gate, model, note if function == self._function else lambda *_: None
            )

    async def _rank(self, rivals: Sequence[Rival], is_last: bool) -> None:
        candidates = [*(rival.candidate for rival in rivals), *self._gate.verified]
        best = min(candidates, key=lambda one: (one.origin != "model", one.cost), default=None)
        if best and (self._ranked_for is None or self._ranked_for.origin != best.origin == "model"):
            prospect = next((one for one in await self._aids.prospects.wait() if one.holds(best)), None)
            if prospect and not (self._ranked_for and prospect.holds(self._ranked_for)):
                await self._rank_at(prospect)
                rivals = rivals or self._searched.survivors
            self._ranked_for = best
        await self._ranking.add(rivals, () if self._has_moved else self._assertions)
        await self._ranking.rank(self._searched.searched_to, is_last)

    async def _rank_at(self, prospect: Prospect) -> None:
        """Edits are compared on calls of the function that the best one is in, and by the tests that reach it."""
        baseline, own = self._repairs.baseline, {result.case for result in prospect.passing}
        idle = [result.case for result in baseline.passing if result.case not in own]
        self._has_moved = not prospect.function.holds(self._function.path, self._function.line)
        if self._has_moved or idle or self._ranked_for:
            baseline = baseline.without(idle).including(prospect.passing)
            function = prospect.function if self._has_moved else self._function
            self._pool = await self._new_pool(function, baseline)
            self._ranking = self._new_ranking(function, baseline)

    async def _check(self, find: AssertionFinder, share: float) -> None:
        self._assertions += await find(self._run.share(share))

    async def _study(self) -> Studied:
        self._studied = self._studied or await study_function(
            self._run.workspace, self._function, self._repairs.baseline, self._pool, self._aids.prospects
        )
        return self._studied

    async def _search(self, share: float) -> None:
        if self._methods.search is None:
            return
        run, studied = self._run, await self._study()
        if studied.subject:
            self._update(lines=studied.subject.suspicion.suspects(studied.subject.version.loaded))
        seconds = min(run.budget.remaining * share, float("inf") if self._is_choosy else _SEARCH_SECONDS_FOR_ANY_FIX)
        self._searched = await self._methods.search(
            run, self._repairs.baseline, self._pool, studied, self._gate, seconds, self._has_a_models_fix
        )
        self._update(
            screened=self._repairs.screened + self._searched.screened,
            screening_seconds=self._repairs.screening_seconds + self._searched.seconds,
        )

    async def _climb(self, climb: type[Climb]) -> None:
        run, baseline = self._run.share(0.85), self._repairs.baseline
        callees = await callees_of(run.workspace, self._pool, await self._study(), self._gate.vetting)
        # Only a model can say what a part should give; a real callee may have tests of its own.
        root = grow_tree(self._function, callees, with_parts=run.can_ask)
        if root.children:
            mend = partial(mend_node, self._methods)
            rivals = await climb(run, baseline, root, self._gate, mend, lambda tree: self._update(tree=tree)).rivals()
            await self._rank(rivals, is_last=True)


def _too_weak(unlike: int) -> str:
    if unlike == 1:
        return "An edit passes the tests, but is more likely a way round them than a repair, so it is not offered."
    return f"The tests are too weak to choose a fix: {unlike} unlike edits pass them, and none is likely to be right."


async def mend_node(methods: Methods, run: Run, function: Target, baseline: Baseline, may_ask: bool) -> Sequence[Fix]:
    model = methods.model and replace(methods.model, inspection_turns=0) if may_ask else None
    return await any_fix(run, function, baseline, replace(methods, model=model))
