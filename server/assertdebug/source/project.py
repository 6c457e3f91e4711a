"""Works out how a file of a project is imported."""

import re
from pathlib import Path

from assertdebug.source.roots import above_packages, project_root
from assertdebug.values.code import Project
from assertdebug.values.text import SourceText

_RELATIVE_IMPORT = re.compile(r"^\s*from\s+\.", re.MULTILINE)


def locate_project(source: SourceText, workspace: Path | None = None) -> Project:
    root = project_root(source.path, workspace)
    import_root = above_packages(source.path)
    sources = next((folder for folder in source.path.parents if folder.name == "src" and folder.parent == root), None)
    if sources and sources in import_root.parents:
        import_root = sources  # A namespace package.
    elif import_root == source.path.parent and root in import_root.parents and _RELATIVE_IMPORT.search(source.text):
        import_root = root
    parts = source.path.relative_to(import_root).with_suffix("").parts
    return Project(root, import_root, ".".join(parts[:-1] if parts[-1] == "__init__" else parts))
