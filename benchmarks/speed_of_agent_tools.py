"""How long `explain_failure` takes on a real bug's red test: at first, again, and again with `fresh`."""

import asyncio
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.real_bug_projects import Bug, Project, prepare
from benchmarks.real_bugs import time_pytest, write_bytecode
from tests.support.mcp_client import answer, serving

_CALLS = {"first": {}, "second": {}, "fresh": {"fresh": True}}


async def _seconds(bug: Bug, project: Project) -> list[float]:
    times = []
    async with serving(project.root, python=project.python) as client:
        for options in _CALLS.values():
            started = time.monotonic()
            await answer(client, "explain_failure", test=bug.test, **options)
            times.append(time.monotonic() - started)
    return times


def measure(bugs: Sequence[Bug], cache: Path) -> None:
    rows = []
    for bug in bugs:
        write_bytecode(project := prepare(bug, cache))
        plain = time_pytest(project, bug.test)
        rows.append([seconds / plain for seconds in asyncio.run(_seconds(bug, project))])
        ratios = ", ".join(f"{name} {ratio:.2f}" for name, ratio in zip(_CALLS, rows[-1], strict=True))
        print(f"{bug.name:50} pytest {plain:.2f} s; {ratios}", flush=True)
    for name, ratios_of_all in zip(_CALLS, zip(*rows, strict=True), strict=True):
        print(f"{name} call / pytest: median {statistics.median(ratios_of_all):.2f}, worst {max(ratios_of_all):.2f}")
