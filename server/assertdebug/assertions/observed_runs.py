"""A warm worker that has watched the function run its cases, and can watch it run generated inputs."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations import stated
from assertdebug.assertions.relations.variables import Kinds, Scope
from assertdebug.assertions.writing import has_place
from assertdebug.inputs import Domain, call_text
from assertdebug.run import Run
from assertdebug.source.syntax import loops
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult, Input
from assertdebug.values.code import Assertion, Target
from assertdebug.verify.comparison import Caller
from assertdebug.workspace.snapshots import ObservedCall, Snapshots

_MOST_PASSING = 40
_MOST_FAILING = _DRAWS_AFTER_A_DEMAND = 3
_SECONDS_OF_CASES = 0.4


@contextlib.asynccontextmanager
async def observing(
    run: Run, function: Target, baseline: Baseline, to_write: bool = False
) -> AsyncIterator["ObservedRuns"]:
    """Raises WorkerLost. Assertions that are `to_write` need hold only at the exit where they will stand."""
    passing: list[CaseResult] = []
    seconds = 0.0
    for result in sorted(baseline.passing, key=lambda result: result.seconds)[: _MOST_PASSING * (1 + 4 * to_write)]:
        if passing and (seconds := seconds + result.seconds) > _SECONDS_OF_CASES * (1 + 4 * to_write):
            break
        passing.append(result)
    failing = [result for result in baseline.failing if result.failure and result.failure.kind not in ("crash", "exit")]
    chosen = {result.case for result in (*passing, *failing[:_MOST_FAILING])}
    endless = [one.case for one in failing[:_MOST_FAILING] if one.is_stopped]
    async with run.workspace.worker(
        function, [case for case in baseline.cases if case in chosen], run.budget
    ) as worker:
        observed = ObservedRuns(run, function, baseline, await Caller.of(worker, endless))
        if to_write and (number := function_parts.number_of_the_exit(observed.function)) is not None:
            await observed.snapshots.watch_only(number)
        await observed.watch_cases(passing, failing[:_MOST_FAILING])
        if to_write:
            await observed.repeat_real_calls()
        yield observed


class ObservedRuns:
    def __init__(self, run: Run, target: Target, baseline: Baseline, caller: Caller) -> None:
        self.run, self.target, self.baseline, self.caller = run, target, baseline, caller
        self.function, self.seeds = function_node(target), caller.seeds
        self.domain = Domain(target, self.seeds)
        self.snapshots = Snapshots(caller.worker, [loop.lineno for loop in loops(self.function)])
        self.passing: list[int] = []
        self.failing: dict[Case, int] = {}
        self.written: list[ObservedCall] = []
        """The calls that the docstring and the file spell out."""
        self.real: list[ObservedCall] = []
        """The calls that passing cases make, each repeated alone."""
        self.near: list[ObservedCall] = []
        self.wide: list[ObservedCall] = []
        """Valid generated inputs: those like the examples, and those at the edges of the types."""
        self.kinds: dict[str | int, dict[str, list[str]]] = {}
        self.scope = Scope(self.function, {})
        self.documented: list[Assertion] = []
        self.lenient: dict[Assertion, Assertion] = {}
        """The form in which a documented demand is safe to write, where that differs."""
        self.zeros: list[int] = []
        """The runs that only the lenient forms let in."""
        self._assumed: list[Assertion] = []
        self._seen: set[str] = set()

    async def watch_cases(self, passing: Sequence[CaseResult], failing: Sequence[CaseResult]) -> None:
        self.passing = [*(await self.snapshots.run_cases([result.case for result in passing], 1)).values()]
        self.failing = await self.snapshots.run_cases([result.case for result in failing], _SECONDS_OF_CASES)
        self.written = await self.snapshots.run(self.domain.written, _SECONDS_OF_CASES)

    async def repeat_real_calls(self) -> None:
        self.real = await self.snapshots.run([seed.input for seed in self.seeds if seed.passed], 1.0)

    @property
    def can_generate(self) -> bool:
        return not self.domain.unknown and not self.domain.guessed

    @property
    def runs(self) -> list[ObservedCall]:
        return [*self.written, *self.real, *self.near, *self.wide]

    @property
    def known_good(self) -> list[int]:
        """The runs whose input somebody chose, and that ended well."""
        return [*self.passing, *(run.number for run in self.written if run.outcome.kind == "returned")]

    @property
    def at_exit(self) -> Kinds:
        return self.kinds.get("output", {})

    def sound(self, runs: Sequence[ObservedCall]) -> list[int]:
        """Those that returned, or raised on purpose."""
        return [run.number for run in runs if run.outcome.kind == "returned" or self.is_refusal(run)]

    def is_refusal(self, run: ObservedCall) -> bool:
        return run.outcome.deliberate and run.outcome.exception != "AssertionError"

    def line_of(self, run: ObservedCall) -> int | None:
        """Where the function was when it raised."""
        first = self.target.line if outermost(self.target) == self.target else self.target.first_line
        return None if run.outcome.raised_at is None else first + run.outcome.raised_at

    async def explore(
        self, count: int, seconds: float, largest: int = 8
    ) -> tuple[list[ObservedCall], list[ObservedCall]]:
        """Runs up to `count` new inputs of each sort, and keeps and returns those that meet the preconditions."""
        near = await self.snapshots.run(self._fresh(count, False, largest), seconds / 2)
        wide = await self.snapshots.run(self._fresh(count, True, largest), seconds / 2)
        if not self.kinds:
            await self._learn([*near, *wide])
        near, wide = await self.valid(near), await self.valid(wide)
        self.near += near
        self.wide += wide
        return near, wide

    async def valid(self, runs: Sequence[ObservedCall]) -> list[ObservedCall]:
        """An input is not valid if a leading assert or the docstring rules it out."""
        leading = {
            line
            for node in function_parts.leading_asserts(self.function)
            for line in range(node.lineno, (node.end_lineno or 0) + 1)
        }
        demands = [assertion for assertion in (*self.documented, *self._assumed) if assertion.kind == "input"]
        ruled_out = 0
        for tally in (
            await self.snapshots.judge(demands, [run.number for run in runs], outermost=True) if demands else ()
        ):
            ruled_out |= tally.broken
        return [
            run
            for index, run in enumerate(runs)
            if run.outcome.kind not in ("invalid", "blocked")
            and not run.outcome.refusals
            and not ruled_out >> index & 1
            if self.line_of(run) not in leading
        ]

    async def assume(self, demands: Sequence[Assertion]) -> list[Assertion]:
        """From now on generated inputs keep to those demands that every chosen input meets, and some generated one."""
        chosen, generated = [*self.known_good, *self.failing.values()], [run.number for run in (*self.near, *self.wide)]
        met = await self.snapshots.holding(list(demands), chosen) if demands else []
        tallies = await self.snapshots.judge(met, generated, outermost=True) if met else []
        kept = [
            item for item, tally in zip(met, tallies, strict=True) if tally.broken.bit_count() < max(1, len(generated))
        ]
        if kept:
            self._assumed += kept
            self.near, self.wide = await self.valid(self.near), await self.valid(self.wide)
            for _ in range(_DRAWS_AFTER_A_DEMAND):
                if len(self.near) + len(self.wide) < len(generated):
                    await self.explore(len(generated), _SECONDS_OF_CASES)
        return kept

    async def stated(self) -> list[Assertion]:
        """What the hints and the docstring say, less what the passing cases refute and what the user dismissed."""
        from_types = await self.snapshots.holding(list(stated.from_types(self.function)), self.known_good)
        return self.undismissed([*from_types, *self.documented])

    def undismissed(self, assertions: Sequence[Assertion]) -> list[Assertion]:
        dismissed = self.run.dismissed
        return [item for item in assertions if item.expression not in dismissed and has_place(self.target, item)]

    def _fresh(self, count: int, wide: bool, largest: int) -> list[Input]:
        if not self.can_generate:
            return []
        inputs = self.domain.generate(count, len(self._seen), wide, largest)
        if any(given.seed is not None and call_text(self.target, given) is None for given in inputs[:1]):
            # A call that needs a test's objects cannot be written down, so also try building them.
            standalone = Domain(self.target, [])
            if not standalone.guessed and (built := standalone.generate(count // 2, len(self._seen), wide, largest)):
                inputs = [*inputs[::2], *(given for given in built if wide or self.domain.fits(given))]
        fresh = [given for given in inputs if repr(given) not in self._seen]
        self._seen.update(map(repr, fresh))
        return fresh

    async def _learn(self, runs: Sequence[ObservedCall]) -> None:
        returned = [run.number for run in runs if run.outcome.kind == "returned"]
        self.kinds = await self.snapshots.kinds([*self.known_good, *returned] or [*self.failing.values()])
        entries = await self.snapshots.kinds([*self.passing, *self.failing.values(), *(run.number for run in runs)])
        self.scope = Scope(self.function, entries.get("input", {}))
        documented = stated.from_docstring(self.scope, self.at_exit, self.run.expect)
        demands = [item for item in documented if item.kind == "input"]
        promises = [item for item in documented if item.kind != "input"]
        self.documented = [
            *await self.snapshots.holding(demands, [*self.known_good, *self.failing.values()]),
            *await self.snapshots.holding(promises, self.passing),
        ]
        await self._allow_zero(runs)

    async def _allow_zero(self, runs: Sequence[ObservedCall]) -> None:
        """Prose says "positive" loosely. Where zero works, a caller may well be passing it."""
        loose = [replace(item, expression=item.expression.replace(" > 0", " >= 0")) for item in self.documented]
        numbers = [run.number for run in runs]
        tallies = await self.snapshots.judge([*self.documented, *loose], numbers, outermost=True)
        for index, (strict, lenient) in enumerate(zip(tallies, tallies[len(loose) :], strict=False)):
            zeros = [run for at, run in enumerate(runs) if (strict.broken & ~lenient.broken) >> at & 1]
            is_sign = loose[index].kind == "input" and "len(" not in loose[index].expression
            if is_sign and zeros and all(run.outcome.kind == "returned" for run in zeros):
                self.lenient[self.documented[index]] = loose[index]
                self.zeros += [run.number for run in zeros]
