"""The gate that every repair passes before a user sees it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.present.verdicts import difference_text, tested_repair, why_not
from assertdebug.present.wording import guard_warning, shortened
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Tested
from assertdebug.values.text import SourceText
from assertdebug.values.verdict import CaseVerdict, Patch, Verdict
from assertdebug.verify.crash_sites import CrashSites, prints_less
from assertdebug.verify.footprint import footprint_of, words_read
from assertdebug.verify.judge import Depth, verify
from assertdebug.verify.objections import Vetting
from assertdebug.verify.silencing import crashes

_LINES_SHOWN = 3


@dataclass(frozen=True)
class Rejection:
    """`failure` is that of a case which failed under the candidate, if one did."""

    reason: str
    failure: CaseResult | None = None
    is_silencer: bool = False
    """No warm worker can tell one, so it is no sign that screening has gone wrong."""
    is_futile: bool = False
    """The guard keeps a failing case from proving any edit."""


def rejection(verdict: Verdict, wanted: Collection[Case]) -> Rejection | None:
    """None if the patch is verified: all of it ran, the `wanted` cases pass, and none that ran broke."""
    for one in verdict.cases:
        if one.state == "broken" or (one.case in wanted and one.state == "still_failing"):
            is_a_case = one.result is not None and one.result.failure is not None and not verdict.objection
            is_refused = is_a_case and one.state == "still_failing" and _is_refused(one)
            return Rejection(verdict.objection or why_not(one), one.result if is_a_case else None, is_futile=is_refused)
    if verdict.objection:
        return Rejection(verdict.objection)
    if unproven := [one for one in verdict.those("not_run") if one.case in wanted]:
        return Rejection(why_not(unproven[0]), is_futile=unproven[0].gap == "guard")
    if not verdict.those("passes", "mended"):
        return Rejection("No case was seen to pass.")
    if verdict.unloaded:
        return Rejection(f"The edited text of {verdict.unloaded[0].name} was never loaded.")
    return None


def _is_refused(one: CaseVerdict) -> bool:
    return bool(one.result and one.result.failure and one.result.failure.refusal)


def texts_of(patch: Patch) -> frozenset[SourceText]:
    return frozenset(change.after for change in patch)


class Gate:
    """Keeps the verdicts of one repair. `on_verdict` hears of a candidate when it is verified, and if it is dropped."""

    def __init__(
        self, run: Run, function: Target, baseline: Baseline, on_verdict: Callable[[Candidate, Tested | None], None]
    ) -> None:
        self.vetting = Vetting(function, baseline, run.expect)
        self._run, self._baseline, self._on_verdict = run, baseline, on_verdict
        self._wanted = frozenset(result.case for result in baseline.failing)
        self._crashes, self._sites = crashes(baseline), CrashSites(run.workspace)
        self._reasons_told: set[str] = set()
        self._verified: dict[frozenset[SourceText], tuple[Candidate, Verdict, Depth]] = {}

    @property
    def verified(self) -> list[Candidate]:
        return [candidate for candidate, _, _ in self._verified.values()]

    def tested(self, candidate: Candidate) -> Tested | None:
        """None unless it is verified."""
        known = self._verified.get(texts_of(candidate.changes))
        if known is None:
            return None
        tested = tested_repair(known[1], len(self._baseline.left_failing))
        outputs = (f"; {_ending(result)}" for _, result in self._after_crashes(known[1]))
        return replace(tested, summary=tested.summary + "".join(outputs))

    def _after_crashes(self, verdict: Verdict) -> list[tuple[CaseResult, CaseResult]]:
        results = {one.case: one.result for one in verdict.those("mended") if one.result}
        return [(crash, results[crash.case]) for crash in self._crashes if crash.case in results]

    def has_unknown_effects(self, candidate: Candidate) -> bool:
        """Whether it may change a function that it does not edit, and that was not compared."""
        known = self._verified.get(texts_of(candidate.changes))
        compared = {one.function for one in known[1].compared if one.calls} if known else set()
        return not compared.issuperset(_bystanders(candidate))

    def unloaded(self, candidate: Candidate) -> tuple[Path, ...]:
        """The files that it edits, and that no test has imported."""
        known = self._verified.get(texts_of(candidate.changes))
        return known[1].unloaded if known else ()

    async def offer(self, candidate: Candidate) -> Rejection | None:
        """The chosen cases decide, so that a fix is shown at once."""
        if texts_of(candidate.changes) in self._verified:
            return None
        if reason := self.vetting.objection(candidate):
            return Rejection(reason)
        for crash in self._crashes:
            if how := await self._sites.avoidance(crash, candidate.changes, self._run.budget):
                return _silencer(how)
        rejected = await self._judge(candidate, Depth.FIRST_FAILURE)
        if checks := self.tested(candidate):
            self._on_verdict(candidate, checks)
        return rejected

    async def confirm(self, candidate: Candidate) -> Rejection | None:
        """For one that was offered: the rest of the project decides."""
        _, verdict, depth = self._verified[texts_of(candidate.changes)]
        has_bystanders = bool(_bystanders(candidate))
        if depth > Depth.CASES or not (has_bystanders or verdict.unlisted or verdict.left or self._baseline.files):
            return None
        self._run.remarks.progress("Running the other tests on the fix")
        rejected = await self._judge(candidate, Depth.CALLS if has_bystanders else Depth.SUITE)
        if rejected:
            if rejected.reason not in self._reasons_told:
                self._reasons_told.add(rejected.reason)
                self._run.remarks.warn(f"Dropped “{candidate.title}”, which mends the failure. {rejected.reason}")
            self._on_verdict(candidate, None)
        return rejected

    async def _judge(self, candidate: Candidate, depth: Depth) -> Rejection | None:
        run, key = self._run, texts_of(candidate.changes)
        verdict = await verify(run.workspace, self._baseline, candidate.changes, run.budget, depth)
        # A change of signature reaches callers that no test may import.
        is_partly_run = candidate.origin == "model" and len(verdict.unloaded) < len(candidate.changes)
        rejected = rejection(replace(verdict, unloaded=()) if is_partly_run else verdict, self._wanted)
        rejected = rejected or _side_effect(candidate, verdict)
        if not rejected and any(prints_less(*pair) for pair in self._after_crashes(verdict)):
            rejected = _silencer("less is printed than before it")
        self._warn_of_the_guard(verdict)
        if rejected is None:
            self._verified[key] = candidate, verdict, depth
        elif key in self._verified and run.budget.spent and not verdict.does_harm:
            return None  # It stays as verified as it was.
        else:
            self._verified.pop(key, None)
        # A test that one edit breaks will reject its rivals too, so it joins those that run first.
        broken = (self._baseline.result_of(one.case) for one in verdict.those("broken"))
        self._baseline = self._baseline.including(one for one in broken if one and one.status == "passed")
        return rejected

    def _warn_of_the_guard(self, verdict: Verdict) -> None:
        for one in verdict.cases:
            is_stopped = one.gap == "guard" or (_is_refused(one) and not verdict.objection)
            if is_stopped and one.case in self._baseline.results and one.result and one.result.refusals:
                self._run.remarks.warn(guard_warning([one.case.id], one.result.refusals[0]))
                return


def _silencer(how: str) -> Rejection:
    return Rejection(f"It only silences the crash: {how}.", is_silencer=True)


def _ending(result: CaseResult) -> str:
    """Only the user can tell whether that is right."""
    if result.case.command and not result.case.command.arguments:
        return "the module can then be imported"
    lines = [shortened(line.strip(), 80) for line in result.output.splitlines() if line.strip()]
    shown = " ⏎ ".join(["…"] * (len(lines) > _LINES_SHOWN) + lines[-_LINES_SHOWN:])
    return f"the script then prints {f'`{shown}`' if lines else 'nothing'}"


def _bystanders(candidate: Candidate) -> tuple[Target, ...]:
    """An edit of a constant is meant to change the functions that read it."""
    footprint = footprint_of(candidate.changes)
    if candidate.origin == "search":
        return footprint.bystanders if footprint.edited else ()
    constants = {name for _, name in footprint.constants}
    return tuple(one for one in footprint.bystanders if constants.isdisjoint(words_read(one)))


def _side_effect(candidate: Candidate, verdict: Verdict) -> Rejection | None:
    bystanders = _bystanders(candidate) if verdict.compared else ()
    for one in verdict.compared:
        if one.difference and one.function in bystanders:
            return Rejection(f"It also changes {one.function.qualname}: {difference_text(one.difference)}.")
    return None
