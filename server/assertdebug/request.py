"""What a front end asks of `api`, and how it hears back."""

import random
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.llm.model import Model
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion, Helper, Target
from assertdebug.values.conversation import FollowUp
from assertdebug.values.report import Report
from assertdebug.values.settings import Settings
from assertdebug.values.spots import CallChoice
from assertdebug.values.text import Location, SourceText, TextOrigin
from assertdebug.values.warmth import Warmth


@dataclass(frozen=True)
class StartAtFunction:
    source: SourceText
    where: str | int
    """A dotted name, or a line in the function."""
    origin: TextOrigin = "user"


@dataclass(frozen=True)
class StartAtTest(StartAtFunction):
    """The function is a test. `parameters` picks one of its cases, as in pytest's id: "[3-6]"."""

    parameters: str = ""


@dataclass(frozen=True)
class StartAtTests:
    """All of the project's, or those that `Request.tests` selects. `source` is any one of their files."""

    source: SourceText
    origin: TextOrigin = "user"


@dataclass(frozen=True)
class StartAtCommand:
    """`source` is the file that the command runs first. `should_return` is an expression for one of its calls."""

    source: SourceText
    case: Case
    origin: TextOrigin = "user"
    should_return: tuple[CallChoice, str] | None = None


@dataclass(frozen=True)
class StartAtChanges:
    """The working tree against `base`, by default HEAD; or else a `patch`. `source` is any file of the project."""

    source: SourceText
    base: str = ""
    patch: bytes | None = None
    origin: TextOrigin = "user"


Start = StartAtFunction | StartAtTest | StartAtTests | StartAtCommand | StartAtChanges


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
    follow_up: FollowUp | None = None
    """The conversation of an earlier run goes on from this answer."""
    dismissed: frozenset[str] = frozenset()
    """Expressions of assertions, and ids of generated cases, that the user has dismissed."""
    parts: tuple[Helper | Assertion, ...] = ()
    """For Decompose and Add assertions: just these of an earlier proposal's, with no new ones."""
    warmth: Warmth | None = None
    """From a front end that keeps the warm processes. Otherwise the run keeps its own."""
    seed: int = field(default_factory=lambda: random.getrandbits(32))
    """For the runs that are recorded, so that a later one can repeat them."""

    def following(self, follow_up: FollowUp) -> "Request":
        return replace(self, follow_up=follow_up, expect=f"{self.expect} {follow_up.text}".strip())

    @property
    def function(self) -> Target:
        """Of a start at a function. Raises RunError if the text has none there."""
        assert isinstance(self.start, StartAtFunction)
        return find_target(self.start.source, self.start.where)


class Listener:
    """Hears of a run as it goes. Front ends override what they show."""

    def progress(self, message: str) -> None:
        """What the run is doing now."""

    def failed(self, place: Location | None, message: str) -> None:
        """The first failure, as soon as it is seen. Its finding follows once there is a suspect."""

    def report(self, report: Report) -> None:
        """All that is known so far; called whenever a finding or a fix arrives."""

    def has_left(self) -> bool:
        """Whether nobody waits for the run any more. It is asked from another thread, while the run is busy."""
        return False
