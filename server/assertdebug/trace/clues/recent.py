"""Clues from the lines that have changed lately. git changes nothing here, and no repository is no error."""

import asyncio
import contextlib
import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from assertdebug.source.files import read_source
from assertdebug.trace.clues.scene import Clue, Scene
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText
from assertdebug.workspace.git import git, source_at
from assertdebug.workspace.workspace import Workspace

_SECONDS = 1.5
_COMMITS_BACK = 3
_UNLESS_IT_RAN = 0.7
_HUNK = re.compile(r"^(?:\+\+\+ b/(.*?)\t?|@@ -\S+ \+(\d+)(?:,(\d+))? @@.*)$", re.MULTILINE)
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative", "-w", "-U0", "--dst-prefix=b/")

Lines = Mapping[Path, Collection[int]]


@dataclass(frozen=True)
class Recent:
    """`uncommitted` includes unsaved text. `committed` is what the last few commits changed besides."""

    uncommitted: Lines
    committed: Lines


def of_changes(scene: Scene, recent: Recent) -> Iterator[Clue]:
    for place, visit in scene.visits.items():
        whole = set(range(place.first_line, place.last_line + 1))
        for kind, changes, when in (
            ("uncommitted", recent.uncommitted, "since the last commit"),
            ("committed", recent.committed, "in the last few commits"),
        ):
            if changed := whole.intersection(changes.get(place.path, ())):
                ran = changed & visit.lines
                strength = _UNLESS_IT_RAN if visit.lines and not ran else 1.0
                yield Clue(place, kind, strength, f"it was changed {when}", min(ran, default=None))
                break


async def recent_changes(workspace: Workspace) -> Recent:
    root = workspace.project.root
    now, lately = await asyncio.gather(_changed_since(root, "HEAD"), _changed_since(root, f"HEAD~{_COMMITS_BACK}"))
    lately = lately or await _changed_since(root, "HEAD~1")
    for source in workspace.texts:
        with contextlib.suppress(RunError):
            if (saved := read_source(source.path)).text != source.text:
                steps = difflib.SequenceMatcher(None, saved.lines, source.lines).get_opcodes()
                moved = {
                    old + at + 1: new + at + 1
                    for kind, old, end, new, _ in steps
                    if kind == "equal"
                    for at in range(end - old)
                }
                for changed in (now, lately):
                    changed[source.path] = {moved[line] for line in changed.get(source.path, ()) if line in moved}
                for kind, _, _, start, end in steps:
                    now[source.path].update(_hunk(start + bool(end - start), end - start) if kind != "equal" else ())
    return Recent(now, {path: lines - now.get(path, set()) for path, lines in lately.items()})


async def earlier_texts(root: Path, path: Path) -> list[SourceText]:
    """As it was saved, and in the last few commits. The newest comes first."""
    texts: list[SourceText | None] = []
    with contextlib.suppress(RunError):
        texts.append(read_source(path))
        revisions = ("HEAD", "HEAD~1", f"HEAD~{_COMMITS_BACK}") if is_in_a_repository(root) else ()
        texts += await asyncio.gather(*(source_at(root, revision, path, _SECONDS) for revision in revisions))
    return list(dict.fromkeys(filter(None, texts)))


def is_in_a_repository(folder: Path) -> bool:
    return any((one / ".git").exists() for one in (folder, *folder.parents))


def _hunk(start: int, count: int) -> range:
    """Where lines were only removed, it is those on either side."""
    return range(start, start + (count or 2))


async def _changed_since(root: Path, revision: str) -> dict[Path, set[int]]:
    changed: dict[Path, set[int]] = {}
    lines: set[int] = set()
    answer = await git(root, *_DIFF, revision, "--", "*.py", seconds=_SECONDS)
    for name, start, count in _HUNK.findall(answer.output.decode("utf-8", "replace")):
        if name:
            lines = changed.setdefault(root / name, set())
        else:
            lines.update(_hunk(int(start), int(count or 1)))
    return changed
