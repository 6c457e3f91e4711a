"""Clues from the failure itself: its stack, and the way that the wrong value came."""

import ast
import math
import re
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
_OF_AN_ENDING = re.compile(r"\b(exception|exit_code|returncode|status_code)\b")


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


def of_a_caught_crash(scene: Scene) -> Iterator[Clue]:
    """A test client, such as click's or Django's, turns a crash into a result, and the test fails on that."""
    tree, failure = scene.run.tree, scene.run.failure

    def is_of_the_tests(number: int | None) -> bool:
        place = None if number is None else scene.places_of_calls.get(number)
        return place is None or scene.visits[place].is_of_the_tests

    escaped = [
        one for one in tree.calls if one.raised and is_of_the_tests(one.parent) and not is_of_the_tests(one.number)
    ]
    if failure.kind != "assertion" or not escaped:
        return
    call = escaped[-1]
    while inner := [one for one in tree.children.get(call.number, ()) if one.raised == call.raised]:
        call = inner[-1]
    name, place = (call.raised or "").partition("(")[0], scene.places_of_calls.get(call.number)
    checked = failure.message + "".join(map(ast.unparse, scene.test_statements[-1:]))
    outline = scene.atlas.outline(call.code.path)
    is_a_crash = name != "SystemExit" and outline and call.lines and call.lines[-1] not in outline.raising_lines
    if place and is_a_crash and (name in checked or _OF_AN_ENDING.search(checked)):
        reason = f"{name} was raised here, and the test saw only its effect"
        yield Clue(place, "caught crash", 1.0, reason, call.lines[-1], call)


def of_the_wrong_value(scene: Scene) -> Iterator[Clue]:
    for link in scene.flow.links():
        if place := scene.places_of_calls.get(link.call.number):
            yield Clue(place, link.part, 1.0, _REASONS[link.part].format(shortened(link.value, 50)), call=link.call)
