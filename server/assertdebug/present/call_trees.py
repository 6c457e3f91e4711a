"""A tree of calls, cut to the part that is worth showing."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from assertdebug.present.wording import call_outcome, shortened
from assertdebug.values.calls import TOP_LEVEL, CallTree, Code, TreeCall
from assertdebug.values.report import Finding
from assertdebug.values.text import Location
from assertdebug.values.trace import Call

_UNFOLDED_AT_ONCE = 50


def label_of(call: TreeCall) -> str:
    """As `--call` takes it."""
    if call.function == TOP_LEVEL:
        return call.code.path.name
    return call.function if call.occurrence is None else f"{call.function}#{call.occurrence + 1}"


def name_of(call: TreeCall) -> str:
    return label_of(call).partition("#")[0]


def line_of(call: TreeCall, width: int) -> str:
    where = f"  [in another {call.apart}]" if call.apart else ""
    if call.function == TOP_LEVEL:
        return label_of(call) + where
    shown = Call(label_of(call), call.code.path, call.arguments, call.returned, call.raised)
    text, arrow, outcome = call_outcome(shown).rpartition(" → ")
    changes = "".join(f", and left {name} = {value}" for name, value in call.changed.items())
    outcome = shortened(outcome + changes, max(width // 2, width - len(text)))
    return f"{shortened(text, width - len(outcome))}{arrow}{outcome}{where}"


def nearest(tree: CallTree, shown: int | None, count: int) -> list[TreeCall]:
    """The way to the call numbered `shown`, and the calls beside and under it, in the order of the run."""
    path = tree.path_to(tree.calls[shown])[-count:] if shown is not None else []
    kept = {call.number: call for call in path}
    parents: list[int | None] = [*(call.number for call in reversed(path)), None]
    for parent in parents:
        # No one parent takes all the room.
        room = max(count // 4, count - len(kept) if len(parents) <= 2 and not path else 0)
        children = [
            call for call in tree.children.get(parent, ()) if call.number not in kept and _is_telling(tree, call)
        ]
        for call in _varied(children)[: min(room, count - len(kept))]:
            kept[call.number] = call
            parents.append(call.number)
    return [kept[number] for number in sorted(kept)]


def _varied(calls: list[TreeCall]) -> list[TreeCall]:
    """The first call of each function before any second, so that one loop does not hide the rest."""
    turns: defaultdict[Code, Iterator[int]] = defaultdict(itertools.count)
    return sorted(calls, key=lambda call: next(turns[call.code]))


def unfolded(tree: CallTree, shown: int | None, count: int, parents: Sequence[int]) -> list[TreeCall]:
    """The nearest calls, and some more under each of `parents`, where -1 stands for the top."""
    is_small = len(tree.calls) <= count
    calls = [call for call in tree.calls if _is_telling(tree, call)] if is_small else nearest(tree, shown, count)
    numbers = {call.number for call in calls}
    for parent in parents:
        more = hidden_under(tree, None if parent == -1 else parent, numbers)[:_UNFOLDED_AT_ONCE]
        numbers.update(call.number for call in more)
    return [tree.calls[number] for number in sorted(numbers)]


def hidden_under(tree: CallTree, parent: int | None, shown: Collection[int]) -> list[TreeCall]:
    return [call for call in tree.children.get(parent, ()) if call.number not in shown and _is_telling(tree, call)]


def callers_of(finding: Finding) -> list[tuple[TreeCall, Location, TreeCall]]:
    """Upwards from the call that it shows: each caller, its line, and what that line called."""
    if finding.calls is None or finding.shown_call is None:
        return []
    way = itertools.pairwise(finding.calls.upwards(finding.calls.calls[finding.shown_call]))
    return [(caller, Location(caller.code.path, callee.calling_line or 1), callee) for callee, caller in way]


def _is_telling(tree: CallTree, call: TreeCall) -> bool:
    return call.function != TOP_LEVEL or call.number in tree.children


def outlined(tree: CallTree, calls: list[TreeCall]) -> Iterator[tuple[int, TreeCall]]:
    """Each under its parent, with its depth."""
    numbers = {call.number for call in calls}
    pending = [(0, call) for call in reversed(calls) if call.parent not in numbers]
    while pending:
        yield (item := pending.pop())
        depth, call = item
        pending += [(depth + 1, one) for one in reversed(tree.children.get(call.number, ())) if one.number in numbers]


def path_text(tree: CallTree, shown: int) -> str:
    names = [name_of(call) for call in tree.path_to(tree.calls[shown])]
    return " › ".join(names if len(names) <= 7 else [*names[:3], "…", *names[-3:]])
