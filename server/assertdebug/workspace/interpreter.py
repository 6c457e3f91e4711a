"""Finds the project's own Python."""

import importlib.util
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from assertdebug.values.errors import RunError

NEXT_STEP = "Choose the project's interpreter (--python, or the setting assertdebug.python)."
_ENVIRONMENT_NAMES = (".venv", "venv", "env", ".env")


@dataclass(frozen=True)
class Interpreter:
    path: str
    reason: str


def find_interpreter(root: Path, chosen: str | None = None) -> Interpreter:
    """Links are not resolved: a virtual environment's Python is one."""
    if chosen:
        path = _python_in(Path(os.path.expanduser(chosen))) or shutil.which(os.path.expanduser(chosen))
        if not path:
            raise RunError(f"There is no Python interpreter at {chosen}.", NEXT_STEP)
        return Interpreter(os.path.abspath(path), "chosen")
    for name in _ENVIRONMENT_NAMES:
        if path := _python_in(root / name):
            return Interpreter(path, f"the project's {name}")
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if os.environ.get(variable) and (path := _python_in(Path(os.environ[variable]))):
            return Interpreter(path, f"the active environment, from {variable}")
    for folder in _repository_folders(root):
        if path := _python_in(folder / ".venv"):
            return Interpreter(path, "the repository's .venv")
    # With pytest beside it, Assert & Debug was installed into a development environment, not one of its own.
    if not importlib.util.find_spec("pytest") and (path := shutil.which("python3") or shutil.which("python")):
        return Interpreter(path, "first on PATH")
    return Interpreter(sys.executable, "the one that runs Assert & Debug")


def _repository_folders(root: Path) -> list[Path]:
    """The packages of a monorepo often share one environment."""
    folders = [root, *root.parents]
    top = next((depth for depth, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[1 : top + 1]


def _python_in(environment: Path) -> str | None:
    candidates = (environment / "bin/python", environment / "Scripts/python.exe", environment / "python.exe")
    return next((str(path) for path in candidates if path.is_file()), None)
