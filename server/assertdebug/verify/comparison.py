"""A sample of calls of one function, which can be repeated on another version of the code."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice

from assertdebug.inputs import Domain, call_text, constants_of, input_size, neighbours
from assertdebug.present.wording import shortened
from assertdebug.source.targets import function_node, outermost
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

SECONDS_A_CALL_THAT_ENDED = 2.0
_VARIATIONS = 40
_MOST_REAL = 60
_LONGEST_ARGUMENT = 100
_MOST_CONSTANTS = 16
_CALLS_AT_ONCE = 50


@dataclass(frozen=True)
class Calls:
    """Those that a worker keeps: the `real` ones of its cases, and `varied` copies of them.

    The other fields tell another worker how to make the copies of the latest turn.
    """

    cases: tuple[Case, ...] = ()
    skipped: tuple[Case, ...] = ()
    real: tuple[Seed, ...] = ()
    varied: tuple[Seed, ...] = ()
    origins: tuple[Seed, ...] = ()
    mentioned: tuple[Target, ...] = ()
    turn: int = 0

    @cached_property
    def _by_number(self) -> dict[int | None, Seed]:
        return {seed.input.seed: seed for seed in (*self.real, *self.varied)}

    def seed_of(self, given: Input) -> Seed | None:
        return self._by_number.get(given.seed)


@dataclass(frozen=True)
class Sample:
    """Calls of `function`, and what they do on the unchanged code. Those whose behaviour varies are left out.

    The first `usual` inputs are like those of the cases.
    """

    function: Target
    calls: Calls = Calls()
    inputs: tuple[Input, ...] = ()
    original: tuple[Outcome, ...] = ()
    usual: int = 0

    @cached_property
    def real(self) -> dict[int, Seed]:
        """The calls that the cases made themselves, by their place among the inputs."""
        seeds = {repr(seed.input): seed for seed in self.calls.real}
        return {at: seed for at, given in enumerate(self.inputs) if (seed := seeds.get(repr(given)))}

    def spelled(self, given: Input) -> str:
        return spelled(self.function, given, self.calls.seed_of(given))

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
    arguments = ", ".join(f"{name}={shortened(text, _LONGEST_ARGUMENT)}" for name, text in shown.items() if text)
    return call_text(function, given) or f"{function.qualname}({arguments})"


class Caller:
    """A worker that has kept the calls of its cases. Every method raises WorkerLost."""

    def __init__(self, worker: Worker, calls: Calls) -> None:
        self.worker, self.calls, self.seeds = worker, calls, calls.real
        kept = (*calls.real, *calls.varied)
        self._twins = {seed.objects: seed for seed in reversed(kept)} | {seed.digest: seed for seed in kept}

    @staticmethod
    async def of(worker: Worker, skipped: Sequence[Case] = (), failing: Collection[Case] = ()) -> "Caller":
        """A worker that screens lets a case go on after a failure, so it must be told which are `failing`."""
        found = await direct_calls.seeds(worker, skipped)
        seeds = [replace(seed, passed=seed.passed and seed.case not in failing) for seed in found]
        return Caller(worker, Calls(tuple(worker.cases), tuple(skipped), tuple(seeds)))

    async def varied(self, *versions: Target, count: int = _VARIATIONS, among: Sequence[Seed] = ()) -> "Caller":
        """With more copies of seeds whose objects are changed, towards what the versions of the function mention."""
        usable = [seed for seed in among or self.seeds if len(seed.input.arguments) < len(seed.shown)]
        origins = tuple(islice(cycle(usable[:: 1 + len(usable) // count]), count))
        return await self.varied_like(Calls(origins=origins, mentioned=versions, turn=self.calls.turn + 1))

    async def varied_like(self, other: Calls) -> "Caller":
        if not other.origins:
            return self
        nodes = [node for version in other.mentioned for node in ast.walk(function_node(version))]
        values = constants_of(other.mentioned)
        numbers, words = ([one for one in values if isinstance(one, str) == is_a_word] for is_a_word in (False, True))
        varied = await direct_calls.vary(
            self.worker,
            [self._twins.get(origin.digest) for origin in other.origins],
            [*numbers[:_MOST_CONSTANTS], *words[:_MOST_CONSTANTS]],
            sorted({node.attr for node in nodes if isinstance(node, ast.Attribute)} | set(words)),
            other.turn,
        )
        calls = replace(self.calls, origins=other.origins, mentioned=other.mentioned, turn=other.turn)
        return Caller(self.worker, replace(calls, varied=(*calls.varied, *varied)))

    async def generated_sample(self, usual_count: int, edge_count: int, seconds: float, budget: Budget) -> Sample:
        """Inputs like the real calls; then the real calls, their variations, and those at the edges of the types."""
        function, seeds = self.worker.target, self.seeds
        domain = Domain(function, seeds)
        usual = domain.generate(usual_count)
        failed, passed = ([seed for seed in seeds if seed.passed == wanted] for wanted in (False, True))
        real = [*failed[:_MOST_REAL], *passed[:: 1 + len(passed) // _MOST_REAL]]
        others = [
            *(seed.input for seed in (*real, *self.calls.varied)),
            *neighbours([function], [*failed[:3], *passed], edge_count if seeds else 0),
            *sorted(domain.generate(edge_count, wide=True), key=input_size),
        ]
        inputs = {repr(given): given for given in (*usual, *others)}
        return await self.sample(list(inputs.values()), seconds, budget, len(usual))

    async def sample(self, inputs: Sequence[Input], seconds: float, budget: Budget, usual: int = 0) -> Sample:
        first = await self._call(inputs, seconds, budget.share(0.5))
        second = await self._call(inputs[: len(first)], seconds, budget)
        steady = [at for at, again in enumerate(second) if behaviour_of(first[at]) == behaviour_of(again)]
        return Sample(
            self.worker.target,
            self.calls,
            tuple(inputs[at] for at in steady),
            tuple(first[at] for at in steady),
            sum(at < usual for at in steady),
        )

    async def outcomes(
        self, calls: Calls, inputs: Sequence[Input], seconds: float, budget: Budget, swap: Swap | None = None
    ) -> list[Outcome]:
        """One for each input, whose seeds may be another worker's. Fewer if the time runs out."""
        own = [self.own(calls, given) for given in inputs]
        made = iter(await self._call([given for given in own if given], seconds, budget, swap))
        outcomes = (next(made, None) if given else Outcome("invalid") for given in own)
        return list(iter(lambda: next(outcomes, None), None))

    def own(self, calls: Calls, given: Input) -> Input | None:
        """The same call in this worker. None if its cases make no such objects."""
        seed, function = calls.seed_of(given), self.worker.target
        if seed is None:
            return given
        if twin := self._twins.get(seed.digest):
            return replace(given, seed=twin.input.seed)
        arguments = {**seed.input.arguments, **given.arguments}
        if arguments.keys() >= seed.shown.keys() and outermost(function) == function:
            return Input(arguments)
        twin = self._twins.get(seed.objects)
        return Input(arguments, twin.input.seed) if twin else None

    async def _call(
        self, inputs: Sequence[Input], seconds: float, budget: Budget, swap: Swap | None = None
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        size = len(inputs) if swap else _CALLS_AT_ONCE
        while len(outcomes) < len(inputs) and not budget.spent:
            outcomes += await direct_calls.call(self.worker, inputs[len(outcomes) :][:size], seconds, swap)
        return outcomes


async def outcomes_under(
    workspace: Workspace, patch: Patch, sample: Sample, budget: Budget, seconds: float = SECONDS_A_CALL_THAT_ENDED
) -> list[Outcome]:
    """In a worker of its own, so that the patch may be of any sort. Raises WorkerLost."""
    patched = workspace.with_generated(change.after for change in patch)
    async with patched.worker(sample.function, sample.calls.cases, budget) as worker:
        caller = await (await Caller.of(worker, sample.calls.skipped)).varied_like(sample.calls)
        return await caller.outcomes(sample.calls, sample.inputs, seconds, budget)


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
