"""Chooses the files and folders that pytest collects, where the user's own run has arguments or a folder of its own."""

from collections.abc import Sequence
from pathlib import Path

from assertdebug_probe.host.unpatched import os
from assertdebug_probe.protocol.set_up import PytestRun


def places_to_collect(given: Sequence[str], run: PytestRun, root: Path, test_paths: Sequence[str]) -> list[str]:
    """`given` are the places among all the arguments: only pytest can tell one from the value of an option."""
    selected = [one for one in dict.fromkeys(given) if one in run["arguments"]]
    if not selected:
        return _of_this_project(given, root, test_paths)
    return [one for one in selected if run["is_asked_for"] or is_among_the_usual(one, given, run)]


def is_among_the_usual(place: str, given: Sequence[str], run: PytestRun) -> bool:
    usual = [_path(one) for one in given if one in run["usual"]]
    return not usual or any(map(_path(place).is_relative_to, usual))


def _of_this_project(given: Sequence[str], root: Path, test_paths: Sequence[str]) -> list[str]:
    """In a monorepo, the tests of other packages are left out."""
    # What does not exist is a module's name, or a slip that pytest should report.
    inside = [one for one in given if _path(one).is_relative_to(root) or not os.path.exists(_path(one))]
    if inside and not any(_path(one) in root.parents for one in given):
        return inside
    return [str(root / one) for one in test_paths if os.path.exists(root / one)] or [str(root)]


def _path(place: str) -> Path:
    return Path(os.path.realpath(place.partition("::")[0]))
