"""Runs the function with snapshots, and tries assertions on them."""

import ast
import builtins
import contextlib
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from assertdebug_probe.calls import call_once
from assertdebug_probe.context import Context
from assertdebug_probe.digests import digest_of
from assertdebug_probe.live_code import CannotSwap, live_code, nested_code
from assertdebug_probe.render import render, stored_attributes
from assertdebug_probe.snapshots import OBSERVER, Observer, Snapshot, instrument
from assertdebug_probe.watchdog import Stopped
from assertdebug_probe.wire import Json

_STEPS_OF_AN_INPUT = 4000
_STEPS_OF_A_CASE = 300_000
_SECONDS_OF_AN_INPUT = 0.04
_SECONDS_TO_JUDGE = 8.0
_SECONDS_OF_A_STRANGER = 0.5
_MAX_FIELDS = 3
_SIMPLE = (int, float, bool, str, bytes, type(None))


class _Records:
    def __init__(self) -> None:
        self.observer = Observer()
        self.runs: list[list[Snapshot]] = []
        self.lines: list[set[int]] = []
        setattr(builtins, OBSERVER, self.observer)

    def start(self, steps: int, kept: int) -> int:
        self.runs.append(self.observer.start(steps, kept))
        self.lines.append(self.observer.lines)
        return len(self.runs) - 1


@lru_cache(maxsize=1)
def _records(context: Context) -> _Records:
    return _Records()


@lru_cache(maxsize=4)
def _instrumented(context: Context, text: str) -> FunctionType:
    outer = context.setup["outer"]

    def transform(node: Any) -> None:
        ast.increment_lineno(node, outer["line"] - 2)  # The text is compiled under a header of one line.
        for name in (outer["name"], *outer["inner_names"]):
            node = next(inner for inner in ast.walk(node) if inner is not node and vars(inner).get("name") == name)
        instrument(node)

    return live_code(context).compile(text, transform)


def observe_inputs(context: Context, variant: Json, inputs: list[Json], kept: int, seconds: float) -> list[Json]:
    """The outcome of each input, with the number of its run. It stops early once `seconds` are spent."""
    records, outcomes, deadline = _records(context), [], context.imports.working_time() + seconds
    try:
        with live_code(context).swapped(_instrumented(context, variant["text"]), variant["additions"]):
            for given in inputs:
                run = records.start(_STEPS_OF_AN_INPUT, kept)
                outcomes.append({"run": run, "outcome": call_once(context, given, _SECONDS_OF_AN_INPUT)})
                if context.imports.working_time() > deadline:
                    break
    except (CannotSwap, SyntaxError):
        return []
    return outcomes


def observe_cases(context: Context, variant: Json, numbers: list[int], kept: int, seconds: float) -> list[int]:
    """The number of each case's run. It stops early once `seconds` are spent."""
    records, runs, deadline = _records(context), [], context.imports.working_time() + seconds
    with contextlib.suppress(CannotSwap), live_code(context).swapped(_instrumented(context, variant["text"])):
        for number in numbers:
            runs.append(records.start(_STEPS_OF_A_CASE, kept))
            live_code(context).forget_results()
            with contextlib.suppress(Stopped), context.watchdog.limit(seconds):
                context.cases[number].run(lambda *_: None)
            if context.imports.working_time() > deadline:
                break
    return runs


def lines_run(context: Context, runs: list[int]) -> list[int]:
    return sorted({line for run in runs for line in _records(context).lines[run]})


def kinds(context: Context, runs: list[int]) -> Json:
    """For each point, the kinds of value that each variable had, such as "int" or "list[str]"."""
    found: dict[str, dict[str, set[str]]] = {}
    for run in runs:
        for snapshot in _records(context).runs[run]:
            at_point = found.setdefault(snapshot.point, {})
            for name, value in _variables(snapshot):
                at_point.setdefault(name, set()).add(_kind(value))
    return {point: {name: sorted(seen) for name, seen in names.items()} for point, names in found.items()}


def _variables(snapshot: Snapshot) -> Iterator[tuple[str, Any]]:
    for name, value in snapshot.variables.items():
        yield name, value
        if name == "result" and type(value) is tuple and len(value) <= _MAX_FIELDS:
            yield from ((f"result[{index}]", item) for index, item in enumerate(value))
        elif type(value).__module__ != "builtins" and not callable(value):
            stored = stored_attributes(value).items()
            yield from (
                (f"{name}.{field}", item) for field, item in stored if field.isidentifier() and "__" not in field
            )


def _kind(value: Any) -> str:
    kind = type(value)
    if kind in (list, tuple, set, dict):
        items = {type(item).__name__ for item in value}
        return f"{kind.__name__}[{'|'.join(sorted(items))}]"
    return kind.__name__ if kind in _SIMPLE else "object"


def judge(context: Context, claims: list[Json], runs: list[int], first_only: bool, outermost: bool) -> list[list[str]]:
    """For each claim, two sets of runs as hexadecimal bit masks: where it was false, and where it raised.

    With `first_only`, a claim is dropped at its first break. A claim from a `stranger` may also hang or change a value:
    it is then said to raise everywhere.
    """
    namespace, everywhere = live_code(context).namespace, (1 << len(runs)) - 1
    masks = [[0, 0] for _ in claims]
    groups = [[index] for index, claim in enumerate(claims) if claim["stranger"]]
    for group in (*groups, [index for index, claim in enumerate(claims) if not claim["stranger"]]):
        is_stranger = group in groups
        helpers = sorted({claims[index]["helpers"] for index in group} - {""})
        alive: dict[str, list[tuple[CodeType, list[int]]]] = {}
        for index in group:
            alive.setdefault(claims[index]["point"], []).append((_compiled(claims[index]["expression"]), masks[index]))
        try:
            with context.watchdog.limit(
                _SECONDS_OF_A_STRANGER * (1 + len(runs) / 100) if is_stranger else _SECONDS_TO_JUDGE
            ):
                for position, run in enumerate(runs):
                    for snapshot in _records(context).runs[run]:
                        if alive.get(snapshot.point) and not (outermost and snapshot.call.number):
                            scope = _scope(namespace, snapshot, helpers, is_stranger)
                            before = is_stranger and digest_of(snapshot.variables)
                            alive[snapshot.point] = _survivors(alive[snapshot.point], scope, 1 << position, first_only)
                            if before and before != digest_of(snapshot.variables):
                                raise Stopped("blocked", "It has a side effect")
        except Stopped:
            for index in group:
                masks[index][1] = everywhere
    return [[f"{mask:x}" for mask in pair] for pair in masks]


def _survivors(
    claims: list[tuple[CodeType, list[int]]], scope: dict[str, Any], bit: int, first_only: bool
) -> list[tuple[CodeType, list[int]]]:
    for code, masks in claims:
        try:
            if not eval(code, scope):
                masks[0] |= bit
        except Exception:
            masks[1] |= bit
    return [claim for claim in claims if claim[1] == [0, 0]] if first_only else claims


def first_breaks(context: Context, claims: list[Json], run: int) -> list[Json | None]:
    """Where in one run each claim is first false, and the values of the names in it."""
    return [_first_break(context, claim, run) for claim in claims]


def _first_break(context: Context, claim: Json, run: int) -> Json | None:
    code = _compiled(claim["expression"])
    with contextlib.suppress(Stopped, Exception), context.watchdog.limit(_SECONDS_OF_A_STRANGER):
        for order, snapshot in enumerate(_records(context).runs[run]):
            if snapshot.point != claim["point"]:
                continue
            scope = _scope(live_code(context).namespace, snapshot, [claim["helpers"]], claim["stranger"])
            if not eval(code, scope):
                names = dict.fromkeys(name for _, inner in nested_code(code) for name in inner.co_names)
                own = [name for name in names if name in snapshot.variables or name.startswith("old_")]
                values = {name: render(scope[name]) for name in own if name in scope}
                place = {"order": order, "line": snapshot.line, "call": snapshot.call.number, "passes": snapshot.passes}
                return {**place, "values": values}
    return None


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
