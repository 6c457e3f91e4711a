"""What a tool's arguments name in the project. Nothing outside it can be named."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug import api
from assertdebug.agents.tools import Asked
from assertdebug.llm.expressions import objection_to_running
from assertdebug.request import (
    Listener,
    Request,
    Start,
    StartAtChanges,
    StartAtCommand,
    StartAtFunction,
    StartAtTests,
)
from assertdebug.source.files import read_source
from assertdebug.source.roots import is_shared_folder
from assertdebug.source.starting_files import file_of_command, file_of_project, file_of_tests
from assertdebug.values.cases import Case, Command
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.spots import CallChoice
from assertdebug.values.text import Location, SourceText


@dataclass(frozen=True)
class Plan:
    """`case` is the one whose calls are meant, where that is known already."""

    tool: str
    start: Start
    tests: tuple[str, ...] = ()
    examples: tuple[Case, ...] = ()
    case: Case | None = None
    call: CallChoice | None = None
    place: Location | None = None
    expression: str = ""


async def perform(plan: Plan, request: Request, listener: Listener) -> Report:
    if plan.place:
        return await api.evaluate_at_line(request, listener, plan.place, plan.expression, plan.call, plan.case)
    if plan.call:
        return await api.open_call(request, listener, plan.call, plan.case)
    entries = {"explain_failure": api.explain, "verify_patch": api.verify}
    return await entries.get(plan.tool, api.debug)(request, listener)


@dataclass(frozen=True)
class Planner:
    """Paths start at `root`. `read` gives a file as it would be run."""

    root: Path
    read: Callable[[Path], SourceText] = read_source

    def plan(self, asked: Asked, last: Plan | None) -> Plan:
        """`last` is that of the failure that was last explained. Raises RunError."""
        if is_shared_folder(self.root):
            raise RunError(f"{self.root} is not a project's folder.", "Start the server in the project.")
        if asked.tool == "verify_patch":
            patch = (asked.patch.rstrip("\n") + "\n").encode("utf-8", "replace") if asked.patch else None
            return Plan(asked.tool, StartAtChanges(self.read(file_of_project(self.root, self.root)), asked.base, patch))
        place, call = self._place(asked.at) if asked.at else None, self._call(asked.call) if asked.call else None
        if (place or call) and last and not asked.has_a_start:
            plan = replace(last, start=replace(last.start, source=self.read(last.start.source.path)), tests=())
        else:
            plan = self._start(asked)
        return replace(plan, tool=asked.tool, call=call, place=place, expression=_runnable(asked.expression))

    def _start(self, asked: Asked) -> Plan:
        """An agent's example or command is no more trusted than an edit, so all of that run is guarded."""
        if asked.command and (asked.test or asked.function):
            raise RunError("A command cannot be given with a test or a function.", "Give one of them.")
        if asked.example and not asked.function:
            raise RunError("An example needs a function.", "Give function too, such as shop/cart.py::Cart.total.")
        if asked.command:
            return Plan(asked.tool, self._command(asked.command))
        file, separator, rest = asked.test.partition("::")
        tests = (f"{self._path(file)}{separator}{rest}",) if asked.test else ()
        if not asked.function:
            return Plan(asked.tool, StartAtTests(self.read(file_of_tests(self.root, tests, self.root))), tests)
        file, _, name = asked.function.partition("::")
        if not name:
            raise RunError(f"{asked.function} names no function.", "Write FILE::NAME, such as cart.py::Cart.total.")
        examples = (Case.example(_runnable(asked.example)),) if asked.example else ()
        start = StartAtFunction(
            self.read(self._path(file)), name.replace("::", "."), "generated" if examples else "user"
        )
        return Plan(asked.tool, start, tests, examples)

    def _command(self, line: str) -> StartAtCommand:
        try:
            words = shlex.split(line.replace("\\", "\\\\") if self.root.drive else line)
        except ValueError as error:
            raise RunError(f"Cannot split the command: {str(error).lower()}.", "Quote it as in a shell.") from None
        words = words[bool(words and re.fullmatch(r"python[\d.]*", words[0])) :]
        if {"pytest", "unittest"}.intersection(words[:2]):
            raise RunError("A test runner is no command of the project's.", "Give test instead, or no argument.")
        source = self.read(self._path(str(file_of_command(words, self.root))))
        return StartAtCommand(source, Case.of_command(Command(tuple(words), self.root), source.path), "generated")

    def _place(self, text: str) -> Location:
        file, _, line = text.rpartition(":")
        if not (file and line.isdecimal()):
            raise RunError(f"{text} is no place.", "Write FILE:LINE, such as shop/cart.py:42.")
        return Location(self._path(file), int(line))

    def _call(self, text: str) -> CallChoice:
        choice = CallChoice.named(text, self.root)
        return replace(choice, path=self._path(str(choice.path))) if choice.path else choice

    def _path(self, name: str) -> Path:
        path = (self.root / name).resolve()
        if not path.is_relative_to(self.root):
            raise RunError(f"{name} is outside the project, which is {self.root}.", "Give a path from there.")
        if not (path.is_dir() or (path.suffix == ".py" and path.is_file())):
            raise RunError(f"The project has no Python file or folder {name}.", f"Give a path from {self.root}.")
        return path


def _runnable(code: str) -> str:
    if code and (objection := objection_to_running(code)):
        raise RunError(objection, "Write a Python expression that only looks at the program's values.")
    return code
