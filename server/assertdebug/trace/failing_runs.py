"""Failing cases together with their trees of calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from assertdebug.run import Run
from assertdebug.values.calls import CallTree
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.workspace.job import Job
from assertdebug.workspace.workspace import Workspace

MAX_FOLLOWED = 16
_SECONDS_OF_FAILING = 3.0
_SECONDS_OF_AN_ENDLESS_RUN = 0.5
_COST_OF_RECORDING = 8
_NO_CALLS = CallTree((), {}, 0)


@dataclass(frozen=True, eq=False)
class FailingRun:
    """The tree is empty where the failure could not be repeated, or came before the case began."""

    result: CaseResult
    tree: CallTree = _NO_CALLS

    @property
    def case(self) -> Case:
        return self.result.case

    @property
    def failure(self) -> Failure:
        assert self.result.failure
        return self.result.failure


def symptom(result: CaseResult) -> object:
    """Equal for failures that look alike: one exception from one line, or one check."""
    assert result.failure
    frames = result.failure.frames
    return result.failure.exception, (frames[-1].path, frames[-1].line) if frames else result.case.id


async def follow_calls(run: Run, failing: Sequence[CaseResult], known: Mapping[Case, CallTree]) -> list[FailingRun]:
    """Of many failures, it follows those that look least alike."""
    chosen, trees = _varied(failing), dict(known)
    # Guarded first, so that no side effect is repeated without need.
    for workspace in (run.workspace.guarded(), run.workspace):
        is_guarded = workspace is not run.workspace
        wanted = [one for one in chosen if one.case not in trees and not (is_guarded and one.has_children)]
        for is_endless in (False, True):
            cases = [one for one in wanted if one.is_stopped == is_endless]
            ample = max([workspace.case_seconds, *(_COST_OF_RECORDING * one.seconds for one in cases)])
            limited = workspace.with_case_timeout(_SECONDS_OF_AN_ENDLESS_RUN if is_endless else ample)
            trees |= await _trees(run, limited, cases)
    return [FailingRun(result, trees.get(result.case, _NO_CALLS)) for result in chosen]


async def _trees(run: Run, workspace: Workspace, results: Sequence[CaseResult]) -> dict[Case, CallTree]:
    if not results or run.budget.spent:
        return {}
    batch = await workspace.execute(Job(tuple(result.case for result in results), calls=True), run.budget)
    again = ((result, batch.result_of(result.case)) for result in results)
    return {
        first.case: batch.trees.get(first.case, _NO_CALLS)
        for first, second in again
        if second and second.failure and first.failure and _is_the_same(first.failure, second.failure)
    }


def _is_the_same(first: Failure, second: Failure) -> bool:
    return (first.kind, first.exception) == (second.kind, second.exception) and (
        first.kind != "assertion" or first.place == second.place
    )


def _varied(failing: Sequence[CaseResult]) -> list[CaseResult]:
    alike: dict[object, list[CaseResult]] = {}
    for result in failing:
        alike.setdefault(symptom(result), []).append(result)
    turns = {result.case: turn for results in alike.values() for turn, result in enumerate(results)}
    chosen: list[CaseResult] = []
    seconds = 0.0
    for result in sorted(failing, key=lambda result: turns[result.case])[:MAX_FOLLOWED]:
        seconds += _SECONDS_OF_AN_ENDLESS_RUN if result.is_stopped else result.seconds
        if not chosen or not turns[result.case] or seconds < _SECONDS_OF_FAILING:
            chosen.append(result)
    return [replace(result, trace=None) for result in chosen]
