"""The repair loop. Each round shows the model its latest attempt and how it failed. The gate judges the reply."""

import ast
from dataclasses import dataclass, field

from assertdebug.engine.gate import offer
from assertdebug.engine.model.asking import ask, can_ask
from assertdebug.engine.model.briefing import Briefing
from assertdebug.engine.model.packages import report_packages
from assertdebug.engine.model.review import Review, review
from assertdebug.engine.session import Session
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edits_from_reply
from assertdebug.present.wording import counted, shortened
from assertdebug.repair.model.failure_text import MAX_TEXT, clipped
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.rewriting import rewrite_function
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets, relocate
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.values.text import FileChange, SourceText

VERSIONS_A_REPLY = 2
REASONING_TOKENS = 200

_REPEATED = "It was code that has already failed. Change the logic this time."


async def repair_with_model(session: Session, budget: Budget) -> None:
    """Stops at the first verified fix."""
    if session.request.strategy.repair == "none" or not session.failing or not can_ask(session, budget):
        return
    repair = _Repair(Briefing(session, session.target, session.failing[0]), budget)
    while repair.rounds < session.request.settings.model_rounds and can_ask(session, budget):
        reply = await repair.next_reply()
        if reply is None:
            break
        if await repair.is_mended_by(reply):
            return
    if repair.last_problem:
        rounds = counted(repair.rounds, "round")
        session.warn(f"The model gave no fix that passes in {rounds}. The last attempt: {repair.last_problem}")


@dataclass
class _Repair:
    briefing: Briefing
    budget: Budget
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
        session = self.briefing.session
        method = session.request.strategy.repair
        if self._review is None:
            if method == "ldb" and self.briefing.result and self.briefing.result.trace is None:
                self.briefing = await self.briefing.recorded(self.budget)
            self._review = await review(self.briefing, self.budget) if method == "ldb" else Review()
            if self._has_new_code(self._review.reply):
                return self._review.reply  # The model went straight on to the fix, which saves a call.
        template, limit = ("fix", REASONING_TOKENS) if method == "pycapsule" else ("repair", 0)
        variables = self.briefing.variables | self._review.variables | {"rejection": self._rejection}
        session.progress(f"Asking the model for a fix (round {self.rounds + 1})")
        return await ask(
            session, template, self.budget, limit + self.briefing.code_tokens, has_closed_block, **variables
        )

    async def is_mended_by(self, reply: str) -> bool:
        self.rounds += 1
        session = self.briefing.session
        try:
            changes = self._untried_changes(reply)
            self._rejection = self.last_problem = _REPEATED
        except UnusableCode as problem:
            changes, self._rejection, self.last_problem = [], str(problem), str(problem)
        failure = ""
        for change in changes[:VERSIONS_A_REPLY]:
            self._tried.add(_meaning(change.after))
            candidate = Candidate(_title(change), "model", (change,), _cost(change), self.rounds)
            verdict = await offer(session, candidate)
            if verdict.verified:
                return True
            failure = self.briefing.without_root(verdict.reason)
            self._rejection = self.last_problem = clipped(failure, MAX_TEXT)
            if verdict.failures:
                self.briefing = Briefing(session, relocate(session.target, change.after), verdict.failures[0])
                self._rejection, self._review, self._rejections_sent = "", None, set()
        report_packages(session, reply, failure)
        return False

    def _has_new_code(self, reply: str) -> bool:
        try:
            return has_closed_block(reply) and bool(self._untried_changes(reply))
        except UnusableCode:
            return False

    def _untried_changes(self, reply: str) -> list[FileChange]:
        known = {_meaning(self.briefing.session.target.source), *self._tried}
        return [change for change in self._changes(reply) if _meaning(change.after) not in known]

    def _changes(self, reply: str) -> list[FileChange]:
        """A reply edits the latest attempt. The result is an edit of the user's text, free of earlier leftovers."""
        original, editable = self.briefing.session.target, self.briefing.editable
        edits = edits_from_reply(self.briefing.target, reply, editable)
        names = {function.qualname for function in editable}
        self._others |= {one.qualname: one for one in all_targets(original.source) if one.qualname in names}
        if self.briefing.target == original:
            return edits
        return [rewrite_function(original, edit.after.text, list(self._others.values())) for edit in edits]


def _meaning(source: SourceText) -> str:
    return ast.dump(parse(source))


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
