"""The engine process: serves one run for the language server, and ends."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from assertdebug import api
from assertdebug.agents.plans import Plan, perform
from assertdebug.llm.connection import check_connection
from assertdebug.llm.http_model import list_models
from assertdebug.llm.model import ModelError
from assertdebug.lsp.companion import Channel, channel_to_parent
from assertdebug.lsp.models import ModelChoice, endpoint_of, model_of
from assertdebug.request import Listener, Request
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.spots import CallChoice, Spot, Stops
from assertdebug.values.text import FileChange, Location
from assertdebug.values.trace import Trace

TASKS: dict[str, Callable[[Request, Listener], Awaitable[Report]]] = {
    "debug": api.debug,
    "search": api.debug,
    "explain": api.explain,
    "verify": api.verify,
    "addAssertions": api.add_assertions,
    "removeAssertions": api.remove_assertions,
    "decompose": api.decompose,
    "implement": api.implement,
}


class Services(Listener):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._held: asyncio.Future[api.Held] = asyncio.get_running_loop().create_future()
        self._released = asyncio.Event()
        self._holding: asyncio.Future[Report] | None = None

    def progress(self, message: str) -> None:
        self._channel.tell("progress", message)

    def failed(self, place: Location | None, message: str) -> None:
        self.progress(message)

    def report(self, report: Report) -> None:
        self._channel.tell("report", report)

    def has_left(self) -> bool:
        return self._channel.has_hung_up()

    async def finish_checking(self, request: Request, report: Report) -> Report:
        return await api.finish_checking(request, report, self)

    async def open_call(self, request: Request, choice: CallChoice, case: Case, with_callees: bool) -> Report:
        return await api.open_call(request, self, choice, case, with_callees)

    async def run(self, task: str, request: Request, choice: ModelChoice | None) -> Report:
        return await TASKS[task](replace(request, model=model_of(choice, self._channel) if choice else None), self)

    async def for_an_agent(self, plan: Plan, request: Request) -> Report:
        return await perform(plan, request, self)

    async def state_precondition(self, request: Request, expression: str) -> tuple[FileChange, ...]:
        return api.with_precondition(request, expression)

    async def regression_test(self, request: Request, case: Case) -> tuple[FileChange, ...]:
        return api.saved_as_test(request, case)

    async def evaluate_at_step(
        self, request: Request, case: Case, trace: Trace, position: int, is_at_the_end: bool, expression: str
    ) -> Report:
        return await api.evaluate_at_step(request, case, trace, position, is_at_the_end, expression)

    async def evaluate_at_line(self, request: Request, place: Location, expression: str, case: Case) -> Report:
        return await api.evaluate_at_line(request, self, place, expression, case=case)

    async def find_origin(self, request: Request, spot: Spot, expression: str, case: Case) -> Report:
        return await api.find_origin(request, self, spot, expression, case=case)

    async def hold(self, request: Request, case: Case, place: Location, stops: Stops) -> dict[str, Any]:
        """What debugpy says of its first stop."""

        async def look(held: api.Held) -> None:
            self._held.set_result(held)
            await self._released.wait()

        self._holding = asyncio.ensure_future(api.hold_live(request, self, case, place, stops, look))
        either: list[asyncio.Future[Any]] = [self._holding, self._held]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self._held.done():
            raise RunError(self._holding.result().error, "")
        return self._held.result().stop

    async def next_event(self) -> dict[str, Any] | None:
        return await self._held.result().next_event()

    async def dap(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await self._held.result().request(command, arguments)

    async def release(self) -> None:
        """Waits while the test's fixtures clean up."""
        self._released.set()
        if self._holding:
            await self._holding

    async def list_models(self, choice: ModelChoice) -> list[str]:
        return await list_models(endpoint_of(choice))

    async def test_model(self, choice: ModelChoice) -> None:
        await check_connection(model_of(choice, self._channel))


async def _returning_errors(service: Callable[..., Awaitable[Any]], *arguments: object) -> Any:
    try:
        return await service(*arguments)
    except RunError as error:
        return error
    except (ModelError, api.DapError) as error:
        return RunError(str(error), "")


async def _serve() -> None:
    channel = channel_to_parent()
    services = Services(channel)
    names = [name for name, method in vars(Services).items() if inspect.iscoroutinefunction(method)]
    channel.handlers = {name: partial(_returning_errors, getattr(services, name)) for name in names}
    await channel.listen()


def main() -> None:
    api.import_ahead()
    asyncio.run(_serve())
