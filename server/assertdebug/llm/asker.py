"""One run's use of a model: each prompt is redacted, fitted to the window, budgeted and counted."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from assertdebug.llm.model import ContextOverflow, Message, Model, ModelError, Reply, UnusableReply
from assertdebug.llm.redaction import Redactor
from assertdebug.llm.replies import without_reasoning
from assertdebug.llm.templates import render
from assertdebug.values.report import Usage
from assertdebug.values.settings import Budget

Variable = str | Sequence[str]
"""A text, or versions of it from the fullest to the shortest."""

ATTEMPTS = 4
REASONING_TOKENS = 8000
# Code and values take more tokens than prose does.
CHARACTERS_PER_TOKEN = 3


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode("utf-8", "replace")) / CHARACTERS_PER_TOKEN)


class Asker:
    """`failure` is set once the model has failed in a way that no other question would mend."""

    def __init__(self, model: Model, prompts: Path | None = None, source: str = "") -> None:
        self.usage = Usage()
        self.failure: ModelError | None = None
        self._model = model
        self._prompts = prompts
        self._redactor = Redactor(source)
        self._window = model.context_window
        self._reasoning_tokens = 0

    def will_edit(self, source: str) -> None:
        """Replies may then hold the secrets of this text too."""
        self._redactor.add_source(source)

    def can_ask(self, budget: Budget) -> bool:
        return self.failure is None and not budget.spent and self.usage.calls < budget.model_calls

    async def ask(
        self,
        template: str,
        variables: Mapping[str, Variable],
        budget: Budget,
        max_tokens: int,
        is_whole: Callable[[str], bool] = bool,
    ) -> str:
        """The reply without its reasoning. Raises ModelError.

        A reply that was cut short is asked for once more, with more room, unless `is_whole` accepts it.
        """
        try:
            return self._redactor.restore(await self._answer(template, variables, budget, max_tokens, is_whole))
        except (UnusableReply, ContextOverflow):
            raise
        except ModelError as error:
            # A model that was too slow for one phase's share of the time may still answer in the next.
            self.failure = None if budget.spent else error
            raise

    async def _answer(
        self,
        template: str,
        variables: Mapping[str, Variable],
        budget: Budget,
        max_tokens: int,
        is_whole: Callable[[str], bool],
    ) -> str:
        problem: ModelError = UnusableReply("The budget ran out before the model answered. Raise the budget.")
        repeated = False
        for _ in range(ATTEMPTS):
            if not self.can_ask(budget):
                break
            prompt = self._fitted(template, variables, self._window - min(max_tokens, self._window // 2))
            limit = min(max_tokens + self._reasoning_tokens, self._window - estimate_tokens(prompt))
            try:
                reply = await self._complete(prompt, limit, budget)
            except ContextOverflow as overflow:
                problem, named = overflow, overflow.window or self._window
                self._window = named if named < self._window else (estimate_tokens(prompt) + limit) * 2 // 3
                continue
            text = without_reasoning(reply.text)
            if text and (not reply.truncated or is_whole(text)):
                return text
            state = "was cut short" if reply.truncated else "was empty"
            problem = UnusableReply(f"The model's reply {state}. Try another model, or a larger context window.")
            if repeated:
                break
            repeated = True
            if reply.truncated and text:
                max_tokens *= 2
            elif reply.truncated:
                self._reasoning_tokens = REASONING_TOKENS
        raise problem

    def _fitted(self, template: str, variables: Mapping[str, Variable], room: int) -> str:
        versions = {name: [value] if isinstance(value, str) else [*value] or [""] for name, value in variables.items()}
        self._redactor.learn(texts[0] for texts in versions.values())
        while True:
            chosen = {name: texts[0] for name, texts in versions.items()}
            prompt = self._redactor.redact(render(template, chosen, self._prompts))
            if estimate_tokens(prompt) <= room:
                # A lone surrogate in a recorded value cannot be sent.
                return prompt.encode("utf-8", "backslashreplace").decode()
            reducible = [texts for texts in versions.values() if len(texts) > 1]
            if not reducible:
                raise ContextOverflow()
            del max(reducible, key=lambda texts: len(texts[0]))[0]

    async def _complete(self, prompt: str, limit: int, budget: Budget) -> Reply:
        try:
            reply = await self._model.complete([Message("user", prompt)], limit, budget.remaining)
        except UnusableReply:
            self._count(prompt, Reply(""))
            raise
        self._count(prompt, reply)
        return reply

    def _count(self, prompt: str, reply: Reply) -> None:
        self.usage += Usage(
            1,
            reply.prompt_tokens or estimate_tokens(prompt),
            reply.completion_tokens or estimate_tokens(reply.text),
            reply.prompt_tokens is None or reply.completion_tokens is None,
        )
