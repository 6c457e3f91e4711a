"""Remembers which test files of a large suite reach a function, and which cannot depend on its body."""

import contextlib
import json
from collections.abc import Collection
from pathlib import Path

from assertdebug.source.project_state import project_state
from assertdebug.source.replacing import replace_contents
from assertdebug.source.targets import all_targets
from assertdebug.source.user_cache import default_cache_folder, digest
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.workspace.job import Activity, Batch
from assertdebug.workspace.workspace import Workspace

FORMAT_VERSION = 1
LEAST_FILES = 12
MAX_MAPS = 300


def is_large(files: SuiteFiles) -> bool:
    return len(files.every) >= LEAST_FILES and not files.only


def may_touch(done: CaseResult | Activity) -> bool:
    """Whether a traced function may have run."""
    return done.reached or done.started_program or done.forked


def file_of(case: Case) -> Path | None:
    return case.location.path if case.is_a_test and case.location else None


class ReachMap:
    """The tests of a file that is `apart` all passed in a process where the function had never run.

    So they got nothing from it through an import, a fixture or a cache either. Each such file has its number of tests.
    `reaching` is only a hint, and is kept however the project changes.
    """

    def __init__(self, workspace: Workspace, function: Target, files: SuiteFiles) -> None:
        root, function = workspace.project.root, workspace.locate(function)
        unsaved = {source.path: source.text for source in workspace.texts}
        self._state = project_state(
            root, workspace.python, workspace.settings.surroundings, unsaved, function, files.every
        )
        key = digest((str(root), workspace.python, str(function.path), function.qualname, _rank(function)))
        self._path = default_cache_folder() / "test-maps" / f"{key[:32]}.json"
        self.apart: dict[Path, int] = {}
        self.reaching: set[Path] = set()
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            self._load()

    def _load(self) -> None:
        stored = json.loads(self._path.read_bytes())
        content = stored["map"]
        if stored["version"] == FORMAT_VERSION and stored["digest"] == digest(content):
            self.reaching = set(map(Path, content["reaching"])) & self._state.tests.keys()
            if content["shared"] == self._state.shared:
                files = ((Path(name), mark, count) for name, mark, count in content["apart"])
                self.apart = {path: count for path, mark, count in files if self._state.tests.get(path) == mark}

    def learn(self, batch: Batch, is_guarded: bool, partly_run: Collection[Path | None] = ()) -> None:
        """From a search that traced the function. `partly_run` are files of which it left some tests out."""
        is_clean = not (may_touch(batch.outside_cases) or batch.problems or batch.teardown_failures)
        doubtful = {*partly_run, *map(file_of, set(batch.collected).difference(one.case for one in batch.results))}
        counts: dict[Path, int] = {}
        for result in batch.results:
            is_clean &= not may_touch(result)
            path = file_of(result.case)
            if path in self._state.tests and path:
                counts[path] = counts.get(path, 0) + 1
                # The guard hides keys, so it may be why a test is skipped.
                if not is_clean or result.failure or result.refusals or (is_guarded and result.status == "skipped"):
                    doubtful.add(path)
                if may_touch(result):
                    self.reaching.add(path)
        self.apart |= {path: count for path, count in counts.items() if path not in doubtful}
        self.reaching -= self.apart.keys()
        with contextlib.suppress(OSError):
            self._save()

    def _save(self) -> None:
        content = {
            "shared": self._state.shared,
            "apart": [[str(path), self._state.tests[path], count] for path, count in self.apart.items()],
            "reaching": sorted(map(str, self.reaching)),
        }
        stored = {"version": FORMAT_VERSION, "digest": digest(content), "map": content}
        replace_contents({self._path: json.dumps(stored).encode()})
        for old in sorted(self._path.parent.glob("*.json"), key=lambda path: -path.stat().st_mtime)[MAX_MAPS:]:
            old.unlink()


def _rank(function: Target) -> int:
    """Namesakes, such as a property's getter and setter, have maps of their own."""
    return sum(one.qualname == function.qualname and one.line < function.line for one in all_targets(function.source))
