"""Runs cases in the project's interpreter."""

import contextlib
import random
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from assertdebug.runtime.debugger import Held, hold_failure
from assertdebug.runtime.decoding import encode_case
from assertdebug.runtime.job import Batch, Job
from assertdebug.runtime.probe import Json, start_probe
from assertdebug.runtime.reading import OnResult, Reader, early_death
from assertdebug.runtime.worker import Worker, start_worker
from assertdebug.source.blocks import basic_blocks
from assertdebug.source.project import locate_project
from assertdebug.source.targets import relocate
from assertdebug.source.variants import describe_outer
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Block, Project, Target
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.text import SourceText

_MAX_DEATHS = 3


class Runner:
    """Each method starts a process of its own, and ends it before it returns or is cancelled."""

    def __init__(
        self,
        python: str,
        project: Project,
        target: Target,
        settings: Settings,
        buffers: Sequence[SourceText] = (),
        pytest_arguments: Sequence[str] = (),
    ) -> None:
        self.python, self.project, self.target, self.settings = python, project, target, settings
        self.case_seconds = settings.case_timeout or min(30.0, max(1.0, settings.budget / 10))
        self._buffers, self._pytest_arguments = tuple(buffers), tuple(pytest_arguments)
        self._seed = random.getrandbits(32)

    async def run(
        self,
        cases: Sequence[Case],
        budget: Budget,
        sources: Sequence[SourceText] = (),
        guarded: bool = True,
        record: bool = False,
        target: Target | None = None,
        blocks: tuple[Block, ...] | None = None,
    ) -> list[CaseResult]:
        """With `record`, every result that reached `target` has a trace; without, nothing is instrumented."""
        traced = (self._within(target, sources),) if record else ()
        job = Job(tuple(cases), guarded, tuple(sources), traced, "all" if record else "none", blocks=blocks)
        return (await self.execute(job, budget)).results

    async def execute(
        self, job: Job, budget: Budget | Callable[[], Budget], on_result: OnResult | None = None
    ) -> Batch:
        """A case that kills its process gets a result that says so, and the rest go on in a new one."""
        deadline = budget if callable(budget) else lambda: budget
        batch = Batch()
        for _ in range(_MAX_DEATHS):
            async with start_probe(self.python, self.setup(job)) as probe:
                reader = Reader(probe, batch, on_result)
                await reader.read(deadline)
                if not reader.died:
                    break
                if reader.cases is None or reader.running is None:
                    if reader.cases is None:
                        batch.problems.append(await early_death(probe, self.python))
                    break
                death = await reader.death(self.project.root)
            if job.traced and not job.journal:
                death = await self._with_last_blocks(death, job, deadline())
            reader.add(death)
            job = replace(job, cases=tuple(reader.cases[reader.running + 1 :]), search=None)
            if job.stop_at_failure or not job.cases:
                break
        return batch

    async def _with_last_blocks(self, death: CaseResult, job: Job, budget: Budget) -> CaseResult:
        """Its recording died with the process. A guarded replay reports each block as it starts."""
        replay = Job((death.case,), True, job.sources, job.traced, "all", journal=True)
        again = next(iter((await self.execute(replay, budget)).results), None)
        assert death.failure
        if again and again.trace and again.failure and again.failure.kind == death.failure.kind:
            return replace(death, reached=True, trace=replace(again.trace, replayed=True))
        inside = any(target.holds(frame.path, frame.line) for target in job.traced for frame in death.failure.frames)
        return replace(death, reached=inside or bool(again and again.reached))

    def worker(
        self, cases: Sequence[Case], budget: Budget, target: Target | None = None, sources: Sequence[SourceText] = ()
    ) -> contextlib.AbstractAsyncContextManager[Worker]:
        """Always guarded. Raises WorkerLost if it cannot start."""
        target = self._within(target, sources)
        setup = self.setup(Job(tuple(cases), sources=tuple(sources)), target) | {"worker": True}
        return start_worker(self.python, setup, target, budget)

    @contextlib.asynccontextmanager
    async def hold(
        self, case: Case, budget: Budget, guarded: bool = False, after: Sequence[Case] = ()
    ) -> AsyncIterator[Held]:
        """Runs the cases in `after` and then `case`, and has debugpy hold its failure. Raises NotHeld."""
        setup = self.setup(Job((*after, case), guarded, traced=(self.target,)))
        async with hold_failure(self.python, setup, budget) as held:
            yield held

    def _within(self, target: Target | None, sources: Sequence[SourceText]) -> Target:
        target = target or self.target
        edited = next((source for source in sources if source.path == target.path), target.source)
        return target if edited == target.source else relocate(target, edited)

    def setup(self, job: Job, target: Target | None = None) -> Json:
        """The first message to a probe. Examples and calls run in the module of `target`."""
        settings, target = self.settings, target or self.target
        project = self.project if target.path == self.target.path else locate_project(target.source, self.project.root)
        own = (self.target.source, target.source, *(traced.source for traced in job.traced))
        rules = {
            "write": [str(path) for path in settings.allow_write],
            "network": settings.allow_network,
            "programs": settings.allow_programs,
        }
        return {
            "root": str(self.project.root),
            "import_root": str(self.project.import_root),
            "module": project.module,
            "path": str(target.path),
            "case_module": [str(self.target.path), self.project.module],
            "outer": describe_outer(target),
            "sources": {str(source.path): source.text for source in (*self._buffers, *own, *job.sources)},
            "functions": [_describe_function(traced, job.blocks or basic_blocks(traced)) for traced in job.traced],
            "cases": [encode_case(case) for case in job.cases],
            **self._tests(job),
            "guard": rules if job.guarded or settings.guard_tests else None,
            "case_seconds": self.case_seconds,
            "import_seconds": max(self.case_seconds, settings.budget / 2),
            "memory_bytes": settings.memory_limit_mb << 20,
            "record": job.record,
            "windows": [] if job.record == "none" else job.windows,
            # Recorded runs share a seed so that a replay can repeat them. Others do not, so that flaky tests show.
            "seed": None if job.record == "none" else self._seed,
            "stop_at_failure": job.stop_at_failure,
            "journal": job.journal,
            "worker": False,
            "debugger": None,
        }

    def _tests(self, job: Job) -> Json:
        if search := job.search:
            files = search.files
            arguments = [*self._pytest_arguments, *search.arguments]
            return {
                "pytest": {"arguments": arguments, "also": [] if arguments else _names(files.unusual)},
                "unittest_files": _names(files.every),
                "search": {"first": _names(files.likely), "done": sorted(search.done), "hints": search.hints},
            }
        arguments = list(self._pytest_arguments) or _files_of(job.cases, "pytest")
        return {
            "pytest": {"arguments": arguments, "also": []} if _files_of(job.cases, "pytest") else None,
            "unittest_files": _files_of(job.cases, "unittest"),
            "search": None,
        }


def _names(paths: Sequence[Path]) -> list[str]:
    return [str(path) for path in paths]


def _files_of(cases: Sequence[Case], kind: str) -> list[str]:
    files = (case.location.path if case.location else case.id.partition("::")[0] for case in cases if case.kind == kind)
    return list(dict.fromkeys(map(str, files)))


def _describe_function(target: Target, blocks: Sequence[Block]) -> Json:
    starts = [[block.line, block.utf8_column, block.end_line] for block in blocks]
    return {"path": str(target.path), "qualname": target.qualname, "line": target.line, "blocks": starts}
