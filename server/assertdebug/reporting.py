"""Opens a run, holds it to its budget, and builds its report. No stage reads the report."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from assertdebug.llm.asker import Asker
from assertdebug.preemption import preempting
from assertdebug.request import Listener, Request
from assertdebug.run import Remarks, Run
from assertdebug.source.project import locate_project
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding, Fix, Report
from assertdebug.values.settings import Budget
from assertdebug.values.summing import summed_up
from assertdebug.values.text import Location
from assertdebug.values.warmth import Warmth
from assertdebug.workspace.interpreter import find_interpreter
from assertdebug.workspace.process import remove_stale_scratch
from assertdebug.workspace.warm import WarmProcesses
from assertdebug.workspace.warm_address import keeping_warm
from assertdebug.workspace.workspace import Overlay, Workspace

_SECONDS_TO_REPORT = 0.5


class Reporter(Remarks):
    def __init__(self, listener: Listener, asker: Asker | None) -> None:
        self._report = Report("no_failure")
        self._listener, self._asker = listener, asker
        self._parts: list[Reporter] = []
        self._first: tuple[Fix, ...] = ()
        self.loaded: Collection[Path] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._report.findings

    @property
    def fixes(self) -> tuple[Fix, ...]:
        return self._report.fixes

    def part(self) -> "Reporter":
        """For one cause of several."""
        self._parts.append(part := Reporter(_Relay(self), self._asker))
        part.record(root=self._report.root, python=self._report.python)
        return part

    def put_first(self, fix: Fix | None) -> None:
        """One that is for several causes."""
        self._first = (fix,) if fix else ()
        self.show()

    def _whole(self) -> Report:
        parts = [part._report for part in self._parts if part.findings]
        remarks = [self._report, *(part._report for part in self._parts)]
        whole = summed_up(self._report, parts, self._first) if self._parts else self._report
        checked = tuple(line for report in remarks for line in report.checked)
        warnings = tuple(dict.fromkeys(line for one in remarks for line in one.warnings))
        return replace(whole, checked=checked, warnings=warnings, loaded=frozenset(self.loaded))

    def progress(self, message: str) -> None:
        self._listener.progress(message)

    def failed(self, place: Location | None, message: str) -> None:
        self._listener.failed(place, message)

    def checked(self, message: str) -> None:
        self._report = replace(self._report, checked=(*self._report.checked, message))

    def warn(self, message: str) -> None:
        if message not in self._report.warnings:
            self._report = replace(self._report, warnings=(*self._report.warnings, message))

    def record(self, **fields: Any) -> None:
        """Sets fields of the report. The outcome follows the findings."""
        report = replace(self._report, **fields, usage=self._asker.usage if self._asker else self._report.usage)
        failed = any(finding.severity == "error" for finding in report.findings)
        self._report = replace(report, outcome="failure" if failed else "no_failure")

    def show(self, **fields: Any) -> None:
        """Also tells the listener."""
        self.record(**fields)
        self._listener.report(self._whole())

    def offer(self, fixes: tuple[Fix, ...], baseline: Baseline) -> None:
        self.record(fixes=fixes, unfinished=baseline if any(fix.tested.needs_time for fix in fixes) else None)

    def closed(self, error: str = "") -> Report:
        if self._asker and self._asker.failure:
            self.warn(str(self._asker.failure))
        self.record()
        for part in self._parts:
            part.record(is_tracing=False)
        return replace(self._whole(), outcome="error", error=error) if error else self._whole()


class _Relay(Listener):
    def __init__(self, whole: Reporter) -> None:
        self._whole = whole

    def progress(self, message: str) -> None:
        self._whole.progress(message)

    def report(self, report: Report) -> None:
        self._whole.show()


Command = Callable[[Run, Target, Reporter], Awaitable[None]]


def open_workspace(request: Request, warmth: Warmth | None = None) -> Workspace:
    start = request.start
    project = locate_project(start.source, request.folder)
    overlays = {text.path: Overlay(text, "user") for text in request.buffers}
    overlays[start.source.path] = Overlay(start.source, start.origin)
    python = find_interpreter(project.root, request.settings)
    unsaved = {str(path): overlay.source.text for path, overlay in overlays.items()}
    warm = WarmProcesses(warmth, unsaved) if warmth and request.settings.warm_processes else None
    return Workspace(python, project, start.source.path, request.settings, overlays, request.tests, warm, request.seed)


async def perform(request: Request, listener: Listener | None, command: Command) -> Report:
    """For a start at a function."""

    async def on_the_function(run: Run, reporter: Reporter) -> None:
        function = request.function
        reporter.record(target=function)
        await command(run, function, reporter)

    return await perform_anywhere(request, listener, on_the_function)


async def perform_anywhere(
    request: Request, listener: Listener | None, command: Callable[[Run, Reporter], Awaitable[None]]
) -> Report:
    """A command that overruns the budget is cancelled. A failure or a fix that it has shown by then stands."""
    listener, start, seconds = listener or Listener(), request.start, request.settings.budget
    variables = request.settings.surroundings.variables
    asker = Asker(request.model, request.settings.prompts, start.source.text, variables) if request.model else None
    reporter = Reporter(listener, asker)
    # Stages plan to end a little early, so that children are gone and the report is out within the budget.
    budget = Budget.of(max(seconds - _SECONDS_TO_REPORT, seconds * 0.9))

    async def work() -> None:
        remove_stale_scratch()
        with contextlib.nullcontext(request.warmth) if request.warmth else keeping_warm() as warmth:
            workspace = open_workspace(request, warmth)
            reporter.record(root=workspace.project.root, python=workspace.python)
            for remark in workspace.interpreter.passed_over:
                reporter.warn(remark)
            reporter.loaded = workspace.loaded
            run = Run(workspace, budget, reporter, asker, request.expect, request.dismissed, request.follow_up)
            await command(run, reporter)

    try:
        has_ended = await _within(Budget(budget.deadline + 2 * _SECONDS_TO_REPORT), listener, work)
    except RunError as error:
        return reporter.closed(str(error))
    ending, report = f"The budget of {seconds:g} s ran out.", reporter.closed()
    if not (has_ended or report.outcome == "failure" or report.fixes):
        return reporter.closed(f"{ending} Raise it: the run had not come to a result.")
    if budget.spent:
        reporter.warn(f"{ending} Raise it (--budget) to go further.")
        reporter.record(is_out_of_time=True)
    return reporter.closed()


async def _within(limit: Budget, listener: Listener, work: Callable[[], Awaitable[None]]) -> bool:
    """Whether the work ended in time."""
    caller, task = asyncio.current_task(), asyncio.ensure_future(work())
    # Python 3.10 has no `cancelling`, and needs none: Ctrl+C raises there at once.
    is_cancelled: Callable[[], int] = getattr(caller, "cancelling", int)
    with preempting(lambda: limit.spent or bool(is_cancelled()) or listener.has_left()):
        try:
            await asyncio.wait([task], timeout=limit.remaining)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
    if not task.cancelled():
        task.result()
    return not task.cancelled()
