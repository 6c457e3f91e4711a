"""What the judge saw of a patch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assertdebug.values.cases import Case, CaseResult, Outcome
from assertdebug.values.code import Target
from assertdebug.values.text import FileChange, Location
from assertdebug.values.trace import Trace

Patch = tuple[FileChange, ...]

State = Literal["passes", "mended", "broken", "still_failing", "not_run"]
Gap = Literal["time", "guard", "child process", "gone", "limit", "chance", "mark", "no pytest"]
"""Why a case that can depend on the patch has not shown what the patch does to it."""


@dataclass(frozen=True)
class CaseVerdict:
    """`result` is what the case did under the patch. One that passed has a `gap` if part of it ran elsewhere."""

    case: Case
    state: State
    result: CaseResult | None = None
    gap: Gap | None = None


@dataclass(frozen=True)
class Difference:
    """`effect` names what the call leaves in another state, with its value before and after.

    `traces` are the call's in the old text and in the new. `is_an_expression` says that `call` can be run as it stands.
    """

    call: str
    before: Outcome
    after: Outcome
    effect: tuple[str, str, str] | None = None
    traces: tuple[Trace, Trace] | None = None
    is_an_expression: bool = False


@dataclass(frozen=True)
class Compared:
    """How many calls reached the change and ended, and how many of them returned; or why there were none."""

    function: Target
    calls: int = 0
    returned: int = 0
    difference: Difference | None = None
    why_none: str = ""
    is_lost: bool = False
    """Whether calls that the old code survived were left unfinished by the new."""
    lines: frozenset[int] = frozenset()
    """Those of the new text that the calls ran."""


@dataclass(frozen=True)
class Verdict:
    cases: tuple[CaseVerdict, ...] = ()
    """Skipped and flaky cases are left out, and so are those that could not run and cannot depend on the patch."""
    unlisted: Gap | None = None
    """Set where there may be further tests, which could not even be counted."""
    objection: str = ""
    """A sentence on what rules the patch out, whatever its cases did."""
    unloaded: tuple[Path, ...] = ()
    """Changed files, other than those of tests, that no run imported."""
    compared: tuple[Compared, ...] = ()
    covered: frozenset[Location] = frozenset()
    """Of the lines that were asked about, those that a case ran."""

    def those(self, *states: State) -> list[CaseVerdict]:
        return [one for one in self.cases if one.state in states]

    @property
    def left(self) -> list[CaseVerdict]:
        return [one for one in self.cases if one.gap]

    @property
    def does_harm(self) -> bool:
        return bool(self.objection or self.those("broken"))
