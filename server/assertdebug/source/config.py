"""Reads `[tool.assertdebug]` from the project's pyproject.toml."""

import ipaddress
import math
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from assertdebug.source import surroundings
from assertdebug.source.roots import project_root
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Density, Settings

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _address(value: Any) -> tuple[str, int] | None:
    """A name other than localhost would have to be looked up, and could then stand for anything."""
    host, _, port = value.rpartition(":") if type(value) is str else ("", "", "")
    if not (port.isdecimal() and 0 < int(port) < 1 << 16):
        return None
    try:
        return host if host == "localhost" else str(ipaddress.ip_address(host.strip("[]"))), int(port)
    except ValueError:
        return None


_Rule = tuple[Callable[[Any], bool], str]
_SECONDS: _Rule = (_is_seconds, "a number of seconds above 0")
_COUNT: _Rule = (_is_count, "a whole number above 0")
_SWITCH: _Rule = (lambda value: type(value) is bool, "true or false")
_PATH: _Rule = (lambda value: type(value) is str, "a path in quotes")
_KEYS: dict[str, _Rule] = {
    "python": _PATH,
    "budget": _SECONDS,
    "case-timeout": _SECONDS,
    "memory-limit-mb": (lambda value: _is_count(value) and value >= 128, "a whole number, at least 128"),
    "workers": _COUNT,
    "warm-processes": _SWITCH,
    "allow-write": (lambda value: type(value) is list and all(map(_PATH[0], value)), "a list of paths"),
    "allow-connect": (
        lambda value: type(value) is list and all(map(_address, value)),
        'a list of IP addresses with ports, such as ["127.0.0.1:5432"]',
    ),
    "allow-network": _SWITCH,
    "allow-programs": _SWITCH,
    "assertion-density": (lambda value: value in get_args(Density), " or ".join(get_args(Density))),
    "model-rounds": _COUNT,
    "prompts": _PATH,
    "pytest-args": (lambda value: type(value) is list and all(map(_PATH[0], value)), "a list of strings"),
    "working-folder": _PATH,
    "env-file": _PATH,
}


def load_settings(
    path: Path, workspace: Path | None = None, editor: Mapping[str, Any] | None = None, **overrides: Any
) -> Settings:
    """The settings for the file at `path`. Overrides that are not None win. `editor` has the Python extension's."""
    root = project_root(path.resolve(), workspace)
    table = _table(root / "pyproject.toml")
    values = {key.replace("-", "_"): value for key, value in table.items() if key not in surroundings.KEYS}
    values["surroundings"] = surroundings.find_surroundings(root, table, workspace and workspace.resolve(), editor)
    if "allow_write" in values:
        values["allow_write"] = tuple(root / os.path.expanduser(folder) for folder in values["allow_write"])
    if "allow_connect" in values:
        values["allow_connect"] = tuple(map(_address, values["allow_connect"]))
    if "prompts" in values:
        values["prompts"] = root / values["prompts"]
    if os.path.dirname(values.get("python", "")):
        values["python"] = str(root / os.path.expanduser(values["python"]))
    chosen = {name: value for name, value in overrides.items() if value is not None}
    for name, value in chosen.items():
        accepts, wanted = _KEYS[key := name.replace("_", "-")]
        if not accepts(value):
            raise RunError(f"The setting {key} is {value!r}.", f"Make it {wanted}.")
    return Settings(**values | chosen)


def _table(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text("utf-8-sig")
        table = tomllib.loads(text).get("tool", {}).get("assertdebug", {}) if "assertdebug" in text else {}
        table = dict(table)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise RunError(f"Cannot read {file}: {error}.", "Correct it and run again.") from None
    for key, value in table.items():
        where = f"[tool.assertdebug] in {file}"
        if key not in _KEYS:
            from difflib import get_close_matches

            close = get_close_matches(key, _KEYS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(_KEYS)}."
            if any(word in key for word in ("url", "key", "endpoint")) or key == "model":
                hint = "A project cannot choose the model: use --model and --base-url, or Choose Model in the editor."
            raise RunError(f"{where} has the unknown key {key}.", hint)
        accepts, wanted = _KEYS[key]
        if not accepts(value):
            raise RunError(f"{where} sets {key} to {value!r}.", f"Make it {wanted}.")
    return table
