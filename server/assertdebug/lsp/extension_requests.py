"""The requests behind the extension's own views: the whole run, replays, the live session, and Choose Model."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import replace

from assertdebug.lsp.arguments import Argument, field, finding_of, path_in, recording_of, view_of
from assertdebug.lsp.engines import Engine
from assertdebug.lsp.finding_json import ValueTable, finding_json
from assertdebug.lsp.iterations import traced_function
from assertdebug.lsp.opening import as_it_was_run, call_of, recorded
from assertdebug.lsp.results import View
from assertdebug.lsp.run_json import run_json
from assertdebug.lsp.runs import Runs
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding, Report
from assertdebug.values.spots import Spot, Stops
from assertdebug.values.text import Location


class ExtensionRequests:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._holds: dict[int, tuple[Engine, AsyncExitStack]] = {}
        self._ids = itertools.count(1)
        self._turn_to_evaluate = asyncio.Lock()

    @property
    def by_name(self) -> dict[str, Callable[[Argument], Awaitable[object]]]:
        return {
            "run": self.run,
            "callees": self.callees,
            "recording": self.recording,
            "replayAt": self.replay_at,
            "evaluate": self.evaluate,
            "hold": self.hold,
            "dap": self.dap,
            "event": self.event,
            "release": self.release,
            "listModels": self.list_models,
            "testModel": self.test_model,
        }

    async def run(self, argument: Argument) -> object:
        return run_json(view_of(argument, self._runs.results), argument.get("unfolded", ()))

    async def callees(self, argument: Argument) -> object:
        """One call with the blocks of all that runs under it, for a replay. None if the user cancels."""
        view = view_of(argument, self._runs.results)
        finding = await recorded(self._runs, view, *call_of(argument, view), with_callees=True)
        if finding is None:
            return None
        return finding_json(view_of(argument, self._runs.results), finding)

    async def recording(self, argument: Argument) -> object:
        """With the lines of the text as it is now."""
        view, finding, _ = recording_of(argument, self._runs.results)
        return finding_json(view, finding)

    async def replay_at(self, argument: Argument) -> None:
        """With no recording, the replay has ended."""
        if view := self._runs.results.by_id(argument.get("run")):
            view.result.replayed = None
            if "recording" in argument and view.current:
                view.result.replayed = *recording_of(argument, self._runs.results)[1:], bool(argument.get("isEnd"))
            self._runs.editor.refresh()

    async def evaluate(self, argument: Argument) -> object:
        view, finding, position = recording_of(argument, self._runs.results)
        asked = finding.case, finding.trace, position, bool(argument.get("isEnd")), field(argument, "expression", str)
        async with self._turn_to_evaluate, self._runs.engine() as engine:
            report: Report = await engine.ask("evaluate_at_step", as_it_was_run(view), *asked)
        if report.error or report.answers[0].is_an_error:
            raise RunError(report.error or report.answers[0].value, "")
        values = ValueTable()
        return {"value": values.number(report.answers[0].value), "values": values.json}

    async def hold(self, argument: Argument) -> object:
        """At a step of a recording; or else at the breakpoints, and at a finding's failure."""
        view, finding, place, first = self._start_of_a_hold(argument)
        breakpoints = {path_in(file): file["breakpoints"] for file in argument.get("breakpoints", ())}
        now = await self._runs.request_for(view.launch.start)
        request = replace(now, tests=(), seed=view.launch.request.seed)

        async def work(progress: Callable[[str], None]) -> object:
            async with AsyncExitStack() as stack:
                engine = await stack.enter_async_context(self._runs.engine(progress=progress, report=lambda _: None))
                stop = await engine.ask("hold", request, finding.case, place, Stops(first, breakpoints))
                number = next(self._ids)
                stack.enter_context(self._values_hidden())
                self._holds[number] = engine, stack.pop_all()
            return {"hold": number, "stop": stop, "message": finding.message}

        return await self._runs.cancellable(view.launch.start, "live", work)

    @contextmanager
    def _values_hidden(self) -> Iterator[None]:
        """The recorded ones would contradict those of a live session."""
        self._runs.results.live_sessions += 1
        self._runs.editor.refresh()
        try:
            yield
        finally:
            self._runs.results.live_sessions -= 1
            self._runs.editor.refresh()

    def _start_of_a_hold(self, argument: Argument) -> tuple[View, Finding, Location, Spot | None]:
        """The place is in the function to stop in, in the text as it is now."""
        if "recording" in argument:
            view, finding, position = recording_of(argument, self._runs.results)
            assert finding.trace
            spot = Spot.at(finding.trace, position)
            if spot.visit < 0 or spot.call.occurrence is None or spot.call.path is None:
                raise RunError("The steps before this one were not all counted.", "Set a breakpoint with a condition.")
            place = Location(spot.call.path, view.line(spot.call.path, spot.line))
            return view, finding, place, replace(spot, line=place.line)
        view = view_of(argument, self._runs.results)
        if not view.report.findings:
            raise RunError(f"The last run of {view.result.name} found no failure to stop at.", "")
        if not view.result.has_function:
            raise RunError("The failure is in no function, so there is no call to stop in.", "Use Trace instead.")
        _, finding = finding_of({"finding": 0, **argument}, self._runs.results)
        function = traced_function(view, finding) or view.target
        return view, finding, Location(function.source.path, view.line(function.source.path, function.line)), None

    async def event(self, argument: Argument) -> object:
        """The next of debugpy's. None once the session has ended."""
        with suppress(RunError):
            if hold := self._holds.get(field(argument, "hold", int)):
                return await hold[0].ask("next_event")
        return None

    async def dap(self, argument: Argument) -> object:
        hold = self._holds.get(field(argument, "hold", int))
        if hold is None:
            raise RunError("The live session has ended.", "Start Debug Live again.")
        return await hold[0].ask("dap", argument["command"], argument["arguments"])

    async def release(self, argument: Argument) -> None:
        if hold := self._holds.pop(field(argument, "hold", int), None):
            async with hold[1]:
                await hold[0].ask("release")

    async def list_models(self, choice: Argument) -> object:
        async with self._runs.engine() as engine:
            return await engine.ask("list_models", choice)

    async def test_model(self, choice: Argument) -> None:
        async with self._runs.engine() as engine:
            await engine.ask("test_model", choice)
