"""The repair loop. Each round shows the model its latest attempt and how it failed. The gate judges the reply."""

import ast
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edits_from_reply
from assertdebug.present.listings import clipped
from assertdebug.present.wording import counted, shortened
from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.failure_text import MAX_TEXT
from assertdebug.repair.model.packages import report_packages
from assertdebug.repair.model.review import Review, review_blocks
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.rewriting import rewrite_function
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets, relocate
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Opinion
from assertdebug.values.text import FileChange, SourceText
from assertdebug.values.trace import Trace
from assertdebug.values.verdict import Patch
from assertdebug.verify.gate import Gate

VERSIONS_A_REPLY = 2

_REPEATED = "It was code that has already failed. Change the logic this time."


OnOpinions = Callable[[Trace, tuple[Opinion, ...]], None]


@dataclass(frozen=True)
class ModelMethod:
    """How a round goes: a `review` of the failing run, and then the prompt `template`, with room for reasoning."""

    review: Callable[[Briefing, int], Awaitable[Review]] | None = review_blocks
    inspection_turns: int = 3
    template: str = "repair"
    reasoning_tokens: int = 0


async def repair_with_model(
    run: Run, function: Target, baseline: Baseline, gate: Gate, method: ModelMethod, on_opinions: OnOpinions
) -> None:
    """Stops at the first fix that passes the gate."""
    repair = _Repair(
        function, baseline, gate, method, on_opinions, _briefing(run, function, baseline, baseline.failing[0])
    )
    while repair.rounds < run.workspace.settings.model_rounds and run.can_ask:
        reply = await repair.next_reply()
        if reply is None:
            break
        if await repair.is_mended_by(reply):
            return
    if repair.last_problem:
        rounds = counted(repair.rounds, "round")
        run.remarks.warn(f"The model gave no fix that passes in {rounds}. The last attempt: {repair.last_problem}")


def _briefing(run: Run, attempt: Target, baseline: Baseline, failure: CaseResult) -> Briefing:
    return Briefing(run, attempt, failure, baseline.up_to(failure.case)[:-1])


@dataclass
class _Repair:
    function: Target
    baseline: Baseline
    gate: Gate
    method: ModelMethod
    on_opinions: OnOpinions
    briefing: Briefing
    rounds: int = 0
    last_problem: str = ""
    _rejection: str = ""
    """Why the last reply did not become the latest attempt."""
    _review: Review | None = None
    _rejections_sent: set[str] = field(default_factory=set)
    _tried: set[str] = field(default_factory=set)
    _others: dict[str, Target] = field(default_factory=dict)

    async def next_reply(self) -> str | None:
        """None when the model fails, or when the prompt would be one that it has already answered."""
        if self._rejection in self._rejections_sent:
            return None
        self._rejections_sent.add(self._rejection)
        run, method = self.briefing.run, self.method
        if self._review is None:
            self._review = await self._reviewed()
            if self._has_new_code(self._review.reply):
                return self._review.reply  # The model went straight on to the fix, which saves a call.
        variables = self.briefing.variables | self._review.variables | {"rejection": self._rejection}
        run.remarks.progress(f"Asking the model for a fix (round {self.rounds + 1})")
        limit = method.reasoning_tokens + self.briefing.code_tokens
        return await run.ask(method.template, limit, has_closed_block, **variables)

    async def _reviewed(self) -> Review:
        if self.method.review is None:
            return Review()
        if self.briefing.result and self.briefing.result.trace is None:
            self.briefing = await self.briefing.recorded()
        is_original = self.briefing.target == self.function
        review = await self.method.review(self.briefing, self.method.inspection_turns * is_original)
        if is_original and review.judged and review.opinions:
            self.on_opinions(review.judged, review.opinions)
        return review

    async def is_mended_by(self, reply: str) -> bool:
        self.rounds += 1
        run = self.briefing.run
        try:
            changes = self._untried_changes(reply)
            self._rejection = self.last_problem = _REPEATED
        except UnusableCode as problem:
            changes, self._rejection, self.last_problem = [], str(problem), str(problem)
        missing = ""
        for change in changes[:VERSIONS_A_REPLY]:
            self._tried.add(_meaning(change.after))
            candidate = candidate_of((change,), self.rounds)
            rejected = await self.gate.offer(candidate) or await self.gate.confirm(candidate)
            if rejected is None:
                return True
            self._rejection = self.last_problem = clipped(self.briefing.without_root(rejected.reason), MAX_TEXT)
            if (result := rejected.failure) and result.failure:
                missing = result.failure.missing_module
            if result and result.case in self.baseline.results:
                self.briefing = _briefing(run, relocate(self.function, change.after), self.baseline, result)
                self._rejection, self._review, self._rejections_sent = "", None, set()
        report_packages(run.remarks, reply, missing)
        return False

    def _has_new_code(self, reply: str) -> bool:
        try:
            return has_closed_block(reply) and bool(self._untried_changes(reply))
        except UnusableCode:
            return False

    def _untried_changes(self, reply: str) -> list[FileChange]:
        known = {_meaning(self.function.source), *self._tried}
        return [change for change in self._changes(reply) if _meaning(change.after) not in known]

    def _changes(self, reply: str) -> list[FileChange]:
        """A reply edits the latest attempt. The result is an edit of the user's text, free of earlier leftovers."""
        original, editable = self.function, self.briefing.editable
        edits = edits_from_reply(self.briefing.target, reply, editable)
        names = {function.qualname for function in editable}
        self._others |= {one.qualname: one for one in all_targets(original.source) if one.qualname in names}
        if self.briefing.target == original:
            return edits
        return [rewrite_function(original, edit.after.text, list(self._others.values())) for edit in edits]


def _meaning(source: SourceText) -> str:
    return ast.dump(parse(source))


def candidate_of(patch: Patch, attempt: int, title: str = "") -> Candidate:
    files = " and ".join(change.before.path.name for change in patch)
    title = title or (_title(patch[0]) if len(patch) == 1 else f"Edit {files}")
    return Candidate(title, "model", patch, sum(map(_cost, patch)), attempt)


def _cost(change: FileChange) -> float:
    """Grows with the size of the edit. A search's single small edit costs about 1."""
    return 1 + sum(max(edit.end - edit.start, len(edit.text)) for edit in change.edits) / 40


def _title(change: FileChange) -> str:
    before, after = (
        [line.strip() for line in source.lines if line.strip()] for source in (change.before, change.after)
    )
    removed, added = [line for line in before if line not in after], [line for line in after if line not in before]
    if len(added) == 1 and len(removed) <= 1 and len(after) - len(before) == 1 - len(removed):
        line = change.before.position(change.edits[0].start).line
        action = f"Change line {line} to" if removed else "Add"
        return f"{action} `{shortened(added[0], 60)}`"
    first, last = (change.before.position(offset).line for offset in (change.edits[0].start, change.edits[-1].end - 1))
    return f"Rewrite lines {first}-{last}" if first < last else f"Rewrite the code at line {first}"
