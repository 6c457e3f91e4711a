"""Turns a change into what the judge takes: a workspace with the old code, and a patch."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from assertdebug.review.changes import Change
from assertdebug.source.discovery import imported_words, is_test_file, python_files, read_leniently
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets, relocate
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText
from assertdebug.verify.footprint import Footprint, footprint_of, meaning_of, outer_functions, words_read
from assertdebug.workspace.workspace import Workspace

MAX_READERS = 50
_ABSENT = "raise ModuleNotFoundError(f'No module named {__name__!r}', name=__name__)\n"


class Versions:
    """`code` is the patch without the tests. `pairs` has each function that it can affect, before and after."""

    def __init__(self, workspace: Workspace, change: Change) -> None:
        self._root = workspace.project.root
        for source in filter(None, change.after.values()):
            parse(source)
        old = {path: source or self._absent(path) for path, source in change.before.items()}
        # Somebody else may have written either version, and a check changes no file.
        self.before = workspace.with_generated(old.values()).guarded()
        self.patch = tuple(
            minimal_change(
                _parsable(old.get(path)) or SourceText(path, "", source.encoding if source else "utf-8"),
                (source or self._absent(path)).text,
            )
            for path, source in change.after.items()
        )
        self.code = tuple(one for one in self.patch if not is_test_file(one.before.path, self._root))
        self.pairs = list(self._pairs())

    def _absent(self, path: Path) -> SourceText:
        """An overlay cannot take a file away, so this one behaves as if it were not there."""
        return SourceText(path, "" if path.name == "__init__.py" or is_test_file(path, self._root) else _ABSENT)

    def _pairs(self) -> Iterator[tuple[Target | None, Target | None]]:
        after = {change.before.path: change.after for change in self.code}
        footprint = footprint_of(self.code)
        for outer in footprint.edited:
            yield outer, _in(after[outer.path], outer)
            # A call of the function around a closure seldom runs the closure.
            for inner in (one for one in all_targets(outer.source) if one != outer and outer.holds(one.path, one.line)):
                if (now := _in(after[outer.path], inner)) and meaning_of(now) != meaning_of(inner):
                    yield inner, now
        paired = {_in(after[outer.path], outer) for outer in footprint.edited}
        for change in self.code:
            old = outer_functions(change.before)
            known = set(map(meaning_of, old))
            for function in outer_functions(change.after):
                if function not in paired and meaning_of(function) not in known:
                    # A second definition takes the place of the first.
                    namesakes = (one for one in old if one.qualname == function.qualname)
                    yield next((one for one in namesakes if _in(change.after, one) == function), None), function
        yield from ((function, _in(after[function.path], function)) for function in footprint.bystanders)
        for function in islice(self._readers_elsewhere(footprint), MAX_READERS):
            yield function, _in(after[function.path], function) if function.path in after else function

    def _readers_elsewhere(self, footprint: Footprint) -> Iterator[Target]:
        """The functions of other modules that may read a constant which has changed."""
        for path in python_files(self._root) if footprint.constants else ():
            words = imported_words(read_leniently(path))
            names = {name for home, name in footprint.constants if home != path and {name, home.stem} & words}
            source = _parsable(self.before.own_source(path)) if names and not is_test_file(path, self._root) else None
            for function in outer_functions(source) if source else ():
                if function not in footprint.affected and names & words_read(function):
                    yield function


def _in(source: SourceText, function: Target) -> Target | None:
    try:
        return relocate(function, source)
    except RunError:
        return None


def _parsable(source: SourceText | None) -> SourceText | None:
    """Where a change mends a syntax error, all of the file is new."""
    try:
        return source if source and parse(source) else None
    except RunError:
        return None
