"""What every stage of a run is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from assertdebug.llm.asker import Asker, Prompt
from assertdebug.llm.model import LARGE_WINDOW, ModelError
from assertdebug.values.conversation import FollowUp, Message, Variable
from assertdebug.values.settings import Budget
from assertdebug.values.text import Location
from assertdebug.workspace.workspace import Workspace


class Remarks:
    """Takes what a stage has to say beside its result. Nothing can be read back. This one drops it all."""

    def progress(self, message: str) -> None:
        """What the stage is doing now."""

    def failed(self, place: Location | None, message: str) -> None:
        """The first failure that it has seen."""

    def checked(self, message: str) -> None:
        """What it has tried."""

    def warn(self, message: str) -> None:
        """What limits the run."""


@dataclass(frozen=True)
class Run:
    """`expect` is the user's sentence on what the function should do. The rest is as in the request."""

    workspace: Workspace
    budget: Budget
    remarks: Remarks = field(default_factory=Remarks)
    asker: Asker | None = None
    expect: str = ""
    dismissed: frozenset[str] = frozenset()
    follow_up: FollowUp | None = None

    def share(self, fraction: float, at_most: float = float("inf")) -> "Run":
        """With a fraction of the time that is left."""
        return replace(self, budget=self.budget.share(fraction, at_most))

    def aside(self, workspace: Workspace) -> "Run":
        """For work on code that the user never sees, and so hears nothing about."""
        return replace(self, workspace=workspace, remarks=Remarks())

    @property
    def can_ask(self) -> bool:
        """False when no model is chosen, when it has failed for good, or when the budget is spent."""
        return self.asker is not None and self.asker.can_ask(self.budget)

    @property
    def has_a_large_model(self) -> bool:
        return self.asker is not None and self.asker.window >= LARGE_WINDOW

    async def ask(
        self, template: str, max_tokens: int = 600, is_whole: Callable[[str], bool] = bool, /, **variables: Variable
    ) -> str | None:
        """The model's reply to prompts/`template`.md."""
        reply = await self.say(Prompt(template, variables), max_tokens, is_whole)
        return reply.content if reply else None

    async def say(self, prompt: Prompt, max_tokens: int, is_whole: Callable[[str], bool] = bool) -> Message | None:
        """The model's failure is a warning, and the run goes on without it."""
        if self.asker is None or not self.can_ask:
            return None
        try:
            return await self.asker.ask(prompt, self.budget, max_tokens, is_whole)
        except ModelError as error:
            self.remarks.warn(str(error))
            return None
