"""The project as a run sees it: an interpreter, and the texts that stand in for its files."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.source.decorators import is_compiled
from assertdebug.source.files import read_source
from assertdebug.source.project import locate_project
from assertdebug.source.targets import relocate
from assertdebug.source.variants import describe_outer
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Block, Project, Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.spots import Stops
from assertdebug.values.text import SourceText, TextOrigin
from assertdebug.workspace.debugger import Held, hold_failure
from assertdebug.workspace.encoding import encode_case, encode_lines, encode_traced
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.intrusion import take_back_intrusion
from assertdebug.workspace.job import Batch, Job
from assertdebug.workspace.process import start_probe
from assertdebug.workspace.reading import OnResult, Reader, early_death
from assertdebug.workspace.runners import tests_of
from assertdebug.workspace.scratch import require_room
from assertdebug.workspace.warm import WarmProcesses
from assertdebug.workspace.worker import Worker, start_worker
from assertdebug_probe.protocol.set_up import GuardRules, SetUp

MAX_DEATHS = 3
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Overlay:
    """A text that is compiled in place of its file, which need not exist."""

    source: SourceText
    origin: TextOrigin


@dataclass(frozen=True, eq=False)
class Workspace:
    """The guard follows the text: a process is guarded if it holds a generated overlay or runs a generated case.

    Examples with no location of their own run in the module at `home`.
    Each method that starts a process ends it before it returns or is cancelled.
    """

    interpreter: Interpreter
    project: Project
    home: Path
    settings: Settings
    overlays: Mapping[Path, Overlay]
    pytest_arguments: tuple[str, ...] = ()
    warm: WarmProcesses | None = None
    seed: int = 0
    loaded: set[Path] = field(default_factory=set)
    """The project's files that its processes have imported so far."""
    _controls: dict[object, Batch] = field(default_factory=dict)

    @property
    def python(self) -> str:
        return self.interpreter.path

    @property
    def case_seconds(self) -> float:
        return self.settings.case_timeout or min(30.0, max(1.0, self.settings.budget / 10))

    def with_generated(self, sources: Iterable[SourceText]) -> "Workspace":
        """The only way for text to join a workspace once it is open."""
        added = {source.path: Overlay(source, "generated") for source in sources}
        return replace(self, overlays={**self.overlays, **added})

    def guarded(self) -> "Workspace":
        """The same code, run as an edit of it would be. It is the control for an edit, and repeats no side effect."""
        return self.with_generated([self.source_of(self.home)])

    def at_home_in(self, path: Path) -> "Workspace":
        return replace(self, home=path, project=replace(self.project_of(path), root=self.project.root))

    def with_case_timeout(self, seconds: float) -> "Workspace":
        return replace(self, settings=replace(self.settings, case_timeout=seconds))

    def with_ample_time(self) -> "Workspace":
        """For tests that are only slow. A limit that the user has set stays."""
        return (
            self
            if self.settings.case_timeout
            else self.with_case_timeout(max(self.case_seconds, self.settings.budget / 2))
        )

    @property
    def texts(self) -> tuple[SourceText, ...]:
        return tuple(overlay.source for overlay in self.overlays.values())

    def source_of(self, path: Path) -> SourceText:
        """A file as the run sees it, saved or not."""
        return self.overlays[path].source if path in self.overlays else read_source(path)

    def own_source(self, path: Path) -> SourceText | None:
        """Like `source_of`, but None for a library's file, or one that cannot be read."""
        is_own = path.is_relative_to(self.project.root) and not _LIBRARY_FOLDERS & set(path.parts)
        if is_own or path in self.overlays:
            with contextlib.suppress(RunError):
                return self.source_of(path)
        return None

    def own_path(self, name: str) -> Path:
        """Of a Python file that a model or an agent names. Raises RunError unless it would be the project's own."""
        root = self.project.root
        with contextlib.suppress(ValueError, OSError):
            path = (root / name).resolve()
            parts = path.relative_to(root).parts
            if path.suffix == ".py" and not any(part[0] == "." or part in _LIBRARY_FOLDERS for part in parts):
                return path
        raise RunError(f"{name[:200]} is not one of the project's own Python files.", "Give a path from its root.")

    def locate(self, function: Target) -> Target:
        """The function as this workspace has it. The text that a Target carries is never run."""
        source = self.source_of(function.path)
        return function if source == function.source else relocate(function, source)

    async def run(
        self,
        cases: Sequence[Case],
        budget: Budget,
        traced: Target | None = None,
        blocks: tuple[Block, ...] | None = None,
    ) -> list[CaseResult]:
        """Every result that reached `traced` has a trace. Without it, nothing is instrumented."""
        job = Job(tuple(cases), (traced,), "all", blocks=blocks) if traced else Job(tuple(cases))
        return list((await self.execute(job, budget)).results) if cases else []

    async def control(self, job: Job, attempt: int, budget: Budget) -> Batch:
        """The job on this code, guarded. One patch after another needs the same, so each attempt runs only once."""
        key = self.texts, self.pytest_arguments, job, attempt
        batch = self._controls.get(key) or await self.guarded().execute(job, budget)
        if batch.finished:
            self._controls[key] = batch
        return batch

    async def execute(
        self, job: Job, budget: Budget | Callable[[], Budget], on_result: OnResult | None = None
    ) -> Batch:
        """Commands go first, each in a process of its own."""
        deadline = budget if callable(budget) else lambda: budget
        batch, collected = Batch(), list[Case]()
        for part in job.by_process():
            if job.stop_at_failure and any(result.failure for result in batch.results):
                collected += part.cases
                continue
            batch.collected, batch.finished = [], False
            await self._execute_in(batch, part, deadline, on_result)
            collected += batch.collected
        batch.collected = collected
        self.loaded.update(map(Path, batch.own_files))

        async def rerun(cases: Sequence[Case], source: SourceText | None) -> Sequence[CaseResult]:
            workspace = self.with_generated([source]) if source else self.guarded()
            return (await workspace.execute(Job(tuple(cases), () if source else job.traced), deadline())).results

        if job.traced and job.record != "none":
            await take_back_intrusion(batch, self.locate(job.traced[0]), rerun)
        return batch

    async def _execute_in(
        self, batch: Batch, job: Job, deadline: Callable[[], Budget], on_result: OnResult | None
    ) -> None:
        """A case that kills its process gets a result that says so, and the rest go on in a new one."""
        for _ in range(MAX_DEATHS):
            async with start_probe(self.interpreter, self._setup(job), self.warm) as probe:
                reader = Reader(probe, batch, on_result)
                await reader.read(deadline)
                if reader.died or batch.pytest_stopped:
                    require_room(probe.scratch)
                if not reader.died:
                    break
                if reader.running is None:
                    await reader.note_death_outside_cases(self.project.root)
                if reader.cases is None:
                    batch.problems.append(await early_death(probe, self.python))
                    break
                death = None if reader.running is None else await reader.death(self.project.root)
            if death:
                is_replayed = job.traced and not job.journal
                reader.add(await self._with_last_blocks(death, job, deadline()) if is_replayed else death)
            job = replace(job, cases=tuple(reader.cases[reader.ended + bool(death) :]), search=None)
            if job.stop_at_failure or not job.cases:
                break

    async def _with_last_blocks(self, death: CaseResult, job: Job, budget: Budget) -> CaseResult:
        """Its recording died with the process. A guarded replay reports each block as it starts."""
        replay = Job((death.case,), job.traced, "all", journal=True)
        again = next(iter((await self.guarded().execute(replay, budget)).results), None)
        assert death.failure
        if again and again.trace and again.failure and again.failure.kind == death.failure.kind:
            return replace(death, reached=True, trace=replace(again.trace, replayed=True))
        traced = list(map(self.locate, job.traced))
        inside = any(target.holds(frame.path, frame.line) for target in traced for frame in death.failure.frames)
        return replace(death, reached=inside or bool(again and again.reached))

    def worker(
        self,
        function: Target,
        cases: Sequence[Case],
        budget: Budget,
        extension: Path | None = None,
        is_traced: bool = False,
    ) -> contextlib.AbstractAsyncContextManager[Worker]:
        """A worker is there to be sent generated text, so it is guarded. Raises WorkerLost if it cannot start.

        `extension` is the folder of a package that answers further operations.
        """
        function = self.locate(function)
        setup = self.guarded()._setup(Job(tuple(cases), (function,) * is_traced), function.path)
        setup["worker"] = {"function": describe_outer(function), "extension": str(extension) if extension else None}
        setup["as_python"] = is_compiled(function)
        return start_worker(self.interpreter, setup, self.warm, function, budget)

    @contextlib.asynccontextmanager
    async def hold(
        self,
        function: Target,
        cases: Sequence[Case],
        budget: Budget,
        stops: Stops = Stops(),  # noqa: B008
    ) -> AsyncIterator[Held]:
        """Runs the cases, and has debugpy hold the last at its failure, or at an earlier stop. Raises NotHeld."""
        job = Job(tuple(cases), (function,), blocks=() if stops.breakpoints else None)
        if spot := stops.first:
            blocks = tuple(block for block in _blocks_of(function) if block.line == spot.line)
            job = replace(job, record="all", blocks=blocks, only_call=spot.call.occurrence)
        async with hold_failure(self.interpreter, self._setup(job), self.warm, budget, stops) as held:
            yield held

    def project_of(self, path: Path) -> Project:
        project = self.project if path == self.home else locate_project(self.source_of(path), self.project.root)
        folder, module = project.import_root, project.module
        while (marker := folder / "__init__.py") in self.overlays or marker.exists():  # The package may be new.
            if not folder.name.isidentifier():
                break
            folder, module = folder.parent, f"{folder.name}.{module}".rstrip(".")
        return Project(project.root, folder, module)

    def _is_guarded(self, job: Job) -> bool:
        has_generated_text = any(overlay.origin == "generated" for overlay in self.overlays.values())
        return has_generated_text or any(case.is_generated for case in job.cases)

    def _setup(self, job: Job, path: Path | None = None) -> SetUp:
        """The first message to a probe."""
        settings, traced = self.settings, list(map(self.locate, job.traced))
        path = path or self.home
        located = (case.location.path for case in job.cases if case.location and not case.is_a_test)
        projects = {path: self.project_of(path) for path in dict.fromkeys((self.home, path, *located))}
        supplied = {*self.overlays, path, *job.watched, *(one.path for one in traced)}
        supplied.update(one.path for case in job.cases if case.command and (one := case.command.expectation))
        rules: GuardRules = {
            "write": [str(path) for path in settings.allow_write],
            "connect": settings.allow_connect,
            "network": settings.allow_network,
            "programs": settings.allow_programs,
        }
        return {
            "root": str(self.project.root),
            "folder": str(settings.surroundings.working_folder or self.project.root),
            "path": str(path),
            "home": str(self.home),
            "modules": {
                str(path): {"name": one.module, "import_root": str(one.import_root)} for path, one in projects.items()
            },
            "sources": {str(path): self.source_of(path).text for path in supplied},
            "traced": [encode_traced(one, _blocks_of(one) if job.blocks is None else job.blocks) for one in traced],
            "as_python": any(map(is_compiled, traced)),
            "cases": [encode_case(case) for case in job.cases],
            "tests": tests_of(job, self.project.root, self.pytest_arguments, settings.surroundings),
            "guard": rules if self._is_guarded(job) else None,
            "case_seconds": self.case_seconds,
            "import_seconds": max(self.case_seconds, settings.budget / 2),
            "memory_bytes": settings.memory_limit_mb << 20,
            "record": job.record,
            "windows": [] if job.record == "none" else job.windows,
            # Recorded runs share a seed so that a replay can repeat them. Others do not, so that flaky tests show.
            # A command always has it, or a crash that depends on chance would seem mended by any edit.
            "seed": self.seed if job.record != "none" or job.calls or any(one.command for one in job.cases) else None,
            "stop_at_failure": job.stop_at_failure,
            "journal": job.journal,
            "only_call": job.only_call,
            "watch": job.watch,
            "calls": job.calls,
            "covering": encode_lines(job.covering),
            "worker": None,
            "debugger": None,
        }


def _blocks_of(function: Target) -> tuple[Block, ...]:
    from assertdebug.source.blocks import basic_blocks  # astroid is slow to import, and a first run may trace nothing.

    return basic_blocks(function)
