"""The places that a failing run went through: functions, module-level code, and the constants that they read."""

import ast
import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from assertdebug.source.discovery import is_test_file, may_hold_tests
from assertdebug.source.names import stored_names
from assertdebug.source.syntax import FunctionNode, parse
from assertdebug.source.targets import all_targets
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.values.calls import TOP_LEVEL, CallTree, Code, TreeCall
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location, SourceText
from assertdebug.workspace.workspace import Workspace

_WRONG_ARGUMENTS = re.compile(r"TypeError: ([\w.<>]+)\(\) (?:missing|takes|got)")


@dataclass(frozen=True)
class Place:
    """A function; or else a statement outside any, which has the name that it assigns."""

    path: Path
    name: str
    first_line: int
    last_line: int
    function: Target | None = field(default=None, compare=False)

    @staticmethod
    def of(function: Target) -> "Place":
        return Place(function.path, function.qualname, function.first_line, function.last_line, function)


@dataclass
class Visit:
    """What one failing run did at a place. A constant has no lines of its own, but `readers`."""

    place: Place
    lines: set[int] = field(default_factory=set)
    calls: list[TreeCall] = field(default_factory=list)
    readers: list[tuple[Place, int]] = field(default_factory=list)
    is_of_the_tests: bool = False
    is_miscalled: bool = False

    @property
    def locations(self) -> list[Location]:
        return [Location(self.place.path, line) for line in self.lines]


class Outline:
    """One file's places."""

    def __init__(self, source: SourceText) -> None:
        self.source, self._module = source, parse(source)
        self.functions = list(map(Place.of, all_targets(source)))
        self._statements = list(self._outside_functions(self._module.body, ""))

    def _outside_functions(self, statements: Sequence[ast.stmt], owner: str) -> Iterator[Place]:
        for node in statements:
            if isinstance(node, ast.ClassDef):
                yield from self._outside_functions(node.body, f"{owner}{node.name}.")
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and (names := stored_names(node)):
                yield Place(self.source.path, owner + names[0], node.lineno, node.end_lineno or node.lineno)
            elif not isinstance(node, FunctionNode):
                yield Place(self.source.path, owner[:-1] or TOP_LEVEL, node.lineno, node.end_lineno or node.lineno)

    def place_of(self, code: Code, line: int) -> Place | None:
        """A nested function's heading is a line of the code around it."""
        if code.name != TOP_LEVEL:
            at = code.line if code.name.isidentifier() else line
            around = [place for place in self.functions if place.first_line <= at <= place.last_line]
            if around:
                return around[-1]
        return next((place for place in self._statements if place.first_line <= line <= place.last_line), None)

    @cached_property
    def constants(self) -> dict[str, Place]:
        named = (place for place in self._statements if self.source.line(place.first_line).count("="))
        return {place.name.rpartition(".")[2]: place for place in named if place.name != TOP_LEVEL}

    @cached_property
    def names_read(self) -> dict[int, set[str]]:
        """By line. An attribute has a dot before it."""
        names: dict[int, set[str]] = {}
        for node in ast.walk(self._module):
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                names.setdefault(node.lineno, set()).add(node.id if isinstance(node, ast.Name) else f".{node.attr}")
        return names

    @cached_property
    def raising_lines(self) -> set[int]:
        """Those of `raise` statements and exception handlers."""
        nodes = (node for node in ast.walk(self._module) if isinstance(node, ast.Raise | ast.ExceptHandler))
        return {line for node in nodes for line in range(node.lineno, (node.end_lineno or 0) + 1)}

    @cached_property
    def deciding_lines(self) -> set[int]:
        kinds = (ast.If, ast.IfExp, ast.While, ast.For, ast.BoolOp, ast.Compare, ast.Match)
        return {node.lineno for node in ast.walk(self._module) if isinstance(node, kinds)}

    def imported_files(self, root: Path) -> Iterator[tuple[str, Path]]:
        """Where each name that it imports may be defined."""
        here = self.source.path
        for node in self._module.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                level, start = getattr(node, "level", 0), getattr(node, "module", None) or ""
                folders = here.parents[level - 1 : level] if level else [*here.parents, root / "src"]
                for alias in node.names:
                    for folder in (folder for folder in folders if folder.is_relative_to(root)):
                        for module in filter(None, (start, f"{start}.{alias.name}".strip("."))):
                            stem = folder.joinpath(*module.split("."))
                            for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
                                yield alias.asname or alias.name, path


class Atlas:
    """The project's files, each read once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._outlines: dict[Path, Outline | None] = {}
        self._imports: dict[Path, dict[str, list[Path]]] = {}

    def outline(self, path: Path) -> Outline | None:
        if path not in self._outlines:
            self._outlines[path] = None
            with contextlib.suppress(RunError):
                if path.suffix == ".py" and (source := self._workspace.own_source(path)):
                    self._outlines[path] = Outline(source)
        return self._outlines[path]

    def place_of(self, code: Code, line: int) -> Place | None:
        outline = self.outline(code.path)
        return outline.place_of(code, line) if outline else None

    def _is_of_the_tests(self, place: Place, run: FailingRun) -> bool:
        root, home = self._workspace.project.root, run.case.location if run.case.is_a_test else None
        if home is None or is_test_file(place.path, root):
            return is_test_file(place.path, root)
        if place.path == home.path:
            return may_hold_tests(home.path) or place.name.lower().startswith("test") or ".test" in place.name
        shared = set(place.path.parents) & set(home.path.parents) - {root, *root.parents}
        return any(re.search(r"^test|tests$", folder.name) for folder in shared)

    def named(self, tree: CallTree) -> CallTree:
        """With the dotted names of its functions."""
        places = {code: self.place_of(code, code.line) for code in tree.ran if code.name.isidentifier()}
        names = {code: place.name for code, place in places.items() if place and place.function}
        return replace(
            tree, calls=tuple(replace(one, function=names.get(one.code, one.function)) for one in tree.calls)
        )

    def visits(self, run: FailingRun) -> dict[Place, Visit]:
        """The tests' own code is among them only if the run went nowhere else."""
        visits: dict[Place, Visit] = {}
        ran = [(code, line) for code, one in run.tree.ran.items() for line in one.lines]
        ran += [(Code(frame.path, frame.function, frame.line), frame.line) for frame in run.failure.frames]
        for code, line in ran:
            place = self.place_of(code, line)
            if place and (place.function or not self._is_an_import(place.path, line)):
                visits.setdefault(place, Visit(place)).lines.add(line)
        places = {code: self.place_of(code, code.line) for code in run.tree.ran if code.name != TOP_LEVEL}
        for call in run.tree.calls:
            if (place := places.get(call.code)) and place in visits:
                visits[place].calls.append(call)
        self._add_constants(visits)
        if miscalled := self._miscalled(run, visits):
            visits.setdefault(miscalled, Visit(miscalled, {miscalled.first_line})).is_miscalled = True
        own = {place: visit for place, visit in visits.items() if not self._is_of_the_tests(place, run)}
        return own or {place: replace(one, is_of_the_tests=True) for place, one in visits.items() if one.lines}

    def _miscalled(self, run: FailingRun, visits: Collection[Place]) -> Place | None:
        """A function whose parameters do not fit a call never starts."""
        named, frames = _WRONG_ARGUMENTS.match(run.failure.message), run.failure.frames
        caller = self.outline(frames[-1].path) if frames else None
        if not (named and caller):
            return None
        imported = (path for _, path in caller.imported_files(self._workspace.project.root))
        outlines = filter(None, map(self.outline, [caller.source.path, *imported, *(one.path for one in visits)]))
        name = named[1].replace(".<locals>", "")
        return next((place for outline in outlines for place in outline.functions if place.name == name), None)

    def _is_an_import(self, path: Path, line: int) -> bool:
        outline = self.outline(path)
        return outline is not None and outline.source.line(line).startswith(("import ", "from "))

    def _add_constants(self, visits: dict[Place, Visit]) -> None:
        ran_in = [outline for path in {place.path for place in visits} if (outline := self.outline(path))]
        of_classes = _constants_of_classes(ran_in)
        for reader in list(visits.values()):
            outline = self.outline(reader.place.path)
            assert outline
            for line in sorted(reader.lines):
                for place in self.constants_at(outline, line, of_classes):
                    if place != reader.place:
                        visits.setdefault(place, Visit(place)).readers.append((reader.place, line))

    def constants_at(
        self, outline: Outline, line: int, of_classes: Mapping[str, list[Place]] | None = None
    ) -> Iterator[Place]:
        """Those that the line may read. By default, only the classes of its own file count."""
        names = outline.names_read.get(line, set())
        of_classes = _constants_of_classes([outline]) if of_classes is None else of_classes
        for name in sorted(names):
            yield from (*self._constants_named(outline, name, names), *of_classes.get(name, [])[:3])

    def _constants_named(self, outline: Outline, name: str, beside: set[str]) -> list[Place]:
        """At the top level of this file, or of one that it imports the name or a module from."""
        path = outline.source.path
        if path not in self._imports:
            self._imports[path] = {}
            for imported, file in outline.imported_files(self._workspace.project.root):
                self._imports[path].setdefault(imported, []).append(file)
        imports = self._imports[path]
        files = (
            [file for other in beside for file in imports.get(other, ())] if "." in name else imports.get(name, [path])
        )
        found = (other.constants.get(name.lstrip(".")) for file in files if (other := self._defining(file, name)))
        return [place for place in found if place and "." not in place.name][:1]

    def _defining(self, path: Path, name: str) -> Outline | None:
        """Only a name in capitals is worth reading another file for."""
        return self.outline(path) if path in self._outlines or name.isupper() else None


def _constants_of_classes(outlines: Sequence[Outline]) -> dict[str, list[Place]]:
    found: dict[str, list[Place]] = {}
    for name, place in (item for outline in outlines for item in outline.constants.items()):
        if "." in place.name:
            found.setdefault(f".{name}", []).append(place)
    return found
