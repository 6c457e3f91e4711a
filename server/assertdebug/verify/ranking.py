"""Compares the edits that pass, drops those that do harm, and prefers one or asks a question."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from assertdebug.inputs import call_text
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Assertion, Target
from assertdebug.values.report import Candidate, Fix, Question
from assertdebug.values.text import SourceText
from assertdebug.values.verdict import Patch
from assertdebug.verify.comparison import Sample
from assertdebug.verify.gate import Gate, Rejection, texts_of
from assertdebug.verify.marks import marks_of_calls, marks_of_text
from assertdebug.verify.objections import removes_a_refusal
from assertdebug.verify.questions import best_question
from assertdebug.verify.rivals import Rival, Showing, show_rivals
from assertdebug.verify.silencing import crashes
from assertdebug.verify.weighing import Evidence, Group, weigh
from assertdebug.verify.weights import (
    ALTERNATIVE_SHARE,
    COST_OF_A_PLAIN_SLIP,
    OFFERED_SHARE,
    PREFERRED_SHARE,
    Marks,
    cost_of,
)
from assertdebug.workspace.pool import Pool

MAX_FIXES = 3
MAX_RIVALS = 24
_MAX_REJECTIONS = 8
# A generated input may be one that the function was never meant for.
_TOLERATED_BREAKAGE = 0.05
_DOUBTS = {
    "changes_passing": "changes a call that a passing test makes",
    "dead_code": "leaves code that no call reaches any more",
    "constant": "makes a condition or the result the same in every call",
}


@dataclass(frozen=True)
class Ranked:
    """Where no edit that passes is likely to be right, the best is `withheld`. `unlike` counts their behaviours."""

    fixes: tuple[Fix, ...] = ()
    question: Question | None = None
    withheld: Candidate | None = None
    unlike: int = 0


class Ranking:
    """Rivals may join between rounds, and none is run twice. `on_change` hears of the order as it settles.

    One that `is_choosy` offers no edit of the search that is probably wrong, unless a model has `endorsed` it.
    """

    def __init__(
        self,
        run: Run,
        function: Target,
        baseline: Baseline,
        pool: Pool,
        gate: Gate,
        on_change: Callable[[Ranked], None],
        is_choosy: bool = True,
        endorsed: Collection[Patch] = (),
    ) -> None:
        self._is_choosy, self._endorsed = is_choosy, endorsed
        self._run, self._baseline, self._pool, self._gate, self._on_change = run, baseline, pool, gate, on_change
        self._sample = Sample(function)
        self._known: set[frozenset[SourceText]] = set()
        self._marks: dict[Showing, Marks] = {}
        wanted = [result for result in baseline.failing if not result.case.is_generated]
        self._has_only_crashes = bool(wanted) and wanted == crashes(baseline)

    async def add(self, rivals: Sequence[Rival], assertions: Sequence[Assertion]) -> None:
        """The cheapest of `rivals`, and whatever else has passed the gate."""
        fresh: list[Rival] = []
        cheapest = sorted(rivals, key=lambda rival: rival.candidate.cost)[:MAX_RIVALS]
        for rival in (*cheapest, *map(Rival, self._gate.verified)):
            if (texts := texts_of(rival.candidate.changes)) not in self._known:
                self._known.add(texts)
                fresh.append(rival)
        if not fresh:
            return
        run = self._run
        run.remarks.progress("Comparing the fixes on real calls, and on variations of them")
        fresh.sort(key=lambda rival: rival.swap is not None)
        self._sample, shown = await show_rivals(
            run.workspace, self._baseline, self._pool, self._sample, fresh, assertions, run.budget.share(0.5)
        )
        for showing in filter(self._is_harmless, [*shown, *map(Showing, fresh[len(shown) :])]):
            seen = marks_of_calls(showing, self._sample, self._has_only_crashes)
            self._marks[showing] = {**marks_of_text(showing.rival), **seen}

    def weighed(self, marks: Mapping[Showing, Marks], sample: Sample, evidence: Evidence) -> list[Group]:
        """The script that fits the weights listens here."""
        return weigh(marks, sample, evidence)

    async def rank(self, searched_to: float, is_last: bool) -> Ranked:
        """Leaders go through the gate, and one that fails there counts no more.

        The whole suite runs on a fix that is singled out; in the last round, on every fix that is shown.
        """
        baseline, pool = self._baseline, self._pool
        failing = len(pool.failing) or len(baseline.failing)
        checks = max(pool.checks, len(baseline.results), len(self._sample.calls.real), failing)
        evidence = Evidence(checks - failing, failing, searched_to)
        rejections = 0
        while rejections < _MAX_REJECTIONS:
            rejected = await self._first_rejected(self.weighed(self._marks, self._sample, evidence), is_last)
            if rejected is None:
                break
            del self._marks[rejected[0]]
            rejections += not rejected[1].is_silencer
        ranked = self._ranked(self.weighed(self._marks, self._sample, evidence))
        self._on_change(ranked)
        return ranked

    async def _first_rejected(self, groups: list[Group], is_last: bool) -> tuple[Showing, Rejection] | None:
        is_settled, budget = self._singles_out(groups), self._run.budget
        shown = self._worth_showing(groups)[: 1 if is_settled else MAX_FIXES]
        leaders = [group.showings[0] for group in shown or groups[:1]]
        for leader in leaders:
            if not budget.spent and (why := await self._gate.offer(leader.rival.candidate)) and not budget.spent:
                return leader, why
        # After one that is singled out come any others that were shown before the comparison.
        for showing in filter(None, map(self._speaker, self._worth_showing(groups) if is_settled or is_last else ())):
            self._on_change(self._ranked(groups))
            if not budget.spent and (why := await self._gate.confirm(showing.rival.candidate)):
                return showing, why
        return None

    def _is_harmless(self, showing: Showing) -> bool:
        broken, candidate = self._sample.broken_by(showing.outcomes), showing.rival.candidate
        if len(broken) <= _TOLERATED_BREAKAGE * self._sample.usual or candidate.origin == "model":
            return True
        if self._gate.tested(candidate):
            example = call_text(self._sample.function, broken[0]) or "an input"
            self._run.remarks.checked(f"Dropped “{candidate.title}”: it breaks {shortened(example, 100)}, which worked")
        return False

    def _singles_out(self, groups: list[Group]) -> bool:
        # A generated input or a model's test is a guess at what is wanted, and no code is bent to fit a guess.
        is_wanted = any(not result.case.is_generated for result in self._baseline.failing)
        # Nor does the end of a crash show that the result is right.
        if not groups or not is_wanted or self._has_only_crashes or self._baseline.left_failing:
            return False
        return groups[0].share >= PREFERRED_SHARE and self._is_safe(groups[0].showings[0])

    def _is_safe(self, showing: Showing) -> bool:
        rival = showing.rival
        is_doubtful = showing.lost_its_worker or rival.is_a_guess or removes_a_refusal(rival.candidate)
        is_doubtful = is_doubtful or any(self._marks[showing].get(mark) for mark in ("dead_code", "constant"))
        return showing.shows_a_change(self._sample) and not (is_doubtful or self._sample.broken_by(showing.outcomes))

    def _speaker(self, group: Group) -> Showing | None:
        """The group's best verified edit."""
        return next((one for one in group.showings if self._gate.tested(one.rival.candidate)), None)

    def _voices(self, group: Group) -> list[Showing]:
        """That no call told a model's fix from the speaker does not show that they are alike."""
        own = (one for one in group.showings if self._is_a_models(one) and self._gate.tested(one.rival.candidate))
        return list(dict.fromkeys(filter(None, [self._speaker(group), *own])))

    def _is_a_models(self, showing: Showing) -> bool:
        return showing.rival.candidate.origin != "search" or showing.rival.candidate.changes in self._endorsed

    def _ranked(self, groups: list[Group]) -> Ranked:
        is_settled = self._singles_out(groups)
        fixes = [
            self._fix(showing, group, groups, is_settled and group is groups[0] and not at)
            for group in self._worth_showing(groups)
            for at, showing in enumerate(self._voices(group))
        ]
        offered = tuple(filter(None, fixes))
        speaker = self._speaker(groups[0]) if groups and not offered else None
        is_open = (offered or speaker) and not is_settled and not self._baseline.left_failing
        question = best_question(groups, self._sample) if is_open else None
        return Ranked(offered, question, speaker.rival.candidate if speaker else None, len(groups))

    def _worth_showing(self, groups: list[Group]) -> list[Group]:
        """A model's edits are not withheld: the weights know too little of them."""
        if not self._is_choosy:
            return groups
        # Edits on which every call crashes are not known to differ.
        unlike = sum(any(group.showings[0].answers) for group in groups)
        is_likely = bool(groups) and groups[0].share >= OFFERED_SHARE
        return [
            group
            for group in groups
            if (is_likely and group.share >= ALTERNATIVE_SHARE)
            or (group is groups[0] and self._is_a_plain_slip(group, is_alone=unlike <= 1))
            or any(map(self._is_a_models, group.showings))
        ]

    def _is_a_plain_slip(self, group: Group, is_alone: bool) -> bool:
        """It is offered on little evidence if it has no rival, or if it ends a crash, as very many edits do."""
        marks = {**self._marks[group.showings[0]], "not_compared": 0, "distance": 0, "odd_number": 0}
        return (is_alone or self._has_only_crashes) and cost_of(marks) <= COST_OF_A_PLAIN_SLIP

    def _fix(self, showing: Showing, group: Group, groups: list[Group], is_singled_out: bool) -> Fix | None:
        tested = self._gate.tested(showing.rival.candidate)
        if tested is None:
            return None
        candidate, evidence = showing.rival.candidate, self._seen_of(showing)
        # The group was judged by its leader, and there may have been no time to verify that one.
        is_singled_out = is_singled_out and self._is_safe(showing)
        if self._gate.has_unknown_effects(candidate):
            is_singled_out = False
            evidence.append("may change other functions of its file, which were not compared")
        if unloaded := self._gate.unloaded(candidate):
            is_singled_out = False
            evidence.append(f"no test ran its edit of {listed([path.name for path in unloaded])}")
        if len(group.showings) > 1:
            evidence.append(f"behaves there like {counted(len(group.showings) - 1, 'other edit')} that passed")
        if others := sum(len(other.showings) for other in groups if other is not group):
            noun = "less likely edit" if is_singled_out else "different edit"
            evidence.append(f"{counted(others, noun)} also passed the cases")
        return Fix(candidate, tested, tuple(evidence), is_singled_out)

    def _seen_of(self, showing: Showing) -> list[str]:
        if showing.lost_its_worker:
            return ["did not finish its run on generated inputs"]
        if not showing.shows_a_change(self._sample):
            return ["was not compared with the old code: no call could be made that shows what it changes"]
        tried = showing.calls_through_the_edit(self._sample)
        broken = len(self._sample.broken_by(showing.outcomes))
        harm = f"fails on {broken} that the original ran" if broken else "breaks none that worked"
        marks = self._marks[showing]
        return [
            f"ran on {counted(tried, 'input')} through the edit, and {harm}",
            *(words for mark, words in _DOUBTS.items() if marks.get(mark)),
            *(f"breaks the assertion `{shortened(one.expression, 80)}`" for one in showing.broken_assertions[:2]),
        ]
