"""What a model's opinion does to the fixes: it can withhold preference and change their order, and no more."""

from collections.abc import Sequence
from dataclasses import replace

from assertdebug.concurrency import side_by_side
from assertdebug.llm.expressions import objection_to_running
from assertdebug.present.wording import counted, shortened
from assertdebug.run import Run
from assertdebug.values.cases import Case
from assertdebug.values.conversation import Fault
from assertdebug.values.report import Candidate, Fix
from assertdebug.values.text import Location
from assertdebug.values.verdict import Patch

_ELSEWHERE: dict[Fault, str] = {
    "test": "the model holds that the test is wrong, and not the code",
    "environment": "the model holds that the environment is wrong, and not the code",
    "unclear": "the model cannot tell what the code is meant to do",
}


class Review:
    """While it `is_open`, no edit of the search is preferred before the model has had its say."""

    def __init__(self) -> None:
        self.is_open = False
        self.checks: Sequence[str] = ()
        self.endorsed: set[Patch] = set()
        self._shown: set[Patch] = set()
        self._doubts: dict[Patch, str] = {}
        self._doubt_of_all = ""
        self._checked: dict[Patch, str] = {}

    def note_as_shown(self, edit: Candidate) -> None:
        self._shown.add(edit.changes)

    def note_verdict(self, edit: Candidate, is_right: bool, reason: str) -> None:
        self._shown.add(edit.changes)
        if is_right:
            self.endorsed.add(edit.changes)
            self._doubts.pop(edit.changes, None)
        else:
            self.endorsed.discard(edit.changes)
            self._doubts[edit.changes] = f"the model finds it wrong{': ' * bool(reason)}{reason.rstrip('.')}"

    def blame(self, fault: Fault) -> None:
        self._doubt_of_all = _ELSEWHERE.get(fault, "")

    def unread(self, fixes: Sequence[Fix]) -> list[Candidate]:
        """Those that only lack a reading to be preferred."""
        chosen = (fix.candidate for fix in fixes if fix.is_singled_out and fix.candidate.origin == "search")
        return [one for one in chosen if one.changes not in self._shown and not self._doubt(one)]

    def leaves_a_choice(self, fixes: Sequence[Fix]) -> bool:
        """Not where the model has its own fix, and finds every other one wrong."""
        standing = [fix.candidate for fix in fixes if fix.candidate.changes not in self._doubts]
        return len(standing) != 1 or standing[0].origin == "search"

    def _doubt(self, edit: Candidate) -> str:
        return self._doubts.get(edit.changes) or self._doubt_of_all

    def applied_to(self, fixes: Sequence[Fix]) -> tuple[Fix, ...]:
        """An edit of a test leads only if the model blames the test. What it doubts, or has not read, goes last."""

        def rank(fix: Fix) -> int:
            edit = fix.candidate
            if edit.edits_a_test:
                return 0 if self._doubt_of_all == _ELSEWHERE["test"] else 4
            if edit.changes in self._doubts:
                return 3
            return 1 if edit.origin != "search" or edit.changes in self._shown or fix.is_singled_out else 2

        return tuple(map(self._judged, sorted(fixes, key=rank)))

    def _judged(self, fix: Fix) -> Fix:
        edit = fix.candidate
        if edit.edits_a_test:
            return fix
        doubt, is_endorsed = self._doubt(edit), edit.changes in self.endorsed and edit.origin == "search"
        remarks = filter(None, [doubt or "the model finds it right" * is_endorsed, self._checked.get(edit.changes)])
        is_singled_out = fix.is_singled_out and not doubt and not self.is_open
        return replace(fix, evidence=(*fix.evidence, *remarks), is_singled_out=is_singled_out)

    async def run_checks(self, run: Run, home: Location, fixes: Sequence[Fix]) -> None:
        """A check counts against a fix only if the model's own fix passes it; with none, if the old code does."""
        codes = (code for code in self.checks if not objection_to_running(code) and code not in run.dismissed)
        cases = [replace(Case.example(code, "model"), location=home) for code in codes]
        edits = [fix.candidate for fix in fixes if not fix.candidate.edits_a_test]
        passed: dict[Patch, set[Case]] = {}
        failed: dict[Patch, set[Case]] = {}

        async def check(patch: Patch) -> None:
            workspace = run.workspace.guarded().with_generated(change.after for change in patch)
            results = await workspace.run(cases, run.budget)
            passed[patch] = {result.case for result in results if result.status == "passed"}
            failed[patch] = {result.case for result in results if result.failure}

        if not (cases and edits):
            return
        await side_by_side(*map(check, [(), *(edit.changes for edit in edits)]))
        credible = passed[next((edit.changes for edit in edits if edit.origin == "model"), ())]
        for patch in (edit.changes for edit in edits):
            if broken := [case for case in cases if case in credible & failed[patch]]:
                self._doubts.setdefault(patch, f"it fails the model's check `{shortened(broken[0].code, 100)}`")
            elif passed[patch] or failed[patch]:
                ran = counted(len(passed[patch] | failed[patch]), "check")
                self._checked[patch] = f"passes {len(passed[patch])} of {ran} that the model wrote"
