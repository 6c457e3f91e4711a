"""Runs the function with snapshots, and keeps them by the number of the run."""

import ast
import builtins
import contextlib
import dis
import functools
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.direct.caller import Caller
from assertdebug_probe.direct.snapshot_probes import OBSERVER, Observer, Snapshot, Way, instrument
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.direct_operations import Input, Outcome, Variant
from assertdebug_probe.rendering.render import stored_attributes
from assertdebug_probe.swap.live_code import CannotSwap, LiveFunctions
from assertdebug_probe.watchdog import Stopped

_STEPS_OF_AN_INPUT = 4000
_STEPS_OF_A_CASE = 300_000
_SECONDS_OF_AN_INPUT = 0.04
_SECONDS_OF_SLOW_COPIES = 0.5
_MAX_FIELDS = 3
_DEEPEST_ATTRIBUTE = 2
_LIKE: dict[type, type] = {deque: list, OrderedDict: dict, defaultdict: dict, Counter: dict, frozenset: set}
_SIMPLE = (int, float, bool, str, bytes, type(None))


class SnapshotRuns:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions, caller: Caller) -> None:
        self._context, self._suite, self._functions, self._caller = context, suite, functions, caller
        self.snapshots: list[list[Snapshot]] = []
        self._ways: dict[str, set[Way]] = {}
        self._taken: list[set[Way]] = []
        self._observer = Observer()
        self._only_exit: int | None = None
        self._compiled: dict[str, FunctionType] = {}
        setattr(builtins, OBSERVER, self._observer)

    def watch_only(self, exit_number: int) -> None:
        self._only_exit, self._observer.patience = exit_number, _SECONDS_OF_SLOW_COPIES
        self._compiled.clear()

    def run_inputs(
        self, variant: Variant, inputs: Sequence[Input], kept: int, seconds: float
    ) -> list[tuple[int, Outcome]]:
        clock, runs = self._context.imports.working_time, []
        deadline = clock() + seconds
        try:
            with self._functions.target.swapped(self._instrumented(variant["text"]), variant["additions"]):
                for given in inputs:
                    run = self._start(_STEPS_OF_AN_INPUT, kept)
                    runs.append((run, self._caller.call_once(given, _SECONDS_OF_AN_INPUT)))
                    if clock() > deadline:
                        break
        except (CannotSwap, SyntaxError):
            return []
        return runs

    def run_cases(self, text: str, numbers: Sequence[int], kept: int, seconds: float) -> list[int]:
        clock, runs = self._context.imports.working_time, []
        deadline = clock() + seconds
        with contextlib.suppress(CannotSwap), self._functions.target.swapped(self._instrumented(text)):
            for number in numbers:
                runs.append(self._start(_STEPS_OF_A_CASE, kept))
                self._functions.target.forget_results()
                with contextlib.suppress(Stopped), self._context.watchdog.limit(seconds):
                    self._suite.cases[number].run(lambda *_: None)
                if clock() > deadline:
                    break
        return runs

    def untried_lines(self, text: str, runs: Sequence[int]) -> list[int]:
        self._instrumented(text)
        return sorted({line for _, line in self._ways[text].difference(*(self._taken[run] for run in runs))})

    def kinds(self, runs: Sequence[int]) -> dict[str, dict[str, list[str]]]:
        found: dict[str, dict[str, set[str]]] = {}
        for run in runs:
            for snapshot in self.snapshots[run]:
                at_point = found.setdefault(snapshot.point, {})
                on_entry = dict(_variables(snapshot.call.entry)) if snapshot.point == "output" else {}
                for name, value in _variables(snapshot.variables):
                    at_point.setdefault(name, set()).add(_kind(value))
                    if name in on_entry and _measure(value) != _measure(on_entry[name]):
                        found.setdefault("changed", {})[name] = set()
        return {point: {name: sorted(seen) for name, seen in names.items()} for point, names in found.items()}

    def _start(self, steps: int, kept: int) -> int:
        self.snapshots.append(self._observer.start(steps, kept))
        self._taken.append(self._observer.ways)
        return len(self.snapshots) - 1

    def _instrumented(self, text: str) -> FunctionType:
        outer = self._functions.outer

        def transform(node: Any) -> None:
            ast.increment_lineno(node, outer["line"] - 2)  # The text is compiled under a header of one line.
            for name in (outer["name"], *outer["inner_names"]):
                node = next(inner for inner in ast.walk(node) if inner is not node and vars(inner).get("name") == name)
            self._ways[text] = instrument(node, self._only_exit)

        if text not in self._compiled:
            self._compiled[text] = self._functions.target.compile(text, transform)
        return self._compiled[text]


def _variables(variables: dict[str, Any], depth: int = 0) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        yield name, value
        if name == "result" and type(value) is tuple and len(value) <= _MAX_FIELDS:
            yield from ((f"result[{index}]", item) for index, item in enumerate(value))
        elif depth < _DEEPEST_ATTRIBUTE and _has_fields(value):
            stored = stored_attributes(value).items()
            fields = {f"{name}.{field}": item for field, item in stored if field.isidentifier() and field[:2] != "__"}
            yield from _variables(fields, depth + 1)


def _has_fields(value: Any) -> bool:
    return type(value).__module__ != "builtins" and not isinstance(value, type) and not _is_a_frame(value)


def _measure(value: Any) -> object:
    """Enough to tell that a number or a length has changed."""
    with contextlib.suppress(Exception):
        return repr(value) if type(value) in (int, float) else _has_a_ready_length(type(value)) and len(value)
    return None


def _has_a_ready_length(kind: Any) -> bool:
    """A lazy collection's `__len__` may read all its source, or send a query. One that calls only `len` is safe."""
    method = getattr(kind, "__len__", None)
    return _calls_only_len(method.__code__) if isinstance(method, FunctionType) else method is not None


@functools.cache
def _calls_only_len(code: CodeType) -> bool:
    steps = list(dis.get_instructions(code))
    work = sum(step.opname.startswith(("CALL", "FOR_ITER")) for step in steps)
    return work == sum(step.argval == "len" for step in steps)


def _is_a_frame(value: Any) -> bool:
    return type(value).__name__ == "DataFrame" and type(value).__module__.startswith("pandas")


def _kind(value: Any) -> str:
    """A frame's items are its columns."""
    if _is_a_frame(value):
        return f"frame[{'|'.join(name for name in value.columns if type(name) is str and name.isidentifier())}]"
    kind = _LIKE.get(type(value), type(value))
    if kind in (list, tuple, set, dict):
        items = {type(item).__name__ for item in value}
        return f"{kind.__name__}[{'|'.join(sorted(items))}]"
    return kind.__name__ if kind in _SIMPLE else "sized" if _has_a_ready_length(kind) else "object"
