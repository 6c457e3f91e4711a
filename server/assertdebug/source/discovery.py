"""Finds, by reading alone, the doctests and test files that may exercise a function."""

import ast
import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from assertdebug.source.roots import is_shared_folder
from assertdebug.source.syntax import parse
from assertdebug.source.targets import outermost
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case
from assertdebug.values.code import Project, Target
from assertdebug.values.text import Location, SourceText

_MAX_LAST_FAILURES = 100
_SKIPPED_FOLDERS = frozenset({"node_modules", "build", "dist", "site-packages", "__pycache__"})
_PYTEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_TEST_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_PYTEST_STYLE = re.compile(r"^(?:(?:async )?def test|class Test\w*:|import pytest|from pytest)", re.MULTILINE)
_HAS_TESTS = re.compile(r"^(?:(?:async )?def test_|class Test\w*:|class \w+\(.*TestCase)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from|import)\b(?:[^\n(]|\([^)]*\))*", re.MULTILINE)
_PYTEST_CONFIGURATION = re.compile(r"^\[(?:tool[.:])?pytest", re.MULTILINE)


def suite_files_of(root: Path, buffers: Sequence[SourceText]) -> SuiteFiles:
    return suite_files_among(texts_of_tests(root, buffers), root)


def suite_files_among(texts: Mapping[Path, str], root: Path) -> SuiteFiles:
    """With no function to go by, none is likelier than another."""
    return _suite_files(root, texts, tuple(texts), tuple(texts))


def find_suite_files(target: Target, project: Project, buffers: Sequence[SourceText]) -> SuiteFiles:
    texts = texts_of_tests(project.root, buffers)
    if _HAS_TESTS.search(target.source.text):
        texts[target.path] = target.source.text
    names = [outermost(target).name, target.qualname.partition(".")[0], project.module.rpartition(".")[2]]
    patterns = [re.compile(rf"\b{re.escape(name)}\b") for name in names]
    misses = {path: [not pattern.search(text) for pattern in patterns] for path, text in texts.items()}
    likely = tuple(sorted((path for path in texts if not all(misses[path])), key=misses.__getitem__))
    files = _suite_files(project.root, texts, likely if is_shared_folder(project.root) else tuple(texts), likely)
    return replace(files, likely=likely, naming=tuple(path for path in likely if not misses[path][0]))


def texts_of_tests(root: Path, buffers: Sequence[SourceText]) -> dict[Path, str]:
    paths = sorted(root.glob("*.py")) if is_shared_folder(root) else python_files(root)
    unsaved = {buffer.path: buffer.text for buffer in buffers}
    texts = {path: unsaved.get(path) or read_leniently(path) for path in paths if may_hold_tests(path)}
    return {path: text for path, text in texts.items() if _PYTEST_FILE.fullmatch(path.name) or _HAS_TESTS.search(text)}


def _suite_files(root: Path, texts: Mapping[Path, str], every: tuple[Path, ...], wanted: Sequence[Path]) -> SuiteFiles:
    """A file that pytest would pass over is collected only if it is `wanted`."""
    only = is_shared_folder(root)
    return SuiteFiles(
        every,
        unusual=tuple(path for path in every if has_unusual_name(path) and path in wanted),
        need_pytest=tuple(path for path in every if needs_pytest(texts[path])),
        configured=not only and _configures_pytest(root),
        only=only,
    )


def last_failures(root: Path) -> tuple[str, ...]:
    """The ids of some, as pytest's own cache has them."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        cached = json.loads((root / ".pytest_cache/v/cache/lastfailed").read_bytes())
        return tuple(map(str, cached))[:_MAX_LAST_FAILURES]
    return ()


def needs_pytest(text: str) -> bool:
    return bool(_PYTEST_STYLE.search(text))


def may_hold_tests(path: Path) -> bool:
    """Whether pytest or unittest would look in a file of this name."""
    return bool(_TEST_FILE.fullmatch(path.name))


def has_unusual_name(test_file: Path) -> bool:
    """Whether pytest would pass it over, as it does `tests.py`."""
    return not _PYTEST_FILE.fullmatch(test_file.name)


def is_test_file(path: Path, root: Path) -> bool:
    """Whether it holds tests or their helpers for certain: by its name, or by a folder between it and `root`."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    is_named_so = _PYTEST_FILE.fullmatch(path.name) or path.name in ("test.py", "tests.py", "conftest.py")
    return bool(is_named_so or {"test", "tests"}.intersection(folders))


def may_import(importer: Path, wanted: Path, root: Path) -> bool:
    """By the words in import statements, followed through the project's files. It errs towards yes."""
    files: dict[str, list[Path]] = {}
    for path in () if is_shared_folder(root) else python_files(root):
        files.setdefault(path.parent.name if path.stem == "__init__" else path.stem, []).append(path)
    files.setdefault(wanted.stem, []).append(wanted)
    reached = [importer]
    for path in reached:
        words = imported_words(read_leniently(path))
        reached += {other for word in words for other in files.get(word, ())}.difference(reached)
    return wanted in reached


def imported_words(text: str) -> set[str]:
    return {word for line in _IMPORT.findall(text) for word in re.findall(r"\w+", line)}


def python_files(root: Path) -> Iterator[Path]:
    return every_file(root, ".py")


def every_file(root: Path, ending: str = "") -> Iterator[Path]:
    """Hidden folders, environments and build products are left out."""
    for folder, subfolders, files in os.walk(root):
        if "pyvenv.cfg" in files or "conda-meta" in subfolders:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name not in _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(ending))


def read_leniently(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def _configures_pytest(root: Path) -> bool:
    files = ("pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
    return any(_PYTEST_CONFIGURATION.search(read_leniently(root / name)) for name in files)


def find_doctests(source: SourceText, project: Project) -> list[Case]:
    """A case carries its text, so no edit can change what is checked."""
    if ">>>" not in source.text:
        return []
    return [
        Case("doctest", name, text, location=Location(source.path, line))
        for name, text, line in _docstrings(parse(source), project.module)
        if ">>>" in text
    ]


def _docstrings(node: ast.AST, name: str) -> Iterator[tuple[str, str, int]]:
    documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
    if documented and (text := ast.get_docstring(node, clean=False)):  # type: ignore[arg-type]
        yield name, text, node.body[0].lineno  # type: ignore[attr-defined]
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            is_named = isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
            yield from _docstrings(child, f"{name}.{child.name}" if is_named else name)  # type: ignore[attr-defined]
