"""How a process in the user's interpreter is started: its script and its variables."""

import importlib.util
import os
from pathlib import Path

from assertdebug.workspace.interpreter import Interpreter

_SECRET_SUFFIXES = ("_API_KEY", "_ADMIN_KEY", "_AD_TOKEN")


def package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def boot_script() -> str:
    folder = package_folder("assertdebug_probe")
    assert folder
    return str(folder / "boot.py")


def environment_for(interpreter: Interpreter, with_secrets: bool) -> dict[str, str]:
    """The keys in the project's own `.env` stay: its tests may need them, and guarded code could read the file."""
    environment = {
        name: value for name, value in os.environ.items() if with_secrets or not name.endswith(_SECRET_SUFFIXES)
    }
    environment.update((name.upper() if os.name == "nt" else name, value) for name, value in interpreter.variables)
    for name in ("ASSERTDEBUG_API_KEY", "PYTHONOPTIMIZE"):
        environment.pop(name, None)
    # A replay must walk sets in the same order.
    environment.setdefault("PYTHONHASHSEED", "0")
    return environment


def probe_environment(interpreter: Interpreter, scratch: Path, is_guarded: bool) -> dict[str, str]:
    environment = environment_for(interpreter, with_secrets=not is_guarded)
    environment["HYPOTHESIS_STORAGE_DIRECTORY"] = str(scratch / "hypothesis")
    return environment | dict.fromkeys(("TMPDIR", "TEMP", "TMP") if is_guarded else (), str(scratch / "tmp"))
