"""What the argument of a command or a request names, in the text as it is now."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from assertdebug.lsp.cursor import Function, function_at, function_named
from assertdebug.lsp.documents import Documents, path_of
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.starts import AtChanges, AtFunction, AtScript, AtTest, AtTests
from assertdebug.source.roots import project_root
from assertdebug.source.starting_files import file_of_project, file_of_tests
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding
from assertdebug.values.spots import CallChoice

Argument = Mapping[str, Any]
T = TypeVar("T")

_REDIRECTION = re.compile(r"""(?:^|\s)<\s*("[^"]+"|'[^']+'|[^\s"']+)\s*$""")


def stale() -> RunError:
    return RunError("The code has changed since that run, so it was left alone.", "Run Assert & Debug again.")


def field(argument: Argument, name: str, kind: type[T]) -> T:
    value = argument.get(name)
    if not isinstance(value, kind):
        raise RunError(f"The command needs `{name}`, of type {kind.__name__}.", "Check the editor's key binding.")
    return value


def optional(argument: Argument, name: str) -> str:
    return field(argument, name, str) if argument.get(name) is not None else ""


def path_in(argument: Argument, name: str = "uri") -> Path:
    path = path_of(field(argument, name, str))
    if path is None:
        raise RunError("This text is not in a file.", "Save it once, then run again.")
    return path


def function_of(argument: Argument, documents: Documents) -> Function:
    path, line = path_in(argument), field(argument, "line", int) + 1
    function = function_at(documents.text(path), line)
    if function is None:
        raise RunError(f"Line {line} of {path.name} is in no function.", "Put the cursor inside a function.")
    return function


def tests_of(argument: Argument, documents: Documents) -> AtTest | AtTests:
    """It may read every file of the project."""
    if "uri" not in argument:
        near = path_in(argument, "near") if "near" in argument else documents.first_folder()
        root = project_root(near / "any.py" if near.is_dir() else near, documents.folder(near))
        return AtTests(root, file_of_tests(root, (), documents.folder(near)), is_whole_project=True)
    path, member = path_in(argument), optional(argument, "test")
    if not path.exists():
        raise RunError(f"There is no file {path}.", "Save it, or pick another test.")
    name, bracket, parameters = member.partition("[")
    if name and (test := function_named(documents.text(path), name.replace("::", "."), 1)):
        return AtTest(AtFunction.of(test), bracket + parameters)
    workspace = documents.folder(path)
    file = file_of_tests(path, (), workspace) if path.is_dir() else path
    return AtTests(path, file, member, path == project_root(file, workspace))


def changes_of(argument: Argument, documents: Documents) -> AtChanges:
    """It may read every file of the project."""
    near = path_in(argument, "near") if "near" in argument else documents.first_folder()
    file = file_of_project(near if near.is_dir() else near.parent, documents.folder(near))
    return AtChanges(file, optional(argument, "base"))


def script_of(argument: Argument, documents: Documents) -> AtScript:
    path, line, stdin = path_in(argument), optional(argument, "arguments"), optional(argument, "input")
    folder, redirection = documents.folder(path) or path.parent, _REDIRECTION.search(line)
    should_return = None
    if "call" in argument or "shouldReturn" in argument:
        should_return = CallChoice.named(field(argument, "call", str), folder), field(argument, "shouldReturn", str)
    if redirection:
        file = folder / os.path.expanduser(redirection[1].strip("\"'"))
        return AtScript(path, folder, _words(line[: redirection.start()]), file, should_return)
    return AtScript(path, folder, _words(line), stdin, should_return)


def _words(line: str) -> tuple[str, ...]:
    try:
        # A backslash is part of a path on Windows.
        return tuple(shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line))
    except ValueError as error:
        raise RunError(f"Cannot split the arguments: {str(error).lower()}.", "Quote them as in a shell.") from None


def view_of(argument: Argument, results: Results) -> View:
    view = results.by_id(field(argument, "run", int))
    if view is None or not view.current:
        raise stale()
    return view


def finding_of(argument: Argument, results: Results) -> tuple[View, Finding]:
    view, index = view_of(argument, results), field(argument, "finding", int)
    if not 0 <= index < len(view.report.findings):
        raise stale()
    return view, view.report.findings[index]


def recording_of(argument: Argument, results: Results) -> tuple[View, Finding, int]:
    """With the `position` of one of its steps, by default the first."""
    view, number, position = view_of(argument, results), field(argument, "recording", int), argument.get("position", 0)
    finding = view.result.recordings[number] if 0 <= number < len(view.result.recordings) else None
    if not (finding and finding.trace and 0 <= position < len(finding.trace.steps)):
        raise stale()
    return view, finding, position
