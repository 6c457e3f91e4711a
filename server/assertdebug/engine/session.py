"""The state of one run, which its phases share."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from assertdebug.engine.request import Listener, Request
from assertdebug.llm.asker import Asker
from assertdebug.source.files import read_source
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.settings import Budget
from assertdebug.values.text import SourceText
from assertdebug.workspace.interpreter import find_interpreter
from assertdebug.workspace.job import Batch, Fingerprint
from assertdebug.workspace.process import remove_stale_scratch
from assertdebug.workspace.workspace import Overlay, Workspace

_SECONDS_TO_REPORT = 0.5
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Session:
    def __init__(self, request: Request, listener: Listener) -> None:
        self.request = request
        # Phases plan to end a little early, so that children are gone and the report is out within the budget.
        seconds = max(request.settings.budget - request.seconds_spent, 0)
        self.budget = Budget.of(max(seconds - _SECONDS_TO_REPORT, seconds * 0.9))
        self.target = find_target(request.source, request.where)
        self.project = locate_project(request.source, request.workspace)
        python = find_interpreter(self.project.root, request.settings.python).path
        texts = (*request.buffers, request.source)
        overlays = {text.path: Overlay(text, request.origin) for text in texts}
        self.runner = Workspace(python, self.project, self.target.path, request.settings, overlays, request.tests)
        self.report = Report("no_failure", self.target, self.project.root, python)
        self.results: dict[Case, CaseResult] = {}
        """The chosen cases on the unchanged code, in the order in which they ran."""
        self.has_every_case = False
        """Whether the search for cases ended with no test left out for lack of time."""
        self.left_failing: list[Case] = []
        """Failing cases that reach the function, and that a fix need not mend."""
        self.fingerprints: dict[Case, Fingerprint] = {}
        self.order_dependent: set[Case] = set()
        """Failing cases that pass when they run alone."""
        self.steady: set[Case] = set()
        """Passing cases that were seen to pass again, guarded, after they failed under an edit."""
        self.controls: dict[Case, Batch] = {}
        """For a case, a run up to it of the unchanged code, made as the gate makes its runs."""
        self.asker = Asker(request.model, request.settings.prompts, request.source.text) if request.model else None
        self.state: dict[type, Any] = {}
        """What a phase keeps between its calls, by the class of that state."""
        self.exits = contextlib.AsyncExitStack()
        """Closed when the run ends."""
        self._listener = listener

    @property
    def failing(self) -> list[CaseResult]:
        return [result for result in self.results.values() if result.status == "failed"]

    @property
    def passing(self) -> list[CaseResult]:
        return [result for result in self.results.values() if result.status == "passed"]

    def source_of(self, path: Path) -> SourceText:
        """A file of the project as the run sees it, saved or not."""
        texts = (self.target.source, *self.request.buffers)
        return next((text for text in texts if text.path == path), None) or read_source(path)

    def own_source(self, path: Path) -> SourceText | None:
        """Like `source_of`, but None for a library's file, or one that cannot be read."""
        is_own = path.is_relative_to(self.project.root) and not _LIBRARY_FOLDERS & set(path.parts)
        if is_own or any(text.path == path for text in (self.target.source, *self.request.buffers)):
            with contextlib.suppress(RunError):
                return self.source_of(path)
        return None

    def add_results(self, results: Iterable[CaseResult]) -> None:
        self.results.update((result.case, result) for result in results)
        self.report = replace(self.report, cases=tuple(self.results))

    def set_aside(self, case: Case) -> None:
        """It no longer blocks or proves a fix, and its finding goes."""
        self.results.pop(case, None)
        findings = tuple(finding for finding in self.report.findings if finding.case != case)
        self.update(cases=tuple(self.results), findings=findings)

    def cases_before(self, case: Case) -> tuple[Case, ...]:
        """What must run first for `case` to fail."""
        cases = tuple(self.results)
        return cases[: cases.index(case)] if case in self.order_dependent else ()

    def update(self, **fields: Any) -> None:
        """Changes the report and tells the listener. The outcome follows the findings."""
        report = replace(self.report, **fields)
        failed = any(finding.severity == "error" for finding in report.findings)
        self.report = report if "outcome" in fields else replace(report, outcome="failure" if failed else "no_failure")
        self._listener.report(self.report)

    def warn(self, message: str) -> None:
        if message not in self.report.warnings:
            self.report = replace(self.report, warnings=(*self.report.warnings, message))

    def note_checked(self, message: str) -> None:
        self.report = replace(self.report, checked=(*self.report.checked, message))

    def progress(self, message: str) -> None:
        self._listener.progress(message)


async def run_session(
    request: Request, listener: Listener | None, work: Callable[[Session], Awaitable[None]]
) -> Report:
    """Work that overruns the budget is cancelled, and what it found so far stands."""
    remove_stale_scratch()
    try:
        session = Session(request, listener or Listener())
    except RunError as error:
        return Report("error", error=str(error))
    try:
        async with session.exits:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(work(session), session.budget.remaining + 2 * _SECONDS_TO_REPORT)
    except RunError as error:
        return replace(session.report, outcome="error", error=str(error))
    if session.budget.spent:
        ending = f"The budget of {request.settings.budget:g} s ran out."
        if not (session.results or session.report.findings or session.report.fixes or session.report.checked):
            return replace(session.report, outcome="error", error=f"{ending} Raise it: nothing had been checked yet.")
        session.warn(f"{ending} Raise it to go further.")
    return session.report


async def run_nested(
    session: Session, request: Request, budget: Budget, work: Callable[[Session], Awaitable[None]]
) -> Report:
    """A session of its own, whose findings the user never sees. Its model calls count as the outer one's."""

    async def sharing_the_model(inner: Session) -> None:
        inner.asker = session.asker
        await work(inner)

    asker = session.asker
    had_failed = asker and asker.failure
    settings = replace(request.settings, python=session.runner.python, budget=budget.remaining)
    report = await run_session(
        replace(request, settings=settings, seconds_spent=0, focus=(), answer=None), None, sharing_the_model
    )
    if asker:
        if asker.failure and not had_failed:
            session.warn(str(asker.failure))
        session.update(usage=asker.usage)
    return report
