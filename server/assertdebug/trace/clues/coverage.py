"""Clues from the lines that the failing run shares with passing ones, and those that it does not."""

import math
from collections.abc import Iterator, Sequence

from assertdebug.present.wording import counted
from assertdebug.trace.clues.scene import Clue, Scene, saturating
from assertdebug.trace.places import Visit
from assertdebug.trace.spectrum import Spectrum
from assertdebug.values.text import Location

_NEIGHBOURS = 3
_MANY_LINES = 7


def of_coverage(scene: Scene, spectrum: Spectrum) -> Iterator[Clue]:
    steady = {place: lines for place, visit in scene.visits.items() if (lines := _steady(scene, spectrum, visit))}
    every = [line for lines in steady.values() for line in lines]
    fewest, own = min(map(spectrum.passing_at, every), default=0), spectrum.mask_of(every)
    # The passing tests that go most nearly the same way.
    neighbours = sorted(spectrum.passing, key=lambda mask: -(mask & own).bit_count())[:_NEIGHBOURS]
    for place, lines in steady.items():
        yield from _of_the_rarest_line(scene, spectrum, scene.visits[place], lines)
        if place.function:
            rare = sum(spectrum.passing_at(line) <= fewest + 1 for line in lines)
            yield Clue(place, "many rare", saturating(rare, _MANY_LINES))
        if neighbours:
            mask = spectrum.mask_of(lines)
            yield Clue(place, "unlike neighbours", sum(bool(mask & ~other) for other in neighbours) / len(neighbours))


def _steady(scene: Scene, spectrum: Spectrum, visit: Visit) -> list[Location]:
    lines = visit.locations or [Location(reader.path, line) for reader, line in visit.readers]
    return sorted(line for line in lines if line not in spectrum.once_only and line not in scene.aftermath)


def _of_the_rarest_line(scene: Scene, spectrum: Spectrum, visit: Visit, lines: Sequence[Location]) -> Iterator[Clue]:
    rarest, total = min(lines, key=spectrum.passing_at), len(spectrum.passing)
    least = spectrum.passing_at(rarest)
    subject = f"the failing {'test' if scene.run.case.is_a_test else 'run'}"
    others = f"{f'only {least:,}' if least else 'none'} of {counted(total, 'passing test')}"
    reason = (
        f"{subject} {'runs this line' if visit.lines else 'reads it'}, and {others} {'do' if least > 1 else 'does'}"
    )
    line = rarest.line if visit.lines else None
    yield Clue(visit.place, "rare", 1 / math.sqrt(1 + least), reason if 2 * least < total else "", line)
    yield Clue(visit.place, "uncommon", 1 - saturating(least, total + 1))
