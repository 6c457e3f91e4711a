"""Old against new: runs the same calls on two versions of the code."""

import ast
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from assertdebug.inputs import Domain, call_text, input_size
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget
from assertdebug.values.verdict import Compared, Difference, Patch
from assertdebug.verify.behaviour import behaviour_of, is_crash
from assertdebug.workspace import direct_calls
from assertdebug.workspace.direct_calls import Swap
from assertdebug.workspace.worker import Worker, WorkerLost
from assertdebug.workspace.workspace import Workspace

_VARIATIONS = 40
_CASES_FOR_SEEDS = 40
_INPUTS_OF_EACH_SORT = 150
_SECONDS_A_CALL = 0.05
_SECONDS_A_CALL_THAT_ENDED = 2.0
_CALLS_AT_ONCE = 50


@dataclass(frozen=True)
class Sample:
    """Calls of `function`, and what they do on the unchanged code. Those whose behaviour varies are left out.

    The first `usual` inputs are like those of the cases, which make `real_calls` different calls.
    """

    function: Target
    cases: tuple[Case, ...] = ()
    skipped: tuple[Case, ...] = ()
    seeds: Mapping[int, Seed] = field(default_factory=dict)
    inputs: tuple[Input, ...] = ()
    original: tuple[Outcome, ...] = ()
    usual: int = 0
    real_calls: int = 0

    def spelled(self, given: Input) -> str:
        return spelled(self.function, given, self.seeds[given.seed] if given.seed is not None else None)

    def compared(self, outcomes: Sequence[Outcome]) -> Compared:
        """Only calls that ended on the unchanged code count."""
        rows = [
            (given, before, after)
            for given, before, after in zip(self.inputs, self.original, outcomes, strict=False)
            if behaviour_of(before) and after.kind != "invalid"
        ]
        differing = (row for row in rows if behaviour_of(row[1]) != behaviour_of(row[2]))
        smallest = min(differing, key=lambda row: len(self.spelled(row[0])), default=None)
        return Compared(
            self.function,
            len(rows),
            sum(before.kind == "returned" for _, before, _ in rows),
            Difference(self.spelled(smallest[0]), *smallest[1:]) if smallest else None,
            "" if rows else "no call of it could be made that gives the same result twice",
        )

    def broken_by(self, outcomes: Sequence[Outcome]) -> list[Input]:
        """The usual inputs on which the original returned, and the other version crashes or never ends."""
        return [
            given
            for given, before, after in zip(self.inputs[: self.usual], self.original, outcomes, strict=False)
            if before.kind == "returned" and (is_crash(after) or set(after.refusals) - set(before.refusals))
        ]


def spelled(function: Target, given: Input, seed: Seed | None) -> str:
    """The call as a user would read it, even where no expression can make its arguments."""
    shown = {**(seed.shown if seed else {}), **given.arguments}
    arguments = ", ".join(f"{name}={text}" for name, text in shown.items())
    return call_text(function, given) or f"{function.qualname}({arguments})"


class Caller:
    """A worker that has kept the calls of its cases. Every method raises WorkerLost."""

    def __init__(self, worker: Worker, skipped: Sequence[Case], seeds: Sequence[Seed], varied: Sequence[Seed]) -> None:
        self.worker, self.seeds = worker, seeds
        self._skipped, self._varied = tuple(skipped), varied

    @staticmethod
    async def of(worker: Worker, skipped: Sequence[Case] = ()) -> "Caller":
        seeds = await direct_calls.seeds(worker, skipped)
        return Caller(worker, skipped, seeds, ())

    async def varied(self, function: Target) -> "Caller":
        """With copies of the seeds whose objects are changed, towards the numbers that `function` mentions."""
        constants = (node.value for node in ast.walk(function_node(function)) if isinstance(node, ast.Constant))
        numbers = [value for value in constants if isinstance(value, int | float) and not isinstance(value, bool)]
        varied = await direct_calls.vary(self.worker, self.seeds, list(dict.fromkeys(numbers))[:8], _VARIATIONS)
        return Caller(self.worker, self._skipped, self.seeds, varied)

    async def generated_sample(self, usual_count: int, edge_count: int, seconds: float, budget: Budget) -> Sample:
        """Inputs like the real calls; then those at the edges of the types, the real calls, and their variations."""
        domain = Domain(self.worker.target, self.seeds)
        usual = domain.generate(usual_count)
        real = [seed.input for seed in (*self.seeds, *self._varied)]
        others = {
            repr(given): given for given in (*real, *sorted(domain.generate(edge_count, wide=True), key=input_size))
        }
        for given in usual:
            others.pop(repr(given), None)
        return await self.sample([*usual, *others.values()], seconds, budget, len(usual))

    async def sample(self, inputs: Sequence[Input], seconds: float, budget: Budget, usual: int = 0) -> Sample:
        first = await self._call(inputs, seconds, budget.share(0.5))
        second = await self._call(inputs[: len(first)], seconds, budget)
        steady = [at for at, again in enumerate(second) if behaviour_of(first[at]) == behaviour_of(again)]
        return Sample(
            self.worker.target,
            tuple(self.worker.cases),
            self._skipped,
            {seed.input.seed: seed for seed in (*self.seeds, *self._varied) if seed.input.seed is not None},
            tuple(inputs[at] for at in steady),
            tuple(first[at] for at in steady),
            sum(at < usual for at in steady),
            len(self.seeds),
        )

    async def outcomes(self, sample: Sample, seconds: float, budget: Budget, swap: Swap | None = None) -> list[Outcome]:
        """One for each input of a sample, which may come from another worker. Fewer if the time runs out."""
        numbers = {seed.digest: seed.input.seed for seed in (*self.seeds, *self._varied)}

        def own(given: Input) -> Input | None:
            seed = sample.seeds[given.seed] if given.seed is not None else None
            if seed is None or seed.digest in numbers:
                return replace(given, seed=numbers[seed.digest] if seed else None)
            is_spelled_out = (
                given.arguments.keys() >= seed.shown.keys() and outermost(sample.function) == sample.function
            )
            return replace(given, seed=None) if is_spelled_out else None

        inputs = list(map(own, sample.inputs))
        made = iter(await self._call([given for given in inputs if given], seconds, budget, swap))
        outcomes = (next(made, None) if given else Outcome("invalid") for given in inputs)
        return list(iter(lambda: next(outcomes, None), None))

    async def _call(
        self, inputs: Sequence[Input], seconds: float, budget: Budget, swap: Swap | None = None
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        size = len(inputs) if swap else _CALLS_AT_ONCE
        while len(outcomes) < len(inputs) and not budget.spent:
            outcomes += await direct_calls.call(self.worker, inputs[len(outcomes) :][:size], seconds, swap)
        return outcomes


async def outcomes_under(
    workspace: Workspace, patch: Patch, sample: Sample, budget: Budget, seconds: float = _SECONDS_A_CALL_THAT_ENDED
) -> list[Outcome]:
    """In a worker of its own, so that the patch may be of any sort. Raises WorkerLost."""
    patched = workspace.with_generated(change.after for change in patch)
    async with patched.worker(sample.function, sample.cases, budget) as worker:
        caller = await Caller.of(worker, sample.skipped)
        if len(sample.seeds) > sample.real_calls:
            caller = await caller.varied(sample.function)
        return await caller.outcomes(sample, seconds, budget)


async def compare_on(workspace: Workspace, patch: Patch, sample: Sample, budget: Budget) -> Compared:
    """For a patch that should change nothing. The calls that ended before get ample time."""
    ended = [at for at, outcome in enumerate(sample.original) if behaviour_of(outcome)]
    sample = replace(
        sample, inputs=tuple(sample.inputs[at] for at in ended), original=tuple(sample.original[at] for at in ended)
    )
    try:
        return sample.compared(await outcomes_under(workspace, patch, sample, budget) if ended else ())
    except WorkerLost:
        return Compared(sample.function, why_none="the new code crashed, or the time ran out", is_lost=True)
    except RunError:
        return Compared(sample.function, why_none="the patch removes it")


async def compare(workspace: Workspace, baseline: Baseline, patch: Patch, function: Target, budget: Budget) -> Compared:
    cases = baseline.cases[:: -(-len(baseline.cases) // _CASES_FOR_SEEDS) or 1]
    endless = [result.case for result in baseline.failing if result.is_slow_to_fail]
    sample = None
    with contextlib.suppress(WorkerLost):
        async with workspace.worker(function, cases, budget) as worker:
            caller = await (await Caller.of(worker, endless)).varied(function)
            count = _INPUTS_OF_EACH_SORT
            sample = await caller.generated_sample(count, count, _SECONDS_A_CALL, budget.share(0.4))
    if sample is None:
        return Compared(function, why_none="it could not be called under the guard")
    return await compare_on(workspace, patch, sample, budget)
