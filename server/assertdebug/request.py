"""What a front end asks of `api`, and how it hears back."""

from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.llm.model import Model
from assertdebug.values.cases import Case
from assertdebug.values.report import Report
from assertdebug.values.settings import Settings
from assertdebug.values.text import SourceText, TextOrigin


@dataclass(frozen=True)
class StartAtFunction:
    source: SourceText
    where: str | int
    """A dotted name, or a line in the function."""
    origin: TextOrigin = "user"


@dataclass(frozen=True)
class StartAtTest(StartAtFunction):
    """The function is a failing test, and the run finds the one to blame."""


Start = StartAtFunction | StartAtTest


@dataclass(frozen=True)
class Request:
    start: Start
    settings: Settings = field(default_factory=Settings)
    model: Model | None = None
    folder: Path | None = None
    """The project's root is not sought above this folder."""
    buffers: tuple[SourceText, ...] = ()
    """The user's unsaved text of other files."""
    tests: tuple[str, ...] = ()
    """pytest arguments that replace the search for tests."""
    examples: tuple[Case, ...] = ()
    known_cases: tuple[Case, ...] = ()
    """`Report.cases` of an earlier run. They run first, and replace the search for tests while one of them fails."""
    expect: str = ""
    dismissed: frozenset[str] = frozenset()
    """Expressions of assertions, and ids of generated cases, that the user has dismissed."""


class Listener:
    """Hears of a run as it goes. Front ends override what they show."""

    def progress(self, message: str) -> None:
        """What the run is doing now."""

    def report(self, report: Report) -> None:
        """All that is known so far; called whenever a finding or a fix arrives."""

    def has_left(self) -> bool:
        """Whether nobody waits for the run any more. It is asked from another thread, while the run is busy."""
        return False
