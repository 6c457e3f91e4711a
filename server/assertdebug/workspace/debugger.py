"""The debugpy session that holds a failure, or stops on the way to it."""

import asyncio
import contextlib
import hmac
import json
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Literal

from assertdebug.concurrency import meanwhile
from assertdebug.values.settings import Budget
from assertdebug.values.spots import Stops
from assertdebug.values.trace import Frame
from assertdebug.workspace.dap import DapConnection, DapError, Json
from assertdebug.workspace.environment import package_folder
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.process import Probe, Silent, start_probe
from assertdebug.workspace.warm import WarmProcesses
from assertdebug_probe.protocol.set_up import READ_VARIABLES, Debugger, SetUp

MAX_FRAMES = 12
_MAX_RESULT = 500
_READ_VARIABLES = f"__import__('builtins').{READ_VARIABLES}(__import__('builtins').locals(), %r, %d)"
_HIDDEN = ("site-packages", "dist-packages")
_STEPPED_OVER = [
    {"module": name, "include": False} for name in ("assertdebug_probe", "_pytest", "pluggy", "unittest.case", "runpy")
]


class NotHeld(Exception):
    """debugpy does not hold the failure. The message says why."""


class Held:
    """`stop` is the body of the event with which it first stopped."""

    def __init__(self, connection: DapConnection, stop: Json, root: Path, ending: asyncio.Future[str]) -> None:
        self.stop, self.thread_id = stop, int(stop["threadId"])
        self._connection, self._root, self._ending = connection, root, ending
        self._frames: list[Json] | None = None

    async def request(self, command: str, arguments: Json) -> Json:
        """Any DAP request. A stack has none of the probe's frames. Raises DapError with debugpy's message."""
        if command != "stackTrace":
            return await self._connection.request(command, arguments)
        frames = (await self._connection.request(command, {"threadId": arguments["threadId"]}))["stackFrames"]
        frames = [one for one in frames if "assertdebug_probe" not in Path(one["source"]["path"]).parts]
        page = frames[arguments.get("startFrame", 0) :][: arguments.get("levels") or None]
        return {"stackFrames": page, "totalFrames": len(frames)}

    async def next_event(self) -> Json | None:
        """None once the case has ended."""
        async with meanwhile(self._connection.next_event()) as event:
            either: list[asyncio.Future[Any]] = [event, self._ending]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            return event.result() if event.done() else None

    async def stack(self) -> tuple[Frame, ...]:
        """The project's innermost frames, outermost first.

        After a wrong result, the last is the call that returned it.
        """
        frames = []
        for frame in await self._own_frames():
            expression = _READ_VARIABLES % (frame["name"], frame["line"])
            reading = {"expression": expression, "frameId": frame["id"], "context": "clipboard"}
            values = json.loads((await self.request("evaluate", reading | {"format": {"rawString": True}}))["result"])
            frames.append(Frame(Path(frame["source"]["path"]), frame["line"], frame["name"], values))
        return tuple(frames)

    async def evaluate(self, expression: str, frame_index: int = -1) -> str:
        """Its value, or the error that it raised, as text. `frame_index` counts as in `stack()`."""
        try:
            frame = (await self._own_frames())[frame_index]
            reply = await self.request(
                "evaluate", {"expression": expression, "frameId": frame["id"], "context": "watch"}
            )
        except IndexError:
            return "There is no such frame."
        except DapError as error:
            return str(error)[:_MAX_RESULT]
        return str(reply["result"])[:_MAX_RESULT]

    async def _own_frames(self) -> list[Json]:
        if self._frames is None:
            frames = (await self.request("stackTrace", {"threadId": self.thread_id}))["stackFrames"]
            self._frames = [frame for frame in frames if self._is_own(Path(frame["source"]["path"]))][:MAX_FRAMES][::-1]
        return self._frames

    def _is_own(self, path: Path) -> bool:
        return path.name.startswith("<") or (path.is_relative_to(self._root) and not set(path.parts) & set(_HIDDEN))


@contextlib.asynccontextmanager
async def hold_failure(
    python: Interpreter, setup: SetUp, warm: WarmProcesses | None, budget: Budget, stops: Stops
) -> AsyncIterator[Held]:
    package = package_folder("debugpy")
    if package is None:
        raise NotHeld("debugpy is not installed beside Assert & Debug")
    token = secrets.token_hex(16)
    start: Literal["failure", "case"] | int = (
        stops.first.visit if stops.first else "case" if stops.breakpoints else "failure"
    )
    async with _listening(token) as (port, connected):
        debugger = Debugger(package=str(package), port=port, token=token, start=start)
        async with start_probe(python, {**setup, "debugger": debugger}, warm) as probe:
            stopping = asyncio.ensure_future(_stopped(connected, stops))
            watching = asyncio.ensure_future(_reason_not_held(probe, budget))
            try:
                await asyncio.wait([stopping, watching], return_when=asyncio.FIRST_COMPLETED)
                if not stopping.done():
                    raise NotHeld(watching.result())
                yield Held(connected.result(), stopping.result(), Path(setup["root"]), watching)
                # Let the test go on to its teardown: its fixtures may have made things outside our scratch folder.
                if not watching.done():
                    await connected.result().request("disconnect", {"terminateDebuggee": False})
                await asyncio.wait([watching], timeout=min(2.0, budget.remaining))
            except DapError as error:
                raise NotHeld(str(error)) from None
            finally:
                stopping.cancel()
                watching.cancel()
                await asyncio.gather(stopping, watching, return_exceptions=True)


@contextlib.asynccontextmanager
async def _listening(token: str) -> AsyncIterator[tuple[int, asyncio.Future[DapConnection]]]:
    """A loopback port that keeps only the connection that proves the token."""
    connected: asyncio.Future[DapConnection] = asyncio.get_running_loop().create_future()
    connections: list[DapConnection] = []

    async def greet(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = DapConnection(reader, writer)
        connections.append(connection)
        with contextlib.suppress(DapError):
            proof = (await connection.request("pydevdAuthorize", {"debugServerAccessToken": None})).get(
                "clientAccessToken"
            )
            if hmac.compare_digest(str(proof).encode(), token.encode()) and not connected.done():
                server.close()
                connected.set_result(connection)
                return
        connection.close()

    server = await asyncio.start_server(greet, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1], connected
    finally:
        server.close()
        for connection in connections:
            connection.close()


async def _stopped(connected: asyncio.Future[DapConnection], stops: Stops) -> Json:
    connection, is_live = await asyncio.shield(connected), stops != Stops()
    await connection.request("initialize", {"adapterID": "assertdebug", "linesStartAt1": True, "pathFormat": "path"})
    await connection.request("attach", {"justMyCode": False, "subProcess": False, "rules": _STEPPED_OVER * is_live})
    for path, breakpoints in stops.breakpoints.items():
        await connection.request("setBreakpoints", {"source": {"path": str(path)}, "breakpoints": breakpoints})
    await connection.request("setExceptionBreakpoints", {"filters": ["uncaught"]})
    await connection.request("configurationDone", {})
    return await connection.event("stopped")


async def _reason_not_held(probe: Probe, budget: Budget) -> str:
    failed = False
    with contextlib.suppress(Silent):
        while (event := await probe.receive(budget.remaining)) and event["event"] != "done":
            failed = failed or event["event"] == "holding"
            if event["event"] == "not_held":
                return event["reason"]
        if not event:
            return "the process ended"
        return "debugpy did not stop" if failed else "the case did not fail again"
    return "the time was up"
