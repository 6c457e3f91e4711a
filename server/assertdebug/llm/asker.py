"""One run's use of a model: each prompt is redacted, fitted to the window, budgeted and counted."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.llm.model import (
    LARGE_WINDOW,
    REASONING_TOKENS,
    ContextOverflow,
    Model,
    ModelError,
    Reply,
    Tool,
    ToolsRefused,
    UnusableReply,
    calls_text,
    estimate_tokens,
    tokens_in,
)
from assertdebug.llm.redaction import Redactor
from assertdebug.llm.replies import without_reasoning
from assertdebug.llm.templates import is_overridden, render
from assertdebug.values.conversation import Message, Turn, Variable
from assertdebug.values.report import Usage
from assertdebug.values.settings import Budget

ATTEMPTS = 4


@dataclass(frozen=True)
class Prompt:
    """The template is the first message, and the `turns` follow it.

    A model with no native tool calls gets the variables `without_tools` in place of the `tools`.
    """

    template: str
    variables: Mapping[str, Variable]
    turns: Sequence[Turn] = ()
    tools: Sequence[Tool] = ()
    without_tools: Mapping[str, Variable] = field(default_factory=dict)


class Asker:
    """`failure` is set once the model has failed in a way that no other question would mend."""

    def __init__(
        self, model: Model, prompts: Path | None = None, source: str = "", variables: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.usage = Usage()
        self.failure: ModelError | None = None
        self.window = model.context_window
        self._model = model
        self._prompts = prompts
        self._redactor = Redactor(source)
        self._redactor.learn_variables(variables)
        self._reasoning_tokens = 0
        self._has_tools = True

    def will_edit(self, source: str) -> None:
        """Replies may then hold the secrets of this text too."""
        self._redactor.add_source(source)

    def can_ask(self, budget: Budget) -> bool:
        return self.failure is None and not budget.spent and self.usage.calls < budget.model_calls

    def is_overridden(self, *templates: str) -> bool:
        return any(is_overridden(name, self._prompts) for name in templates)

    async def ask(
        self, prompt: Prompt, budget: Budget, max_tokens: int, is_whole: Callable[[str], bool] = bool
    ) -> Message:
        """The reply without its reasoning. Raises ModelError.

        A reply that was cut short is asked for once more, with more room, unless `is_whole` accepts it.
        """
        try:
            return _rewritten(await self._answer(prompt, budget, max_tokens, is_whole), self._redactor.restore)
        except (UnusableReply, ContextOverflow):
            raise
        except ModelError as error:
            # A model that was too slow for one phase's share of the time may still answer in the next.
            self.failure = None if budget.spent else error
            raise

    async def _answer(
        self, prompt: Prompt, budget: Budget, max_tokens: int, is_whole: Callable[[str], bool]
    ) -> Message:
        problem: ModelError = UnusableReply("The budget ran out before the model answered. Raise the budget.")
        repeated = False
        for _ in range(ATTEMPTS):
            if not self.can_ask(budget):
                break
            if not self._has_tools or self.window < LARGE_WINDOW:
                prompt = replace(prompt, variables={**prompt.variables, **prompt.without_tools}, tools=())
            messages = self._fitted(prompt, self.window - min(max_tokens, self.window // 2))
            size = tokens_in(messages, prompt.tools)
            limit = min(max_tokens + self._reasoning_tokens, self.window - size)
            try:
                reply = await self._complete(messages, limit, budget, prompt.tools)
            except ToolsRefused as refusal:
                problem, self._has_tools = refusal, False
                continue
            except ContextOverflow as overflow:
                problem, named = overflow, overflow.window or self.window
                self.window = named if named < self.window else (size + limit) * 2 // 3
                continue
            text = without_reasoning(reply.text)
            if (reply.tool_calls and not reply.truncated) or (text and (not reply.truncated or is_whole(text))):
                return Message("assistant", text, () if reply.truncated else reply.tool_calls)
            state = "was cut short" if reply.truncated else "was empty"
            problem = UnusableReply(f"The model's reply {state}. Try another model, or a larger context window.")
            if repeated:
                break
            repeated = True
            # Where little of the room went to the text, reasoning took the rest.
            if reply.truncated and estimate_tokens(text) < limit // 2:
                self._reasoning_tokens = REASONING_TOKENS
            if reply.truncated and text:
                max_tokens *= 2
        raise problem

    def _fitted(self, prompt: Prompt, room: int) -> list[Message]:
        """The largest part is shortened first. Of the turns, the oldest go first, and the last never."""
        variables, turns = prompt.variables.items(), list(prompt.turns)
        versions = {name: [value] if isinstance(value, str) else [*value] or [""] for name, value in variables}
        self._redactor.learn([*(texts[0] for texts in versions.values()), *(one.content for t in turns for one in t)])
        while True:
            opening = render(prompt.template, {name: texts[0] for name, texts in versions.items()}, self._prompts)
            messages = [
                _rewritten(one, self._sendable) for turn in ((Message("user", opening),), *turns) for one in turn
            ]
            if tokens_in(messages, prompt.tools) <= room:
                return messages
            reducible = (texts for texts in versions.values() if len(texts) > 1)
            largest = max(reducible, key=lambda texts: len(texts[0]), default=None)
            if len(turns) > 1 and (largest is None or tokens_in(turns[0]) > estimate_tokens(largest[0])):
                del turns[0]
            elif largest:
                del largest[0]
            else:
                raise ContextOverflow()

    def _sendable(self, text: str) -> str:
        """A lone surrogate in a recorded value cannot be sent."""
        return self._redactor.redact(text).encode("utf-8", "backslashreplace").decode()

    async def _complete(self, messages: list[Message], limit: int, budget: Budget, tools: Sequence[Tool]) -> Reply:
        try:
            reply = await self._model.complete(messages, limit, budget.remaining, tools)
        except UnusableReply:
            self._count(tokens_in(messages, tools), Reply(""))
            raise
        self._count(tokens_in(messages, tools), reply)
        return reply

    def _count(self, sent: int, reply: Reply) -> None:
        self.usage += Usage(
            1,
            reply.prompt_tokens or sent,
            reply.completion_tokens or estimate_tokens(reply.text + calls_text(reply.tool_calls)),
            reply.prompt_tokens is None or reply.completion_tokens is None,
        )


def _rewritten(message: Message, change: Callable[[str], str]) -> Message:
    calls = tuple(replace(call, arguments=_in_arguments(call.arguments, change)) for call in message.tool_calls)
    return replace(message, content=change(message.content), tool_calls=calls)


def _in_arguments(arguments: str, change: Callable[[str], str]) -> str:
    """JSON would escape a secret's quotes and backslashes. What is no JSON object becomes an empty one."""
    try:
        return json.dumps({name: change(str(value)) for name, value in json.loads(arguments).items()})
    except (ValueError, AttributeError):
        return "{}"
