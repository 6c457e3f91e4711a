"""What a front end asks of the engine, and how it hears back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.llm.model import Model
from assertdebug.values.cases import Case
from assertdebug.values.report import Question, Report
from assertdebug.values.settings import Settings, Strategy
from assertdebug.values.text import SourceText
from assertdebug.workspace.workspace import TextOrigin


@dataclass(frozen=True)
class Request:
    source: SourceText
    where: str | int
    """A dotted name, or a line in the function."""
    origin: TextOrigin = field(default="user", kw_only=True)
    settings: Settings = field(default_factory=Settings)
    strategy: Strategy = field(default_factory=Strategy)
    model: Model | None = None
    workspace: Path | None = None
    """The project's root is not sought above this folder."""
    buffers: tuple[SourceText, ...] = ()
    """Other files' unsaved text."""
    tests: tuple[str, ...] = ()
    """pytest arguments that replace the search for tests."""
    examples: tuple[Case, ...] = ()
    discover: bool = True
    """False runs only `examples`."""
    known_cases: tuple[Case, ...] = ()
    """`Report.cases` of an earlier run. They run first, and replace the search for tests while one of them fails."""
    focus: tuple[Case, ...] = ()
    """The failing cases of the test that the user started from. They run first, and are the ones shown."""
    seconds_spent: float = 0.0
    """How much of the budget went on finding the function."""
    expect: str = ""
    dismissed: frozenset[str] = frozenset()
    """Expressions of assertions, and ids of generated cases, that the user has dismissed."""
    answer: Callable[[Question], Awaitable[str | None]] | None = None
    """Answers a question during the run with an expression, or declines. Without it, the report asks."""


class Listener:
    """Hears of a run as it goes. Front ends override what they show."""

    def progress(self, message: str) -> None:
        """What the engine is doing now."""

    def report(self, report: Report) -> None:
        """All that is known so far; called whenever a finding or a fix arrives."""
