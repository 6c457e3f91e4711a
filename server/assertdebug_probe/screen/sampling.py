"""Evaluates proposed expressions inside the running function, on some of the visits to each place."""

import contextlib
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from types import CodeType
from typing import Any

from assertdebug_probe.protocol.screen_operations import Sample, Site, Version, Visits, WantedSamples
from assertdebug_probe.screen.expression_probes import Watcher, visible_variables
from assertdebug_probe.screen.rig import Rig
from assertdebug_probe.screen.value_shapes import kind_of

_VISITS_A_FAILING_CHECK = 24
_VISITS_A_PASSING_CHECK = 4
_FAILING_VISITS = 48
_PASSING_VISITS = 32


class _Column:
    """One expression's values: masks of the visits on which it was true and on which it raised, and a digest."""

    def __init__(self) -> None:
        self.true = self.returned = self.digest = 0
        self.kind = ""

    def add(self, visit: int, value: Any, in_full: bool) -> None:
        if in_full:
            self.kind = kind_of(value)
            is_small = type(value) in (int, float, bool) or (
                type(value) in (str, list, tuple, set, dict) and len(value) < 50
            )
            self.digest = hash((self.digest, visit, repr(value) if is_small else id(value)))
        self.true |= visit if value else 0
        self.returned |= visit

    def to_wire(self, every: int) -> Sample:
        return {"true": self.true, "raised": every & ~self.returned, "digest": self.digest, "kind": self.kind}


class _Place:
    def __init__(self, expressions: Sequence[str], in_full: bool) -> None:
        self.in_full = in_full
        self.own = _Column()
        self.columns = [(_Column(), _compiled(text)) for text in expressions]
        self.count = self.current = self.passing = 0
        self.failing: list[int] = []
        self.is_whole = True

    def to_wire(self) -> Visits:
        every = (1 << self.count) - 1
        own, samples = self.own.to_wire(every), [column.to_wire(every) for column, _ in self.columns]
        return {"every": every, "failing": self.failing, "passing": self.passing, "own": own, "samples": samples}


@cache
def _compiled(text: str) -> CodeType | None:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(f"({text})", "<sample>", "eval", dont_inherit=True)
    return None


class _Sampler(Watcher):
    def __init__(self, wanted: Sequence[WantedSamples], failing: Sequence[int]) -> None:
        super().__init__()
        self.places = {tuple(one["site"]): _Place(one["expressions"], one["values"]) for one in wanted}
        self._failing = set(failing)
        self._is_sampling = False

    def watches(self, site: Site) -> bool:
        return site in self.places

    def enter(self, site: int) -> tuple[_Place, int] | None:
        place = self.places[self.sites[site]]
        # A check's key is known only at its end, so all are sampled alike until the failing ones are over.
        a_check, in_all = (
            (_VISITS_A_FAILING_CHECK, _FAILING_VISITS) if self._failing else (_VISITS_A_PASSING_CHECK, _PASSING_VISITS)
        )
        is_full = (
            place.count - (place.passing.bit_count() if self._failing else sum(map(int.bit_count, place.failing)))
            >= in_all
        )
        if self._is_sampling or is_full or place.count > 4 * _FAILING_VISITS or place.current.bit_count() >= a_check:
            place.is_whole = place.is_whole and self._is_sampling
            return None
        visit = 1 << place.count
        place.count += 1
        place.current |= visit
        frame = sys._getframe(1)
        names = {**frame.f_globals, **visible_variables(frame)}
        self._is_sampling = True
        try:
            for column, code in place.columns:
                try:
                    if code:
                        column.add(visit, eval(code, names), place.in_full)
                except Exception:
                    continue
        finally:
            self._is_sampling = False
        return place, visit

    def leave(self, entered: tuple[_Place, int] | None, value: Any) -> Any:
        if entered:
            with contextlib.suppress(Exception):
                entered[0].own.add(entered[1], value, entered[0].in_full)
        return value

    def end_check(self, key: int, error: BaseException | None) -> None:
        for place in self.places.values():
            if key not in self._failing:
                place.passing |= place.current
            elif place.current and place.is_whole:
                place.failing.append(place.current)
            place.current, place.is_whole = 0, True
        self._failing.discard(key)


def sample(rig: Rig, version: Version, wanted: Sequence[WantedSamples]) -> list[Visits]:
    sampler = _Sampler(wanted, version["failing"])
    sampler.watch(rig, version, patience=500)
    return [sampler.places[tuple(one["site"])].to_wire() for one in wanted]
