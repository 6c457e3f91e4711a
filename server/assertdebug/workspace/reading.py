"""Follows a probe through its cases, and collects what it reports."""

from collections.abc import Callable
from pathlib import Path

from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget
from assertdebug.workspace import system
from assertdebug.workspace.decoding import (
    decode_activity,
    decode_case,
    decode_crash_frames,
    decode_failure,
    decode_result,
    decode_trace,
    decode_tree,
)
from assertdebug.workspace.interpreter import NEXT_STEP
from assertdebug.workspace.job import Activity, Batch, Fingerprint
from assertdebug.workspace.process import Probe, Silent
from assertdebug_probe.protocol.events import Event, Trace
from assertdebug_probe.protocol.requests import WIND_UP
from assertdebug_probe.protocol.scratch_files import CRASH_LOG

OnResult = Callable[[CaseResult], None]

_SECONDS_TO_WIND_UP = 0.3


class Reader:
    """`deadline` is asked again after each event, because what has been found changes how long it is worth going on."""

    def __init__(self, probe: Probe, batch: Batch, on_result: OnResult | None) -> None:
        self.cases: list[Case] | None = None
        self.running: int | None = None
        self.ended = 0
        self.died = False
        self._probe, self._batch, self._on_result = probe, batch, on_result
        self._journal: Trace | None = None

    async def read(self, deadline: Callable[[], Budget]) -> None:
        try:
            while not deadline().spent:
                if await self._next(deadline().remaining):
                    return
        except Silent:
            pass
        self._probe.send(WIND_UP)
        grace = Budget.of(_SECONDS_TO_WIND_UP)
        try:
            while not await self._next(grace.remaining):
                pass
        except Silent:
            pass
        self._batch.finished = self.died = False

    async def _next(self, seconds: float) -> bool:
        event = await self._probe.receive(seconds)
        if event is None:
            self.died = True
            return True
        self._note(event)
        return event["event"] == "done"

    def _note(self, event: Event) -> None:
        batch = self._batch
        match event["event"]:
            case "collected":
                self.cases = [decode_case(case) for case in event["cases"]]
                batch.collected = batch.collected or list(self.cases)
            case "started":
                self.running = event["number"]
            case "result":
                assert self.cases
                case, self.running = self.cases[event["number"]], None
                self.ended += 1
                if trace := event["trace"]:
                    batch.fingerprints[case] = Fingerprint(trace["total"], trace["last_entry"], trace["path_digest"])
                if tree := event["observed"]["calls"]:
                    batch.trees[case] = decode_tree(tree)
                if covered := event["observed"]["covered"]:
                    batch.covered[case] = int(covered, 16)
                self.add(decode_result(case, event))
            case "journal":
                self._journal = event["trace"]
            case "ran_at_import":
                batch.import_trace = decode_trace(event["trace"])
            case "import_failed":
                batch.import_failures[event["name"]] = decode_failure(event["failure"])
            case "teardown_failed":
                batch.teardown_failures.setdefault(event["name"], decode_failure(event["failure"]))
            case "outside_cases":
                batch.outside_cases |= decode_activity(event["activity"])
            case "loaded":
                batch.loaded.add(event["path"])
            case "own_files":
                batch.own_files.update(event["paths"])
            case "problem":
                batch.problems.append(RunError(event["cause"], event["next_step"]))
            case "pytest_stopped" if not batch.import_failures:
                batch.pytest_stopped = True
                if not batch.problems:
                    cause = f"pytest stopped before it ran any test: {last_words(self._probe)}."
                    batch.problems.append(
                        RunError(
                            cause,
                            "See that `python -m pytest` works in the project, and what `assertdebug doctor` says.",
                        )
                    )
            case "no_pytest":
                batch.has_pytest = False
            case "done":
                batch.finished = True

    def add(self, result: CaseResult) -> None:
        self._batch.add(result)
        if self._on_result:
            self._on_result(result)

    async def death(self, root: Path) -> CaseResult:
        """The result of the case that was running when the process died."""
        assert self.cases and self.running is not None
        failure, marks = await self._cause_of_death(root), self._probe.marks()
        trace = decode_trace(self._journal) if self._journal else None
        case = self.cases[self.running]
        return CaseResult(case, "failed", bool(trace), 0.0, failure, trace, (), marks.started_program, marks.forked)

    async def note_death_outside_cases(self, root: Path) -> None:
        marks = self._probe.marks()
        self._batch.outside_cases |= Activity(started_program=marks.started_program, forked=marks.forked)
        if self.cases and self.ended and (last := self.cases[self.ended - 1]).kind == "pytest":
            self._batch.teardown_failures.setdefault(last.id, await self._cause_of_death(root))

    async def _cause_of_death(self, root: Path) -> Failure:
        log, status = self._probe.read(CRASH_LOG), await self._probe.exit_status()
        frames = decode_crash_frames(log, root)
        if log.startswith("Timeout"):
            return Failure("timeout", "Stuck in one operation, so it was killed", frames=frames)
        if status < 0 or log:
            return Failure("crash", f"Python crashed: it {system.describe_exit(status)}", frames=frames)
        return Failure("exit", f"Ended the process with status {status}, as os._exit does", frames=frames)


async def early_death(probe: Probe, python: str) -> RunError:
    ending = system.describe_exit(await probe.exit_status())
    words = last_words(probe)
    return RunError(
        f"{python} {ending} before any case ran{': ' + words if words else ''}.",
        f"See that it can import the module and its tests. {NEXT_STEP}",
    )


def last_words(probe: Probe) -> str:
    lines = [line.strip() for line in probe.read("output", 4000).splitlines() if line.strip()]
    errors = [line for line in lines if "error:" in line.lower() and "usage:" not in line]
    return (errors or lines or [""])[-1][:300].rstrip(".")
