"""Clues from what kind of code a place is. Faults are likelier where more is done and decided."""

import re
from collections.abc import Iterator

from assertdebug.present.wording import listed
from assertdebug.trace.clues.scene import Clue, Scene, saturating
from assertdebug.trace.places import Visit

_OF_A_TEST_KIT = re.compile(r"(?<![a-z])(?:test|assert|expect)|Test")
_MANY_LINES = 39
_MANY_DECISIONS = 7


def of_shape(scene: Scene) -> Iterator[Clue]:
    for place, visit in scene.visits.items():
        if _OF_A_TEST_KIT.search(f"{place.path.parent.name}/{place.path.name} {place.name}"):
            yield Clue(place, "test kit")
        if visit.is_miscalled:
            yield Clue(place, "miscalled", 1.0, "its parameters do not fit the call that failed", place.first_line)
        if not visit.lines:
            yield Clue(place, "constant", reason=f"{listed([visit.readers[-1][0].name])} reads it")
        elif place.function:
            yield from _of_a_function(scene, visit)


def _of_a_function(scene: Scene, visit: Visit) -> Iterator[Clue]:
    place, outline = visit.place, scene.atlas.outline(visit.place.path)
    decisions = len(visit.lines & outline.deciding_lines) if outline else 0
    yield Clue(place, "length", saturating(len(visit.lines), _MANY_LINES))
    yield Clue(place, "decides", saturating(decisions, _MANY_DECISIONS))
    if place.name.endswith("__init__"):
        yield Clue(place, "constructor")
    if visit.calls and not any(scene.run.tree.children.get(call.number) for call in visit.calls):
        yield Clue(place, "leaf")
