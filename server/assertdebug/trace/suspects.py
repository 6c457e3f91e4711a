"""The list that the user sees: places across the project, and the lines of the first, each with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.trace.leads import NO_REASON, Lead
from assertdebug.values.report import Suspect
from assertdebug.values.text import Location

MAX_PLACES = 10
MAX_LINES = 3


@dataclass(frozen=True)
class Effect:
    """What an edit at `place`, in `function`, did to the failure."""

    place: Location
    function: str
    reason: str


def suspects_of(leads: Sequence[Lead], lines: Sequence[Suspect], effects: Sequence[Effect]) -> tuple[Suspect, ...]:
    """`lines` are the best of one function, by a closer study of it. A place where an edit had an effect goes first."""
    places: dict[tuple[object, ...], list[Suspect]] = {}
    for lead in leads[:MAX_PLACES]:
        place = lead.place
        own = [line for line in lines if place.function and (line.path, line.function) == (place.path, place.name)]
        places.setdefault((place.path, place.name), []).extend(_lines_of(lead, own))
    for line in () if leads and (lines[:1] and (lines[0].path, lines[0].function) in places) else lines:
        places.setdefault((line.path, line.function), []).append(line)
    for effect in reversed(effects):
        key = effect.place.path, effect.function
        places = {key: _with_effect(places.pop(key, []), effect), **places}
    best = list(places.values())[:MAX_PLACES]
    return tuple(suspect for at, own in enumerate(best) for suspect in own[: 1 if at else MAX_LINES])


def _lines_of(lead: Lead, studied: Sequence[Suspect]) -> list[Suspect]:
    place = lead.place
    last_line = lead.line if place.function else max(lead.line, place.last_line if not lead.visit.lines else 0)
    own = Suspect(place.path, lead.line, last_line, place.name, lead.reason)
    if not studied:
        return [own]
    if lead.is_changed_line:
        return [own, *(line for line in studied if line.line != lead.line)]
    first = studied[0]
    return [replace(first, reason="; ".join([first.reason, *lead.general_reasons[:2]])), *studied[1:]]


def _with_effect(lines: Sequence[Suspect], effect: Effect) -> list[Suspect]:
    path, number = effect.place.path, effect.place.line
    same = next((line for line in lines if line.line == number), None)
    if same is None:
        return [Suspect(path, number, number, effect.function, effect.reason), *lines]
    reason = effect.reason if same.reason == NO_REASON else f"{same.reason}; {effect.reason}"
    return [replace(same, reason=reason), *(line for line in lines if line is not same)]
