"""Compares the edits that pass, drops those that do harm, and prefers one or asks a question."""

from dataclasses import replace

from assertdebug.engine.gate import offer
from assertdebug.engine.neighbours import partly_checked
from assertdebug.engine.search.harvest import Harvest
from assertdebug.engine.search.phase import search
from assertdebug.engine.search.pool import pool_of
from assertdebug.engine.session import Session
from assertdebug.engine.trust.comparison import Comparison, Rival, compare
from assertdebug.engine.trust.questions import best_question
from assertdebug.engine.trust.vetting import removes_a_refusal
from assertdebug.engine.trust.weighing import PREFERRED_SHARE, Evidence, Group, weigh
from assertdebug.inputs import call_text
from assertdebug.present.wording import counted, shortened
from assertdebug.values.report import Fix, Question
from assertdebug.values.settings import Budget

MAX_QUESTIONS = 3
MAX_FIXES = 3
MAX_RIVALS = 24
_MAX_REJECTIONS = 4
# A generated input may be one that the function was never meant for.
_TOLERATED_BREAKAGE = 0.05


class _Asked(list[str]):
    """The calls that this run has asked about."""


async def rank(session: Session, budget: Budget) -> None:
    """Leaves `report.fixes` best first. Where the request can answer questions, each answer becomes a case."""
    asked: _Asked = session.state.setdefault(_Asked, _Asked())
    while True:
        await _Ranking(session, budget).run(asked)
        question, answer = session.report.question, session.request.answer
        if question is None or answer is None or len(asked) >= MAX_QUESTIONS:
            return
        asked.append(question.call)
        seconds = budget.remaining
        reply = await answer(question)
        budget = replace(budget, deadline=min(Budget.of(seconds).deadline, session.budget.deadline))
        if reply is None or not await _learn(session, question, reply, budget):
            return


async def _learn(session: Session, question: Question, reply: str, budget: Budget) -> bool:
    results = await session.runner.guarded().run([question.answered(reply)], session.budget)
    if not results or (results[0].failure and results[0].failure.exception in ("SyntaxError", "NameError")):
        session.warn(f"The answer `{shortened(reply, 80)}` could not be used. Give a Python expression.")
        return False
    earlier = [fix.candidate for fix in session.report.fixes if fix.candidate.origin != "search"]
    session.add_results(results)
    session.update(fixes=(), question=None)
    for candidate in earlier:
        await offer(session, candidate)
    if session.request.strategy.search:
        await search(session, budget.share(0.6))
    return True


def _worth_showing(groups: list[Group]) -> list[Group]:
    """An edit such as `x * 1` is no alternative to the first, unless some input shows that it does something else."""

    def is_noise(rival: Rival) -> bool:
        return bool(rival.survivor and rival.survivor.is_odd) and not any(rival.answers)

    return [*groups[:1], *(group for group in groups[1:] if not is_noise(group.rivals[0]))]


class _Ranking:
    def __init__(self, session: Session, budget: Budget) -> None:
        self._session, self._budget = session, budget
        self._harvest: Harvest = session.state.get(Harvest) or Harvest()
        self._comparison = Comparison()

    async def run(self, asked: list[str]) -> None:
        session = self._session
        rivals = self._rivals()
        if not rivals:
            return
        session.progress("Comparing the fixes on generated inputs")
        pool = await pool_of(session)
        self._comparison = await compare(session, pool, rivals, self._budget.share(0.5))
        failing = len(pool.failing) or len(session.failing)
        checks = max(pool.checks, len(session.results), self._comparison.calls, failing)
        evidence = Evidence(checks - failing, failing, self._harvest.searched_to)
        groups = await self._verified(self._harmless(rivals), evidence)
        is_preferred = self._singles_out(groups)
        fixes = [self._fix(group, groups, is_preferred and group is groups[0]) for group in _worth_showing(groups)]
        is_open = groups and not is_preferred and not session.left_failing
        question = best_question(session.target, groups, self._comparison, asked) if is_open else None
        # An edit of a callee whose own tests did not all run may well break one, so it goes last.
        ordered = sorted(filter(None, fixes), key=lambda fix: bool(partly_checked(session, fix.candidate)))
        session.update(fixes=tuple(ordered), question=question)

    def _rivals(self) -> list[Rival]:
        survivors = sorted(self._harvest.survivors, key=lambda survivor: survivor.candidate.cost)[:MAX_RIVALS]
        texts = {survivor.candidate.changes[0].after for survivor in survivors}
        offered = [
            fix.candidate
            for fix in self._session.report.fixes
            if len(fix.candidate.changes) > 1 or fix.candidate.changes[0].after not in texts
        ]
        return [*map(Rival, offered), *(Rival(survivor.candidate, survivor) for survivor in survivors)]

    def _harmless(self, rivals: list[Rival]) -> list[Rival]:
        kept = []
        for rival in rivals:
            broken = self._comparison.broken_by(rival)
            if len(broken) <= _TOLERATED_BREAKAGE * self._comparison.usual:
                kept.append(rival)
            elif self._offered(rival):
                example = call_text(self._session.target, broken[0]) or "an input"
                self._session.note_checked(
                    f"Dropped “{rival.candidate.title}”: it breaks {shortened(example, 100)}, which worked"
                )
        return kept

    async def _verified(self, rivals: list[Rival], evidence: Evidence) -> list[Group]:
        """Weighs them, and puts the leaders through the gate. One that fails there counts no more."""
        for _ in range(_MAX_REJECTIONS):
            groups = weigh(rivals, self._comparison, evidence)
            leaders = [
                group.rivals[0] for group in _worth_showing(groups)[: 1 if self._singles_out(groups) else MAX_FIXES]
            ]
            for leader in leaders:
                if not self._offered(leader) and not self._session.budget.spent:
                    verdict = await offer(self._session, leader.candidate)
                    if not verdict.verified and not self._session.budget.spent:
                        rivals = [rival for rival in rivals if rival is not leader]
                        break
            else:
                return groups
        return weigh(rivals, self._comparison, evidence)

    def _singles_out(self, groups: list[Group]) -> bool:
        # A generated input or a model's test is a guess at what is wanted, and no code is bent to fit a guess.
        is_wanted = any(result.case.origin in ("project", "user") for result in self._session.failing)
        if not groups or not is_wanted or self._session.left_failing:
            return False
        return groups[0].share >= PREFERRED_SHARE and self._is_safe(groups[0].rivals[0])

    def _is_safe(self, rival: Rival) -> bool:
        return not (rival.lost_its_worker or self._comparison.broken_by(rival) or removes_a_refusal(rival.candidate))

    def _offered(self, rival: Rival) -> Fix | None:
        texts = [change.after for change in rival.candidate.changes]
        fixes = self._session.report.fixes
        return next((fix for fix in fixes if [change.after for change in fix.candidate.changes] == texts), None)

    def _fix(self, group: Group, groups: list[Group], is_preferred: bool) -> Fix | None:
        """The group's best verified edit, with all that was seen of it."""
        rival, fix = next(((rival, fix) for rival in group.rivals if (fix := self._offered(rival))), (None, None))
        if rival is None or fix is None:
            return None
        # The group was judged by its leader, and there may have been no time to verify that one.
        is_preferred = is_preferred and self._is_safe(rival)
        checks = [fix.checks[0]]
        if rival.lost_its_worker:
            checks.append("did not finish its run on generated inputs")
        if tried := sum(outcome.kind != "invalid" for outcome in rival.outcomes):
            broken = len(self._comparison.broken_by(rival))
            harm = f"fails on {broken} that the original ran" if broken else "breaks none that worked"
            checks.append(f"ran on {counted(tried, 'generated input')}, and {harm}")
        checks += [f"breaks the assertion `{shortened(one.expression, 80)}`" for one in rival.broken_assertions[:2]]
        if len(group.rivals) > 1:
            checks.append(f"behaves there like {counted(len(group.rivals) - 1, 'other edit')} that passed")
        if others := sum(len(other.rivals) for other in groups if other is not group):
            checks.append(
                f"{counted(others, 'less likely edit' if is_preferred else 'different edit')} also passed the cases"
            )
        return Fix(fix.candidate, tuple(checks), is_preferred and not partly_checked(self._session, fix.candidate))
