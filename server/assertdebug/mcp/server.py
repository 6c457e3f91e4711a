"""Answers MCP requests: with the handshake of 2025-11-25 and before, and without one as in 2026-07-28."""

import asyncio
import itertools
import traceback
from pathlib import Path
from typing import Any

from assertdebug import __version__, api
from assertdebug.agents.pages import refusal
from assertdebug.agents.plans import Plan, Planner, perform
from assertdebug.agents.session import Host, Session
from assertdebug.agents.tools import INSTRUCTIONS, TOOLS
from assertdebug.concurrency import stop
from assertdebug.head_start import keeping_warm
from assertdebug.mcp.transport import Json, Transport
from assertdebug.request import Listener, Request
from assertdebug.source.config import load_settings
from assertdebug.source.roots import project_root
from assertdebug.values.errors import RunError
from assertdebug.values.warmth import Warmth

_WITH_A_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_IDENTITY = {"name": "assertdebug", "title": "Assert & Debug", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_UNREADABLE, _NO_REQUEST, _NO_METHOD, _BAD_PARAMETERS, _OTHER_VERSION = -32700, -32600, -32601, -32602, -32022


class _Refused(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}


class _Call(Listener):
    def __init__(self, server: "_Server", number: object, token: object) -> None:
        self._server, self._number, self._token, self._steps = server, number, token, itertools.count(1)

    def progress(self, message: str) -> None:
        if self._token is not None:
            message = self._server.session.redacted(message)
            params = {"progressToken": self._token, "progress": next(self._steps), "message": message}
            self._server.transport.send({"method": "notifications/progress", "params": params})

    def has_left(self) -> bool:
        return not self._server.cancelled.isdisjoint((self._number, EOFError))


class _Server:
    def __init__(self, root: Path, python: str | None, warmth: Warmth | None) -> None:
        self._root, self._python, self._warmth = root, python, warmth
        self.transport, self.session = Transport(), Session(Planner(root))
        self.cancelled: set[object] = set()
        self._answering: dict[object, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        messages = self.transport.listen(self._overhear)
        importing = asyncio.ensure_future(asyncio.to_thread(api.import_ahead))
        try:
            while not isinstance(message := await messages.get(), EOFError):
                self._receive(message)
        finally:
            await stop([*self._answering.values(), importing])

    def _overhear(self, message: object) -> None:
        if isinstance(message, EOFError):
            self.cancelled.add(EOFError)
        elif (number := _cancelled_by(message)) in self._answering:
            self.cancelled.add(number)

    def _receive(self, message: Any) -> None:
        if isinstance(message, ValueError):
            self.transport.send({"id": None, "error": _Refused(_UNREADABLE, f"That is no JSON: {message}.").error})
        elif not isinstance(message, dict) or not isinstance(message.get("id", 0), int | str):
            self.transport.send(
                {"id": None, "error": _Refused(_NO_REQUEST, "A request is an object with an id.").error}
            )
        elif task := self._answering.get(_cancelled_by(message)):
            task.cancel()
        elif "id" in message and "method" in message:
            self._answering[message["id"]] = asyncio.ensure_future(self._answer(message))

    async def _answer(self, request: Json) -> None:
        number = request["id"]
        try:
            self.transport.send({"id": number, "result": await self._result(request)})
        except _Refused as refused:
            self.transport.send({"id": number, "error": refused.error})
        finally:
            self._answering.pop(number, None)
            self.cancelled.discard(number)

    async def _result(self, request: Json) -> Json:
        method, params = request["method"], request.get("params") or {}
        if not isinstance(params, dict) or not isinstance(meta := params.get("_meta") or {}, dict):
            raise _Refused(_BAD_PARAMETERS, "The params and their _meta must be objects.")
        if method == "initialize":
            wanted = params.get("protocolVersion")
            version = wanted if wanted in _WITH_A_HANDSHAKE else _WITH_A_HANDSHAKE[0]
            return {"protocolVersion": version, "serverInfo": _IDENTITY, **_OFFER}
        stated = meta.get(f"{_META}protocolVersion", _STATELESS if method == "server/discover" else None)
        if stated not in (None, _STATELESS):
            supported = {"supported": [_STATELESS, *_WITH_A_HANDSHAKE], "requested": stated}
            raise _Refused(_OTHER_VERSION, "That version of the protocol is not supported.", supported)
        if method == "tools/call":
            result = await self._called(params, _Call(self, request["id"], meta.get("progressToken")))
        elif method == "tools/list":
            result = {"tools": _listed_tools(), **(_UNCACHED if stated else {})}
        elif method == "server/discover":
            result = {"supportedVersions": [_STATELESS, *_WITH_A_HANDSHAKE], **_OFFER, **_UNCACHED}
        elif method == "ping":
            result = {}
        else:
            raise _Refused(_NO_METHOD, f"There is no method {str(method)[:100]}.")
        return {**result, "resultType": "complete", "_meta": {f"{_META}serverInfo": _IDENTITY}} if stated else result

    async def _called(self, params: Json, call: _Call) -> Json:
        host = Host(self._request_for, lambda plan, request: perform(plan, request, call), reuses=True)
        try:
            answer = await self.session.answer(str(params.get("name")), params.get("arguments") or {}, host)
        except Exception as error:
            traceback.print_exc()
            answer = refusal(
                RunError(f"Assert & Debug itself failed with {type(error).__name__}.", "Its log has more.")
            )
        content = [{"type": "text", "text": answer.markdown}]
        return {"content": content, "structuredContent": answer.structured, "isError": answer.is_an_error}

    async def _request_for(self, plan: Plan) -> Request:
        settings = load_settings(plan.start.source.path, self._root, python=self._python)
        return Request(plan.start, settings, folder=self._root, warmth=self._warmth)


def _cancelled_by(message: object) -> object:
    match message:
        case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as number}}:
            return number
    return None


def _listed_tools() -> list[Json]:
    # They change no file, but the project's own tests may do anything.
    hints = {"readOnlyHint": True, "openWorldHint": False}
    return [
        {
            "name": one.name,
            "title": one.title,
            "description": one.description,
            "inputSchema": one.schema,
            "annotations": hints,
        }
        for one in TOOLS
    ]


def serve(python: str | None) -> None:
    """The project in the working folder, until the client closes the standard input."""
    root = project_root(Path.cwd().resolve() / "any.py")

    async def run(warmth: Warmth | None) -> None:
        await _Server(root, python, warmth).serve()

    with keeping_warm(outlives_runs=True) as warmth:
        asyncio.run(run(warmth))
