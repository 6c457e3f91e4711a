"""Clues from the failure itself: its stack, and the way that the wrong value came."""

import math
from collections.abc import Iterator

from assertdebug.present.wording import shortened
from assertdebug.trace.clues.flow import Part
from assertdebug.trace.clues.scene import Clue, Scene
from assertdebug.values.text import Location

_REASONS: dict[Part, str] = {
    "made": "the wrong {} first appears in its result",
    "relayed": "it passes the wrong {} on",
    "lost": "it is given the expected {}, and does not give it back",
    "mutated": "it changed an object that the wrong value came from",
    "fed": "it returned the {} that the error names",
    "first raised": "it raised {} just before",
}


def of_the_stack(scene: Scene) -> Iterator[Clue]:
    failure, name = scene.run.failure, scene.run.failure.exception or "the failure"
    calls = {scene.places_of_calls.get(call.number): call for call in scene.flow.stack}
    frames = [(place, one.line) for one in failure.frames if (place := scene.place_of(one)) and place in scene.visits]
    for depth, (place, line) in enumerate(reversed(frames)):
        if depth:
            kind, reason = "on the stack", f"{name} came through this line"
        else:
            kind = "raised on purpose" if Location(place.path, line) in scene.aftermath else "crashed"
            reason = "the run was stopped here" if scene.run.result.is_stopped else f"{name} was raised here"
        if not depth or place != frames[-1][0]:
            yield Clue(place, kind, 1 / math.sqrt(max(1, depth)), reason, line, calls.get(place))


def of_the_wrong_value(scene: Scene) -> Iterator[Clue]:
    for link in scene.flow.links():
        if place := scene.places_of_calls.get(link.call.number):
            yield Clue(place, link.part, 1.0, _REASONS[link.part].format(shortened(link.value, 50)), call=link.call)
