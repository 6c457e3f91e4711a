"""What a prompt says of one version of the function and of its failure."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assertdebug.engine.session import Session
from assertdebug.llm.asker import Variable, estimate_tokens
from assertdebug.propose.failure_text import failure_texts
from assertdebug.source.context import Context
from assertdebug.source.files import read_source
from assertdebug.source.targets import all_targets
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText

# Even a model with a large window costs by the token.
MAX_CONTEXT_TOKENS = 2000
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Briefing:
    """`target` is the user's function, or the model's latest attempt at it. `result` is how a case failed on it."""

    session: Session
    target: Target
    result: CaseResult | None = None

    @cached_property
    def context(self) -> Context:
        steps = self.result.trace.steps if self.result and self.result.trace else ()
        called = dict.fromkeys(call.definition for step in steps for call in step.callees)
        own = [place for place in called if self.read(place.path)]
        return Context(self.target, self.session.project, self.session.request.buffers, own)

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
            "expect": self.session.request.expect.strip(),
            "context": [text for text in self.context.versions() if estimate_tokens(text) <= MAX_CONTEXT_TOKENS],
            "code": self.target.text.replace("\r\n", "\n").rstrip(),
            "failure": [self.without_root(text) for text in self._failure_texts()],
        }

    def without_root(self, text: str) -> str:
        return text.replace(f"{self.session.project.root}{os.sep}", "")

    def read(self, path: Path) -> SourceText | None:
        """One of the project's own files, as this attempt has it."""
        for source in (self.target.source, *self.session.request.buffers):
            if source.path == path:
                return source
        if not path.is_relative_to(self.session.project.root) or _LIBRARY_FOLDERS & set(path.parts):
            return None
        try:
            return read_source(path)
        except RunError:
            return None

    def _failure_texts(self) -> list[str]:
        if self.result is None or self.result.failure is None:
            return []
        trace = self.result.trace
        call = trace.calls[0].text if trace and trace.calls else ""
        return failure_texts(self.result.case, self.result.failure, call, self.read)
