"""The trees of calls that a result has, and what can be done with a call."""

from collections.abc import Iterator

from assertdebug.lsp.results import View
from assertdebug.values.calls import CallTree, TreeCall
from assertdebug.values.cases import Case
from assertdebug.values.spots import CallChoice


def trees_of(view: View) -> Iterator[tuple[Case, CallTree, int | None]]:
    """Each with the number of the call that is shown. That of the first suspect comes first."""
    if ended := view.report.ended_well:
        yield ended.case, ended.calls, None
    for finding in filter(None, (view.result.lead, *view.report.findings)):
        if finding.calls:
            yield finding.case, finding.calls, finding.shown_call


def can_open(call: TreeCall) -> bool:
    """Blocks are recorded only for a `def`, and only in the case's own process."""
    return call.code.name.isidentifier() and call.occurrence is not None


def choice_of(call: TreeCall) -> CallChoice:
    return CallChoice(call.function, call.occurrence, call.code.path)
