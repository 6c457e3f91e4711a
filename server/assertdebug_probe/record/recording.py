"""What the recorder keeps, and its form on the wire."""

from bisect import bisect_left
from collections.abc import Iterator
from types import FrameType
from typing import Any

from assertdebug_probe.protocol import events
from assertdebug_probe.record.block_probes import Site
from assertdebug_probe.record.line_probes import Mark
from assertdebug_probe.rendering.render import render
from assertdebug_probe.rendering.trees import Table

KEPT_AT_EACH_END = 100

Snapshot = dict[str, Any]


class Callee:
    """It starts once its `awaited` arguments have been worked out."""

    def __init__(self, name: str, definition: tuple[str, int], line: int, awaited: int) -> None:
        self.name, self.definition, self.line, self.awaited = name, definition, line, awaited
        self.arguments: list[tuple[str, Any]] = []
        self.result: tuple[Any] | None = None

    def to_wire(self, table: Table) -> events.Note:
        terms = [self.name, *(prefix + render(value) for prefix, value in self.arguments)]
        result = table.number(self.result[0]) if self.result else None
        return {"kind": "call", "line": self.line, "terms": terms, "value": result, "definition": self.definition}


class Activation:
    """One call. `arguments` is None if it began while nothing was being recorded."""

    visit: "Visit | None" = None
    returned: tuple[Any] | None = None
    raised: Any = None
    ended = False
    occurrence: int | None = None

    def __init__(
        self, site: int, arguments: Snapshot | None, parent: "Activation | None", caller: tuple[str, int] | None
    ) -> None:
        self.site, self.arguments, self.parent, self.caller = site, arguments, parent, caller
        self.pending: list[Callee | None] = []


class Visit:
    """One execution of a block. `cut` means that its end was not seen."""

    __slots__ = ("activation", "after", "before", "cut", "index", "last", "notes", "site", "stopped_at")

    def __init__(self, index: int, site: int, activation: Activation, before: Snapshot) -> None:
        self.index = index
        self.site = site
        self.activation = activation
        self.before = before
        self.after: Snapshot | None = None
        self.notes: tuple[Callee | tuple[Mark, Any], ...] = ()
        self.stopped_at = 0
        self.last = self.cut = False


class Recording:
    def __init__(self, sites: list[Site]) -> None:
        self.sites = sites
        self.visits: list[Visit] = []
        self.reached = False
        self.total = 0
        self.last_entry = 0
        self.path_digest = 0
        self.answers: list[tuple[Visit, Any, bool]] = []
        """Of a watch, each with whether it is an error."""
        self.last_return: list[tuple[FrameType, int]] = []
        """The frame that returned last and those around it, each with its line then."""

    def keep_only(self, call: Activation) -> None:
        """Other tasks and threads may have run the function meanwhile."""

        def is_under(activation: Activation | None) -> bool:
            while activation and activation is not call:
                activation = activation.parent
            return activation is call

        if len(self.visits) == self.total:
            under = {activation: is_under(activation) for activation in {one.activation for one in self.visits}}
            self.visits = [visit for visit in self.visits if under[visit.activation]]
            for index, visit in enumerate(self.visits):
                visit.index = index
            self.total = len(self.visits)

    def to_wire(self, each_end: int | None = None) -> events.Trace:
        """Each snapshot is sent once, and steps refer to it by number."""
        visits = self._kept(each_end)
        snapshots = _Numbering()
        calls, table = _Numbering(), Table()
        steps: list[events.Step] = []
        for visit in visits:
            site = self.sites[visit.site]
            _number_with_parents(visit.activation, calls)
            before = snapshots.number(visit.before)
            after = before if visit.after is None else snapshots.number(visit.after)
            end_line = visit.stopped_at if site.line <= visit.stopped_at <= site.end_line else site.end_line
            steps.append(
                {
                    "index": visit.index,
                    "call": calls.number(visit.activation),
                    "line": site.line,
                    "end_line": end_line,
                    "before": before,
                    "after": after,
                    "last": visit.last,
                    "notes": list(_notes(visit, table)) if visit.notes else (),
                }
            )
        return {
            "steps": steps,
            "snapshots": [_numbered(snapshot, table) for snapshot in snapshots.items],
            "calls": [self._call_to_wire(activation, calls, table) for activation in calls.items],
            "answers": [
                events.Answer(
                    index=visit.index,
                    occurrence=visit.activation.occurrence,
                    value=table.number(value),
                    is_an_error=is_an_error,
                )
                for visit, value, is_an_error in self.answers
            ],
            "values": table.values,
            "total": self.total,
            "last_entry": self.last_entry,
            "path_digest": self.path_digest,
        }

    def _kept(self, each_end: int | None) -> list[Visit]:
        """All of a short run. Of a long one, the first blocks, and those that were recorded later on."""
        if each_end:
            return self.visits[:each_end] + self.visits[each_end:][-each_end:]
        visits = [visit for visit in self.visits if not visit.cut]
        if len(visits) >= self.total or not visits:
            return visits
        # Up to the first gap, a block's number is about its place in the list.
        later = bisect_left(range(len(visits)), True, key=lambda n: visits[n].index - n > KEPT_AT_EACH_END)
        if visits[-1].index == self.total - 1:
            later = min(later, max(0, len(visits) - KEPT_AT_EACH_END))
        return visits[: min(later, KEPT_AT_EACH_END)] + visits[later:]

    def _call_to_wire(self, activation: Activation, calls: "_Numbering", table: Table) -> events.Call:
        site, has_returned = self.sites[activation.site], activation.ended and activation.raised is None
        return {
            "function": site.function,
            "path": site.path,
            "occurrence": activation.occurrence,
            "arguments": _numbered(activation.arguments or {}, table),
            "returned": table.number(activation.returned[0] if activation.returned else None) if has_returned else None,
            "raised": None if activation.raised is None else render(activation.raised),
            "parent": calls.number(activation.parent) if activation.parent else None,
            "caller": activation.caller,
        }


class _Numbering:
    """Numbers objects by identity, in the order in which they are first seen."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._numbers: dict[int, int] = {}

    def __contains__(self, item: object) -> bool:
        return id(item) in self._numbers

    def number(self, item: object) -> int:
        number = self._numbers.setdefault(id(item), len(self.items))
        if number == len(self.items):
            self.items.append(item)
        return number


def _numbered(snapshot: Snapshot, table: Table) -> dict[str, int]:
    # pytest's rewritten asserts add variables named "@py_assert1"; `super()` adds "__class__".
    return {name: table.number(one) for name, one in snapshot.items() if name.isidentifier() and name != "__class__"}


def _notes(visit: Visit, table: Table) -> Iterator[events.Note]:
    operands: dict[object, str] = {}
    for note in visit.notes:
        if isinstance(note, Callee):
            yield note.to_wire(table)
            continue
        (kind, line, terms), value = note
        if kind == "operand":
            operands[terms[0]] = render(value)
        else:
            # A chain of comparisons may end before its last operands.
            texts = [term if isinstance(term, str) else operands.pop(term, "…") for term in terms]
            yield {"kind": kind, "line": line, "terms": texts, "value": table.number(value), "definition": None}


def _number_with_parents(activation: Activation | None, calls: _Numbering) -> None:
    chain = []
    while activation and activation not in calls:
        chain.append(activation)
        activation = activation.parent
    for outer in reversed(chain):
        calls.number(outer)
