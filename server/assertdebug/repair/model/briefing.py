"""What a prompt says of one version of the function and of its failure."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from assertdebug.llm.model import estimate_tokens
from assertdebug.repair.model.failure_text import failure_texts
from assertdebug.run import Run
from assertdebug.source.context import Context
from assertdebug.source.targets import all_targets
from assertdebug.trace.findings import describe_failure
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Block, Target
from assertdebug.values.conversation import Variable
from assertdebug.values.report import Finding
from assertdebug.values.text import SourceText

# Even a model with a large window costs by the token.
MAX_CONTEXT_TOKENS = 2000


@dataclass(frozen=True)
class Briefing:
    """`target` is the user's function, or the model's latest attempt at it. `result` is how a case failed on it."""

    run: Run
    target: Target
    result: CaseResult | None = None
    earlier: tuple[Case, ...] = ()
    """The cases that must run first for it to fail."""

    @cached_property
    def finding(self) -> Finding | None:
        return describe_failure(self.target, self.result) if self.result and self.result.failure else None

    @cached_property
    def context(self) -> Context:
        steps = self.finding.trace.steps if self.finding and self.finding.trace else ()
        called = dict.fromkeys(call.definition for step in steps for call in step.callees)
        workspace = self.run.workspace
        own = [place for place in called if self.read(place.path)]
        return Context(self.target, workspace.project_of(self.target.path), workspace.texts, own)

    @property
    def editable(self) -> list[Target]:
        """The other functions of the file that the model is shown whole: the fault may be in one of them."""
        shown = {line for found in self.context.definitions if found.path == self.target.path for line in found.shown}
        return [function for function in all_targets(self.target.source) if function.line in shown]

    @property
    def code_tokens(self) -> int:
        """Room for the function to be written again, somewhat longer."""
        return 150 + estimate_tokens(self.target.text)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {
            "name": self.target.name,
            "expect": self.run.expect.strip(),
            "context": [text for text in self.context.versions() if estimate_tokens(text) <= MAX_CONTEXT_TOKENS],
            "code": self.target.text.replace("\r\n", "\n").rstrip(),
            "failure": [self.without_root(text) for text in self._failure_texts()],
        }

    async def recorded(self, blocks: tuple[Block, ...] | None = None) -> "Briefing":
        """With a trace, from a guarded run of the same case."""
        if self.result is None:
            return self
        case, target = self.result.case, self.target
        cases = (*self.earlier, case)
        results = await self.run.workspace.with_generated([target.source]).run(cases, self.run.budget, target, blocks)
        return replace(self, result=next((one for one in results if one.case == case and one.failure), self.result))

    def without_root(self, text: str) -> str:
        return text.replace(f"{self.run.workspace.project.root}{os.sep}", "")

    def read(self, path: Path) -> SourceText | None:
        """One of the project's own files, as this attempt has it."""
        return self.target.source if path == self.target.path else self.run.workspace.own_source(path)

    def _failure_texts(self) -> list[str]:
        if self.result is None or self.result.failure is None or self.finding is None:
            return []
        failure = replace(self.result.failure, expected=self.finding.expected, actual=self.finding.actual)
        return failure_texts(self.result.case, failure, self.finding.call, self.read)
