"""Assertions in memory, as a stage of Assert & Debug: they explain a failure, or find one."""

import ast
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions.adding import ROOM
from assertdebug.assertions.broken import Explanation, first_broken, trouble_with
from assertdebug.assertions.crashes import crashes
from assertdebug.assertions.from_model import ask_for_assertions
from assertdebug.assertions.mining import mine, visits
from assertdebug.assertions.observed_runs import ObservedRuns, observing
from assertdebug.assertions.relations.forms import TELLING
from assertdebug.assertions.triage import Triage
from assertdebug.assertions.troubled_inputs import Found, traced
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.run import Run
from assertdebug.trace.findings import describe_failure
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Density
from assertdebug.workspace.worker import WorkerLost

_INPUTS: dict[Density, int] = {"sparse": 40, "normal": 100, "dense": 250}
_SECONDS_AN_INPUT = 0.004
_FEWEST_PASSING_CALLS = 2
_FEWEST_FRESH_RUNS = 8
_MOST_TRIAGED = 3

Tester = Callable[[Run, Target], Awaitable[list[Case]]]


@dataclass(frozen=True)
class Explained:
    assertions: tuple[Assertion, ...] = ()
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Sought:
    """`ended_well` counts the generated inputs that returned, or were refused on purpose."""

    found: Found
    assertions: tuple[Assertion, ...] = ()
    ended_well: int = 0


async def explain(run: Run, function: Target, baseline: Baseline) -> Explained:
    """Finds the first assertion that a failing case breaks. No model is asked: the search goes first."""
    count = _INPUTS[run.workspace.settings.assertion_density] // 2
    try:
        async with observing(run, function, baseline) as observed:
            await observed.explore(count, count * _SECONDS_AN_INPUT)
            stated = [item for item in await observed.stated() if item.kind != "input"]
            mined = await _mined_suspects(observed)
            broken = await first_broken(observed, stated) or await first_broken(observed, mined)
    except WorkerLost as lost:
        run.remarks.checked(f"Checking assertions stopped short: {shortened(str(lost).strip(), 200)}")
        return Explained()
    return Explained((*stated, *(item for item in mined if broken and item == broken.finding.assertion)), broken)


async def explain_with_model(run: Run, function: Target, baseline: Baseline) -> Explained:
    """For a failure that search has not settled: a model's assertions may break nearer to its cause."""
    if not run.can_ask:
        return Explained()
    try:
        async with observing(run, function, baseline) as observed:
            await observed.explore(_INPUTS["sparse"], _INPUTS["sparse"] * _SECONDS_AN_INPUT)
            proposed = await ask_for_assertions(observed, _room(run), run)
            # With no passing case to vouch for it, a broken guess explains nothing.
            if observed.passing and proposed:
                return Explained(tuple(proposed), await first_broken(observed, proposed))
    except WorkerLost as lost:
        run.remarks.checked(f"Checking the model's assertions stopped short: {shortened(str(lost).strip(), 200)}")
    return Explained()


async def seek_failure(run: Run, function: Target, baseline: Baseline, tester: Tester | None) -> Sought:
    """For a function whose cases all pass, or that has none."""
    run.remarks.progress("Checking assertions")
    count = _INPUTS[run.workspace.settings.assertion_density]
    seeking = None
    try:
        async with observing(run, function, baseline) as observed:
            seeking = _Seeking(observed)
            await observed.explore(count, count * _SECONDS_AN_INPUT)
            await seeking.seek(tester)
    except WorkerLost as lost:
        cause = f"Checking assertions stopped short: {shortened(str(lost).strip(), 200)}"
        run.remarks.checked(cause)
        # Code that cannot even be loaded under the guard is judged by its own cases alone.
        if seeking or run.budget.spent:
            next_step = "Raise the budget." if run.budget.spent else "Give examples in place of generated inputs."
            doubt = Found(doubt=RunError(cause, next_step))
            return Sought(seeking.found + doubt if seeking else doubt)
        return Sought(Found())
    return Sought(seeking.found, tuple(seeking.standing), len(observed.sound(observed.runs)))


def _room(run: Run) -> int:
    return ROOM[run.workspace.settings.assertion_density]


async def _mined_suspects(observed: ObservedRuns) -> list[Assertion]:
    """Telling relations that hold in the passing cases and on most fresh inputs, and break in the failing cases.

    The fresh inputs run the faulty code, so some may break even a true relation.
    """
    failing = [*observed.failing.values()]
    if sum(seed.passed for seed in observed.seeds) < _FEWEST_PASSING_CALLS or not failing:
        return []
    held = [item for item in await mine(observed, observed.passing) if item.reason in TELLING]
    tallies = await observed.snapshots.judge(held, failing)
    suspects = [item for item, tally in zip(held, tallies, strict=True) if tally.false.bit_count() == len(failing)]
    fresh = observed.sound(observed.near)
    rows = zip(
        suspects,
        await observed.snapshots.judge(suspects, fresh),
        await visits(observed, suspects, fresh),
        await visits(observed, suspects, observed.passing),
        strict=True,
    )
    shares = {
        item: tally.broken.bit_count() / seen
        for item, tally, seen, vouched in rows
        if vouched and seen >= _FEWEST_FRESH_RUNS and not tally.raised
    }
    likely = (item for item, share in shares.items() if share <= 0.5)
    return sorted(likely, key=shares.__getitem__)[: _room(observed.run)]


class _Seeking:
    """`standing` are the assertions that hold, and those that break through a fault of the code."""

    def __init__(self, observed: ObservedRuns) -> None:
        self.found = Found()
        self.standing: list[Assertion] = []
        self._observed, self._run = observed, observed.run

    async def seek(self, tester: Tester | None) -> None:
        observed, run = self._observed, self._run
        async for found in crashes(observed):
            self.found += found
        await self._try([item for item in await observed.stated() if item.kind != "input"])
        if not self.found.fails and run.can_ask and (observed.runs or observed.passing):
            await self._try(await ask_for_assertions(observed, _room(run), run))
        run.remarks.checked(self._summary())
        has_specification = ast.get_docstring(observed.function) or run.expect
        if tester and not self.found.fails and has_specification and run.can_ask:
            await self._run_tests(await tester(run, observed.target))

    async def _try(self, assertions: Sequence[Assertion]) -> None:
        observed = self._observed
        holding = await observed.snapshots.holding(assertions, observed.sound(observed.runs))
        self.standing += holding
        for item in [item for item in assertions if item not in holding][:_MOST_TRIAGED]:
            if not self.found.fails and (found := await trouble_with(observed, item)) is not None:
                self.found += found
                self.standing.append(item)

    async def _run_tests(self, tests: Sequence[Case]) -> None:
        observed, run = self._observed, self._run
        results = await run.workspace.run(tests, run.budget, observed.target)
        passed = [replace(one, trace=None) for one in results if one.status == "passed" and one.reached]
        if results:
            run.remarks.checked(f"The model wrote {counted(len(results), 'test')}, and {len(passed)} passed")
        for result in [result for result in results if result.failure][:_MOST_TRIAGED]:
            blame = await Triage(run, observed.target, observed.baseline).blame_test(result)
            if blame.who != "code":
                verdict = "is wrong" if blame.who == "test" else "was withdrawn"
                run.remarks.checked(
                    f"The generated test `{shortened(result.case.code, 120)}` {verdict}: {blame.reason}"
                )
                mended = await run.workspace.run([blame.mended], run.budget) if blame.mended else []
                passed += [other for other in mended if other.status == "passed"]
            elif (again := await traced(observed, result.case)) and again.failure:
                self.found += Found((describe_failure(observed.target, again),), (again,))
                break
        self.found += Found(results=tuple(passed))

    def _summary(self) -> str:
        observed = self._observed
        if not observed.can_generate:
            names = listed([*observed.domain.unknown, *sorted(observed.domain.guessed)])
            return f"No inputs were generated: nothing shows what to pass for {names}. Add a type hint or an example"
        own = sum(isinstance(node, ast.Assert) for node in ast.walk(observed.function))
        checks = ["crashes", *[f"its {counted(own, 'assert')}"] * bool(own)]
        checks += [f"`{assertion.expression}`" for assertion in self.standing]
        ended = sum(one.outcome.kind in ("returned", "raised") for one in observed.runs)
        return f"Checked {counted(ended, 'generated input')} for {listed(checks, 6)}"
