"""What was seen of somebody's change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.values.code import Target
from assertdebug.values.text import SourceText
from assertdebug.values.verdict import Compared, Difference, Patch, Verdict


@dataclass(frozen=True)
class Changed:
    """A function that the change can affect. `now` is None if it is gone, and `digest` stands for both its texts."""

    compared: Compared
    now: Target | None
    digest: str = ""

    @property
    def function(self) -> Target:
        return self.now or self.compared.function

    def example(self, is_new: bool) -> str | None:
        """Code that passes while its differing call does what it does now, or did before. None if there is none."""
        difference = self.compared.difference
        return _example(difference, is_new) if difference and difference.is_an_expression else None


def _example(difference: Difference, is_new: bool) -> str | None:
    outcome, other = (difference.before, difference.after)[:: -1 if is_new else 1]
    if outcome.kind == "raised" and outcome.exception != other.exception:
        return f"import pytest\nwith pytest.raises({outcome.exception}):\n    {difference.call}"
    if outcome.literal is None or outcome.literal == other.literal:
        return None
    return f"{difference.call} {'is' if outcome.literal in ('None', 'True', 'False') else '=='} {outcome.literal}"


@dataclass(frozen=True)
class Lines:
    path: Path
    first: int
    last: int


@dataclass(frozen=True)
class Review:
    """`subject` says what was checked. `unrun` are the changed lines that no test and no compared call ran."""

    subject: str
    verdict: Verdict = field(default_factory=Verdict)
    functions: tuple[Changed, ...] = ()
    unrun: tuple[Lines, ...] = ()
    texts: Mapping[Path, SourceText] = field(default_factory=dict)
    """The changed files, as they are after it."""
    touched: frozenset[Path] = frozenset()
    """Those, and the deleted ones."""
    applicable: Patch = ()
    """Of a patch file: its edits, if writing them is all that it takes."""

    @property
    def differing(self) -> list[tuple[Changed, Difference]]:
        return [(one, one.compared.difference) for one in self.functions if one.compared.difference]
