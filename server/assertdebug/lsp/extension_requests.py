"""The requests behind the extension's own views: the whole run, replays, the live session, and Choose Model."""

import itertools
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from assertdebug.lsp.arguments import Argument, field, finding_of, view_of
from assertdebug.lsp.engines import Engine
from assertdebug.lsp.finding_json import finding_json
from assertdebug.lsp.iterations import traced_function
from assertdebug.lsp.opening import call_of, recorded
from assertdebug.lsp.run_json import run_json
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import AtFunction
from assertdebug.values.errors import RunError


class ExtensionRequests:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._holds: dict[int, tuple[Engine, AsyncExitStack]] = {}
        self._ids = itertools.count(1)

    @property
    def by_name(self) -> dict[str, Callable[[Argument], Awaitable[object]]]:
        return {
            "run": self.run,
            "callees": self.callees,
            "replayEnded": self.replay_ended,
            "hold": self.hold,
            "dap": self.dap,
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
        view.result.is_roamed = True
        self._runs.publish()
        return finding_json(view_of(argument, self._runs.results), finding)

    async def replay_ended(self, argument: Argument) -> None:
        if view := self._runs.results.by_id(argument.get("run")):
            view.result.is_roamed = False
            self._runs.publish()

    async def hold(self, argument: Argument) -> object:
        view = view_of(argument, self._runs.results)
        if not view.report.findings:
            raise RunError(f"The last run of {view.result.name} found no failure to stop at.", "")
        if not view.result.has_function:
            raise RunError("The failure is in no function, so there is no call to stop in.", "Use Trace instead.")
        _, finding = finding_of({"finding": 0, **argument}, self._runs.results)
        function = AtFunction.of(traced_function(view, finding) or view.target)
        request = await self._runs.request_for(function)

        async def work(progress: Callable[[str], None]) -> object:
            async with AsyncExitStack() as stack:
                engine = await stack.enter_async_context(self._runs.engine(progress=progress, report=lambda _: None))
                thread = await engine.ask("hold", request, finding.case)
                number = next(self._ids)
                self._holds[number] = engine, stack.pop_all()
            return {"hold": number, "threadId": thread, "message": finding.message}

        return await self._runs.cancellable(function, "live", work)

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
