"""Runs the original and each rival edit on the same generated inputs."""

import ast
import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from assertdebug.engine.assertions.rivals import broken_by
from assertdebug.engine.search.harvest import Survivor
from assertdebug.engine.search.pool import Pool
from assertdebug.engine.session import Session
from assertdebug.inputs import Domain
from assertdebug.repair.search.edits.constants import number_of
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Input, Outcome, Seed
from assertdebug.values.code import Assertion, Target
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.workspace import direct_calls
from assertdebug.workspace.snapshots import Snapshots
from assertdebug.workspace.worker import Worker, WorkerLost

USUAL_INPUTS, EDGE_INPUTS = 80, 40
_SECONDS_A_CALL = 0.01
_MAX_LOSSES = 2
_FLOAT = re.compile(r"(?<![\w.'\"])-?\d+\.\d+(?:e[-+]\d+)?")


@dataclass(eq=False)
class Rival:
    """`outcomes` answers the comparison's inputs, or is empty if it could not be run."""

    candidate: Candidate
    survivor: Survivor | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    broken_assertions: list[Assertion] = field(default_factory=list)
    lost_its_worker: bool = False
    """The process ended or hung on one of the inputs, all of which it had survived with the original."""

    @cached_property
    def answers(self) -> list[str | None]:
        return list(map(answer_of, self.outcomes))


@dataclass
class Comparison:
    """The first `usual` inputs are like those of the cases. The rest go to the edges, or vary the cases' objects.

    Inputs on which the original gives changing answers are left out.
    """

    inputs: list[Input] = field(default_factory=list)
    original: list[Outcome] = field(default_factory=list)
    usual: int = 0
    calls: int = 0
    """How many different calls the cases make."""

    def broken_by(self, rival: Rival) -> list[Input]:
        """The usual inputs on which the original returned, and the rival crashes or never ends."""
        return [
            given
            for given, before, after in zip(self.inputs[: self.usual], self.original, rival.outcomes, strict=False)
            if before.kind == "returned" and is_crash(after)
        ]


def is_crash(outcome: Outcome) -> bool:
    return outcome.kind in ("timeout", "blocked") or (outcome.kind == "raised" and not outcome.deliberate)


def answer_of(outcome: Outcome) -> str | None:
    """What a caller would notice, or None where the call gave no answer. Rounding errors are no difference."""
    if outcome.kind == "invalid" or is_crash(outcome):
        return None
    if outcome.literal in (None, "None"):
        return outcome.result_digest + (outcome.effect_digest if outcome.kind == "returned" else "")
    return _FLOAT.sub(lambda number: f"{float(number[0]) + 0.0:.9g}", outcome.literal or "")


async def compare(session: Session, pool: Pool, rivals: Sequence[Rival], budget: Budget) -> Comparison:
    """Fills in the outcomes of as many rivals as the budget allows, in order."""
    comparison = Comparison()
    waiting = list(rivals)
    endless = [result.case for result in session.failing if result.failure and result.failure.kind == "timeout"]
    for _ in range(_MAX_LOSSES + 1):
        slot = pool.warm_slot
        with contextlib.suppress(WorkerLost):
            worker = await pool.worker(slot)
            seeds = await direct_calls.seeds(worker, skip=endless if len(endless) < len(pool.cases) else endless[1:])
            comparison.calls = len(seeds)
            # Seeds and their variations live in the worker, so a new worker makes them again.
            varied = [
                seed.input for seed in await direct_calls.vary(worker, seeds, _numbers_in(session.target), EDGE_INPUTS)
            ]
            if not comparison.inputs:
                await _run_original(session, worker, seeds, varied, comparison)
            while waiting and comparison.inputs and not budget.spent:
                rival = waiting.pop(0)
                try:
                    rival.outcomes = await _run(worker, rival, comparison.inputs)
                except WorkerLost:
                    rival.lost_its_worker = True
                    raise
                change = rival.candidate.changes[0]
                if rival.outcomes and change.before.path == session.target.path and not comparison.broken_by(rival):
                    usual = comparison.inputs[: comparison.usual]
                    rival.broken_assertions = await broken_by(session, worker, change.after, usual)
            break
        await pool.retire(slot)
        if budget.spent:
            break
    return comparison


def _numbers_in(target: Target) -> list[float]:
    values = (number_of(node) for node in ast.walk(function_node(target)))
    return [value for value in dict.fromkeys(values) if value is not None][:8]


async def _run_original(
    session: Session, worker: Worker, seeds: list[Seed], varied: list[Input], comparison: Comparison
) -> None:
    domain = Domain(session.target, seeds)
    usual = domain.generate(USUAL_INPUTS)
    inputs = usual + [given for given in domain.generate(EDGE_INPUTS, wide=True) if given not in usual] + varied
    first, second = [await direct_calls.call(worker, inputs, _SECONDS_A_CALL) for _ in range(2)]
    steady = [at for at in range(len(inputs)) if answer_of(first[at]) == answer_of(second[at])]
    comparison.inputs, comparison.original = [inputs[at] for at in steady], [first[at] for at in steady]
    comparison.usual = sum(at < len(usual) for at in steady)


async def _run(worker: Worker, rival: Rival, inputs: list[Input]) -> list[Outcome]:
    if rival.survivor:
        swap = direct_calls.Swap(rival.survivor.version.loaded, rival.survivor.text)
        return await direct_calls.call(worker, inputs, 2 * _SECONDS_A_CALL, swap)
    change, *others = rival.candidate.changes
    if others or change.before.path != worker.target.path:
        return []
    return [run.outcome for run in await Snapshots(worker, ()).run(inputs, 10, change.after)]
