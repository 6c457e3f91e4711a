"""Finds the project's own Python. Each candidate is tried before it is taken."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.source.roots import repository_folders
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Settings
from assertdebug.workspace.activation import activation_of
from assertdebug.workspace.managers import managed_environments, pyenv_environments
from assertdebug.workspace.system import output_of

NEXT_STEP = "Choose the project's interpreter (--python, or the setting assertdebug.python)."
_ENVIRONMENT_NAMES = (".venv", "venv", "env", ".env", ".conda")
_OLDEST, _NEWEST = 10, 15
_COMMANDS = ("python3", "python", *(f"python3.{minor}" for minor in range(_NEWEST, _OLDEST - 1, -1)), "py")
_DESCRIBE = "import sys; print('%d %d' % sys.version_info[:2])"


@dataclass(frozen=True)
class Interpreter:
    """`variables` are those of its activation and of the `.env` file. `passed_over` says why others were not taken."""

    path: str
    reason: str = "chosen"
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    passed_over: tuple[str, ...] = ()


def find_interpreter(root: Path, settings: Settings) -> Interpreter:
    """Links are not resolved: a virtual environment's Python is one."""
    found = _chosen(settings.python) if settings.python else _first_that_works(root)
    from_file = dict(settings.surroundings.variables)
    activated = activation_of(found.path, {**os.environ, **from_file})
    return replace(found, variables=tuple((from_file | activated).items()))


def _chosen(name: str) -> Interpreter:
    path = _python_in(Path(os.path.expanduser(name))) or shutil.which(os.path.expanduser(name))
    if not path:
        raise RunError(f"There is no Python interpreter at {name}.", NEXT_STEP)
    return Interpreter(os.path.abspath(path))


def _first_that_works(root: Path) -> Interpreter:
    passed_over: dict[str, str] = {}
    for environment, reason in _environments(root):
        path = _python_in(environment)
        if path and path not in passed_over:
            if not (trouble := _trouble_with(path, root)):
                return Interpreter(path, reason, passed_over=tuple(passed_over.values()))
            passed_over[path] = f"Passed over {path} ({reason}): {trouble}."
    ours = Interpreter(sys.executable, "the one that runs Assert & Debug")
    # With pytest beside it, Assert & Debug was installed into a development environment, not one of its own.
    working = () if importlib.util.find_spec("pytest") else (one for one in _on_path() if not _trouble_with(one, root))
    found = next((Interpreter(path, "the first on PATH that works") for path in working), ours)
    return replace(found, passed_over=tuple(passed_over.values()))


def _environments(root: Path) -> Iterator[tuple[Path, str]]:
    """The likeliest first. The packages of a monorepo often share one, and conda activates its base unasked."""
    yield from ((root / name, f"the project's {name}") for name in _ENVIRONMENT_NAMES)
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    yield from _active("VIRTUAL_ENV", *["CONDA_PREFIX"] * (not is_base))
    folders = repository_folders(root)
    for folder in folders:
        yield folder / ".venv", "the repository's .venv"
        yield from managed_environments(folder)
    for folder in folders:
        yield from pyenv_environments(folder)
    yield from _active("CONDA_PREFIX")


def _active(*variables: str) -> list[tuple[Path, str]]:
    return [(Path(os.environ[one]), f"the active environment, from {one}") for one in variables if os.environ.get(one)]


def _on_path() -> Iterator[str]:
    folders = list(filter(os.path.isabs, os.get_exec_path()))
    found = (
        shutil.which(os.path.join(folder, name + ".exe" * (os.name == "nt")))
        for name in _COMMANDS
        for folder in folders
    )
    return filter(None, found)


def _trouble_with(python: str, root: Path) -> str:
    """It may be old, the stub of Windows' Store, or an environment whose Python has been removed."""
    if os.path.realpath(python) == os.path.realpath(sys.executable):
        return ""
    try:
        major, minor = map(int, output_of([python, "-E", "-S", "-c", _DESCRIBE], root).split())
    except (OSError, ValueError, subprocess.SubprocessError):
        return "it does not start"
    return "" if (major, minor) >= (3, _OLDEST) else f"it is Python {major}.{minor}, and 3.{_OLDEST} or newer is needed"


def _python_in(environment: Path) -> str | None:
    candidates = (environment / "bin/python", environment / "Scripts/python.exe", environment / "python.exe")
    return next((str(path) for path in candidates if os.path.isfile(path) or os.path.islink(path)), None)
