"""Makes overlays that are not on disk seem to be there, by leading reads to copies in the scratch folder.

Import finders and pytest look for files in too many ways to be told one by one. Nothing is patched without such a file.
"""

import builtins
import functools
import importlib
import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any


def show_new_files(sources: Mapping[str, str], scratch: str) -> None:
    new = {path: text for path, text in sources.items() if not os.path.exists(path)}
    if new:
        _NewFiles(new, os.path.join(scratch, "new-files")).install()


class _NewFiles:
    def __init__(self, texts: Mapping[str, str], folder: str) -> None:
        self._copies: dict[str, str] = {}
        self._names: dict[str, set[str]] = {}
        empty = os.path.join(folder, "empty")
        os.makedirs(empty)
        for path, text in texts.items():
            copy = os.path.join(folder, str(len(self._copies)))
            with open(copy, "w", encoding="utf-8", newline="") as file:
                file.write(text)
            while not os.path.exists(path):
                self._copies[path], copy = copy, empty
                path, name = os.path.split(path)
                self._names.setdefault(path, set()).add(name)

    def install(self) -> None:
        # importlib uses `posix` itself, and pathlib on Python 3.10 keeps references of its own.
        holders = (os, sys.modules[os.name], os.path, io, builtins)
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        replacements: dict[Callable[..., Any], Callable[..., Any]] = {os.listdir: self._listdir}
        replacements[os.scandir] = self._scandir
        replacements[open] = self._open
        replacements |= dict.fromkeys((os.stat, os.lstat, os.access), self._redirect)
        if os.name == "nt":
            replacements |= dict.fromkeys((os.path.exists, os.path.isfile, os.path.isdir), self._redirect)
        for original, replacement in replacements.items():
            patched = _Patched(original, replacement)
            for holder in (*holders, accessor):
                if getattr(holder, original.__name__, None) is original:
                    setattr(holder, original.__name__, patched)
            for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if original in abilities:
                    abilities.add(patched)
        importlib.invalidate_caches()

    def _redirect(self, original: Any, path: Any, *arguments: Any, **options: Any) -> Any:
        copy = self._copies.get(_absolute(path)) if options.get("dir_fd") is None else None
        return original(copy or path, *arguments, **options)

    def _open(self, original: Any, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        copy = self._copies.get(_absolute(file)) if set(mode) <= set("rbt") else None
        return original(copy or file, mode, *arguments, **options)

    def _listdir(self, original: Any, path: Any = ".") -> Any:
        return self._redirect(original, path) + sorted(self._names.get(_absolute(path or "."), ()))

    def _scandir(self, original: Any, path: Any = ".") -> Any:
        names = self._names.get(_absolute(path or "."))
        if not names:
            return original(path)
        with self._redirect(original, path) as entries:
            return _Listing(iter([*entries, *(_Entry(os.fspath(path or "."), name) for name in sorted(names))]))


def _absolute(path: Any) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    try:
        return os.path.abspath(name) if isinstance(name, str) and name else ""
    except OSError:  # The working folder is gone.
        return ""


class _Patched:
    """Like a built-in function, and unlike one of ours, it does not become a method when a class holds it."""

    def __init__(self, original: Any, replacement: Callable[..., Any]) -> None:
        self._call = functools.partial(replacement, original)
        functools.update_wrapper(self, original)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)


class _Listing(Iterator[Any]):
    def __init__(self, entries: Iterator[Any]) -> None:
        self._entries = entries

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> "_Listing":
        return self

    def close(self, *_: object) -> None:
        pass

    __exit__ = close


class _Entry:
    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path)

    def is_file(self, follow_symlinks: bool = True) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)
