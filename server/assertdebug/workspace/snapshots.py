"""Takes snapshots of the function's variables in a warm worker, and tries assertions on them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from assertdebug.source.variants import describe_variant, swappable_text
from assertdebug.values.cases import Case, Input, Outcome
from assertdebug.values.code import Assertion
from assertdebug.values.text import SourceText
from assertdebug.workspace.decoding import decode_outcome
from assertdebug.workspace.encoding import encode_input
from assertdebug.workspace.worker import Worker
from assertdebug_probe.protocol import direct_operations as operations

_SNAPSHOTS_OF_AN_INPUT = 8
_SNAPSHOTS_OF_A_CASE = 200
_PATIENCE = 20
_PRIVATE = re.compile(r"(?<=\w)\.__(?!\w*__\b)")


@dataclass(frozen=True)
class ObservedCall:
    """A call on one input. The worker keeps its snapshots under `number`."""

    number: int
    input: Input
    outcome: Outcome


@dataclass(frozen=True)
class Tally:
    """The runs in which an assertion was false, and those in which it raised, as a bit for each."""

    false: int
    raised: int

    @property
    def broken(self) -> int:
        return self.false | self.raised


@dataclass(frozen=True)
class Break:
    """In the run's `call`-th call, on the loop's `passes`-th pass. `line` is 0 where the function fell off its end."""

    order: int
    line: int
    call: int
    passes: int
    values: Mapping[str, str]


class Snapshots:
    """`loop_lines` are the lines of the target's loops. An edited version's loops match them by order."""

    def __init__(self, worker: Worker, loop_lines: Sequence[int]) -> None:
        self._worker, self._loop_lines = worker, list(loop_lines)
        self._text = swappable_text(worker.target)
        owner = worker.target.qualname.rpartition(".")[0].rpartition(".")[2]
        self._private = f"._{owner.lstrip('_')}__"
        """How Python stores an attribute that the function's class spells `.__x`."""

    async def watch_only(self, exit_number: int) -> None:
        await self._worker.request(operations.watch_only(exit_number=exit_number), _PATIENCE)

    async def run(
        self, inputs: Sequence[Input], seconds: float, source: SourceText | None = None
    ) -> list[ObservedCall]:
        """Gives up on the remaining inputs after `seconds` of processor time."""
        request = operations.snapshot_inputs(
            variant=describe_variant(self._worker.target, source) if source else {"text": self._text, "additions": []},
            inputs=list(map(encode_input, inputs)),
            kept=_SNAPSHOTS_OF_AN_INPUT,
            seconds=seconds,
        )
        runs = zip(inputs, await self._worker.request(request, _PATIENCE), strict=False)
        return [ObservedCall(number, given, decode_outcome(outcome)) for given, (number, outcome) in runs]

    async def run_cases(self, cases: Sequence[Case], seconds: float) -> dict[Case, int]:
        """The number of each case's run."""
        known = [case for case in cases if case in self._worker.cases]
        numbers = [self._worker.cases.index(case) for case in known]
        request = operations.snapshot_cases(
            text=self._text, numbers=numbers, kept=_SNAPSHOTS_OF_A_CASE, seconds=seconds
        )
        return dict(zip(known, await self._worker.request(request, _PATIENCE), strict=False))

    async def untried_lines(self, runs: Sequence[int]) -> Sequence[int]:
        """Those with a branch that none of these runs took, and after which the function could still return."""
        text = swappable_text(self._worker.target)
        return await self._worker.request(operations.untried_lines(text=text, runs=list(runs)), _PATIENCE)

    async def kinds(self, runs: Sequence[int]) -> dict[str | int, dict[str, list[str]]]:
        """The kinds of value in each variable at "input", at "output" and at each loop's line; and those "changed"."""
        found = await self._worker.request(operations.kinds(runs=list(runs)), _PATIENCE)
        return {
            self._loop_lines[int(point)] if point.isdigit() else point: {
                name.replace(self._private, ".__"): seen
                for name, seen in names.items()
                if "__" not in name.replace(self._private, ".")
            }
            for point, names in found.items()
        }

    async def judge(
        self, assertions: Sequence[Assertion], runs: Sequence[int], first_only: bool = False, outermost: bool = False
    ) -> list[Tally]:
        """`first_only` is quicker, and tells only whether one ever broke. `outermost` skips recursive calls."""
        claims = list(map(self._claim, assertions))
        request = operations.tally(claims=claims, runs=list(runs), first_only=first_only, outermost=outermost)
        masks = await self._worker.request(request, _PATIENCE)
        return [Tally(int(false, 16), int(raised, 16)) for false, raised in masks]

    async def holding(self, assertions: Sequence[Assertion], runs: Sequence[int]) -> list[Assertion]:
        tallies = await self.judge(assertions, runs, first_only=True)
        return [assertion for assertion, tally in zip(assertions, tallies, strict=True) if not tally.broken]

    async def first_breaks(self, assertions: Sequence[Assertion], run: int) -> dict[Assertion, Break]:
        request = operations.first_breaks(claims=list(map(self._claim, assertions)), run=run)
        found = await self._worker.request(request, _PATIENCE)
        return {assertion: Break(**place) for assertion, place in zip(assertions, found, strict=True) if place}

    def _claim(self, assertion: Assertion) -> operations.Claim:
        is_invariant = assertion.kind == "invariant"
        return {
            "point": str(self._loop_lines.index(assertion.line)) if is_invariant else assertion.kind,
            "expression": _PRIVATE.sub(self._private, assertion.expression),
            "helpers": _PRIVATE.sub(self._private, assertion.helpers),
            "trusted": assertion.origin != "model",
        }
