"""Reads a change: the working tree and unsaved text against a revision, or a patch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from assertdebug.request import StartAtChanges
from assertdebug.source.discovery import python_files
from assertdebug.source.files import decoded_source
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText
from assertdebug.workspace.git import Answer, git, source_at
from assertdebug.workspace.scratch import scratch_folder, writing_scratch
from assertdebug.workspace.workspace import Workspace

Texts = Mapping[Path, SourceText | None]
"""None stands for a file that is not there."""


@dataclass(frozen=True)
class Change:
    """A file that only `before` has is the same afterwards. `others` are not the project's Python files."""

    subject: str
    before: Texts
    after: Texts
    others: tuple[str, ...]


async def read_change(workspace: Workspace, start: StartAtChanges) -> Change:
    root = workspace.project.root
    top = await _ask(root, "rev-parse", "--show-toplevel")
    if top.status and (start.patch is None or start.base):
        is_none = "not a git repository" in top.complaint.lower()
        raise RunError(
            f"{root} is in no git repository, so there is nothing to compare with."
            if is_none
            else f"git says: {top.complaint}",
            "Commit the old code first, or give the change as a patch (--patch).",
        )
    if start.patch is not None and not start.base:
        change = Change("", {}, {}, ())
    else:
        change = await _since(workspace, start.base or "HEAD")
    if start.patch is None:
        return change
    folder = root if top.status else Path(top.output.decode().removesuffix("\n")).resolve()
    return await _patched(
        workspace, folder, change, start.patch, f"the patch{f', on {start.base}' if start.base else ''}"
    )


async def _ask(folder: Path, *arguments: str, given: bytes = b"") -> Answer:
    variables = {"LC_ALL": "C"} | ({"GIT_CEILING_DIRECTORIES": str(folder.parent)} if given else {})
    answer = await git(folder, *arguments, given=given, variables=variables)
    if answer.status is None:
        raise RunError("Checking a change needs git, which was not found.", "Install it, or put it on the PATH.")
    return answer


def _now(workspace: Workspace, path: Path) -> SourceText | None:
    return workspace.source_of(path) if path in workspace.overlays or path.is_file() else None


async def _since(workspace: Workspace, base: str) -> Change:
    root = workspace.project.root
    found = await _ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
    if found.status and base == "HEAD":
        raise RunError(
            "This repository has no commit yet, so there is nothing to compare with.", "Commit the old code first."
        )
    if found.status:
        raise RunError(f"git knows no revision {base}.", "Name a branch, a tag or a commit, such as main or HEAD~1.")
    commit = found.output.decode().strip()
    edited = await _ask(root, "diff-index", "--numstat", "--no-renames", "--relative", "-z", commit, "--")
    untracked = await _ask(root, "ls-files", "--others", "--exclude-standard", "-z")
    if failed := next((answer for answer in (edited, untracked) if answer.status), None):
        raise RunError(f"git says: {failed.complaint}", "See that `git status` works here.")
    names, own = [row.split("\t", 2)[2] for row in edited.names], set(python_files(root))
    paths = [root / name for name in names if name.endswith(".py") and not (root / name).is_symlink()]
    paths += own.intersection(root / name for name in untracked.names)
    unsaved = own.intersection(workspace.overlays)
    before = {path: await source_at(root, commit, path) for path in sorted({*paths, *unsaved})}
    after = {path: _now(workspace, path) for path in before}
    changed = [path for path in before if _lines(before[path]) != _lines(after[path])]
    return Change(
        f"the changes since {base}",
        {path: before[path] for path in changed},
        {path: after[path] for path in changed},
        tuple(name for name in names if root / name not in before),
    )


def _lines(source: SourceText | None) -> list[str] | None:
    """git may store other line endings than the file has."""
    return None if source is None else [line.rstrip("\r\n") for line in source.lines]


async def _patched(workspace: Workspace, top: Path, beneath: Change, patch: bytes, subject: str) -> Change:
    """git applies it to copies of the files that it names."""
    root = workspace.project.root
    with scratch_folder() as scratch:
        listings = [await _ask(scratch, "apply", "--numstat", "-z", *way, given=patch or b"\n") for way in ([], ["-R"])]
        if listings[0].status:
            raise RunError(f"That is no patch that git can read: {listings[0].complaint}", "Make it with `git diff`.")
        names = sorted({row.split("\t", 2)[-1] for listing in listings for row in listing.names})
        if outside := next((name for name in names if ".." in Path(name).parts or Path(name).is_absolute()), None):
            raise RunError(f"The patch changes {outside}, which is outside the project.", "Make it with `git diff`.")
        home = (
            root
            if any((root / name).exists() for name in names) and not any((top / name).exists() for name in names)
            else top
        )
        paths = {name: home / name for name in names if name.endswith(".py") and (home / name).is_relative_to(root)}
        before = {
            path: beneath.before[path] if path in beneath.before else _now(workspace, path) for path in paths.values()
        }
        with writing_scratch():
            for name in names:
                _copy(scratch / name, before[paths[name]] if name in paths else home / name)
        applied = await _ask(scratch, "apply", "--ignore-whitespace", given=patch)
        if applied.status:
            raise RunError(
                f"The patch does not apply: {applied.complaint.replace('error: ', '')}.",
                "Make it against this code, or name the revision that it is for (--base). "
                "If it is applied already, leave --patch out.",
            )
        copies = {path: scratch / name for name, path in paths.items()}
        after = {
            path: decoded_source(path, copy.read_bytes()) if copy.is_file() and not copy.is_symlink() else None
            for path, copy in copies.items()
        }
    return Change(subject, {**beneath.before, **before}, after, tuple(name for name in names if name not in paths))


def _copy(copy: Path, original: SourceText | Path | None) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(original, SourceText):
        copy.write_bytes(original.text.encode(original.encoding))
    elif original and original.is_file():
        copy.write_bytes(original.read_bytes())
