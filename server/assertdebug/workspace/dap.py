"""A small client of the Debug Adapter Protocol."""

import asyncio
import contextlib
import json
import socket
from itertools import count
from typing import Any

Json = dict[str, Any]
"""A message of debugpy's."""

_REQUEST_SECONDS = 15


class DapError(Exception):
    """The debugger refused a request, did not answer, or has gone."""


class DapConnection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._numbers = count(1)
        self._replies: dict[int, asyncio.Future[Json]] = {}
        self._events: asyncio.Queue[Json | None] = asyncio.Queue()
        self._reading = asyncio.ensure_future(self._read())

    async def request(self, command: str, arguments: Json) -> Json:
        number = next(self._numbers)
        body = json.dumps({"seq": number, "type": "request", "command": command, "arguments": arguments}).encode()
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        await asyncio.wait([reply, self._reading], timeout=_REQUEST_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            raise DapError(f"debugpy did not answer {command}")
        if not reply.result()["success"]:
            raise DapError(reply.result().get("message") or f"debugpy refused {command}")
        return dict(reply.result().get("body") or {})

    async def event(self, name: str) -> Json:
        while event := await self.next_event():
            if event["event"] == name:
                return dict(event.get("body") or {})
        raise DapError("debugpy closed the connection")

    async def next_event(self) -> Json | None:
        """None once it has closed the connection."""
        return await self._events.get()

    def close(self) -> None:
        self._reading.cancel()
        self._writer.close()

    async def _read(self) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError, ValueError, KeyError):
            while True:
                self._acknowledge_at_once()
                header = await self._reader.readuntil(b"\r\n\r\n")
                self._acknowledge_at_once()
                message = json.loads(
                    await self._reader.readexactly(int(header.split(b"Content-Length:")[-1].split()[0]))
                )
                if message["type"] == "event":
                    self._events.put_nowait(message)
                elif reply := self._replies.pop(message.get("request_seq"), None):
                    reply.set_result(message)
        self._events.put_nowait(None)

    def _acknowledge_at_once(self) -> None:
        """debugpy sends header and body apart, so a delayed ACK would cost each request 44 ms."""
        if option := getattr(socket, "TCP_QUICKACK", None):
            self._writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, option, 1)
