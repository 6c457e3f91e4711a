"""Runs the tests before and after a change, and compares each function that it can affect."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from assertdebug.concurrency import side_by_side
from assertdebug.present.reviews import doubt_of
from assertdebug.present.verdicts import why_not
from assertdebug.present.wording import counted, listed, relative_name, shortened
from assertdebug.reporting import Reporter
from assertdebug.request import StartAtChanges
from assertdebug.review.before import Before, run_before
from assertdebug.review.changes import Change, read_change
from assertdebug.review.versions import Versions
from assertdebug.run import Run
from assertdebug.source.discovery import find_doctests
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import parse
from assertdebug.source.user_cache import digest
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Finding
from assertdebug.values.review import Changed, Lines, Review
from assertdebug.values.text import Location, SourceText
from assertdebug.values.verdict import CaseVerdict, Compared, Patch, Verdict
from assertdebug.verify.changed_lines import changed_statements
from assertdebug.verify.differences import compare
from assertdebug.verify.footprint import footprint_of, meaning_of
from assertdebug.verify.judge import run_every_test
from assertdebug.verify.objections import lost_checks

MAX_FINDINGS = 20
_PROSE = (".md", ".rst")
_LEAST_SECONDS_A_FUNCTION = 4.0


async def review(run: Run, start: StartAtChanges, reporter: Reporter) -> None:
    """Raises RunError, after it has shown what it saw, if it could not tell whether a test broke."""
    change = await read_change(run.workspace, start)
    if not (change.after or change.others):
        reporter.show(review=Review(change.subject))
        run.remarks.checked("No file has changed")
        return
    versions = Versions(run.workspace, change)
    _tell_of_files(run, change, versions)
    run.remarks.progress("Running the tests on the old code")
    reviewer = _Reviewer(run, change, versions, await run_before(run.share(0.35), versions))
    await side_by_side(reviewer.run_tests(is_the_users=start.patch is None), reviewer.compare())
    seen = reviewer.review()
    is_plain = start.patch and not (start.base or change.others) and all(change.after.values())
    broken = seen.verdict.those("broken")
    reporter.show(
        review=replace(seen, applicable=_as_on_disk(change) if is_plain else ()),
        findings=tuple(_finding(run, seen, one) for one in broken[:MAX_FINDINGS]),
    )
    unseen = [name for name in change.others if not name.endswith(_PROSE)]
    if not broken and (doubt := doubt_of(seen, unseen, is_a_patch=start.patch is not None)):
        raise doubt


def _as_on_disk(change: Change) -> Patch:
    texts = ((change.before[path] or replace(after, text=""), after) for path, after in change.after.items() if after)
    return tuple(minimal_change(before, after.text) for before, after in texts)


def _tell_of_files(run: Run, change: Change, versions: Versions) -> None:
    root = run.workspace.project.root
    for word, texts in (("adds", change.before), ("deletes", change.after)):
        if names := [relative_name(path, root) for path in change.after if texts[path] is None]:
            run.remarks.checked(f"The change {word} {listed(names)}")
    if change.others:
        run.remarks.warn(
            f"Only the project's Python files are compared. In both runs, {listed(change.others)} is as on disk."
        )
    for one in versions.patch:
        if one not in versions.code and (lost := lost_checks(one, is_of_tests=True)):
            more = f", and {counted(len(lost) - 1, 'other check')}" * (len(lost) > 1)
            run.remarks.warn(
                f"The change alters or removes `{shortened(lost[0], 80)}`{more} in {one.before.path.name}."
            )


class _Reviewer:
    def __init__(self, run: Run, change: Change, versions: Versions, before: Before) -> None:
        self._run, self._change, self._versions, self._before = run, change, versions, before
        self._statements = [
            (new.path, lines) for old, new in versions.pairs if new for lines in changed_statements(new, old)
        ]
        self._verdict = Verdict(unlisted="time")
        self._functions: list[Changed] = []

    async def run_tests(self, is_the_users: bool) -> None:
        versions, baseline = self._versions, self._before.baseline
        lines = sorted({Location(path, line) for path, own in self._statements for line in own})
        verdict = await run_every_test(versions.before, baseline, versions.patch, self._run.budget.share(0.95), lines)
        self._verdict = replace(verdict, cases=tuple(self._as_they_stand(verdict.cases)))
        if is_the_users and not verdict.objection:
            await self._run_those_with_programs()

    async def _run_those_with_programs(self) -> None:
        """Unguarded, as any run of the user's own text is. They start programs on the old code too."""
        verdict, workspace = self._verdict, self._run.workspace.with_ample_time()
        stopped = [
            one.case for one in verdict.left if one.result and one.case.is_a_test and _needs_a_program(one.result)
        ]
        ran = await workspace.run(stopped, self._run.budget.share(0.95))
        passed = {
            result.case: CaseVerdict(result.case, "passes", result) for result in ran if result.status == "passed"
        }
        for result in (result for result in ran if result.failure):
            failing = why_not(CaseVerdict(result.case, "not_run", result))
            self._run.remarks.warn(f"{failing.rstrip('.')}. It starts a program, so it was not run on the old code.")
        self._verdict = replace(verdict, cases=tuple(passed.get(one.case, one) for one in verdict.cases))

    def _as_they_stand(self, cases: Sequence[CaseVerdict]) -> Iterator[CaseVerdict]:
        """A change may rewrite its doctests, and what the guard refuses it has not broken."""
        workspace = self._versions.before
        texts = [change.after for change in self._versions.patch]
        kept = {case for source in texts for case in find_doctests(source, workspace.project_of(source.path))}
        for one in cases:
            is_refused = one.result and one.result.failure and one.result.refusals
            if one.case.kind != "doctest" or one.case in kept:
                yield replace(one, state="not_run", gap="guard") if is_refused else one

    async def compare(self) -> None:
        run, versions = self._run, self._versions
        waiting = sum(bool(old and new) for old, new in versions.pairs)
        for old, new in versions.pairs:
            if old and new:
                run.remarks.progress(f"Comparing {new.qualname} with its old self")
                share = max(1 / waiting, _LEAST_SECONDS_A_FUNCTION / max(run.budget.remaining, 1e-9))
                compared = Compared(old, why_none="no time was left")
                if run.budget.remaining > 1:
                    workspace, budget = versions.before.at_home_in(old.path), run.budget.share(min(share, 0.9))
                    compared = await compare(
                        workspace, self._before.through(old, new), versions.code, old, budget, True
                    )
                self._functions.append(Changed(compared, new, self._digest_of(old, new)))
                waiting -= 1
            elif function := old or new:
                self._functions.append(
                    Changed(Compared(function, why_none="it is new" if new else "the change removes it"), new)
                )

    def _digest_of(self, old: Target, new: Target) -> str:
        """One that is unedited differs through the rest of the change."""
        meanings = meaning_of(old), meaning_of(new)
        rest = [change.after.text for change in self._versions.code] if meanings[0] == meanings[1] else []
        return digest([str(new.path), meanings, rest])

    def review(self) -> Review:
        ran = {Location(one.function.path, line) for one in self._functions for line in one.compared.lines}
        ran |= self._verdict.covered
        unrun = [
            Lines(path, lines[0], lines[-1])
            for path, lines in self._statements
            if ran.isdisjoint(Location(path, line) for line in lines)
        ]
        texts = {path: source for path, source in self._change.after.items() if source}
        touched = {line.path for line in ran} | {lines.path for lines in unrun}
        for change in self._versions.code:
            path = change.before.path
            is_unloaded = path in self._verdict.unloaded and path not in touched
            if path in texts and footprint_of([change]).modules:
                idle = range(len(change.after.lines) + 1) if is_unloaded else _lines_for_a_script(change.after)
                steps = SequenceMatcher(None, change.before.lines, change.after.lines).get_opcodes()
                changed = (line + 1 for tag, _, _, start, end in steps if tag != "equal" for line in range(start, end))
                unrun += (Lines(path, line, line) for line in changed if line in idle)
        return Review(
            self._change.subject,
            self._verdict,
            tuple(self._functions),
            _joined(unrun),
            texts,
            frozenset(self._change.after),
        )


def _lines_for_a_script(source: SourceText) -> range:
    """Those under `if __name__ == "__main__"`."""
    blocks = (node for node in parse(source).body if isinstance(node, ast.If) and "__main__" in ast.unparse(node.test))
    return next((range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1) for node in blocks), range(0))


def _needs_a_program(result: CaseResult) -> bool:
    return {refusal.setting for refusal in result.refusals} == {"allow-programs"}


def _joined(runs: Sequence[Lines]) -> tuple[Lines, ...]:
    joined: list[Lines] = []
    for lines in sorted(set(runs), key=lambda one: (one.path, one.first)):
        if joined and joined[-1].path == lines.path and lines.first <= joined[-1].last + 1:
            lines = replace(joined.pop(), last=lines.last)
        joined.append(lines)
    return tuple(joined)


def _finding(run: Run, seen: Review, one: CaseVerdict) -> Finding:
    failure = one.result.failure if one.result else None
    places = (failure.place if failure else None, one.case.location, Location(run.workspace.home, 1))
    sources = ((place, seen.texts.get(place.path) or run.workspace.own_source(place.path)) for place in places if place)
    place, source = next((place, source) for place, source in sources if source)
    kind = failure.kind if failure else "assertion"
    return Finding(
        place.path,
        source.line_span(place.line),
        "error",
        kind,
        f"After the change, {why_not(one)}",
        one.case,
        test=place,
    )
