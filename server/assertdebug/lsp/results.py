"""The reports that the editor shows, and whether the text still bears them out.

A result follows its code while only comments and blank lines change. Any other edit of a file that it involves
hides it, and undoing that edit brings it back. Fixes hold only for the exact text that was run.
"""

import hashlib
import itertools
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.documents import Documents, range_of, saved_text
from assertdebug.values.code import Target
from assertdebug.values.report import Fix, Question, Report
from assertdebug.values.text import Location, Position, SourceText, Span

FunctionKey = tuple[Path, str]

MOST_RESULTS = 30
_run_ids = itertools.count(1)


@dataclass
class Result:
    """`texts` holds each file that the report involves, as it was run."""

    target: Target
    report: Report
    buffers: Mapping[Path, SourceText]
    started_in: FunctionKey
    """The target, or the test that blamed it."""
    id: int = field(default_factory=lambda: next(_run_ids))
    running: bool = True
    finished: bool = False
    """False after a run that was cancelled."""
    texts: dict[Path, SourceText] = field(default_factory=dict)
    iterations: dict[int, int] = field(default_factory=dict)
    """The pass that the user picked, by the loop's line."""

    @property
    def key(self) -> FunctionKey:
        return self.target.path, self.target.qualname

    def update(self, report: Report) -> None:
        self.report = report
        self.texts[self.target.path] = self.target.source
        for path in set(_involved_paths(report)) - set(self.texts):
            self.texts[path] = self.buffers.get(path) or saved_text(path)


def fix_id(fix: Fix) -> str:
    """Not its place in the list, which changes as the run ranks the fixes."""
    edits = [(str(change.before.path), change.edits) for change in fix.candidate.changes]
    return hashlib.sha256(repr(edits).encode()).hexdigest()[:16]


def _involved_paths(report: Report) -> Iterator[Path]:
    yield from (suspect.path for suspect in report.suspects)
    yield from (change.before.path for fix in report.fixes for change in fix.candidate.changes)
    yield from (case.location.path for case in report.cases if case.location)
    for finding in report.findings:
        yield finding.path
        if finding.test:
            yield finding.test.path
        if finding.trace:
            yield from (call.path for call in finding.trace.calls)
            yield from (callee.definition.path for step in finding.trace.steps for callee in step.callees)


class View:
    """A result, placed in the text as it is now."""

    def __init__(self, result: Result, documents: Documents) -> None:
        self.result = result
        self.report = result.report
        self.target = result.target
        self.documents = documents
        self._edited = {
            path: now for path, then in result.texts.items() if (now := documents.text(path)).text != then.text
        }

    @property
    def fixes(self) -> tuple[Fix, ...]:
        return self.report.fixes if self.exact else ()

    @property
    def question(self) -> Question | None:
        return self.report.question if self.exact else None

    @property
    def status(self) -> str:
        if not self.current:
            return "edited since the last run"
        if not self.report.findings:
            return "running…" if self.result.running else "no failure"
        verdict = "fails" if any(finding.severity == "error" for finding in self.report.findings) else "may fail"
        if self.fixes:
            return f"{verdict}, {len(self.fixes)} verified fix{'es' if len(self.fixes) > 1 else ''}"
        if self.result.running:
            return f"{verdict}, seeking a fix…"
        return verdict if self.report.fixes or not self.result.finished else f"{verdict}, no fix found"

    @property
    def exact(self) -> bool:
        return not self._edited

    @property
    def current(self) -> bool:
        return all(_code(now)[1] == _code(self.result.texts[path])[1] for path, now in self._edited.items())

    def line(self, path: Path, line: int) -> int:
        if path not in self._edited:
            return line
        then, now = _code(self.result.texts[path])[0], _code(self._edited[path])[0]
        return now[min(bisect_left(then, line), len(now) - 1)] if now else line

    def range(self, path: Path, span: Span) -> types.Range:
        start, end = (Position(self.line(path, at.line), at.column) for at in (span.start, span.end))
        return range_of(self.documents.text(path), Span(start, end))

    def lines_range(self, path: Path, first: int, last: int | None = None) -> types.Range:
        source = self.documents.text(path)
        return range_of(source, source.line_span(self.line(path, first), self.line(path, last or first)))

    def location(self, place: Location) -> types.Location:
        return types.Location(self.documents.uri(place.path), self.lines_range(place.path, place.line))

    def covers(self, place: Location, path: Path, first: int, last: int | None = None) -> bool:
        """Whether `place`, in today's text, is within these lines of the text that was run."""
        return place.path == path and self.line(path, first) <= place.line <= self.line(path, last or first)


@lru_cache(maxsize=16)
def _code(source: SourceText) -> tuple[list[int], list[str]]:
    """The numbers and the text of the lines that are neither blank nor comments."""
    numbers = [number for number, text in enumerate(source.lines, 1) if text.lstrip()[:1] not in ("", "#")]
    return numbers, [source.lines[number - 1].rstrip() for number in numbers]


class Results:
    """The latest result of each function, oldest first."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._results: dict[FunctionKey, Result] = {}

    def put(self, result: Result) -> None:
        self._results.pop(result.key, None)
        self._results[result.key] = result
        if len(self._results) > MOST_RESULTS:
            del self._results[next(iter(self._results))]

    def remove(self, result: Result) -> None:
        if self._results.get(result.key) is result:
            del self._results[result.key]

    def clear(self) -> None:
        self._results.clear()

    def every(self, path: Path | None = None) -> list[View]:
        """Also those that an edit has overtaken; with `path`, only those that involve it."""
        chosen = (result for result in self._results.values() if path is None or path in result.texts)
        return [View(result, self._documents) for result in chosen]

    def current(self, path: Path | None = None) -> list[View]:
        return [view for view in self.every(path) if view.current]

    def by_id(self, run: object) -> View | None:
        views = (View(result, self._documents) for result in self._results.values() if result.id == run)
        return next((view for view in views if view.current), None)
