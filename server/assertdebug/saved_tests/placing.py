"""Chooses the file of a saved test, so that plain `pytest` can run it."""

import re
from pathlib import Path

from assertdebug.source.discovery import read_leniently
from assertdebug.values.code import Project, Target
from assertdebug.values.text import FileChange, SourceText, TextEdit

_CONFIGURATION = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
_FINDS_THE_CODE = re.compile(r"(?m)^(?:pythonpath *=|\[build-system\])")
_CONFTEST = "# With this file here, pytest lets the tests import the modules beside it.\n"


def file_for(target: Target, project: Project) -> Path:
    stem = re.sub(r"\W", "_", project.module.rpartition(".")[2] or target.path.stem)
    name = f"test_{stem}.py"
    folders = [folder for folder in (project.root / "tests", project.root / "test") if folder.is_dir()]
    existing = [target.path.with_name(name), *(path for folder in folders for path in sorted(folder.rglob(name)))]
    is_lone_script = project.import_root == target.path.parent != project.root
    folder = folders[0] if folders and not is_lone_script else target.path.parent
    return next((path for path in existing if path.is_file()), folder / name)


def making_importable(file: Path, project: Project) -> list[FileChange]:
    """pytest puts only the folder above a test's own packages on the import path, and that of each conftest.py."""
    root, folder = project.root, file.parent
    while (folder / "__init__.py").exists():
        folder = folder.parent
    is_configured = any(_FINDS_THE_CODE.search(read_leniently(root / name)) for name in _CONFIGURATION)
    is_set_up = is_configured or any((root / name).exists() for name in ("conftest.py", "setup.py", "manage.py"))
    if project.import_root != root or folder == root or is_set_up or "sys.path" in read_leniently(file):
        return []
    return [FileChange(SourceText(root / "conftest.py", ""), (TextEdit(0, 0, _CONFTEST),))]
