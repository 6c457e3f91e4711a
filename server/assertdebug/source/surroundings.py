"""Finds how the user's own tests are run: pytest's arguments, the working folder and the `.env` file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assertdebug.source.roots import repository_folders
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Surroundings

KEYS = {
    "pytest-args": "python.testing.pytestArgs",
    "working-folder": "python.testing.cwd",
    "env-file": "python.envFile",
}
"""Ours, each with the Python extension's setting that stands in for it."""

_VARIABLE = re.compile(r"\$\{(workspaceFolder|workspaceRoot|workspaceFolderBasename|userHome|env:\w+)\}")
_SEARCH_PATHS = ("PATH", "PYTHONPATH")


@dataclass(frozen=True)
class _Choice:
    """Relative paths in the value start at `folder`."""

    value: Any
    folder: Path
    origin: str

    @property
    def path(self) -> Path:
        return (self.folder / os.path.expanduser(str(self.value))).resolve()


def find_surroundings(
    root: Path, table: Mapping[str, Any], workspace: Path | None, editor: Mapping[str, Any] | None
) -> Surroundings:
    """`table` is [tool.assertdebug], and wins. `editor` has the Python extension's settings, where a client knows them.

    With none, they are read from .vscode/settings.json.
    """
    choices = _of_the_editor(root, workspace or root, editor, "") if editor is not None else _saved_by_the_editor(root)
    choices |= {key: _Choice(table[key], root, f"{key} in pyproject.toml") for key in KEYS if key in table}
    arguments, folder = choices.get("pytest-args"), choices.get("working-folder")
    if arguments and not folder and arguments.folder != root:
        folder = choices["working-folder"] = _Choice("", arguments.folder, arguments.origin)
    if folder and not folder.path.is_dir():
        raise RunError(f"{folder.origin} names the folder {folder.path}, which does not exist.", "Correct it.")
    env_file = _env_file(choices.get("env-file"), [root, *([workspace] if workspace else [])])
    choices = {key: choice for key, choice in {**choices, "env-file": env_file}.items() if choice}
    return Surroundings(
        tuple(arguments.value) if arguments else (),
        folder.path if folder and folder.path != root else None,
        env_file.path if env_file else None,
        _variables(env_file.path, file_wins=editor is not None) if env_file else (),
        tuple((key, choice.origin) for key, choice in choices.items()),
    )


def _saved_by_the_editor(root: Path) -> dict[str, _Choice]:
    folder = next((one for one in repository_folders(root) if (one / ".vscode/settings.json").is_file()), None)
    if folder is None:
        return {}
    file = folder / ".vscode/settings.json"
    try:
        text = file.read_text("utf-8-sig", "replace")
        if not any(name in text for name in KEYS.values()):
            return {}
        import json5

        return _of_the_editor(root, folder, dict(json5.loads(text)), f" in {file}")
    except (OSError, ValueError, TypeError) as error:
        raise RunError(f"Cannot read {file}: {error}.", "Correct it and run again.") from None


def _of_the_editor(root: Path, workspace: Path, settings: Mapping[str, Any], where: str) -> dict[str, _Choice]:
    choices: dict[str, _Choice] = {}
    for key, name in KEYS.items():
        value, is_a_list = settings.get(name), key == "pytest-args"
        if not value:
            continue
        texts = value if isinstance(value, list) else [value]
        if isinstance(value, list) != is_a_list or not all(isinstance(one, str) for one in texts):
            raise RunError(f"{name}{where} is {value!r}.", f"Make it {'a list of strings' if is_a_list else 'a path'}.")
        texts = [_expanded(one, workspace) for one in texts]
        choices[key] = _Choice(texts if is_a_list else texts[0], workspace, name + where)
    folder = choices["working-folder"].path if "working-folder" in choices else workspace
    if "pytest-args" in choices and _are_for_another_project(choices["pytest-args"].value, folder, root):
        return {key: choice for key, choice in choices.items() if key == "env-file"}
    return choices


def _expanded(text: str, workspace: Path) -> str:
    known = {"workspaceFolderBasename": workspace.name, "userHome": str(Path.home())}

    def value(name: str) -> str:
        return os.environ.get(name[4:], "") if name.startswith("env:") else known.get(name, str(workspace))

    return _VARIABLE.sub(lambda match: value(match[1]), text)


def _are_for_another_project(arguments: list[str], folder: Path, root: Path) -> bool:
    """One workspace may hold several. A word after an option may be that option's value, so it says nothing."""
    words = [word for before, word in zip(["", *arguments], arguments, strict=False) if not before.startswith("-")]
    places = [(folder / word).resolve() for word in words if os.path.exists(folder / word)] or [folder.resolve()]
    return not any(place.is_relative_to(root) or root.is_relative_to(place) for place in places)


def _env_file(chosen: _Choice | None, folders: list[Path]) -> _Choice | None:
    """The editor's setting may name a file that only some have. `.env` may also be a virtual environment."""
    if chosen and chosen.origin.endswith("pyproject.toml"):
        if chosen.value and not chosen.path.is_file():
            raise RunError(f"{chosen.origin} names {chosen.path}, which is no file.", 'Create it, or set it to "".')
        return chosen if chosen.value else None
    candidates = [*filter(None, [chosen]), *(_Choice(".env", folder, "found there") for folder in folders)]
    return next((one for one in candidates if one.path.is_file()), None)


def _variables(file: Path, file_wins: bool) -> tuple[tuple[str, str], ...]:
    """The Testing view lets the file win. In a terminal, whoever sets a variable means it."""
    from dotenv import dotenv_values

    try:
        values = dotenv_values(file, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot read {file}: {error}.", "Save it as UTF-8, and run again.") from None
    variables = {}
    for name, value in values.items():
        if value is None:
            continue
        if "\0" in name + value:
            raise RunError(f"{file} holds a null character.", "Save it as UTF-8, and run again.")
        if name in _SEARCH_PATHS:
            folders = [str(file.parent / one) for one in value.split(os.pathsep) if one]
            variables[name] = os.pathsep.join([*folders, *filter(None, [os.environ.get(name)])])
        elif file_wins or name not in os.environ:
            variables[name] = value
    return tuple(variables.items())
