"""Works out where a file's project starts, and how the file is imported."""

import re
import tempfile
from pathlib import Path

from assertdebug.source.django_project import manage_script, sets_pytest_up_for_django
from assertdebug.values.code import Project
from assertdebug.values.text import SourceText

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", ".git")
_RELATIVE_IMPORT = re.compile(r"^\s*from\s+\.", re.MULTILINE)


def locate_project(source: SourceText, workspace: Path | None = None) -> Project:
    root = project_root(source.path, workspace)
    import_root = _above_packages(source.path)
    sources = next((folder for folder in source.path.parents if folder.name == "src" and folder.parent == root), None)
    if sources and sources in import_root.parents:
        import_root = sources  # A namespace package.
    elif import_root == source.path.parent and root in import_root.parents and _RELATIVE_IMPORT.search(source.text):
        import_root = root
    parts = source.path.relative_to(import_root).with_suffix("").parts
    return Project(root, import_root, ".".join(parts[:-1] if parts[-1] == "__init__" else parts))


def project_root(path: Path, workspace: Path | None = None) -> Path:
    """The nearest folder with a project file; else the workspace, or the nearest one with tests."""
    workspace = workspace.resolve() if workspace else None
    top = _above_packages(path)
    folders = []
    for folder in (top, *top.parents):
        if is_shared_folder(folder):
            break
        folders.append(folder)
        if folder == workspace:
            break
    marked = [folder for folder in folders if any((folder / marker).exists() for marker in _MARKERS)]
    # pytest may be set up in a folder above `manage.py`, with the tests beside it.
    if not any(map(sets_pytest_up_for_django, marked[:1])):
        marked = [folder for folder in folders if folder in marked or manage_script(folder)]
    tested = [folder for folder in folders[:3] if (folder / "tests").is_dir() or (folder / "conftest.py").exists()]
    return [
        *marked,
        *(folder for folder in folders if folder == workspace),
        *tested,
        top.parent if top.name == "src" else top,
    ][0]


def is_shared_folder(folder: Path) -> bool:
    """A folder that holds many unrelated things, whose tests are none of our business."""
    home = Path.home()
    shared = (home, home / "Desktop", home / "Downloads", home / "Documents", Path(tempfile.gettempdir()).resolve())
    return folder in shared or folder == folder.parent


def _above_packages(path: Path) -> Path:
    folder = path.parent
    while (folder / "__init__.py").exists() and folder.name.isidentifier():
        folder = folder.parent
    return folder
