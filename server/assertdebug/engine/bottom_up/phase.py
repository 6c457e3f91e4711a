"""Mends the tree's nodes leaves first, and offers what comes of it as one small edit of the user's own code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.decompose.cuts import Uncuttable
from assertdebug.decompose.parts import Excerpt
from assertdebug.engine.bottom_up.node_cases import expected, own_cases, recorded
from assertdebug.engine.bottom_up.tree import Node, grow_tree
from assertdebug.engine.bottom_up.visits import fixes_for, visit
from assertdebug.engine.gate import offer, verify
from assertdebug.engine.model.asking import can_ask
from assertdebug.engine.session import Session
from assertdebug.present.wording import listed
from assertdebug.source.edits import minimal_change
from assertdebug.source.targets import relocate
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.values.text import FileChange, SourceText

_SHARE_OF_A_NODE = 0.5
_SHARE_OF_FINDING_TESTS = 0.4
_FIXES_TRIED_A_NODE = 3
_MAX_EDITS_TO_PRUNE = 8


async def mend_bottom_up(session: Session, budget: Budget) -> None:
    """Publishes the tree as it goes. A function with no callees and no parts has none, and is left alone."""
    if not session.request.strategy.hierarchy or not session.failing or budget.spent:
        return
    # Only a model can say what a part should give; a real callee may have tests of its own.
    root = await grow_tree(session, with_parts=can_ask(session, budget))
    if root.children:
        await _Climb(session, root, budget.share(0.9)).run()


@dataclass(frozen=True)
class _Step:
    node: Node
    candidate: Candidate
    changes: tuple[FileChange, ...]
    rests_on_model: bool


class _Climb:
    def __init__(self, session: Session, root: Node, budget: Budget) -> None:
        self._session, self._root, self._budget = session, root, budget
        self._results = list(session.results.values())
        """The chosen cases, under the edits made so far."""
        self._steps: list[_Step] = []

    @property
    def _edited(self) -> dict[Path, SourceText]:
        return {change.before.path: change.after for step in self._steps for change in step.changes}

    @property
    def _failing(self) -> list[CaseResult]:
        return [result for result in self._results if result.status == "failed"]

    async def run(self) -> None:
        session, root = self._session, self._root
        root.state = "failing"
        session.update(tree=root.shown())
        for child in root.children:
            await self._visit(child, root)
        if self._steps and self._failing:
            await self._mend(root, self._current(root.function), None, list(session.results), self._budget)
        is_mended = bool(self._steps) and not self._failing and await self._offer()
        root.state = "mended" if is_mended else "failing"
        if self._steps and not is_mended:
            session.note_checked(f"Mended {self._mended_names()} in memory, which was not enough")
        session.update(tree=root.shown())

    async def _visit(self, node: Node, parent: Node) -> None:
        growth_above = self._growth(node.function)
        for child in node.children:
            await self._visit(child, node)
        if not self._failing or self._budget.spent:
            return
        self._session.progress(f"Checking {node.shown().name}")
        function, excerpt = self._current(node.function), None
        if part := node.part:
            first, last = part.first + growth_above, part.last + self._growth(node.function)
            try:
                excerpt = Excerpt(function, function.line + first, function.line + last, part.name)
            except Uncuttable:
                return
        target = excerpt.target if excerpt else function
        budget = self._budget.share(_SHARE_OF_A_NODE)
        if self._session.request.strategy.node_cases:
            caller = excerpt.caller if excerpt else self._current(parent.function)
            await self._check(node, target, caller, excerpt, budget)
        else:
            await self._mend(node, target, excerpt, list(self._session.results), budget)
        self._session.update(tree=self._root.shown())

    async def _check(self, node: Node, target: Target, caller: Target, excerpt: Excerpt | None, budget: Budget) -> None:
        session, edited = self._session, list(self._edited.values())
        cases = [] if excerpt else await own_cases(session, node.function, budget.share(_SHARE_OF_FINDING_TESTS))
        failed, cases = await self._run_on(target, cases, budget)
        if not failed and not can_ask(session, budget):
            node.state = "sound" if cases else "unchecked"
            return
        seen = await recorded(session, target, edited, self._results, budget)
        if not failed:
            guesses = await expected(session, target, caller, self._failing[0], seen, budget)
            failed, guesses = await self._run_on(target, guesses, budget)
            cases += guesses
        node.state = "failing" if failed else "sound" if cases else "unchecked"
        session.update(tree=self._root.shown())
        if failed and not await self._mend(node, target, excerpt, [*cases, *seen.pins], budget) and seen.pins:
            # A case can pass by luck while the node gives a wrong value, which a pin would then insist on.
            await self._mend(node, target, excerpt, cases, budget, ask=False)

    async def _run_on(self, target: Target, cases: Sequence[Case], budget: Budget) -> tuple[bool, list[Case]]:
        """Whether any case fails, and those that say something about the node."""
        results: list[CaseResult] = []

        async def run(child: Session) -> None:
            results.extend(await child.runner.run(cases, child.budget, child.target))

        if cases:
            await visit(self._session, target, list(self._edited.values()), budget, run)
        telling = [result for result in results if result.reached and not _is_broken(result, target)]
        return any(result.status == "failed" for result in telling), [result.case for result in telling]

    async def _mend(
        self, node: Node, target: Target, excerpt: Excerpt | None, cases: list[Case], budget: Budget, ask: bool = True
    ) -> bool:
        session = self._session
        session.progress(f"Mending {node.shown().name}")
        candidates = await fixes_for(session, target, list(self._edited.values()), cases, budget, ask)
        for candidate in candidates[:_FIXES_TRIED_A_NODE]:
            changes = self._in_users_text(candidate, excerpt)
            if changes and await self._does_no_harm(changes):
                by_model = candidate.origin == "model" or any(case.origin == "model" for case in cases)
                self._steps.append(_Step(node, candidate, changes, by_model))
                node.state = "mended"
                return True
        return False

    def _in_users_text(self, candidate: Candidate, excerpt: Excerpt | None) -> tuple[FileChange, ...]:
        changes = []
        for change in candidate.changes:
            if excerpt and change.before.path == excerpt.target.path:
                if (source := excerpt.put_back(change.after)) is None:
                    return ()
                change = minimal_change(excerpt.function.source, source.text)
            changes.append(change)
        return tuple(changes)

    async def _does_no_harm(self, changes: Sequence[FileChange]) -> bool:
        """A node's cases may be wrong. The chosen cases are the judge: none that passed may now fail."""
        sources = self._edited | {change.before.path: change.after for change in changes}
        cases = [result.case for result in self._results]
        results = await self._session.runner.with_generated(sources.values()).run(cases, self._budget)
        passed = {result.case for result in results if result.status == "passed"}
        if len(results) < len(cases) or any(one.status == "passed" and one.case not in passed for one in self._results):
            return False
        self._results = results
        return True

    async def _offer(self) -> bool:
        originals = {change.before.path: change.before for step in self._steps[::-1] for change in step.changes}
        changes = [minimal_change(originals[path], source.text) for path, source in self._edited.items()]
        changes = await self._pruned(changes)
        for step in self._steps:
            if not _survives(step, changes):
                step.node.state = "unchecked"
        steps = [step for step in self._steps if step.node.state == "mended"] or self._steps
        candidate = Candidate(
            f"Mend {self._mended_names() or self._root.name}",
            "model" if any(step.rests_on_model for step in steps) else "search",
            tuple(changes),
            sum(step.candidate.cost for step in steps),
            max(step.candidate.attempt for step in steps),
        )
        return (await offer(self._session, candidate)).verified

    async def _pruned(self, changes: list[FileChange]) -> list[FileChange]:
        """Without the edits that the chosen cases do not need, such as one made for a wrong expectation."""
        edits = [(number, edit) for number, change in enumerate(changes) for edit in change.edits]
        if len(self._steps) > 1 and len(edits) <= _MAX_EDITS_TO_PRUNE:
            for number, edit in edits:
                fewer = list(changes)
                fewer[number] = replace(changes[number], edits=tuple(e for e in changes[number].edits if e != edit))
                if (await verify(self._session, Candidate("", "search", tuple(fewer)))).verified:
                    changes = fewer
        return [change for change in changes if change.edits]

    def _mended_names(self) -> str:
        mended = (step.node for step in self._steps if step.node.state == "mended")
        return listed([node.shown().name.partition(",")[0] for node in dict.fromkeys(mended)])

    def _current(self, function: Target) -> Target:
        return relocate(function, self._edited.get(function.path, function.source))

    def _growth(self, function: Target) -> int:
        """Parts are mended from the top down, so all that a function has gained is above the next part, or in it."""
        current = self._current(function)
        return (current.last_line - current.line) - (function.last_line - function.line)


def _is_broken(result: CaseResult, target: Target) -> bool:
    """Whether a model's assertion raised by itself, as one that names an unknown variable does."""
    failure = result.failure
    if result.case.origin != "model" or failure is None or failure.kind != "exception":
        return False
    return not any(target.holds(frame.path, frame.line) for frame in failure.frames)


def _survives(step: _Step, final: Sequence[FileChange]) -> bool:
    def touched(changes: Sequence[FileChange]) -> set[str]:
        return {line for change in changes for line in set(change.before.lines) ^ set(change.after.lines)}

    return not touched(step.changes) or bool(touched(step.changes) & touched(final))
