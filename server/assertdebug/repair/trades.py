"""An edit that mends the failing tests and breaks others is no fix, but it shows where they disagree."""

from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.present.wording import counted, tests_named
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case
from assertdebug.values.report import Candidate
from assertdebug.verify.judge import Depth, verify

_MAX_TRIED = 2


@dataclass(frozen=True)
class Trade:
    candidate: Candidate
    mended: tuple[Case, ...]
    broken: tuple[Case, ...]

    @property
    def sentence(self) -> str:
        mended = tests_named(self.mended) if len(self.mended) == 1 else counted(len(self.mended), "test")
        return f"“{self.candidate.title}” mends {mended} and breaks {tests_named(self.broken)}"


async def first_trade(run: Run, baseline: Baseline, candidates: Sequence[Candidate]) -> Trade | None:
    """The first that, in a fresh process, mends every failure and breaks no more cases than that."""
    for candidate in candidates[:_MAX_TRIED]:
        if run.budget.spent:
            break
        verdict = await verify(run.workspace, baseline, candidate.changes, run.budget, Depth.CASES)
        mended, broken = (tuple(one.case for one in verdict.those(state)) for state in ("mended", "broken"))
        if not verdict.objection and 0 < len(broken) <= len(mended) == len(baseline.failing):
            return Trade(candidate, mended, broken)
    return None
