"""The line to the server: one JSON object a line, on private copies of stdin and stdout."""

import _thread
import queue
import sys
from collections.abc import Callable

from assertdebug_probe.host.unpatched import io, json, os
from assertdebug_probe.protocol import MESSAGE_START
from assertdebug_probe.protocol.events import Event
from assertdebug_probe.protocol.requests import Message
from assertdebug_probe.protocol.set_up import Start


class Wire:
    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.dup(1)
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._lock = _thread.allocate_lock()
        self._owner = os.getpid()
        self.last_acts: list[Callable[[], None]] = []
        """They run in another thread when the line closes, and have a moment only."""
        # From here on, the user's code reads nothing and prints to the log that is stderr.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            # A terminal would take any text. For a file, Windows chooses a code page that cannot hold "✓".
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
        self.start: Start = json.loads(self._incoming.readline())

    def listen(self, on_close: Callable[[], None]) -> None:
        """The server closes the line to end the probe, and so does its death."""

        def read() -> None:
            for line in self._incoming:
                self._requests.put(line)
            for act in self.last_acts:
                act()
            on_close()

        _thread.start_new_thread(read, ())

    def has_request(self) -> bool:
        return not self._requests.empty()

    def receive(self) -> Message:
        request: Message = json.loads(self._requests.get())
        return request

    def send_unless_forked(self, event: Event) -> None:
        if os.getpid() == self._owner:
            self.send(event)

    def send(self, event: Event) -> None:
        if os.getpid() != self._owner:
            os._exit(0)  # A forked copy came back out of the user's code.
        data = memoryview(MESSAGE_START + json.dumps(event).encode() + b"\n")
        with self._lock:
            while data:
                data = data[os.write(self._outgoing, data) :]
