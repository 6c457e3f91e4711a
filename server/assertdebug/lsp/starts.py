"""Where a run starts, in terms that outlast an edit, so that it can be run again on the text as it is then."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.agents.plans import Plan
from assertdebug.lsp.cursor import Function, function_named
from assertdebug.lsp.documents import Documents
from assertdebug.request import Start, StartAtChanges, StartAtCommand, StartAtFunction, StartAtTest, StartAtTests
from assertdebug.source.files import read_source
from assertdebug.source.project import locate_project
from assertdebug.values.cases import Case, Command
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.spots import CallChoice
from assertdebug.values.text import SourceText

Key = tuple[Path, str]
"""A file or a folder, and a name in it."""


@dataclass(frozen=True)
class AtFunction:
    path: Path
    qualname: str
    line: int
    """Where it was. Of several with one name, the nearest is meant."""

    @staticmethod
    def of(function: Function | Target) -> "AtFunction":
        return AtFunction(function.source.path, function.qualname, function.line)

    @property
    def name(self) -> str:
        return self.qualname

    @property
    def key(self) -> Key:
        return self.path, self.name

    def now(self, documents: Documents) -> StartAtFunction:
        function = function_named(documents.text(self.path), self.qualname, self.line)
        if function is None:
            raise RunError(f"{self.path.name} no longer has {self.qualname}.", "Run on another function.")
        return StartAtFunction(function.source, function.line)


@dataclass(frozen=True)
class AtTest:
    test: AtFunction
    parameters: str = ""

    @property
    def name(self) -> str:
        return self.test.name + self.parameters

    @property
    def key(self) -> Key:
        return self.test.path, self.name

    def now(self, documents: Documents) -> StartAtTest:
        function = self.test.now(documents)
        return StartAtTest(function.source, function.where, parameters=self.parameters)


@dataclass(frozen=True)
class AtTests:
    """Those in the file or folder `path`, or only its `member`, such as a class. `file` is any one of their files."""

    path: Path
    file: Path
    member: str = ""
    is_whole_project: bool = False

    @property
    def name(self) -> str:
        return "failing tests" if self.is_whole_project else self.member or self.path.name

    @property
    def key(self) -> Key:
        return self.path, f"<tests>{self.member}"

    @property
    def pytest_arguments(self) -> tuple[str, ...]:
        return () if self.is_whole_project else ("::".join(filter(None, (str(self.path), self.member))),)

    def includes(self, other: "EditorStart") -> bool:
        return isinstance(other, AtTest | AtTests) and not self.member and other.key[0].is_relative_to(self.path)

    def now(self, documents: Documents) -> StartAtTests:
        return StartAtTests(documents.text(self.file))


@dataclass(frozen=True)
class AtScript:
    """`stdin` is a text, or a file that is read anew for each run."""

    path: Path
    folder: Path
    arguments: tuple[str, ...] = ()
    stdin: str | Path = ""
    should_return: tuple[CallChoice, str] | None = None

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def key(self) -> Key:
        return self.path, "<script>"

    def now(self, documents: Documents) -> StartAtCommand:
        source = documents.text(self.path) if documents.version(self.path) is not None else read_source(self.path)
        command = Command((*self._program(source), *self.arguments), self.folder, self._input())
        return StartAtCommand(source, Case.of_command(command, self.path), should_return=self.should_return)

    def _program(self, source: SourceText) -> tuple[str, ...]:
        """A module that imports from its own package works only with -m."""
        module = locate_project(source, self.folder).module
        package, dot, _ = module.partition(".")
        if dot and re.search(rf"^\s*(from\s+\.|(from|import)\s+{re.escape(package)}\b)", source.text, re.MULTILINE):
            return "-m", module.removesuffix(".__main__")
        return (self.path.relative_to(self.folder).as_posix(),)

    def _input(self) -> str:
        try:
            return self.stdin if isinstance(self.stdin, str) else self.stdin.read_text("utf-8", "surrogateescape")
        except OSError as error:
            raise RunError(f"Cannot read {self.stdin}: {error.strerror}.", "Name another file after `<`.") from None


@dataclass(frozen=True)
class AtChanges:
    """Those of the project that `file` is in."""

    file: Path
    base: str = ""
    name = "your changes"

    @property
    def key(self) -> Key:
        return Path(), "<changes>"

    def now(self, documents: Documents) -> StartAtChanges:
        return StartAtChanges(documents.text(self.file), self.base)


@dataclass(frozen=True)
class AtAgentsCall:
    plan: Plan
    name = "the agent's run"

    @property
    def key(self) -> Key:
        return Path(), "<agent>"

    @property
    def pytest_arguments(self) -> tuple[str, ...]:
        return self.plan.tests

    def now(self, documents: Documents) -> Start:
        return replace(self.plan.start, source=documents.text(self.plan.start.source.path))


EditorStart = AtFunction | AtTest | AtTests | AtScript | AtChanges | AtAgentsCall


def start_in(function: Function) -> AtFunction | AtTest:
    return AtTest(AtFunction.of(function)) if function.is_test else AtFunction.of(function)
