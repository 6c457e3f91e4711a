"""Where uv, Poetry, PDM, Hatch, Pipenv, conda and pyenv keep a project's environment, if not in the project."""

import contextlib
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from assertdebug.workspace.system import output_of

_Found = Iterator[tuple[Path, str]]
# Each is known by a file or by a table of pyproject.toml, and is then asked.
_ASKED = {
    "Poetry": ("poetry.lock", "[tool.poetry", ("poetry", "env", "info", "--path")),
    "Hatch": ("hatch.toml", "[tool.hatch.envs", ("hatch", "env", "find")),
    "Pipenv": ("Pipfile", "[tool.pipenv", ("pipenv", "--venv")),
}
_SECONDS_AN_ANSWER_HOLDS = 10

_answers: dict[tuple[Path, tuple[str, ...]], tuple[float, list[str]]] = {}


def managed_environments(folder: Path) -> _Found:
    if (folder / "uv.lock").exists() and (elsewhere := os.environ.get("UV_PROJECT_ENVIRONMENT")):
        yield folder / elsewhere, "uv's environment, from UV_PROJECT_ENVIRONMENT"
    if python := _text(folder / ".pdm-python").strip():
        programs = (folder / python).parent
        yield programs.parent if programs.name in ("bin", "Scripts") else programs, "PDM's choice, from .pdm-python"
    pyproject = _text(folder / "pyproject.toml")
    for tool, (file, table, command) in _ASKED.items():
        if table in pyproject or (folder / file).exists():
            yield from ((Path(line), f"{tool}'s environment") for line in _answer(folder, command))
    for name in ("environment.yml", "environment.yaml"):
        if named := re.search(r"""(?m)^name:\s*["']?([^\s"'#]+)""", _text(folder / name)):
            made = map(Path, _text(Path.home() / ".conda/environments.txt").splitlines())
            yield from ((one, f"conda's environment, named in {name}") for one in made if one.name == named[1])


def pyenv_environments(folder: Path) -> _Found:
    """uv writes the same file, and means no environment by it."""
    home = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    for name in () if (folder / "uv.lock").exists() else _text(folder / ".python-version").split():
        if re.fullmatch(r"\w[\w.-]*", name):
            patches = [one for one in home.glob(f"{name}.*") if one.suffix[1:].isdecimal()]
            for one in (home / name, *sorted(patches, key=lambda one: -int(one.suffix[1:]))):
                yield one, "pyenv's choice, from .python-version"


def _answer(folder: Path, command: tuple[str, ...]) -> list[str]:
    """These tools take up to a second, and one run asks twice."""
    asked, lines = _answers.get((folder, command), (-float("inf"), []))
    if time.monotonic() - asked > _SECONDS_AN_ANSWER_HOLDS:
        lines = []
        # An editor that was started from the desktop may lack the folder that pipx and uv install into.
        if program := shutil.which(command[0]) or shutil.which(command[0], path=Path.home() / ".local/bin"):
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                lines = list(filter(os.path.isabs, output_of([program, *command[1:]], folder).splitlines()))
        _answers[folder, command] = time.monotonic(), lines
    return lines


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""
