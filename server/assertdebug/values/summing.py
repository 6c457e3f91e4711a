"""One report from those of several causes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar

from assertdebug.values.report import Fix, Report

_Item = TypeVar("_Item")


def summed_up(whole: Report, causes: Sequence[Report], for_several: Sequence[Fix]) -> Report:
    """The best suspect and fix of each cause come before any second best."""
    if not causes:
        return whole
    fixes = _in_turn(cause.fixes for cause in causes)
    suspects = _in_turn(cause.suspects for cause in causes)
    return replace(
        whole,
        outcome="failure",
        causes=tuple(causes),
        target=causes[0].target,
        debugger="debugpy" if any(cause.debugger == "debugpy" for cause in causes) else "none",
        cases=tuple(dict.fromkeys(case for cause in causes for case in cause.cases)),
        findings=tuple(finding for cause in causes for finding in cause.findings),
        suspects=_first_of_each(suspects, lambda one: (one.path, one.line)),
        fixes=(*for_several, *_first_of_each(fixes, lambda fix: fix.candidate.changes)),
        question=next((cause.question for cause in causes if cause.question), None),
        diagnoses=tuple(one for cause in causes for one in cause.diagnoses),
        assertions=causes[0].assertions,
        tree=next((cause.tree for cause in causes if cause.tree), None),
        screened=sum(cause.screened for cause in causes),
        screening_seconds=sum(cause.screening_seconds for cause in causes),
    )


def _in_turn(lists: Iterable[Sequence[_Item]]) -> list[_Item]:
    return [item for row in zip_longest(*lists) for item in row if item is not None]


def _first_of_each(items: Sequence[_Item], key: Callable[[_Item], object]) -> tuple[_Item, ...]:
    first: dict[object, _Item] = {}
    for item in items:
        first.setdefault(key(item), item)
    return tuple(first.values())
