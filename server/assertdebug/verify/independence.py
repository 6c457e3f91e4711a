"""Shows that a test cannot depend on a patch, without running it on the patch."""

from collections.abc import Sequence
from itertools import takewhile

from assertdebug.values.cases import Case
from assertdebug.values.settings import Budget
from assertdebug.verify.footprint import Footprint
from assertdebug.workspace.job import Job
from assertdebug.workspace.reach_map import may_touch
from assertdebug.workspace.workspace import Workspace


async def independent(workspace: Workspace, footprint: Footprint, cases: Sequence[Case], budget: Budget) -> list[Case]:
    """Those of `cases` that pass on the unchanged code, and never touch what the patch changes.

    They have a fresh process to themselves, so no cache can hold a result that another test made.
    """
    if not cases or footprint.has_new_file:
        return []
    batch = await workspace.execute(Job(tuple(cases), traced=footprint.edited, watched=footprint.modules), budget)
    if may_touch(batch.outside_cases) or any(str(path) in batch.loaded for path in footprint.modules):
        return []
    # Once one has touched it, the later ones may read what that left behind.
    return [
        result.case
        for result in takewhile(lambda result: not may_touch(result), batch.results)
        if result.status == "passed"
    ]
