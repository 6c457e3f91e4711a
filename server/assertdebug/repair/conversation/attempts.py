"""Turns what a model wrote into a candidate, has it judged, and says what it did when run."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from assertdebug.llm.replacements import patch_from
from assertdebug.llm.replies import code_blocks
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.present.listings import clipped
from assertdebug.repair.conversation.files import Files
from assertdebug.repair.conversation.opening import failure_text
from assertdebug.repair.conversation.reading import Said
from assertdebug.repair.model.rounds import candidate_of
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Fix
from assertdebug.values.text import FileChange
from assertdebug.values.verdict import Patch
from assertdebug.verify.edits_of_tests import verify_edit_of_tests
from assertdebug.verify.gate import Gate, Rejection

_LINES_OF_A_BROKEN_TEST = 30


class Attempts:
    """`of_tests` are the edits of a test that passed. The gate keeps the others."""

    def __init__(self, run: Run, files: Files, baseline: Baseline, gate: Gate) -> None:
        self._run, self._files, self._baseline, self._gate = run, files, baseline, gate
        self.rejected: list[Candidate] = []
        self.of_tests: list[Fix] = []
        self.count = 0

    def patch_in(self, said: Said, function: Target) -> Patch | None:
        """Of its blocks, or else of a function that it wrote whole. Raises UnusableCode."""
        if said.is_cut:
            raise UnusableCode("A block has no ======= or no >>>>>>> REPLACE.")
        if said.replacements:
            return patch_from(said.replacements, partial(self._files.named, may_be_new=True))
        code = "\n".join(code_blocks(said.rest))
        seen = filter(None, map(self._files.at, dict.fromkeys([function.path, *sorted(self._files.seen)])))
        functions = [one for source in seen for one in all_targets(source) if f"def {one.name}(" in code]
        functions = [one for one in functions if one == function or one.name != function.name]
        functions = [one for one in functions if not one.name.startswith("test")]
        if len({one.path for one in functions}) > 1:
            raise UnusableCode("The reply has functions of several files. Use SEARCH and REPLACE blocks.")
        return (edit_from_reply(functions[0], said.rest, functions[1:]),) if functions else None

    def was_rejected(self, patch: Patch) -> bool:
        return any(is_the_same(patch, one.changes) for one in self.rejected)

    async def judge(self, patch: Patch, title: str) -> Rejection | None:
        self.count += 1
        candidate = candidate_of(patch, self.count, title)
        self._run.remarks.progress("Running the model's fix")
        if self._gate.vetting.edits_a_test(candidate):
            candidate = replace(candidate, title=f"Edit the test: {candidate.title}", edits_a_test=True)
            judged = await verify_edit_of_tests(self._run, self._baseline, candidate)
            self.of_tests += [judged] if isinstance(judged, Fix) else []
            rejection = None if isinstance(judged, Fix) else judged
        else:
            rejection = await self._gate.offer(candidate) or await self._gate.confirm(candidate)
        self.rejected += [candidate] * bool(rejection)
        return rejection

    def account_of(self, rejection: Rejection) -> str:
        result, files = rejection.failure, self._files
        if result is None or result.failure is None:
            return files.unrooted(clipped(rejection.reason, 600))
        failed_before = any(one.case == result.case for one in self._baseline.failing)
        is_known = failed_before and result.case == self._baseline.failing[0].case
        # Its frames have the numbers of the edited text, so only the test's can be quoted.
        edited = {change.before.path for one in self.rejected[-1:] for change in one.changes}
        frames = tuple(frame for frame in result.failure.frames if frame.path not in edited)
        shown = replace(result, failure=replace(result.failure, frames=frames))
        opening = "It does not mend every failure." if failed_before else "It breaks a test that passed."
        last = result.failure.frames[-1:] if result.failure.kind == "exception" else ()
        raised = "".join(f"\nThat was raised in {frame.function}." for frame in last)
        return f"{opening} {failure_text(files, shown, 0 if is_known else _LINES_OF_A_BROKEN_TEST)}{raised}"


def is_the_same(one: Patch, other: Patch) -> bool:
    """Whatever their layout."""

    def meaning(patch: Sequence[FileChange]) -> dict[object, str]:
        return {change.before.path: ast.dump(parse(change.after)) for change in patch}

    return meaning(one) == meaning(other)
