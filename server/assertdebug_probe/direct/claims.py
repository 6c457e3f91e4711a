"""Tries assertions on the snapshots of runs."""

import contextlib
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from assertdebug_probe.direct.snapshot_probes import Snapshot
from assertdebug_probe.direct.snapshot_runs import SnapshotRuns
from assertdebug_probe.protocol.direct_operations import Break, Claim
from assertdebug_probe.rendering.digests import digest_of
from assertdebug_probe.rendering.render import render
from assertdebug_probe.swap.live_code import LiveFunctions
from assertdebug_probe.syntax_trees import nested_code
from assertdebug_probe.watchdog import Stopped, Watchdog

_SECONDS_IN_ALL = 8.0
_SECONDS_FOR_ONE = 0.5


class ClaimChecker:
    def __init__(self, watchdog: Watchdog, functions: LiveFunctions, runs: SnapshotRuns) -> None:
        self._watchdog, self._functions, self._snapshots = watchdog, functions, runs.snapshots

    def tally(
        self, claims: Sequence[Claim], runs: Sequence[int], first_only: bool, outermost: bool
    ) -> list[tuple[str, str]]:
        """Trusted claims are tried together, and each of the others alone."""
        tallied = [(claim, [0, 0]) for claim in claims]
        groups = [([one], _SECONDS_FOR_ONE * (1 + len(runs) / 100)) for one in tallied if not one[0]["trusted"]]
        for group, seconds in (*groups, ([one for one in tallied if one[0]["trusted"]], _SECONDS_IN_ALL)):
            try:
                with self._watchdog.limit(seconds):
                    self._try(group, runs, first_only, outermost)
            except Stopped:
                for _, masks in group:
                    masks[1] = (1 << len(runs)) - 1
        return [(f"{false:x}", f"{raised:x}") for _, (false, raised) in tallied]

    def _try(
        self, group: list[tuple[Claim, list[int]]], runs: Sequence[int], first_only: bool, outermost: bool
    ) -> None:
        namespace = self._functions.target.namespace
        wary = not all(claim["trusted"] for claim, _ in group)
        helpers = sorted({claim["helpers"] for claim, _ in group} - {""})
        alive: dict[str, list[tuple[CodeType, list[int]]]] = {}
        for claim, masks in group:
            alive.setdefault(claim["point"], []).append((_compiled(claim["expression"]), masks))
        for position, run in enumerate(runs):
            for snapshot in self._snapshots[run]:
                if alive.get(snapshot.point) and not (outermost and snapshot.call.number):
                    scope = _scope(namespace, snapshot, helpers, wary)
                    before = wary and digest_of(snapshot.variables)
                    excused = NameError if snapshot.call.has_gaps and not wary else ()
                    _note_breaks(alive[snapshot.point], scope, 1 << position, excused)
                    if first_only:
                        alive[snapshot.point] = [claim for claim in alive[snapshot.point] if claim[1] == [0, 0]]
                    if before and before != digest_of(snapshot.variables):
                        raise Stopped("blocked", "It has a side effect")

    def first_breaks(self, claims: Sequence[Claim], run: int) -> list[Break | None]:
        return [self._first_break(claim, run) for claim in claims]

    def _first_break(self, claim: Claim, run: int) -> Break | None:
        code = _compiled(claim["expression"])
        with contextlib.suppress(Stopped, Exception), self._watchdog.limit(_SECONDS_FOR_ONE):
            for order, snapshot in enumerate(self._snapshots[run]):
                if snapshot.point != claim["point"]:
                    continue
                scope = _scope(self._functions.target.namespace, snapshot, [claim["helpers"]], not claim["trusted"])
                if not eval(code, scope):
                    names = dict.fromkeys(name for _, inner in nested_code(code) for name in inner.co_names)
                    own = [name for name in names if name in snapshot.variables or name.startswith("old_")]
                    values = {name: render(scope[name]) for name in own if name in scope}
                    call = snapshot.call.number
                    return Break(order=order, line=snapshot.line, call=call, passes=snapshot.passes, values=values)
        return None


def _note_breaks(
    claims: list[tuple[CodeType, list[int]]], scope: dict[str, Any], bit: int, excused: type[NameError] | tuple[()]
) -> None:
    for code, masks in claims:
        try:
            if not eval(code, scope):
                masks[0] |= bit
        except excused:
            continue
        except Exception:
            masks[1] |= bit


def _scope(namespace: dict[str, Any], snapshot: Snapshot, helpers: list[str], afresh: bool) -> dict[str, Any]:
    """Helper statements run as they would in the file: on entry to the call."""
    call = snapshot.call
    for text in helpers:
        if afresh or text not in call.defined:
            call.defined.add(text)
            scope = {**namespace, **call.entry}
            code = _compiled(text, "exec")
            with contextlib.suppress(Exception):
                exec(code, scope)
            call.helpers.update({name: scope[name] for name in code.co_names if name in scope})
    return {**namespace, **call.helpers, **snapshot.variables}


@lru_cache(maxsize=20_000)
def _compiled(text: str, mode: str = "eval") -> CodeType:
    try:
        return compile(text, "<assertion>", mode, dont_inherit=True)
    except SyntaxError:
        return compile("1 / 0", "<assertion>", mode)
