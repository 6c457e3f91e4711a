"""Where several causes each have a fix, tries them all at once."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from assertdebug.present.verdicts import tested_repair
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.report import Candidate, Fix
from assertdebug.values.text import FileChange
from assertdebug.verify.gate import rejection
from assertdebug.verify.judge import Depth, verify


async def combined_fix(run: Run, baseline: Baseline, offers: Sequence[Sequence[Fix]]) -> Fix | None:
    """Of the first fix of each cause. It is singled out only if each of them is."""
    fixes = list({own[0].candidate.changes: own[0] for own in offers if own}.values())
    patch = _merged([change for fix in fixes for change in fix.candidate.changes])
    if len(fixes) < 2 or patch is None or run.budget.spent:
        return None
    run.remarks.progress("Running the tests on all the fixes together")
    wanted = {case for fix in fixes for case in fix.tested.mended}
    unmended = [result.case for result in baseline.failing if result.case not in wanted]
    verdict = await verify(run.workspace, baseline.without(unmended), patch, run.budget, Depth.SUITE)
    if rejection(verdict, wanted):
        return None
    title = f"All {len(fixes)} together: " + "; ".join(fix.candidate.title for fix in fixes)
    origin = max((fix.candidate.origin for fix in fixes), key=lambda origin: origin == "model")
    return Fix(Candidate(title, origin, patch), tested_repair(verdict, 0), (), all(fix.is_singled_out for fix in fixes))


def _merged(changes: Sequence[FileChange]) -> tuple[FileChange, ...] | None:
    """None if two edits overlap."""
    by_path: dict[Path, FileChange] = {}
    for change in changes:
        earlier = by_path.get(change.before.path)
        edits = sorted({*change.edits, *(earlier.edits if earlier else ())}, key=lambda edit: edit.start)
        if any(one.end >= other.start for one, other in pairwise(edits)) and earlier:
            return None
        by_path[change.before.path] = FileChange(change.before, tuple(edits))
    return tuple(by_path.values())
