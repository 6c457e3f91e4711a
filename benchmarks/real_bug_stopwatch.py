"""The `assertdebug` command, noting when its first suspects reach the listener of `api.debug`.

Usage: real_bug_stopwatch.py NOTE {stop,go-on} ARGUMENT...

NOTE gets the time by `time.monotonic`, which processes share, and the suspects; and later the time of the first
fix. With `stop`, the run ends there.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from assertdebug import api
from assertdebug.cli.main import main
from assertdebug.present.json_report import report_json
from assertdebug.request import Listener, Request
from assertdebug.values.report import Report


class Stopwatch(Listener):
    def __init__(self, note: Path, then: Callable[[], object]) -> None:
        self.first: Report | None = None
        self._note, self._then = note, then
        self._noted: dict[str, object] = {}

    def report(self, report: Report) -> None:
        if report.suspects and self.first is None:
            at, self.first = time.monotonic(), report
            self._write(at=at, suspects=report_json(report)["suspects"])
            self._then()
        if report.fixes and "fix_at" not in self._noted:
            self._write(fix_at=time.monotonic())

    def _write(self, **noted: object) -> None:
        self._noted |= noted
        self._note.write_text(json.dumps(self._noted))


async def watched(
    debug: Callable[[Request, Listener], Awaitable[Report]], note: Path, stop: bool, request: Request, _: Listener
) -> Report:
    stopwatch = Stopwatch(note, lambda: stop and run.cancel())
    run: asyncio.Future[Report] = asyncio.ensure_future(debug(request, stopwatch))
    await asyncio.wait([run])
    if stop and stopwatch.first:
        return stopwatch.first
    # Suspects that only the closing report has are the first too.
    stopwatch.report(report := run.result())
    return report


if __name__ == "__main__":
    note, mode, *arguments = sys.argv[1:]
    api.debug = partial(watched, api.debug, Path(note), mode == "stop")
    sys.exit(main(arguments))
