"""Runs rival edits on one sample of calls."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from assertdebug.source.syntax import loops
from assertdebug.source.targets import find_target, function_node, is_constant, outermost, relocate
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Outcome
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.verify.behaviour import Behaviour, behaviour_of, is_crash
from assertdebug.verify.changed_lines import changed_offsets
from assertdebug.verify.comparison import Caller, Sample, outcomes_under
from assertdebug.workspace.direct_calls import Swap
from assertdebug.workspace.pool import Pool
from assertdebug.workspace.snapshots import Snapshots
from assertdebug.workspace.worker import Worker, WorkerLost
from assertdebug.workspace.workspace import Workspace

USUAL_INPUTS, EDGE_INPUTS = 80, 40
_SECONDS_A_CALL = 0.01
_SECONDS_OF_ASSERTIONS = 0.05
_MAX_LOSSES = 2


@dataclass(frozen=True)
class Rival:
    """An edit that passes the cases. With a `swap`, a warm worker can run it."""

    candidate: Candidate
    swap: Swap | None = None
    rarity: float = 0.0
    """The part of the search's cost that is for the kind of edit. `distance` is for its place."""
    distance: float = 0.0
    is_a_dodge: bool = False
    is_a_guess: bool = False
    """Whether a part of it was picked from several that passed, with nothing to choose between them."""

    @cached_property
    def versions(self) -> tuple[Target, Target] | None:
        """The function before and after, if it edits only one."""
        (change, *others), place = self.candidate.changes, self.candidate.place
        with contextlib.suppress(RunError):
            if place and not others:
                before = outermost(self.swap.function if self.swap else find_target(change.before, place.line))
                return before, relocate(before, change.after)
        return None


@dataclass(frozen=True, eq=False)
class Showing:
    """What a rival did on the sample. `outcomes` is empty if it could not be run."""

    rival: Rival
    outcomes: Sequence[Outcome] = field(default_factory=tuple)
    broken_assertions: Sequence[Assertion] = ()
    lost_its_worker: bool = False
    """The process ended or hung on one of the inputs, all of which it had survived with the original."""

    @cached_property
    def answers(self) -> list[Behaviour | None]:
        """A crash is no answer."""
        return [None if is_crash(outcome) else behaviour_of(outcome) for outcome in self.outcomes]

    def shows_a_change(self, sample: Sample) -> bool:
        """A fix changes something. Calls that show no change have missed the edit, or what it does."""
        return any(
            (behaviour_of(before), before.captured) != (behaviour_of(after), after.captured)
            for before, after in zip(sample.original, self.outcomes, strict=False)
            if "invalid" not in (before.kind, after.kind) and (behaviour_of(before) or after.kind == "returned")
        )

    def calls_through_the_edit(self, sample: Sample) -> int:
        """Those that reached an edited line, and ended."""
        old: frozenset[int] = frozenset()
        new = old
        if versions := self.rival.versions:
            is_sampled = versions[0].holds(sample.function.path, sample.function.line)
            old = changed_offsets(*versions) if is_sampled else old
            new = changed_offsets(*versions[::-1]) if is_sampled or self.rival.swap else new
        return sum(
            bool(old & before.lines or new & after.lines or behaviour_of(before) != ending)
            for before, after in zip(sample.original, self.outcomes, strict=False)
            if (ending := behaviour_of(after))
        )


async def show_rivals(
    workspace: Workspace,
    baseline: Baseline,
    pool: Pool,
    sample: Sample,
    rivals: Sequence[Rival],
    assertions: Sequence[Assertion],
    budget: Budget,
) -> tuple[Sample, list[Showing]]:
    """As many as the budget allows, in order. A sample with no inputs is taken first."""
    showings: list[Showing] = []
    endless = [result.case for result in baseline.failing if result.failure and result.failure.kind == "timeout"]
    for _ in range(_MAX_LOSSES + 1):
        slot = pool.warm_slot
        with contextlib.suppress(WorkerLost):
            caller = await Caller.of(
                await pool.worker(slot),
                endless if len(endless) < len(pool.cases) else endless[1:],
                {one.case for one in baseline.failing},
            )
            if sample.inputs:
                caller = await caller.varied_like(sample.calls)
            else:
                caller = await caller.varied(sample.function)
                sample = await caller.generated_sample(USUAL_INPUTS, EDGE_INPUTS, _SECONDS_A_CALL, budget)
            while len(showings) < len(rivals) and sample.inputs and not budget.spent:
                rival = rivals[len(showings)]
                showings.append(Showing(rival, lost_its_worker=True))
                showings[-1] = await _show(workspace, caller, sample, rival, assertions, budget)
            break
        await pool.retire(slot)
        if budget.spent:
            break
    return sample, showings


async def _show(
    workspace: Workspace, caller: Caller, sample: Sample, rival: Rival, assertions: Sequence[Assertion], budget: Budget
) -> Showing:
    seconds, patch = 2 * _SECONDS_A_CALL, rival.candidate.changes
    if rival.swap:
        outcomes = await caller.outcomes(sample.calls, sample.inputs, seconds, budget, rival.swap)
    else:
        try:
            outcomes = await outcomes_under(workspace, patch, sample, budget, seconds)
        except WorkerLost:
            return Showing(rival, lost_its_worker=not budget.spent)
        except RunError:  # It removes the function.
            return Showing(rival)
    if len(outcomes) < len(sample.inputs):
        return Showing(rival)
    is_elsewhere = len(patch) > 1 or patch[0].before.path != sample.function.path
    if is_elsewhere or (rival.swap and is_constant(rival.swap.function)) or sample.broken_by(outcomes):
        return Showing(rival, outcomes)
    edited = relocate(sample.function, patch[0].after)
    return Showing(rival, outcomes, await broken_assertions(caller.worker, edited, sample, assertions))


async def broken_assertions(
    worker: Worker, edited: Target, sample: Sample, assertions: Sequence[Assertion]
) -> list[Assertion]:
    """Those that the edited function breaks on some of the usual inputs. Raises WorkerLost."""
    lines = [loop.lineno for loop in loops(function_node(sample.function))]
    has_same_loops = len(loops(function_node(edited))) == len(lines)
    assertions = [item for item in assertions if item.kind == "output" or (item.kind == "invariant" and has_same_loops)]
    if not assertions:
        return []
    snapshots = Snapshots(worker, lines)
    runs = await snapshots.run(sample.inputs[: sample.usual], _SECONDS_OF_ASSERTIONS, edited.source)
    tallies = await snapshots.judge(assertions, [run.number for run in runs], first_only=True)
    return [assertion for assertion, tally in zip(assertions, tallies, strict=True) if tally.false]
