"""The file from which a run with no function finds its project."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from assertdebug.source.discovery import python_files, suite_files_of
from assertdebug.source.roots import project_root
from assertdebug.values.errors import RunError

_FILES_TO_TRY = 200


def file_of_tests(folder: Path, pytest_arguments: Sequence[str], workspace: Path | None = None) -> Path:
    """The first that the arguments name; else any of the project that they, or else the folder, are in."""
    named = [folder / argument.partition("::")[0] for argument in pytest_arguments if not argument.startswith("-")]
    if missing := next((path for path in named if path.suffix == ".py" and not path.exists()), None):
        raise RunError(
            f"There is no file {missing}.", "Give the test as pytest prints it, from the folder that you are in."
        )
    start = next((path.resolve() for path in named if path.exists()), folder)
    if start.suffix == ".py" and start.is_file():
        return start
    root = project_root(start / "any.py", workspace)
    files = suite_files_of(root, ())
    found = [*(path for path in files.every if path.is_relative_to(start)), *files.every]
    if files.configured:  # It may collect files of other names.
        found += islice(python_files(root), 1)
    if not found:
        raise RunError(
            f"Found no tests in {root}.",
            "Name a function (FILE::QUALNAME), or start from a script with `assertdebug run`.",
        )
    return found[0]


def file_of_project(folder: Path, workspace: Path | None = None) -> Path:
    """Any of the project that the folder is in, which need have no tests."""
    root = project_root(folder / "any.py", workspace)
    files = [*suite_files_of(root, ()).every[:1], *islice(python_files(root), _FILES_TO_TRY)]
    if not files:
        raise RunError(f"Found no Python file in {root}.", "Run it from the project's folder.")
    return next((path for path in files if project_root(path, workspace) == root), files[0])


def file_of_command(arguments: Sequence[str], folder: Path) -> Path:
    """`arguments` are what follows `python`."""
    match arguments:
        case ["-m", module, *_]:
            homes = (top.joinpath(*module.split(".")) for top in (folder, folder / "src"))
            files = (file for home in homes for file in (home / "__main__.py", home.parent / f"{home.name}.py"))
            if file := next((file for file in files if file.is_file()), None):
                return file.resolve()
            raise RunError(f"{folder} has no module {module}.", "Run it from the folder that holds your package.")
        case [script, *_] if not script.startswith("-"):
            path = (folder / script).resolve()
            return path / "__main__.py" if path.is_dir() else path
    raise RunError("No script or module was named.", "Write `-- SCRIPT [ARG]...` or `-- -m MODULE [ARG]...`.")
