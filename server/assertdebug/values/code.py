"""What is being debugged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assertdebug.values.text import SourceText, Span

MARK = "# assertdebug"
"""Ends each statement that Add assertions writes."""


@dataclass(frozen=True)
class Target:
    """A function in a text. `first_line` includes decorators; `line` is that of `def`."""

    source: SourceText
    qualname: str
    first_line: int
    line: int
    last_line: int
    name_span: Span

    @property
    def name(self) -> str:
        return self.qualname.rpartition(".")[2]

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def text(self) -> str:
        """Its whole lines, as indented in the file."""
        return "".join(self.source.lines[self.first_line - 1 : self.last_line])

    def holds(self, path: Path, line: int) -> bool:
        return path == self.path and self.first_line <= line <= self.last_line


@dataclass(frozen=True)
class Block:
    """A basic block. It starts at the statement at `line` and `utf8_column`; a loop's header is a block of its own."""

    line: int
    utf8_column: int
    end_line: int


@dataclass(frozen=True)
class Project:
    """Where a file's tests run (`root`), and how it is imported: as `module`, from `import_root`."""

    root: Path
    import_root: Path
    module: str


@dataclass(frozen=True)
class Helper:
    """Lines of a function that move to a helper of that name."""

    first_line: int
    last_line: int
    name: str
    docstring: str = ""


@dataclass(frozen=True)
class Assertion:
    """A claim about a function, as a Python expression over its variables.

    An input assertion is checked on entry. An output assertion is checked at each return and names the
    returned value `result`. An invariant is checked at the end of each pass of the loop that starts at `line`.
    """

    kind: Literal["input", "output", "invariant"]
    expression: str
    line: int = 0
    origin: Literal["types", "docstring", "mined", "model"] = "mined"
    reason: str = ""
    helpers: str = ""
