"""Cuts a large suite down to the files that can depend on a patch, and shares those out among the cores."""

from collections.abc import Collection, Sequence
from pathlib import Path

from assertdebug.concurrency import side_by_side
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.reach_map import ReachMap, file_of, may_touch
from assertdebug.workspace.system import cores
from assertdebug.workspace.workspace import Workspace

_LEAST_FILES_A_PROCESS = 6
_MAX_FRESH_STARTS = 8
_LEAST_FILES_A_START = 3


def shares_of(workspace: Workspace, paths: Sequence[Path]) -> list[Sequence[Path]]:
    """Neighbours stay together. Guarded processes share nothing, unless a setting lets them."""
    settings = workspace.settings
    is_isolated = not any(
        (settings.allow_write, settings.allow_connect, settings.allow_network, settings.allow_programs)
    )
    count = max(1, min(settings.workers or cores(), len(paths) // _LEAST_FILES_A_PROCESS)) if is_isolated else 1
    return [paths[len(paths) * at // count : len(paths) * (at + 1) // count] for at in range(count)]


async def files_apart(
    workspace: Workspace, function: Target, files: SuiteFiles, known_to_reach: Collection[Path | None], budget: Budget
) -> set[Path]:
    """Those that cannot depend on the function's body. Finding out costs what running them on a patch would, once."""
    known = ReachMap(workspace, function, files)
    settled = {*known.apart, *known.reaching, *known_to_reach}
    if unknown := [path for path in files.every if path not in settled]:
        shares = shares_of(workspace, unknown)
        await side_by_side(*(_map(workspace.guarded(), function, files, known, share, budget) for share in shares))
    return set(known.apart)


async def _map(
    workspace: Workspace, function: Target, files: SuiteFiles, known: ReachMap, paths: Sequence[Path], budget: Budget
) -> None:
    """Once a test has reached the function, the later ones may read what that left behind. They get a new process."""
    deadline = budget

    def heard(result: CaseResult) -> None:
        nonlocal deadline
        deadline = Budget.of(0) if may_touch(result) else deadline

    waiting = set(paths)
    for start in range(_MAX_FRESH_STARTS):
        deadline, search = budget, Search(files, skipping=frozenset(files.every) - waiting)
        batch = await workspace.execute(Job((), (function,), search=search), lambda: deadline, heard)  # noqa: B023
        known.learn(batch, is_guarded=True)
        waiting.difference_update(file_of(result.case) for result in batch.results)
        is_worth_it = len(known.apart.keys() & paths) >= _LEAST_FILES_A_START * start
        if deadline is budget or may_touch(batch.outside_cases) or not (waiting and is_worth_it):
            return
