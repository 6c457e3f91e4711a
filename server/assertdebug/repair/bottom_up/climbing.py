"""Mends the tree's nodes leaves first, and offers what comes of it as one small edit of the user's own code."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.decompose.cuts import Uncuttable
from assertdebug.decompose.parts import Excerpt
from assertdebug.present.wording import listed
from assertdebug.repair.bottom_up.node_cases import expected, own_cases, recorded
from assertdebug.repair.bottom_up.tree import Node
from assertdebug.repair.model.briefing import Briefing
from assertdebug.run import Run
from assertdebug.source.edits import minimal_change
from assertdebug.source.targets import relocate
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Fix, TreeNode
from assertdebug.values.text import FileChange, SourceText
from assertdebug.values.verdict import Patch
from assertdebug.verify.gate import Gate, rejection
from assertdebug.verify.judge import Depth, verify
from assertdebug.verify.rivals import Rival

ROUNDS_A_NODE = 3
_SHARE_OF_A_NODE = 0.5
_SHARE_OF_FINDING_TESTS = 0.4
_FIXES_TRIED_A_NODE = 3
_MAX_EDITS_TO_PRUNE = 8

Mender = Callable[[Run, Target, Baseline, bool], Awaitable[Sequence[Fix]]]
"""Fixes of one node, best first. The last argument says whether a model may be asked."""


@dataclass(frozen=True)
class Visit:
    """A node under the edits made so far. `run` has its text, which for a part is in memory only."""

    run: Run
    node: Node
    target: Target
    caller: Target
    excerpt: Excerpt | None = None


@dataclass(frozen=True)
class _Step:
    """`alternatives` are other edits of the node that passed its cases."""

    node: Node
    candidate: Candidate
    changes: Patch
    rests_on_model: bool
    alternatives: tuple[tuple[Candidate, Patch], ...]


class Climb:
    """`on_tree` hears of each change of a node's state."""

    def __init__(
        self, run: Run, baseline: Baseline, root: Node, gate: Gate, mend: Mender, on_tree: Callable[[TreeNode], None]
    ) -> None:
        self._run, self._baseline, self._root, self._gate, self._mender = run, baseline, root, gate, mend
        self._on_tree, self._budget = on_tree, run.budget.share(0.9)
        self.current = Baseline.of(baseline.results.values())
        """The chosen cases, under the edits made so far."""
        self._steps: list[_Step] = []

    @property
    def _edited(self) -> dict[Path, SourceText]:
        return {change.before.path: change.after for step in self._steps for change in step.changes}

    async def rivals(self) -> list[Rival]:
        """The edit that passed the gate, if there is one, and the same with another choice at some node."""
        root = self._root
        root.state = "failing"
        self._on_tree(root.shown())
        for child in root.children:
            await self._descend(child, root)
        if self._steps and self.current.failing:
            function = self._located(root.function)
            await self.mend(Visit(self._run_on(function, 1), root, function, function), self.current.cases)
        rivals = await self._offered() if self._steps and not self.current.failing else []
        root.state = "mended" if rivals else "failing"
        if self._steps and not rivals:
            self._run.remarks.checked(f"Mended {self._mended_names()} in memory, which was not enough")
        self._on_tree(root.shown())
        return rivals

    async def _descend(self, node: Node, parent: Node) -> None:
        growth_above = self._growth(node.function)
        for child in node.children:
            await self._descend(child, node)
        if not self.current.failing or self._budget.spent:
            return
        self._run.remarks.progress(f"Checking {node.shown().name}")
        function, excerpt = self._located(node.function), None
        if part := node.part:
            first, last = part.first + growth_above, part.last + self._growth(node.function)
            try:
                excerpt = Excerpt(function, function.line + first, function.line + last, part.name)
            except Uncuttable:
                return
        target, caller = (excerpt.target, excerpt.caller) if excerpt else (function, self._located(parent.function))
        await self.check(Visit(self._run_on(target, _SHARE_OF_A_NODE), node, target, caller, excerpt))
        self._on_tree(self._root.shown())

    def _run_on(self, target: Target, share: float) -> Run:
        workspace = self._run.workspace.with_generated([*self._edited.values(), target.source])
        settings = replace(workspace.settings, model_rounds=min(workspace.settings.model_rounds, ROUNDS_A_NODE))
        expect = self._run.expect if target.qualname == self._root.function.qualname else ""
        return replace(
            self._run.aside(replace(workspace, settings=settings)), budget=self._budget.share(share), expect=expect
        )

    async def check(self, visit: Visit) -> None:
        """Finds out what the node should do, and mends it if it does not."""
        run, node, cases = visit.run, visit.node, []
        if not visit.excerpt:
            on_the_users_code = replace(run.share(_SHARE_OF_FINDING_TESTS), workspace=self._run.workspace)
            cases = await own_cases(on_the_users_code, node.function, self._baseline)
        telling = await _telling(visit, cases)
        if not telling.failing and not run.can_ask:
            node.state = "sound" if telling.cases else "unchecked"
            return
        seen = await recorded(run, visit.target, self.current)
        if not telling.failing:
            root = Briefing(self._run, self._root.function, self.current.failing[0])
            guesses = await _telling(visit, await expected(run, visit.target, visit.caller, root, seen))
            telling = telling.including(guesses.results.values())
        node.state = "failing" if telling.failing else "sound" if telling.cases else "unchecked"
        self._on_tree(self._root.shown())
        if telling.failing and not await self.mend(visit, [*telling.cases, *seen.pins]) and seen.pins:
            # A case can pass by luck while the node gives a wrong value, which a pin would then insist on.
            await self.mend(visit, telling.cases, may_ask=False)

    async def mend(self, visit: Visit, cases: Sequence[Case], may_ask: bool = True) -> bool:
        self._run.remarks.progress(f"Mending {visit.node.shown().name}")
        baseline = await _telling(visit, cases)
        fixes = await self._mender(visit.run, visit.target, baseline, may_ask) if baseline.failing else ()
        options = [(fix.candidate, _in_users_text(fix.candidate, visit.excerpt)) for fix in fixes[:_FIXES_TRIED_A_NODE]]
        for at, (candidate, changes) in enumerate(options):
            if changes and await self._does_no_harm(changes):
                by_model = candidate.origin == "model" or any(case.origin == "model" for case in cases)
                others = () if fixes[at].is_singled_out else tuple(options[at + 1 :])
                self._steps.append(_Step(visit.node, candidate, changes, by_model, others))
                visit.node.state = "mended"
                return True
        return False

    async def _does_no_harm(self, changes: Patch) -> bool:
        """A node's cases may be wrong. The chosen cases are the judge: none that passed may now fail."""
        workspace = self._run.workspace.with_generated(self._edited.values())
        verdict = await verify(workspace, self.current, changes, self._budget, Depth.CASES)
        if verdict.does_harm or any(one.gap == "time" for one in verdict.cases):
            return False
        self.current = self.current.including(one.result for one in verdict.cases if one.result and not one.gap)
        return True

    async def _offered(self) -> list[Rival]:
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
        if await self._gate.offer(candidate):
            return []
        variants = [variant for step in steps for variant in _variants(candidate, step)]
        return [Rival(one, is_a_guess=any(step.alternatives for step in steps)) for one in (candidate, *variants)]

    async def _pruned(self, changes: list[FileChange]) -> list[FileChange]:
        """Without the edits that the chosen cases do not need, such as one made for a wrong expectation."""
        edits = [(number, edit) for number, change in enumerate(changes) for edit in change.edits]
        if len(self._steps) > 1 and len(edits) <= _MAX_EDITS_TO_PRUNE:
            run, wanted = self._run, {result.case for result in self._baseline.failing}
            for number, edit in edits:
                fewer = list(changes)
                fewer[number] = replace(changes[number], edits=tuple(e for e in changes[number].edits if e != edit))
                verdict = await verify(run.workspace, self._baseline, tuple(fewer), run.budget, Depth.FIRST_FAILURE)
                if rejection(verdict, wanted) is None:
                    changes = fewer
        return [change for change in changes if change.edits]

    def _mended_names(self) -> str:
        mended = (step.node for step in self._steps if step.node.state == "mended")
        return listed([node.shown().name.partition(",")[0] for node in dict.fromkeys(mended)])

    def _located(self, function: Target) -> Target:
        return relocate(function, self._edited.get(function.path, function.source))

    def _growth(self, function: Target) -> int:
        """Parts are mended from the top down, so all that a function has gained is above the next part, or in it."""
        current = self._located(function)
        return (current.last_line - current.line) - (function.last_line - function.line)


async def _telling(visit: Visit, cases: Sequence[Case]) -> Baseline:
    """Of those cases that say something about the node."""
    results = await visit.run.workspace.run(cases, visit.run.budget, visit.target)
    return Baseline.of(
        one for one in results if one.reached and one.status != "skipped" and not _is_broken(one, visit.target)
    )


def _in_users_text(candidate: Candidate, excerpt: Excerpt | None) -> Patch:
    changes = []
    for change in candidate.changes:
        if excerpt and change.before.path == excerpt.target.path:
            if (source := excerpt.put_back(change.after)) is None:
                return ()
            change = minimal_change(excerpt.function.source, source.text)
        changes.append(change)
    return tuple(changes)


def _variants(whole: Candidate, step: _Step) -> Iterator[Candidate]:
    """The whole edit with each alternative in place of the step, where no later step has touched that function."""
    function = step.node.function
    for other, changes in step.alternatives:
        if {change.before.path for change in (*changes, *step.changes)} != {function.path} or not changes:
            continue
        taken, instead = (relocate(function, patch[0].after).text for patch in (step.changes, changes))
        swapped = tuple(
            minimal_change(change.before, change.after.text.replace(taken, instead, 1))
            if change.before.path == function.path
            else change
            for change in whole.changes
        )
        title = f"{whole.title}: {other.title[0].lower()}{other.title[1:]}"
        yield replace(whole, title=title, changes=swapped, cost=whole.cost - step.candidate.cost + other.cost)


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
