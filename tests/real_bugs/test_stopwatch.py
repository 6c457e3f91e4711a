"""The timing of the first suspects, with a stand-in for the engine."""

import asyncio
import json
import time
from pathlib import Path

import pytest

from assertdebug.values.report import Report, Suspect
from benchmarks.real_bug_stopwatch import watched

ROOT = Path("/checkout").resolve()


def blaming(reason):
    return Report("failure", root=ROOT, suspects=(Suspect(ROOT / "a.py", 1, 1, "f", reason),))


async def changing_its_mind(request, listener):
    for report in (Report("failure"), blaming("early"), blaming("later")):
        listener.report(report)
        await asyncio.sleep(0)
    return blaming("final")


async def silent(request, listener):
    return blaming("final")


@pytest.mark.parametrize(
    ("debug", "stop", "noted", "returned"),
    [
        (changing_its_mind, False, "early", "final"),
        (changing_its_mind, True, "early", "early"),
        (silent, True, "final", "final"),
    ],
)
def test_the_first_suspects_are_noted(tmp_path, debug, stop, noted, returned):
    note, started = tmp_path / "first.json", time.monotonic()
    assert asyncio.run(watched(debug, note, stop, None, None)) == blaming(returned)
    first = json.loads(note.read_text())
    assert started <= first["at"] <= time.monotonic()
    assert [(one["file"], one["reason"]) for one in first["suspects"]] == [("a.py", noted)]
