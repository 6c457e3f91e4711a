"""The reports that the editor shows, and whether the text still bears them out.

A result follows its code while only comments and blank lines change. Any other edit of a file that the run loaded
hides it, and undoing that edit brings it back. Fixes hold only for the exact text that was run.
"""

import hashlib
from bisect import bisect_left
from functools import lru_cache
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.cursor import lines_of_code
from assertdebug.lsp.documents import Documents, range_of
from assertdebug.lsp.launches import Launch, Result
from assertdebug.lsp.starts import AtTests, Key
from assertdebug.present.wording import relative_name
from assertdebug.values.report import Fix, Question
from assertdebug.values.text import Location, Position, SourceText, Span

MOST_LAUNCHES = 30


def fix_id(fix: Fix) -> str:
    """Not its place in the list, which changes as the run ranks the fixes."""
    edits = [(str(change.before.path), change.edits) for change in fix.candidate.changes]
    return hashlib.sha256(repr(edits).encode()).hexdigest()[:16]


class View:
    """A result, placed in the text as it is now."""

    def __init__(self, result: Result, documents: Documents) -> None:
        self.result = result
        self.launch = result.launch
        self.report = result.report
        self.target = result.target
        self.documents = documents
        self._texts = _touched(result.launch, documents) | result.texts
        self._edited = {
            path: now for path, then in self._texts.items() if (now := documents.text(path)).text != then.text
        }

    @property
    def fixes(self) -> tuple[Fix, ...]:
        """Its own best comes before one that also edits the code of other causes."""
        if not self.exact:
            return ()
        own, shared = self.report.fixes, self.launch.shared_fixes(self.result)
        if shared and not all(View(other, self.documents).exact for other in self.launch.results):
            return own
        return (*own[:1], *shared, *own[1:])

    @property
    def question(self) -> Question | None:
        return self.report.question if self.exact else None

    @property
    def status(self) -> str:
        if not self.current:
            return "edited since the last run"
        if not self.report.findings:
            return "running…" if self.launch.running else "ended well" if self.report.ended_well else "no failure"
        verdict = "fails" if any(finding.severity == "error" for finding in self.report.findings) else "may fail"
        if fixes := self.fixes:
            return f"{verdict}, {len(fixes)} verified fix{'es' if len(fixes) > 1 else ''}"
        if not self.launch.seeks_a_fix:
            return verdict
        if self.launch.running:
            return f"{verdict}, seeking a fix…"
        if self.report.fixes:
            return f"{verdict}, its fixes were verified before your edit"
        return f"{verdict}, no fix found" if self.launch.finished else verdict

    @property
    def exact(self) -> bool:
        return self._edited.keys().isdisjoint(self.result.texts) and self.current

    @property
    def current(self) -> bool:
        return not self.launch.overtaken and all(
            _is_the_same_code(self._texts[path], now) for path, now in self._edited.items()
        )

    def line(self, path: Path, line: int) -> int:
        if path not in self._edited:
            return line
        then, now = _code(self._texts[path])[0], _code(self._edited[path])[0]
        return now[min(bisect_left(then, line), len(now) - 1)] if now else line

    def range(self, path: Path, span: Span) -> types.Range:
        start, end = (Position(self.line(path, at.line), at.column) for at in (span.start, span.end))
        return range_of(self.documents.text(path), Span(start, end))

    def lines_range(self, path: Path, first: int, last: int | None = None) -> types.Range:
        source = self.documents.text(path)
        return range_of(source, source.line_span(self.line(path, first), self.line(path, last or first)))

    def location(self, place: Location) -> types.Location:
        return types.Location(self.documents.uri(place.path), self.lines_range(place.path, place.line))

    def spelt(self, path: Path, line: int) -> str:
        return f"{relative_name(path, self.report.root)}:{self.line(path, line)}"

    def covers(self, place: Location, path: Path, first: int, last: int | None = None) -> bool:
        """Whether `place`, in today's text, is within these lines of the text that was run."""
        return place.path == path and self.line(path, first) <= place.line <= self.line(path, last or first)


def _touched(launch: Launch, documents: Documents) -> dict[Path, SourceText]:
    """A run may load thousands of files. Only those can differ that the editor has told of."""
    return {path: launch.loaded[path] for path in documents.touched if path in launch.loaded}


def _is_the_same_code(then: SourceText, now: SourceText) -> bool:
    return then.text == now.text or _code(then)[1] == _code(now)[1]


@lru_cache(maxsize=16)
def _code(source: SourceText) -> tuple[list[int], list[str]]:
    """The numbers and the text of the lines that are neither blank nor comments."""
    numbers = lines_of_code(source)
    return numbers, [source.lines[number - 1].rstrip() for number in numbers]


class Results:
    """Those of the latest run from each start, oldest first."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._launches: dict[Key, Launch] = {}
        self.live_sessions = 0

    def put(self, launch: Launch) -> None:
        """Call it again whenever the launch has learned more."""
        if self._launches.get(launch.start.key) is not launch:
            self._launches.pop(launch.start.key, None)
            self._launches[launch.start.key] = launch
        for key, older in list(self._launches.items()):
            if older is launch:
                break
            for result in older.results:
                result.is_dropped |= _supersedes(launch, result)
            if len(self._launches) > MOST_LAUNCHES or not (older.kept or older.running):
                del self._launches[key]

    def changed_since(self, launch: Launch) -> list[Path]:
        """The files whose code is no longer what the run began with."""
        texts = _touched(launch, self._documents).items()
        return [
            *launch.overtaken,
            *(path for path, then in texts if not _is_the_same_code(then, self._documents.text(path))),
        ]

    def depending_on(self, path: Path) -> list[View]:
        return [view for view in self.every() if path in view.result.texts or path in view.launch.loaded]

    def clear(self) -> None:
        self._launches.clear()

    def every(self, path: Path | None = None) -> list[View]:
        """Also those that an edit has overtaken; with `path`, only those that involve it."""
        return [View(result, self._documents) for result in self._all() if path is None or path in result.texts]

    def current(self, path: Path | None = None) -> list[View]:
        return [view for view in self.every(path) if view.current]

    def of(self, launch: Launch) -> list[View]:
        return [View(result, self._documents) for result in self._all() if result.launch is launch]

    def by_id(self, run: object) -> View | None:
        return next((View(result, self._documents) for result in self._all() if result.id == run), None)

    def _all(self) -> list[Result]:
        return [result for launch in self._launches.values() for result in launch.kept]


def _supersedes(launch: Launch, older: Result) -> bool:
    """A function shows one run, and so does a failing test."""
    # The first suspect of a run that is still going may yet move on.
    if (launch.is_at_a_function or not launch.running) and any(one.key == older.key for one in launch.results):
        return True
    if launch.finished and isinstance(launch.start, AtTests) and launch.start.includes(older.launch.start):
        return True
    is_the_same_failure = any(finding.case in launch.report.failing for finding in older.report.findings[:1])
    return is_the_same_failure and not older.launch.is_at_a_function
