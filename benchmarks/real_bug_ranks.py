"""How high a ranking of suspects puts a really faulty place."""

from collections.abc import Iterable, Mapping, Sequence
from math import comb
from pathlib import Path
from typing import Any

from benchmarks.real_bug_places import Extent

# For each function, its score and whether it is faulty.
Scores = Sequence[tuple[float, bool]]


def rank(suspects: Iterable[Mapping[str, Any]], places: Sequence[Extent], root: Path) -> int | None:
    """The position, from 1, of the first faulty place among a report's distinct functions. None if none is faulty."""
    positions: dict[tuple[str, object], int] = {}
    found = []
    for suspect in suspects:
        path = root / suspect["file"]
        file = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
        # Code outside functions has no name to share, so each such line counts alone.
        function = suspect.get("function")
        key = (file, suspect["line"] if function in (None, "", "<module>") else function)
        position = positions.setdefault(key, len(positions) + 1)
        if any(place.holds(file, suspect["line"]) for place in places):
            found.append(position)
    return min(found, default=None)


def chance_in_top(count: int, scored: Scores) -> float:
    """How likely a faulty one is among the first `count` if ties are broken at random."""
    best = max((score for score, faulty in scored if faulty), default=None)
    if best is None:
        return 0.0
    tied = [faulty for score, faulty in scored if score == best]
    seats = min(len(tied), max(0, count - sum(score > best for score, _ in scored)))
    return 1 - comb(tied.count(False), seats) / comb(len(tied), seats)


def expected_rank(scored: Scores) -> float | None:
    """The mean position of the first faulty one if ties are broken at random. None if none is faulty."""
    best = max((score for score, faulty in scored if faulty), default=None)
    if best is None:
        return None
    tied = [faulty for score, faulty in scored if score == best]
    return sum(score > best for score, _ in scored) + (len(tied) + 1) / (tied.count(True) + 1)
