"""The variables that activating an environment sets."""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from assertdebug.values.errors import RunError
from assertdebug.workspace.system import output_of

_CONDA_ON_WINDOWS = ("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")
_PRINT = "import os, json; print(); print(json.dumps(dict(os.environ)))"
_SOURCE_AND_PRINT = 'for script in "${@:3}"; do . "$script"; done; exec "$1" -I -S -c "$2"'
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL", "LC_CTYPE", "PROMPT", "__CF_USER_TEXT_ENCODING")


def activation_of(python: str, environment: Mapping[str, str]) -> dict[str, str]:
    programs = Path(python).parent
    prefix = programs.parent if programs.name in ("bin", "Scripts") else programs
    path = environment.get("PATH", os.defpath)
    if (prefix / "pyvenv.cfg").exists():
        return {"VIRTUAL_ENV": str(prefix), "PATH": f"{programs}{os.pathsep}{path}"}
    if not (prefix / "conda-meta").is_dir() or environment.get("CONDA_PREFIX") == str(prefix):
        return {}
    folders = [str(prefix / name) for name in (_CONDA_ON_WINDOWS if os.name == "nt" else ["bin"])]
    variables = {
        "CONDA_PREFIX": str(prefix),
        "CONDA_DEFAULT_ENV": prefix.name,
        "PATH": os.pathsep.join([*folders, path]),
    }
    variables |= _declared(prefix)
    return variables | _set_by_scripts(python, prefix, {**environment, **variables})


def _declared(prefix: Path) -> dict[str, str]:
    """By packages, and by `conda env config vars` or the `variables` of environment.yml."""
    declared: dict[str, str] = {}
    for file in (*sorted(prefix.glob("etc/conda/env_vars.d/*")), prefix / "conda-meta/state"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            content = json.loads(file.read_bytes())
            declared.update(content["env_vars"] if file.name == "state" else content)
    return {name: str(value) for name, value in declared.items() if value != "***unset***"}


def _set_by_scripts(python: str, prefix: Path, environment: Mapping[str, str]) -> dict[str, str]:
    is_windows = os.name == "nt"
    scripts = sorted(map(str, prefix.glob(f"etc/conda/activate.d/*.{'bat' if is_windows else 'sh'}")))
    if not scripts:
        return {}
    command = [shutil.which("bash") or "bash", "-c", _SOURCE_AND_PRINT, "activate", python, _PRINT, *scripts]
    if is_windows:
        calls = [word for script in scripts for word in ("call", script, "&")]
        command = [environment.get("COMSPEC", "cmd.exe"), "/d", "/c", *calls, python, "-I", "-S", "-c", _PRINT]
    try:
        after: dict[str, str] = json.loads(output_of(command, prefix, environment).splitlines()[-1])
    except (OSError, ValueError, IndexError, subprocess.SubprocessError):
        cause = f"The scripts in {Path(scripts[0]).parent} failed."
        raise RunError(cause, f"See that `conda activate {prefix}` works, and start from there.") from None
    return {
        name: value for name, value in after.items() if environment.get(name) != value and name not in _OF_THE_SHELL
    }
