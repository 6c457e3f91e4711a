"""Takes snapshots of the function's variables in a warm worker, and tries assertions on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from assertdebug.source.variants import describe_variant, swappable_text
from assertdebug.values.cases import Case, Input, Outcome
from assertdebug.values.code import Assertion
from assertdebug.values.text import SourceText
from assertdebug.workspace.decoding import decode_outcome, encode_input
from assertdebug.workspace.worker import Worker

_SNAPSHOTS_OF_AN_INPUT = 8
_SNAPSHOTS_OF_A_CASE = 200
_PATIENCE = 20


@dataclass(frozen=True)
class Run:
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
        self._unchanged = {"text": swappable_text(worker.target), "additions": []}

    async def run(self, inputs: Sequence[Input], seconds: float, source: SourceText | None = None) -> list[Run]:
        """Gives up on the remaining inputs after `seconds` of processor time."""
        replies = await self._request(
            "observe_inputs",
            variant=describe_variant(self._worker.target, source) if source else self._unchanged,
            inputs=list(map(encode_input, inputs)),
            kept=_SNAPSHOTS_OF_AN_INPUT,
            seconds=seconds,
        )
        return [
            Run(reply["run"], given, decode_outcome(reply["outcome"]))
            for given, reply in zip(inputs, replies, strict=False)
        ]

    async def run_cases(self, cases: Sequence[Case], seconds: float) -> dict[Case, int]:
        """The number of each case's run."""
        known = [case for case in cases if case in self._worker.cases]
        numbers = [self._worker.cases.index(case) for case in known]
        runs = await self._request(
            "observe_cases", variant=self._unchanged, numbers=numbers, kept=_SNAPSHOTS_OF_A_CASE, seconds=seconds
        )
        return dict(zip(known, runs, strict=False))

    async def lines_run(self, runs: Sequence[int]) -> frozenset[int]:
        """The first lines of the statements that these runs executed, in the function and in those nested in it."""
        return frozenset(await self._request("lines_run", runs=list(runs)))

    async def kinds(self, runs: Sequence[int]) -> dict[str | int, dict[str, list[str]]]:
        """The kinds of value in each variable at "input", at "output" and at each loop's line."""
        found = await self._request("kinds", runs=list(runs))
        return {self._loop_lines[int(point)] if point.isdigit() else point: names for point, names in found.items()}

    async def judge(
        self, assertions: Sequence[Assertion], runs: Sequence[int], first_only: bool = False, outermost: bool = False
    ) -> list[Tally]:
        """`first_only` is quicker, and tells only whether one ever broke. `outermost` skips recursive calls."""
        claims = list(map(self._claim, assertions))
        masks = await self._request("judge", claims=claims, runs=list(runs), first_only=first_only, outermost=outermost)
        return [Tally(int(false, 16), int(raised, 16)) for false, raised in masks]

    async def holding(self, assertions: Sequence[Assertion], runs: Sequence[int]) -> list[Assertion]:
        tallies = await self.judge(assertions, runs, first_only=True)
        return [assertion for assertion, tally in zip(assertions, tallies, strict=True) if not tally.broken]

    async def first_breaks(self, assertions: Sequence[Assertion], run: int) -> dict[Assertion, Break]:
        found = await self._request("first_breaks", claims=list(map(self._claim, assertions)), run=run)
        return {assertion: Break(**place) for assertion, place in zip(assertions, found, strict=True) if place}

    def _claim(self, assertion: Assertion) -> dict[str, Any]:
        is_invariant = assertion.kind == "invariant"
        return {
            "point": str(self._loop_lines.index(assertion.line)) if is_invariant else assertion.kind,
            "expression": assertion.expression,
            "helpers": assertion.helpers,
            "stranger": assertion.origin == "model",
        }

    async def _request(self, operation: str, **arguments: Any) -> Any:
        return await self._worker.request(f"observing.{operation}", _PATIENCE, **arguments)
