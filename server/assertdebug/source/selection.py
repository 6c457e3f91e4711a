"""Reads the arguments that select tests, so that they mean the same with pytest and without."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assertdebug.source.discovery import may_hold_tests, python_files


@dataclass(frozen=True)
class Selection:
    """A test in one of `files` is selected if its id is one of `ids`, or lies under one."""

    files: tuple[Path, ...] = ()
    ids: tuple[str, ...] = ()


def without_labels(arguments: Sequence[str], root: Path) -> list[str]:
    """A dotted label, as Django and unittest take it, becomes a path with the names after it."""
    after_options = ["", *arguments]
    return [
        argument if before.startswith("-") else _path_of_label(argument, root) or argument
        for before, argument in zip(after_options, arguments, strict=False)
    ]


def with_whole_paths(arguments: Sequence[str], root: Path) -> list[str]:
    """For a pytest that runs in another folder."""
    return [
        os.path.join(root, argument)
        if before not in ("-k", "-m") and os.path.exists(root / argument.partition("::")[0])
        else argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
    ]


def _path_of_label(label: str, root: Path) -> str | None:
    parts = label.split(".")
    if not all(map(str.isidentifier, parts)) or label.endswith(".py") or (root / label).exists():
        return None
    for top in (root, root / "src"):
        if top.joinpath(*parts).is_dir():
            return str(top.joinpath(*parts))
        for count in range(len(parts), 0, -1):
            if (file := top.joinpath(*parts[:count]).with_suffix(".py")).is_file():
                return "::".join([str(file), *parts[count:]])
    return None


def selection_of(arguments: Sequence[str], root: Path) -> Selection:
    """Nothing, where there is an option: those are pytest's own."""
    files: list[Path] = []
    ids: list[str] = []
    for argument in () if any(argument.startswith("-") for argument in arguments) else arguments:
        name, *names = argument.split("::")
        path = (root / name).resolve()
        if path.is_relative_to(root):
            found = filter(may_hold_tests, python_files(path)) if path.is_dir() else filter(Path.is_file, [path])
            for file in found:
                files.append(file)
                ids.append("::".join([file.relative_to(root).as_posix(), *names]))
    return Selection(tuple(dict.fromkeys(files)), tuple(ids))
