"""Turns the leads of a cause into work for the repair: the functions to edit, and the cases to hold them to."""

from collections.abc import Sequence
from dataclasses import replace

from assertdebug.repair.prospects import Prospect
from assertdebug.source.targets import outermost
from assertdebug.trace.causes import Cause
from assertdebug.trace.leads import Lead
from assertdebug.values.cases import CaseResult, affordable_of
from assertdebug.values.code import Target

MAX_PROSPECTS = 8
LEAST_COST = 0.2
_COST_OF_A_POINT = 0.4
_MOST_COST = 3.0
_MAX_PASSING = 150
_SECONDS_OF_PASSING = 1.0


def prospects_of(cause: Cause, leads: Sequence[Lead], least_cost: float = LEAST_COST) -> list[Prospect]:
    """Each costs the more, the further its score is below the best."""
    best: dict[Target, Lead] = {}
    for lead in leads:
        if lead.place.function and len(best) < MAX_PROSPECTS:
            best.setdefault(outermost(lead.place.function), lead)
    top = max((lead.score for lead in best.values()), default=0.0)
    return [
        Prospect(function, least_cost + min(_MOST_COST, _COST_OF_A_POINT * (top - lead.score)), _passing(cause, lead))
        for function, lead in best.items()
    ]


def beside(cause: Cause, function: Target) -> list[Lead]:
    """The leads that are neither the function nor run under it. The search follows its calls by itself."""

    def is_under_it(lead: Lead) -> bool:
        callers = (caller for call in lead.visit.calls[:1] for caller in lead.witness.tree.upwards(call))
        return any(function.holds(caller.code.path, caller.code.line) for caller in callers)

    own = outermost(function)
    return [lead for lead in cause.leads if not own.holds(lead.place.path, lead.line) and not is_under_it(lead)]


def others_through(cause: Cause, lead: Lead) -> list[CaseResult]:
    return [replace(one, reached=True) for one in cause.spectrum.those_through(lead.visit.locations)]


def _passing(cause: Cause, lead: Lead) -> tuple[CaseResult, ...]:
    return affordable([result for result in others_through(cause, lead) if result.status == "passed"])


def affordable(passing: Sequence[CaseResult]) -> tuple[CaseResult, ...]:
    """Every edit that mends the failure runs on these. The rest wait for the best edits."""
    return affordable_of(passing, _MAX_PASSING, _SECONDS_OF_PASSING)
