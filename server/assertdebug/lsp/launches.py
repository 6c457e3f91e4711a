"""What one run has reported so far: a result for each cause, with the text that was run."""

import itertools
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.lsp.documents import saved_text
from assertdebug.lsp.starts import EditorStart, Key
from assertdebug.request import Request, StartAtFunction
from assertdebug.values.calls import TOP_LEVEL
from assertdebug.values.code import Target
from assertdebug.values.report import Finding, Fix, Report
from assertdebug.values.text import Location, SourceText

_run_ids = itertools.count(1)


@dataclass(eq=False)
class Result:
    """`texts` holds each file that the report involves, as it was run."""

    launch: "Launch"
    target: Target
    report: Report
    id: int = field(default_factory=lambda: next(_run_ids))
    is_dropped: bool = False
    texts: dict[Path, SourceText] = field(default_factory=dict)
    iterations: dict[Location, int] = field(default_factory=dict)
    """The pass that the user picked, by the loop's first line."""
    opened: Finding | None = None
    """The call that the user has opened, besides those of the findings."""
    recordings: list[Finding] = field(default_factory=list)
    """Those that the extension has been sent. It names them by their places here."""
    replayed: tuple[Finding, int, bool] | None = None
    """The step at which a replay stands, and whether that has run."""

    def open(self, finding: Finding | None) -> None:
        self.opened, self.replayed = finding, None
        self.iterations.clear()

    def number_of(self, finding: Finding) -> int:
        same = (at for at, one in enumerate(self.recordings) if (one.case, one.trace) == (finding.case, finding.trace))
        number = next(same, len(self.recordings))
        self.recordings[number : number + 1] = [finding]
        return number

    @property
    def has_function(self) -> bool:
        return self.target.qualname != TOP_LEVEL

    @property
    def key(self) -> Key:
        return self.target.path, self.target.qualname if self.has_function else str(self.target.line)

    @property
    def name(self) -> str:
        names = (self.target.qualname, *(suspect.function for suspect in self.report.suspects[:1]))
        return next((name for name in names if name != TOP_LEVEL), self.target.path.name)

    @property
    def lead(self) -> Finding | None:
        """The failure as seen from the first suspect, which need not be the function that the user picked."""
        findings, target = self.report.findings, self.target
        elsewhere = (one for one in findings if not target.holds(one.path, one.span.start.line))
        return next(elsewhere, findings[0]) if findings else None

    def update(self, report: Report) -> None:
        self.report, self.target = report, report.target or self.target
        self.texts[self.target.path] = self.target.source
        for path in set(_involved_paths(report)) - set(self.texts):
            self.texts[path] = self.launch.text_of(path)
        if self.opened and not (report.ended_well or self.opened.case in (one.case for one in report.findings)):
            self.opened = None


@dataclass(eq=False)
class Launch:
    """`open_texts` are those of the editor as it began. `rewritten` are files that earlier runs have written."""

    start: EditorStart
    request: Request
    open_texts: Mapping[Path, SourceText]
    rewritten: set[Path]
    began: float = field(default_factory=time.time)
    loaded: dict[Path, SourceText] = field(default_factory=dict)
    """Every file of the project that the run has imported, as it was when the run began."""
    overtaken: set[Path] = field(default_factory=set)
    """Those that have changed on disk since, so that their texts then are not known."""
    report: Report = field(default_factory=lambda: Report("no_failure"))
    results: list[Result] = field(default_factory=list)
    seeks_a_fix: bool = True
    running: bool = True
    finished: bool = False
    """False after a run that was cancelled."""

    @property
    def is_at_a_function(self) -> bool:
        return type(self.request.start) is StartAtFunction

    @property
    def kept(self) -> list[Result]:
        return [result for result in self.results if not result.is_dropped]

    def text_of(self, path: Path) -> SourceText:
        sources = (self.request.start.source, *self.request.buffers)
        return (
            next((source for source in sources if source.path == path), None)
            or self.open_texts.get(path)
            or saved_text(path)
        )

    def _note_loaded(self, paths: Collection[Path]) -> None:
        for path in {*paths, self.request.start.source.path} - self.loaded.keys() - self.rewritten:
            with suppress(OSError):  # A test may make a module, and delete it again.
                if path not in self.open_texts and self.began < path.stat().st_mtime <= time.time():
                    self.overtaken.add(path)
                self.loaded[path] = self.text_of(path)

    def update(self, report: Report) -> None:
        self.report = report
        self._note_loaded(report.loaded)
        if report.ended_well:
            source = self.request.start.source
            report = replace(report, target=Target(source, TOP_LEVEL, 1, 1, 1, source.line_span(1)))
        parts = [(part.target, part) for part in report.causes or [report] if part.target]
        del self.results[len(parts) :]
        self.results += [Result(self, target, part) for target, part in parts[len(self.results) :]]
        for result, (_, part) in zip(self.results, parts, strict=True):
            result.update(part)

    def shared_fixes(self, result: Result) -> list[Fix]:
        """Those that mend this cause, and were made for several or for another."""
        others = [fix for other in self.results if other is not result for fix in other.report.fixes[:1]]
        cases = {finding.case for finding in result.report.findings}
        own = [fix.candidate.changes for fix in result.report.fixes]
        fixes = (*self._for_several(), *others)
        return [fix for fix in fixes if cases & fix.tested.mended and fix.candidate.changes not in own]

    def _for_several(self) -> list[Fix]:
        """It stands for as long as its parts do: a check in the background may withdraw one."""
        parts = [fix for cause in self.report.causes for fix in cause.fixes]
        standing = set().union(*(_edits(fix) for result in self.results for fix in result.report.fixes))
        return [fix for fix in self.report.fixes[:1] if parts and fix not in parts and _edits(fix) <= standing]


def _edits(fix: Fix) -> set[object]:
    return {(change.before.path, edit) for change in fix.candidate.changes for edit in change.edits}


def _involved_paths(report: Report) -> Iterator[Path]:
    yield from (suspect.path for suspect in report.suspects)
    yield from (change.before.path for fix in report.fixes for change in fix.candidate.changes)
    yield from (case.location.path for case in report.cases if case.location)
    if report.ended_well:
        yield from (call.code.path for call in report.ended_well.calls.calls if call.function != TOP_LEVEL)
    for finding in report.findings:
        yield from paths_of(finding)


def paths_of(finding: Finding) -> Iterator[Path]:
    yield finding.path
    if finding.test:
        yield finding.test.path
    if finding.trace:
        yield from (call.path for call in finding.trace.calls)
        yield from (callee.definition.path for step in finding.trace.steps for callee in step.callees)
    if finding.calls and finding.shown_call is not None:
        yield from (call.code.path for call in finding.calls.upwards(finding.calls.calls[finding.shown_call]))
