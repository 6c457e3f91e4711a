"""Runs the tests on the old code, and notes which of them pass through the code that changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from assertdebug.review.versions import Versions
from assertdebug.run import Run
from assertdebug.source.discovery import find_doctests, read_leniently, suite_files_of
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult, affordable_of
from assertdebug.values.code import Target
from assertdebug.values.text import Location
from assertdebug.verify.changed_lines import changed_statements, statements_of
from assertdebug.workspace.job import Job, Search

_MOST_CASES, _SECONDS_OF_CASES = 40, 2.0


@dataclass(frozen=True)
class Before:
    """Each case has a mask, with a bit for each of `lines` that it ran."""

    baseline: Baseline
    results: Sequence[CaseResult]
    lines: Sequence[Location]
    masks: Mapping[Case, int]

    def through(self, old: Target, new: Target) -> Baseline:
        """The cases whose calls are compared: some for each way through the function, first through the change."""
        changed = {line for lines in changed_statements(old, new) for line in lines}
        own = {1 << bit: place.line for bit, place in enumerate(self.lines) if old.holds(place.path, place.line)}
        whole, edited = sum(own), sum(bit for bit, line in own.items() if line in changed)
        ways: dict[int, list[CaseResult]] = {}
        for result in self.results:
            if way := self.masks.get(result.case, 0) & whole:
                ways.setdefault(way, []).append(result)
        spread = {way: Random(way).sample(alike, len(alike)) for way, alike in ways.items()}
        turns = [((at, not way & edited), result) for way, alike in spread.items() for at, result in enumerate(alike)]
        ordered = (result for _, result in sorted(turns, key=lambda turn: turn[0]))
        kept = affordable_of(ordered, _MOST_CASES, _SECONDS_OF_CASES)
        # After a few calls that take too long, the rest are not made.
        return Baseline.of(sorted(kept, key=lambda result: result.seconds))


async def run_before(run: Run, versions: Versions) -> Before:
    workspace = versions.before.with_ample_time()
    files = suite_files_of(workspace.project.root, workspace.texts)
    names = {
        name
        for pair in versions.pairs
        for one in pair
        if one
        for name in (one.path.stem, one.qualname.partition(".")[0])
    }
    texts = {path: read_leniently(path) for path in files.every}
    likely = sorted(texts, key=lambda path: -sum(name in texts[path] for name in names))
    functions = [old for old, _ in versions.pairs if old]
    lines = sorted({Location(one.path, line) for one in functions for _, own in statements_of(one) for line in own})
    # A doctest carries its text, so the new ones can run on the old code.
    doctests = [
        case for one in versions.code for case in find_doctests(one.after, workspace.project_of(one.before.path))
    ]
    arguments = tuple(map(str, files.every)) if files.only else ()
    search = Search(replace(files, likely=tuple(likely)), arguments) if files.has_tests else None
    batch = await workspace.execute(Job(tuple(doctests), search=search, covering=tuple(lines)), run.budget)
    # One that the guard stopped is left for the judge, which knows what to make of that.
    known = {result.case: result for result in batch.results if not (result.failure and result.refusals)}
    baseline = Baseline(others=known, files=files, unimportable=frozenset(batch.import_failures))
    chosen = (known.get(case) or CaseResult(case, "passed", False) for case in doctests)
    return Before(baseline.including(chosen), batch.results, lines, batch.covered)
