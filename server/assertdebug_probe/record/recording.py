"""What the recorder keeps, and its form on the wire."""

from bisect import bisect_left
from types import FrameType
from typing import Any

from assertdebug_probe.protocol import events
from assertdebug_probe.record.block_probes import Site
from assertdebug_probe.rendering.render import render

KEPT_AT_EACH_END = 100

Snapshot = dict[str, Any]


class Callee:
    def __init__(self, name: str, path: str, line: int) -> None:
        self.name, self.path, self.line = name, path, line
        self.arguments: list[tuple[str, Any]] = []
        self.result: tuple[Any] | None = None

    def to_wire(self) -> events.CalleeCall:
        arguments = [prefix + render(value) for prefix, value in self.arguments]
        result = render(self.result[0]) if self.result else None
        return {"name": self.name, "arguments": arguments, "result": result, "definition": (self.path, self.line)}


class Activation:
    """One call. `arguments` is None if it began while nothing was being recorded."""

    visit: "Visit | None" = None
    returned: tuple[Any] | None = None
    raised: Any = None
    ended = False

    def __init__(
        self, site: int, arguments: Snapshot | None, parent: "Activation | None", caller: tuple[str, int] | None
    ) -> None:
        self.site, self.arguments, self.parent, self.caller = site, arguments, parent, caller
        self.pending: list[Callee | None] = []

    def outcome(self) -> tuple[str | None, str | None]:
        if self.raised is not None:
            return None, render(self.raised)
        return (render(self.returned[0] if self.returned else None) if self.ended else None), None


class Visit:
    """One execution of a block. `cut` means that its end was not seen."""

    __slots__ = ("activation", "after", "before", "callees", "cut", "index", "last", "site", "stopped_at")

    def __init__(self, index: int, site: int, activation: Activation, before: Snapshot) -> None:
        self.index = index
        self.site = site
        self.activation = activation
        self.before = before
        self.after: Snapshot | None = None
        self.callees: tuple[Callee, ...] = ()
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
        self.last_return: tuple[FrameType, int] | None = None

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
        calls = _Numbering()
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
                    "callees": [callee.to_wire() for callee in visit.callees],
                }
            )
        return {
            "steps": steps,
            "snapshots": [_rendered(snapshot) for snapshot in snapshots.items],
            "calls": [self._call_to_wire(activation, calls) for activation in calls.items],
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

    def _call_to_wire(self, activation: Activation, calls: "_Numbering") -> events.Call:
        site = self.sites[activation.site]
        returned, raised = activation.outcome()
        return {
            "function": site.function,
            "path": site.path,
            "arguments": _rendered(activation.arguments or {}),
            "returned": returned,
            "raised": raised,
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


def _rendered(snapshot: Snapshot) -> dict[str, str]:
    # pytest's rewritten asserts add variables named "@py_assert1"; `super()` adds "__class__".
    return {name: render(value) for name, value in snapshot.items() if name.isidentifier() and name != "__class__"}


def _number_with_parents(activation: Activation | None, calls: _Numbering) -> None:
    chain = []
    while activation and activation not in calls:
        chain.append(activation)
        activation = activation.parent
    for outer in reversed(chain):
        calls.number(outer)
