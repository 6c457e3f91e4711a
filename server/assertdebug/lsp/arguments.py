"""What the argument of a command or a request names, in the text as it is now."""

from collections.abc import Mapping
from typing import Any, TypeVar

from assertdebug.lsp.cursor import Function, function_at, function_named
from assertdebug.lsp.documents import Documents, path_of
from assertdebug.lsp.results import Results, View
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding

Argument = Mapping[str, Any]
T = TypeVar("T")


def stale() -> RunError:
    return RunError("The code has changed since that run, so it was left alone.", "Run Assert & Debug again.")


def field(argument: Argument, name: str, kind: type[T]) -> T:
    value = argument.get(name)
    if not isinstance(value, kind):
        raise RunError(f"The command needs `{name}`, of type {kind.__name__}.", "Check the editor's key binding.")
    return value


def function_of(argument: Argument, documents: Documents) -> Function:
    path, line = path_of(field(argument, "uri", str)), field(argument, "line", int) + 1
    if path is None:
        raise RunError("This text is not in a file.", "Save it once, then run again.")
    function = function_at(documents.text(path), line)
    if function is None:
        raise RunError(f"Line {line} of {path.name} is in no function.", "Put the cursor inside a function.")
    return function


def view_of(argument: Argument, results: Results) -> View:
    view = results.by_id(field(argument, "run", int))
    if view is None:
        raise stale()
    return view


def finding_of(argument: Argument, results: Results) -> tuple[View, Finding]:
    view, index = view_of(argument, results), field(argument, "finding", int)
    if not 0 <= index < len(view.report.findings):
        raise stale()
    return view, view.report.findings[index]


def function_now(target: Target, documents: Documents) -> Function:
    function = function_named(documents.text(target.path), target.qualname, target.line)
    if function is None:
        raise RunError(f"{target.path.name} no longer has {target.qualname}.", "Run on another function.")
    return function
