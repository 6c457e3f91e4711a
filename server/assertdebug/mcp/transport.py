"""JSON-RPC messages, one a line, on the standard streams."""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class Transport:
    """It takes the streams away, so that no stray output or child can use them."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def send(self, message: Json) -> None:
        with contextlib.suppress(OSError):  # The reader hears of the client's end.
            self._outgoing.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._outgoing.flush()

    def listen(self, overhear: Callable[[object], None]) -> "asyncio.Queue[object]":
        """Each message, or a ValueError for what is no JSON; then EOFError.

        `overhear` gets them first, in another thread, and so even while the event loop is kept busy.
        """
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[object]()

        def pass_on(message: object) -> None:
            overhear(message)
            loop.call_soon_threadsafe(queue.put_nowait, message)

        def read() -> None:
            for line in filter(bytes.strip, self._incoming):
                try:
                    pass_on(json.loads(line))
                except (ValueError, RecursionError) as error:
                    pass_on(ValueError(str(error)))
            pass_on(EOFError())

        threading.Thread(target=read, daemon=True).start()
        return queue
