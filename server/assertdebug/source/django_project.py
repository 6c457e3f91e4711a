"""Tells a Django project by its `manage.py`, and whether it runs its tests with pytest instead."""

import contextlib
import os
import re
from collections.abc import Container, Sequence
from pathlib import Path

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_PYTEST_SECTION = re.compile(r"(?ms)^\[(?:tool[.:])?pytest.*?(?=^\[|\Z)")
_SETTINGS = re.compile(r"(?i)DJANGO_SETTINGS_MODULE|--ds\b")
_SETTING_UP = re.compile(r"DJANGO_SETTINGS_MODULE|django\.setup\(|settings\.configure\(|pytest_django")


def manage_script(root: Path) -> Path | None:
    path = root / "manage.py"
    return path if "django" in _text(path).lower() else None


def sets_pytest_up_for_django(root: Path, arguments: Sequence[str] = (), variables: Container[str] = ()) -> bool:
    """`arguments` and `variables` are those with which the user runs pytest."""
    sections = [section for name in _PYTEST_FILES for section in _PYTEST_SECTION.findall(_text(root / name))]
    sections += arguments
    return (
        any(map(_SETTINGS.search, sections))
        or bool(sections and (os.environ.get(_VARIABLE) or _VARIABLE in variables))
        or any(_SETTING_UP.search(_text(folder / "conftest.py")) for folder in (root, root / "tests"))
    )


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8", "replace")
    return ""
