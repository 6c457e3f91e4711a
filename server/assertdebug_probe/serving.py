"""A warm worker: the tests are collected once, and the server then sends operations."""

import traceback
from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.cases.warming_up import prepare_modules
from assertdebug_probe.direct.caller import Caller
from assertdebug_probe.direct.claims import ClaimChecker
from assertdebug_probe.direct.seeds import Seeds
from assertdebug_probe.direct.seen_types import SeenTypes
from assertdebug_probe.direct.snapshot_runs import SnapshotRuns
from assertdebug_probe.extension_host import ExtensionHost, load_extension
from assertdebug_probe.introspection import interpreter_facts, private_names
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol import direct_operations, inspect_operations, screen_operations
from assertdebug_probe.protocol.requests import Handler
from assertdebug_probe.protocol.set_up import Worker
from assertdebug_probe.screen.calibrator import Calibrator
from assertdebug_probe.screen.callees import callees
from assertdebug_probe.screen.rig import Rig
from assertdebug_probe.screen.sampling import sample
from assertdebug_probe.screen.screener import Screener
from assertdebug_probe.screen.value_shapes import observe
from assertdebug_probe.swap.live_code import LiveFunctions

_First = TypeVar("_First")
_Rest = ParamSpec("_Rest")
_Reply = TypeVar("_Reply")


class OperationLoop:
    def __init__(self, worker: Worker) -> None:
        self._function = worker["function"]
        self._extension = load_extension(worker["extension"]) if worker["extension"] else None

    def serve(self, context: Context, suite: Suite) -> None:
        if not prepare_modules(context, suite):
            return
        handlers = dict(_handlers(context, suite, LiveFunctions(context, self._function)))
        if self._extension:
            handlers.update(self._extension(ExtensionHost(context)))
        context.wire.send({"event": "collected", "cases": [runnable.case for runnable in suite.cases]})
        while True:
            request = context.wire.receive()
            try:
                context.wire.send({"event": "reply", "value": handlers[request["operation"]](**request["arguments"])})
            except BaseException:
                context.wire.send({"event": "operation_failed", "reason": traceback.format_exc()})


def _handlers(context: Context, suite: Suite, functions: LiveFunctions) -> list[Handler]:
    seeds = Seeds(context, suite, functions)
    caller = Caller(context, functions, seeds)
    runs = SnapshotRuns(context, suite, functions, caller)
    claims = ClaimChecker(context.watchdog, functions, runs)
    rig = Rig(context, suite, functions)
    calibrator = Calibrator(rig)
    screener = Screener(rig, calibrator)
    return [
        direct_operations.seeds.answered_by(seeds.collect),
        direct_operations.vary.answered_by(seeds.vary),
        direct_operations.call.answered_by(caller.call),
        direct_operations.record_call.answered_by(caller.record),
        direct_operations.watch_only.answered_by(runs.watch_only),
        direct_operations.snapshot_inputs.answered_by(runs.run_inputs),
        direct_operations.snapshot_cases.answered_by(runs.run_cases),
        direct_operations.seen_types.answered_by(SeenTypes(context, suite, functions, caller).of),
        direct_operations.untried_lines.answered_by(runs.untried_lines),
        direct_operations.kinds.answered_by(runs.kinds),
        direct_operations.tally.answered_by(claims.tally),
        direct_operations.first_breaks.answered_by(claims.first_breaks),
        screen_operations.calibrate.answered_by(calibrator.calibrate),
        screen_operations.leave_out.answered_by(calibrator.leave_out),
        screen_operations.screen.answered_by(screener.screen),
        screen_operations.is_unspoilt.answered_by(screener.is_unspoilt),
        screen_operations.observe.answered_by(_bound(observe, rig)),
        screen_operations.callees.answered_by(_bound(callees, rig)),
        screen_operations.sample.answered_by(_bound(sample, rig)),
        inspect_operations.private_names.answered_by(_bound(private_names, context)),
        inspect_operations.interpreter_facts.answered_by(_bound(interpreter_facts, context)),
    ]


def _bound(function: Callable[Concatenate[_First, _Rest], _Reply], first: _First) -> Callable[_Rest, _Reply]:
    """mypy forgets the parameters that `partial` leaves open."""
    return partial(function, first)
