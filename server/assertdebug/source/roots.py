"""Works out where a file's project starts. It imports little, so that a warm process can start early."""

import tempfile
from pathlib import Path

from assertdebug.source.django_project import manage_script, sets_pytest_up_for_django

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", ".git")


def project_root(path: Path, workspace: Path | None = None) -> Path:
    """The nearest folder with a project file; else the workspace, or the nearest one with tests."""
    workspace = workspace.resolve() if workspace else None
    top = above_packages(path)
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


def repository_folders(root: Path) -> list[Path]:
    """The root, and the folders above it as far as the top of its repository."""
    folders = [root, *root.parents]
    top = next((depth for depth, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[: top + 1]


def is_shared_folder(folder: Path) -> bool:
    """A folder that holds many unrelated things, whose tests are none of our business."""
    home = Path.home()
    shared = (home, home / "Desktop", home / "Downloads", home / "Documents", Path(tempfile.gettempdir()).resolve())
    return folder in shared or folder == folder.parent


def above_packages(path: Path) -> Path:
    folder = path.parent
    while (folder / "__init__.py").exists() and folder.name.isidentifier():
        folder = folder.parent
    return folder
