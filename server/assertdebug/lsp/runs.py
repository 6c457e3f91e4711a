"""Makes a request of the engine from what the editor knows, and keeps the results up to date as it answers."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types

from assertdebug.lsp.editor import NAME, Editor
from assertdebug.lsp.engines import Engine, Engines
from assertdebug.lsp.launches import Launch, Result
from assertdebug.lsp.memory import Dismissals, KnownCases, Notes, default_storage
from assertdebug.lsp.models import ModelChoice
from assertdebug.lsp.publishing import Publisher
from assertdebug.lsp.results import Results
from assertdebug.lsp.reviews import Reviews
from assertdebug.lsp.starts import AtAgentsCall, AtFunction, AtTests, EditorStart, Key
from assertdebug.request import Request
from assertdebug.source.config import load_settings
from assertdebug.source.roots import project_root
from assertdebug.values.conversation import FollowUp
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report

T = TypeVar("T")


class Runs:
    def __init__(self, editor: Editor, engines: Engines) -> None:
        self.editor = editor
        self.results = Results(editor.documents)
        self.reviews = Reviews(editor.documents)
        self._publisher = Publisher(editor, self.results, self.reviews)
        self.engines = engines
        self.notes: defaultdict[Key, Notes] = defaultdict(Notes)
        self.known_cases = KnownCases()
        self._finishing: dict[Result, asyncio.Future[None]] = {}
        self._turn_to_finish = asyncio.Lock()
        self._active: dict[tuple[Key, str], asyncio.Future[Any]] = {}

    @property
    def dismissals(self) -> Dismissals:
        return Dismissals(Path(self.editor.options.get("storage") or default_storage()))

    def publish(self) -> None:
        self._publisher.publish()
        offered = {view.result for view in self.results.every() if view.exact} if self._finishing else set()
        self._stop_finishing(lambda result: result not in offered)

    async def debug(
        self, start: EditorStart, heard: Callable[[Launch], None], follow_up: FollowUp | None = None
    ) -> Launch | None:
        """None if the run is cancelled. `heard` is called after each report."""
        request = await self.request_for(start)
        if follow_up:
            request = request.following(follow_up)
            self.notes[start.key].expect = request.expect
        launch = await self.launch("debug", start, request, heard)
        if launch and launch.report.outcome == "error":
            raise RunError(launch.report.error, "")
        return launch

    async def launch(
        self, task: str, start: EditorStart, request: Request, heard: Callable[[Launch], None]
    ) -> Launch | None:
        began, notes = self.known_cases.clock, self.notes[start.key]
        launch = Launch(start, request, self.editor.documents.open_texts(), set(notes.rewritten))
        launch.seeks_a_fix = task != "explain"
        self._stop_finishing(lambda result: result.launch.start.key == start.key)

        def show(report: Report) -> None:
            launch.update(report)
            if launch.results:
                self.results.put(launch)
                self.publish()
                heard(launch)

        report = None
        try:
            report = await self.run(task, start, launch.request, show, lambda: bool(self.results.changed_since(launch)))
            if report:
                show(report)
                notes.rewritten |= launch.overtaken
        finally:
            launch.running, launch.finished = False, report is not None
            has_ended_well = report is not None and report.outcome != "error"
            for result in launch.results:
                result.is_dropped |= not (result.report.findings or has_ended_well)
            if has_ended_well or self.results.of(launch):
                self.results.put(launch)
            # A run that was cancelled early has not found all the tests, and a fix must pass them all.
            if isinstance(start, AtFunction) and (launch.finished or launch.report.fixes):
                self.known_cases.put(start.key, launch.report.cases, began)
            self.publish()
        if report is None:
            return None
        for view in self.results.of(launch):
            if view.report.unfinished and view.exact:
                self._finishing[view.result] = asyncio.ensure_future(self._finish_checking(view.result))
        return launch

    async def _finish_checking(self, result: Result) -> None:
        """The tests for which the run had no time go on in the background, for as long as its fixes are on offer."""
        # The selection only said where to start: every test counts for a fix.
        offered, request = result.report, replace(result.launch.request, tests=())

        def show(later: Report) -> None:
            result.update(replace(offered, fixes=later.fixes, unfinished=None))
            self.publish()

        async def work(progress: Callable[[str], None]) -> Report:
            async with self.engine(progress=progress, report=show) as engine:
                report: Report = await engine.ask("finish_checking", request, offered)
                return report

        try:
            async with self._turn_to_finish:
                report = await self.cancellable(result.launch.start, "finish", work)
        except RunError as error:
            report = Report("error", error=str(error))
        if report and (remarks := " ".join(filter(None, [*report.warnings, report.error]))):
            self.editor.tell(remarks, types.MessageType.Warning)

    def _stop_finishing(self, is_over: Callable[[Result], bool]) -> None:
        for result in list(filter(is_over, self._finishing)):
            self._finishing.pop(result).cancel()

    async def run(
        self,
        task: str,
        start: EditorStart,
        request: Request,
        show: Callable[[Report], None] = lambda _: None,
        is_overtaken: Callable[[], bool] = bool,
    ) -> Report | None:
        """A run that an edit has overtaken may have seen two versions of a file, so its warnings are only logged."""

        async def work(progress: Callable[[str], None]) -> Report:
            choice = None if task in ("explain", "search", "verify") else await self._model()
            async with self.engine(progress=progress, report=show) as engine:
                report: Report = await engine.ask("run", task, request, choice)
                return report

        report = await self.cancellable(start, task, work)
        if report:
            if report.python:
                self.editor.notify(
                    "python", uri=self.editor.documents.uri(request.start.source.path), python=report.python
                )
            self.editor.log(f"{task} {start.name} with {report.python or 'no interpreter'}: {report.outcome}")
            told = self.notes[start.key].told
            if new := [one for one in report.warnings if one not in told]:
                # A notification shows one line until it is opened, and the later warnings matter more.
                say = self.editor.log if is_overtaken() else self.editor.tell
                say(" ".join(reversed(new)), types.MessageType.Warning)
                told.update(one for one in new if one.startswith("Set aside"))
        return report

    async def cancellable(
        self, start: EditorStart, purpose: str, work: Callable[[Callable[[str], None]], Awaitable[T]]
    ) -> T | None:
        """Shows progress. None if the user cancels, or starts the same again."""
        key = start.key, purpose

        async def showing_progress() -> T:
            async with self.editor.progress(f"{NAME}: {start.name}", task.cancel) as progress:
                return await work(progress)

        if key in self._active:
            self._active[key].cancel()
        task: asyncio.Future[T] = asyncio.ensure_future(showing_progress())
        self._active[key] = task
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            if self._active.get(key) is task:
                del self._active[key]
        return None if task.cancelled() else task.result()

    def cancel(self, key: Key | None = None) -> None:
        self._stop_finishing(lambda result: key in (None, result.launch.start.key))
        for (active, _), task in self._active.items():
            if key in (None, active):
                task.cancel()

    @asynccontextmanager
    async def engine(self, **handlers: Callable[..., object]) -> AsyncIterator[Engine]:
        def exchange(text: str) -> None:
            if self.editor.is_extension:
                self.editor.notify("exchange", text=text)
            else:
                self.editor.log(text)

        async def complete(params: dict[str, object]) -> object:
            return await self.editor.request("complete", **params)

        async with self.engines.fresh({"exchange": exchange, "complete": complete, **handlers}) as engine:
            yield engine

    async def request_for(self, start: EditorStart) -> Request:
        documents = self.editor.documents
        now = start.now(documents)
        path, folder = now.source.path, documents.folder(now.source.path)
        chosen = await self.editor.settings(path)
        overrides = {"python": "python", "budget": "budget", "assertion_density": "assertionDensity"}
        of_python = chosen.get("pythonExtension")
        settings = load_settings(
            path,
            folder,
            of_python if isinstance(of_python, dict) else None,
            **{key: chosen[name] for key, name in overrides.items() if name in chosen},
        )
        notes, dismissals = self.notes[start.key], self.dismissals
        is_a_function = isinstance(start, AtFunction)
        return Request(
            now,
            replace(settings, python=settings.python or chosen.get("selectedPython")),
            folder=folder,
            buffers=tuple(source for source in documents.unsaved() if source.path != path),
            tests=start.pytest_arguments if isinstance(start, AtTests | AtAgentsCall) else (),
            examples=(*(start.plan.examples if isinstance(start, AtAgentsCall) else ()), *notes.examples),
            known_cases=self.known_cases.of(start.key),
            expect=notes.expect,
            dismissed=dismissals.of(start.key) if is_a_function else dismissals.under(project_root(path, folder)),
            warmth=self.engines.warmth,
        )

    async def _model(self) -> ModelChoice | None:
        if not self.editor.is_extension:
            choice = self.editor.options.get("model")
            if choice is not None and not isinstance(choice, dict):
                raise RunError("The model option is not a table.", "Give it a name and a baseUrl.")
            return choice
        answer = await self.editor.request("model")
        if "error" in answer:
            self.editor.tell(f"{answer['error']} This run goes on without a model.", types.MessageType.Warning)
        chosen: ModelChoice | None = answer.get("value")
        return chosen
