"""Keeps the arguments of the calls that the cases make, for direct calls to start from."""

import contextlib
import enum
import inspect
import sys
import threading
import traceback
from collections.abc import Sequence
from random import Random
from types import FrameType
from typing import Any

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.direct.copies import copied
from assertdebug_probe.direct.variations import varied
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.direct_operations import Seed
from assertdebug_probe.rendering.digests import digest_of, literal_of
from assertdebug_probe.rendering.render import render
from assertdebug_probe.swap.live_code import LiveFunctions
from assertdebug_probe.watchdog import Stopped

_MAX_SEEDS = 200
_MAX_SEEDS_A_CASE = 40


class Seeds:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions) -> None:
        self._context, self._suite, self._functions = context, suite, functions
        self._kept: list[tuple[Seed, dict[str, Any]]] = []
        self._parameters: list[str] = []

    def arguments(self, number: int) -> dict[str, Any]:
        """A fresh copy."""
        return copied(self._kept[number][1])

    def collect(self, skip: Sequence[int]) -> list[Seed]:
        self._kept.clear()
        if self._functions.state.changes():
            self._suite.leave_fixtures(None)  # They must set again what they had set.
            self._functions.state.restore()
        self._parameters = list(inspect.signature(self._functions.callable_target({})).parameters)
        for number in range(len(self._suite.cases)):
            if number not in skip and len(self._kept) < _MAX_SEEDS:
                self._collect_from(number)
        return [seed for seed, _ in self._kept]

    def _collect_from(self, case: int) -> None:
        code, first = self._functions.target_code(), len(self._kept)
        seen, has_ended = {seed["digest"] for seed, _ in self._kept}, False

        def spy(frame: FrameType, event: str, argument: object) -> None:
            if (
                has_ended
                or frame.f_code is not code
                or len(self._kept) - first >= _MAX_SEEDS_A_CASE
                or _is_inner_call(frame)
            ):
                return
            with contextlib.suppress(Exception):
                variables = frame.f_locals
                given = {name: variables[name] for name in (*self._parameters, *code.co_freevars)}
                arguments = copied(given, _twin_classes(frame.f_globals, self._functions.target.namespace))
                if (digest := digest_of(arguments)) not in seen:
                    seen.add(digest)
                    seed = self._keep(arguments, digest, case, False)
                    seed["literals"] = {
                        name: text for name in self._parameters if (text := literal_of(arguments[name]))
                    }
                    objects = {name: value for name, value in arguments.items() if name not in seed["literals"]}
                    seed["objects"] = digest_of(objects)

        self._functions.target.forget_results()
        passed = False
        with contextlib.suppress(Stopped), self._context.watchdog.limit(self._context.setup["case_seconds"]):
            sys.settrace(spy)
            threading.settrace(spy)
            try:
                passed = self._suite.cases[case].run(lambda *_: None) == "passed"
            finally:
                sys.settrace(None)
                threading.settrace(None)
                has_ended = True
        for seed, _ in self._kept[first:]:
            seed["passed"] = passed

    def vary(
        self, origins: Sequence[int | None], constants: Sequence[float | str], names: Sequence[str], turn: int
    ) -> list[Seed]:
        added, seen = [], {seed["digest"] for seed, _ in self._kept}
        for at, number in enumerate(origins):
            self._context.marks.progress(at)
            with contextlib.suppress(Exception):
                random = Random(at + len(origins) * (turn - 1))
                if number is not None and (changed := varied(self._kept[number][1], random, constants, names)):
                    origin, digest = self._kept[number][0], digest_of(changed)
                    if digest not in seen:
                        seen.add(digest)
                        added.append(self._keep(changed, digest, origin["case"], origin["passed"]))
        return added

    def _keep(self, arguments: dict[str, Any], digest: str, case: int, passed: bool) -> Seed:
        shown, number = {name: render(arguments[name]) for name in self._parameters}, len(self._kept)
        drawn = self._suite.cases[case].hypothesis is not None
        seed = Seed(
            number=number,
            literals={},
            shown=shown,
            digest=digest,
            objects=digest,
            case=case,
            passed=passed,
            drawn=drawn,
        )
        self._kept.append((seed, arguments))
        return seed


def _twin_classes(namespace: dict[str, Any], twins: dict[str, Any]) -> dict[int, Any]:
    """A script makes its classes anew in each run. With this memo, a copy has those that the function knows."""
    memo: dict[int, Any] = {}
    for name, value in () if namespace is twins else namespace.items():
        if isinstance(value, type) and isinstance(twin := twins.get(name), type):
            memo[id(value)] = twin
            if isinstance(value, enum.EnumMeta):
                memo.update((id(member), getattr(twin, key)) for key, member in vars(value)["_member_map_"].items())
    return memo


def _is_inner_call(frame: FrameType) -> bool:
    """A recursive call, or a generator that resumes."""
    if frame.f_lineno > frame.f_code.co_firstlineno and frame.f_code.co_flags & (
        inspect.CO_GENERATOR | inspect.CO_COROUTINE
    ):
        return True
    return any(outer.f_code is frame.f_code for outer, _ in traceback.walk_stack(frame.f_back))
