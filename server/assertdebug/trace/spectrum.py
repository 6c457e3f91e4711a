"""Measures which other cases run the lines that the failing ones do. They run guarded, and only for a moment."""

import math
import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from assertdebug.concurrency import side_by_side
from assertdebug.run import Run
from assertdebug.source.discovery import has_unusual_name, read_leniently
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.text import Location
from assertdebug.workspace.job import Batch, Job, Search

_SHARE_OF_THE_TIME = 0.3
_SECONDS_A_CASE = 1.0
_SECONDS_OF_CASES = 1.3
_QUICK_SECONDS = 0.2
_MAX_CHARACTERS_OF_OTHER_FILES = 300_000


@dataclass(frozen=True)
class Spectrum:
    """Each case has a mask, with a bit for each of `lines` that it ran. `results` are those of the guarded run.

    `once_only` are the lines that a failing case leaves out when it runs again, such as those that fill a cache.
    """

    lines: tuple[Location, ...] = ()
    masks: Mapping[Case, int] = field(default_factory=dict)
    results: Mapping[Case, CaseResult] = field(default_factory=dict)
    once_only: frozenset[Location] = frozenset()

    @cached_property
    def passing(self) -> list[int]:
        return [mask for case, mask in self.masks.items() if self.results[case].status == "passed"]

    @cached_property
    def _bits(self) -> dict[Location, int]:
        return {line: 1 << bit for bit, line in enumerate(self.lines)}

    @cached_property
    def _counts(self) -> list[int]:
        rows = (f"{mask:0{len(self.lines)}b}" for mask in self.passing)
        return [column.count("1") for column in zip(*rows, strict=True)][::-1] or [0] * len(self.lines)

    def mask_of(self, lines: Iterable[Location]) -> int:
        return sum(self._bits.get(line, 0) for line in set(lines))

    def passing_at(self, line: Location) -> int:
        return self._counts[self._bits[line].bit_length() - 1] if line in self._bits else 0

    def those_through(self, lines: Iterable[Location]) -> list[CaseResult]:
        wanted = self.mask_of(lines)
        return [self.results[case] for case, mask in self.masks.items() if mask & wanted]


async def measure_spectrum(
    run: Run, failing: Sequence[FailingRun], lines: Collection[Location], known: Sequence[Case], files: SuiteFiles
) -> Spectrum:
    """`known` cases run first, then the rest of the failing tests' files. Beside them run some other `files`."""
    covering = tuple(sorted(lines, key=lambda line: (line.path, line.line)))
    quick = tuple(one.case for one in failing[:3] if one.result.seconds < _QUICK_SECONDS and one.tree.calls)
    homes = {one.case.location.path: None for one in failing if one.case.is_a_test and one.case.location}
    own = [path for path in homes if path in files.every]
    others = _likeliest([path for path in files.every if path not in homes], failing)
    done = frozenset(case.id for case in (*known, *(one.case for one in failing)))
    hints = tuple(one.case.id.partition("[")[0] for one in failing)
    workspace, budget = run.workspace.guarded().with_case_timeout(_SECONDS_A_CASE), run.budget
    deadline = limit = budget.share(_SHARE_OF_THE_TIME)
    began, batches = time.monotonic(), dict[str, Batch]()

    def start_the_clock(_: CaseResult) -> None:
        """Slow imports earn more time, as the user is used to waiting for them."""
        nonlocal deadline
        if deadline is limit:
            deadline = limit.share(1, _SECONDS_OF_CASES + 1.5 * (time.monotonic() - began))

    def search(paths: Sequence[Path]) -> Search | None:
        arguments = () if workspace.pytest_arguments else tuple(map(str, paths))
        return (
            Search(replace(files, every=tuple(paths), likely=tuple(paths)), arguments, done, hints) if paths else None
        )

    async def run_the_nearest() -> None:
        job = Job((*quick, *quick, *known), search=search(own), covering=covering)
        batches["nearest"] = await workspace.execute(job, lambda: deadline, start_the_clock)

    async def run_the_others() -> None:
        if others and not workspace.pytest_arguments:
            job = Job((), search=search(others), covering=covering)
            batches["others"] = await workspace.execute(job, lambda: deadline, None if own else start_the_clock)

    await side_by_side(run_the_nearest(), run_the_others())
    return _spectrum(covering, failing, [batches[name] for name in sorted(batches)])


def _spectrum(lines: tuple[Location, ...], failing: Sequence[FailingRun], batches: Sequence[Batch]) -> Spectrum:
    results = {result.case: result for batch in batches for result in batch.results}
    masks = {case: mask for batch in batches for case, mask in batch.covered.items()}
    first = failing[0]
    again = results.get(first.case)
    if not (again and again.failure and again.failure.place == first.failure.place and not again.refusals):
        return Spectrum(lines, masks, results)
    ran = {Location(code.path, line) for code, one in first.tree.ran.items() for line in one.lines}
    mask = masks.get(first.case, -1)
    left_out = (line for bit, line in enumerate(lines) if line in ran and not mask >> bit & 1)
    return Spectrum(lines, masks, results, frozenset(left_out))


def _likeliest(paths: Sequence[Path], failing: Sequence[FailingRun]) -> list[Path]:
    """Those that name most of what ran, for their size, and lie nearest to the failing test."""
    names = {name for one in failing for code in one.tree.ran for name in (code.name, code.path.stem)}
    home = failing[0].case.location
    texts = {path: read_leniently(path) for path in paths if not has_unusual_name(path)}

    def promise(path: Path) -> float:
        shared = len(names.intersection(re.findall(r"\w+", texts[path])))
        return (
            (1 + shared) * (2 if home and path.parent == home.path.parent else 1) / math.sqrt(len(texts[path]) + 20_000)
        )

    chosen, room = [], _MAX_CHARACTERS_OF_OTHER_FILES
    for path in sorted(texts, key=promise, reverse=True):
        if len(texts[path]) <= room:
            chosen.append(path)
            room -= len(texts[path])
    return chosen
