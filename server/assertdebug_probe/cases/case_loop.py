"""Runs cases one after another and reports each as it ends."""

import faulthandler
from functools import partial
from itertools import count
from types import FrameType

from assertdebug_probe.cases.expectations import Comparison
from assertdebug_probe.cases.failures import UnexpectedPass, describe, underlying
from assertdebug_probe.cases.hold import attach, hold, stop_in
from assertdebug_probe.cases.hypothesis_tests import Phase
from assertdebug_probe.cases.observing import Observing
from assertdebug_probe.cases.runnable import Runnable, Suite
from assertdebug_probe.host.clocks import monotonic
from assertdebug_probe.host.unpatched import io, os
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Failure, Observed, Result, Trace
from assertdebug_probe.protocol.scratch_files import CRASH_LOG
from assertdebug_probe.record.recording import Recording, Visit
from assertdebug_probe.record.watching import Watching

_TRACES_WANTED = 5
_RECORDING_SECONDS = 0.3
_JOURNAL_STEPS = 6
_SHORTEST_LIMIT = 0.3


def run_cases(context: Context, suite: Suite) -> None:
    setup, recorder, send = context.setup, context.recorder, context.wire.send
    context.report_outside_cases()
    send({"event": "collected", "cases": [runnable.case for runnable in suite.cases]})
    context.report_imports()
    if (search := setup["tests"]["search"]) and search["only_collects"]:
        return
    imports = recorder.finish()
    if imports.reached:
        send({"event": "ran_at_import", "trace": imports.to_wire()})
    observing = Observing(context)
    recorder.keeps_last_frame = bool(setup["debugger"])
    if setup["watch"]:
        Watching(setup["watch"], recorder, context.places)
    if setup["journal"]:
        recorder.journal = lambda recording: send({"event": "journal", "trace": recording.to_wire(_JOURNAL_STEPS)})
    # Fatal errors are written here, also when pytest has redirected stderr.
    with io.open(os.path.join(context.scratch, CRASH_LOG), "w") as crash_log:
        faulthandler.enable(crash_log)
        traces, recording_seconds, seconds = 0, 0.0, setup["case_seconds"]
        for number, runnable in enumerate(suite.cases):
            # In a search through a whole suite, recording stops once it has cost enough. The server asks again.
            thrifty = setup["record"] == "failures" and (
                traces >= _TRACES_WANTED or recording_seconds > _RECORDING_SECONDS
            )
            suite.leave_fixtures(runnable)
            context.report_outside_cases()
            send({"event": "started", "number": number})
            attempt = _Attempt(context, observing, runnable, not thrifty, number == len(suite.cases) - 1)
            result = attempt.run(number, seconds, crash_log.fileno())
            context.watchdog.cancel_kill()
            send(result)
            traces += result["status"] == "failed" and result["activity"]["reached"]
            if result["activity"]["reached"] and result["failure"] and result["failure"]["kind"] == "timeout":
                seconds = max(_SHORTEST_LIMIT, seconds / 4)  # One endless loop usually stops many tests.
            recording_seconds += attempt.recording_seconds
            # A request during a run asks it to end in good order, with fixtures torn down.
            if context.wire.has_request() or (result["status"] == "failed" and setup["stop_at_failure"]):
                break
        faulthandler.disable()


class _Attempt:
    def __init__(self, context: Context, observing: Observing, runnable: Runnable, record: bool, is_last: bool) -> None:
        self.recording_seconds = 0.0
        self._context, self._observing, self._runnable, self._record = context, observing, runnable, record
        self._observed: Observed = {"calls": None, "covered": None}
        self._childs_trace: Trace | None = None
        self._debugger = context.setup["debugger"] if is_last else None
        self._failure: Failure | None = None
        self._recording: Recording | None = None
        self._ended: float | None = None

    def run(self, number: int, seconds: float, crash_log: int) -> Result:
        context = self._context
        context.watchdog.kill_after(3 * context.setup["case_seconds"] + 2, crash_log)
        self._start_blocks()
        self._observing.start(number)
        if self._runnable.hypothesis:
            self._runnable.hypothesis.listener = partial(self._example_begins, crash_log)
        started = self._now()
        try:
            with context.watchdog.limit(seconds):
                self._let_the_debugger_in()
                status = self._runnable.run(self._failed)
            if context.watchdog.stopped and status != "failed":
                raise context.watchdog.stopped
        except BaseException as error:
            status = "failed"
            self._failed(error, None)
        recording = self._recording or self._finish_recording()
        wanted = recording.visits and (status == "failed" or context.setup["record"] == "all")
        childs_trace = self._childs_trace if status == "failed" else None
        context.recorder.reached |= bool(childs_trace)
        return {
            "event": "result",
            "number": number,
            "status": status,
            "output": self._runnable.output,
            "activity": context.activity.take(),
            "seconds": max(0.0, (self._ended or self._now()) - started),
            "failure": self._failure,
            "trace": recording.to_wire() if wanted else childs_trace,
            "observed": self._observed,
        }

    def _let_the_debugger_in(self) -> None:
        """Where it is wanted before the failure. No limit holds once the user is in charge."""
        debugger, context, own_blocks = self._debugger, self._context, count()
        if debugger is None or debugger["start"] == "failure":
            return

        def lift_the_limits() -> None:
            context.watchdog.disarm()
            context.watchdog.cancel_kill()

        def at_a_block(frame: FrameType, visit: Visit, _: bool) -> None:
            if visit.activation.parent is None and next(own_blocks) == debugger["start"]:
                lift_the_limits()
                context.recorder.start(())
                stop_in(frame, debugger)

        if debugger["start"] == "case":
            lift_the_limits()
            attach(debugger)
        else:
            context.recorder.on_block = at_a_block

    def _now(self) -> float:
        return monotonic() - self._context.imports.seconds

    def _start_blocks(self) -> None:
        setup, recorder = self._context.setup, self._context.recorder
        if setup["only_call"] is None:
            recorder.start(setup["windows"] if self._record else ())
        else:
            function = setup["traced"][0]
            recorder.start_at_call(setup["windows"], function["path"], function["line"], setup["only_call"])

    def _example_begins(self, crash_log: int, phase: Phase) -> None:
        """Only the shrunk example is worth a trace, and recording the others could make one miss its deadline."""
        context = self._context
        if phase == "final":
            self._observing.forget_calls()
            self._start_blocks()
        elif context.recorder.on and context.setup["record"] == "failures":
            context.recorder.start(())
        if phase == "shrinking":  # It ends by itself, however long it takes.
            context.watchdog.__enter__()
            context.watchdog.kill_after(3 * context.setup["case_seconds"] + 2, crash_log)

    def _finish_recording(self) -> Recording:
        self._observed, self._childs_trace = self._observing.finish()
        recorder = self._context.recorder
        self.recording_seconds = recorder.overhead + 2e-6 * len(recorder.recording.visits)
        return recorder.finish()

    def _failed(self, error: BaseException, comparison: Comparison | None) -> None:
        if self._failure:
            return
        context = self._context
        context.watchdog.disarm()
        self._ended = self._now()
        self._recording = self._finish_recording()
        self._failure = describe(context.guard.explained(error), context.places, comparison)
        if isinstance(error, UnexpectedPass):
            self._failure["place"] = self._runnable.case["location"]
        if self._debugger:
            context.watchdog.cancel_kill()
            context.wire.send({"event": "holding"})
            try:
                hold(underlying(error), self._recording.last_return, self._debugger)
            except Exception as trouble:
                context.wire.send({"event": "not_held", "reason": f"{type(trouble).__name__}: {trouble}"})
