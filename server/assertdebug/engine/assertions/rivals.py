"""Lets assertions help to choose between rival fixes."""

from collections.abc import Sequence

from assertdebug.engine.session import Session
from assertdebug.source.syntax import loops
from assertdebug.source.targets import function_node, relocate
from assertdebug.values.cases import Input
from assertdebug.values.code import Assertion
from assertdebug.values.text import SourceText
from assertdebug.workspace.snapshots import Snapshots
from assertdebug.workspace.worker import Worker

_SECONDS_A_RIVAL = 0.05


async def broken_by(session: Session, worker: Worker, source: SourceText, inputs: Sequence[Input]) -> list[Assertion]:
    """The run's assertions that the function in `source` breaks on some of `inputs`. Raises WorkerLost."""
    lines = [loop.lineno for loop in loops(function_node(session.target))]
    has_same_loops = len(loops(function_node(relocate(session.target, source)))) == len(lines)
    assertions = [item for item in session.report.assertions if item.kind != "invariant" or has_same_loops]
    if not assertions or worker.target != session.target:
        return []
    snapshots = Snapshots(worker, lines)
    runs = await snapshots.run(inputs, _SECONDS_A_RIVAL, source)
    tallies = await snapshots.judge(assertions, [run.number for run in runs], first_only=True)
    return [assertion for assertion, tally in zip(assertions, tallies, strict=True) if tally.false]
