"""What a run of Assert & Debug consists of."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from assertdebug.assertions import checking
from assertdebug.assertions.checking import Explained, Sought, Tester
from assertdebug.assertions.tester import write_tests
from assertdebug.baseline.survey import TestFinder, find_tests
from assertdebug.repair.bottom_up.simulation import simulate
from assertdebug.repair.pipeline import Methods
from assertdebug.run import Run
from assertdebug.trace.causes import Cause, Known, find_causes
from assertdebug.trace.rerunning import held_stack
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Finding
from assertdebug.values.trace import Frame

Explainer = Callable[[Run, Target, Baseline], Awaitable[Explained]]


@dataclass(frozen=True)
class Stages:
    """One that is None is left out. `look_around` seeks suspects beyond a function that the user has picked."""

    find_tests: TestFinder = find_tests
    hold: Callable[[Run, Target, Baseline, CaseResult], Awaitable[tuple[Frame, ...] | None]] | None = held_stack
    seek_failure: Callable[[Run, Target, Baseline, Tester | None], Awaitable[Sought]] | None = checking.seek_failure
    tester: Tester | None = write_tests
    explain: Explainer | None = checking.explain
    explain_with_model: Explainer | None = checking.explain_with_model
    simulate: Callable[[Run, Target, Case | None], Awaitable[Finding | None]] | None = simulate
    repair: Methods = Methods()  # noqa: RUF009 - it is frozen
    look_around: Callable[[Run, Sequence[CaseResult], Known], Awaitable[list[Cause]]] | None = find_causes


EXPLAINING = Stages(hold=None, explain=None, repair=Methods(search=None, model=None, bottom_up=None))
