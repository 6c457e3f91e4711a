"""Judges whole programs, which need not even parse. Each request has a fresh, guarded process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from assertdebug.bench.judging import judge_operations as operations
from assertdebug.source.targets import find_target
from assertdebug.values.code import Project
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.text import SourceText
from assertdebug.workspace.interpreter import NEXT_STEP, Interpreter
from assertdebug.workspace.scratch import scratch_folder, writing_scratch
from assertdebug.workspace.worker import WorkerLost
from assertdebug.workspace.workspace import Overlay, Workspace
from assertdebug_probe.protocol.requests import Request

PATIENCE_SECONDS = 300.0
"""The last resort. The probe's own limits, in CPU time, come far sooner."""

_EXTENSION = Path(operations.__file__).parent
_Reply = TypeVar("_Reply")


@dataclass(frozen=True)
class Judgement:
    """`kind` is empty for a pass."""

    kind: str = ""
    message: str = ""

    @property
    def passed(self) -> bool:
        return not self.kind

    @property
    def repeatable(self) -> bool:
        """False where the cause may lie in the machine."""
        return self.kind not in ("crash", "missing package")


@dataclass(frozen=True)
class Answers:
    """A program's results for `count` inputs. Only the probe unpacks them."""

    count: int
    packed: str


class Examiner:
    def __init__(self, python: str) -> None:
        self.python = python

    async def missing_packages(self, names: Sequence[str]) -> list[str]:
        return list(await self._request(operations.missing_packages(names=names)))

    async def run_test(self, program: str, test: str, cpu_seconds: float) -> Judgement:
        return await self._judgement(operations.run_test(program=program, test=test, cpu_seconds=cpu_seconds))

    async def answers_of(self, program: str, function: str, inputs: Sequence[str], agreement: str) -> Answers:
        request = operations.answers_of(program=program, function=function, inputs=inputs, agreement=agreement)
        return Answers(**await self._request(request))

    async def compare(
        self, program: str, function: str, inputs: Sequence[str], answers: Answers, tolerance: float, agreement: str
    ) -> Judgement:
        request = operations.compare(
            program=program,
            function=function,
            inputs=inputs,
            packed=answers.packed,
            tolerance=tolerance,
            agreement=agreement,
        )
        return await self._judgement(request)

    async def literal_value(self, program: str, expression: str) -> str | None:
        try:
            return await self._request(operations.literal_value(program=program, expression=expression))
        except WorkerLost:
            return None

    async def _judgement(self, request: Request[operations.Failure | None]) -> Judgement:
        try:
            failure = await self._request(request)
        except WorkerLost as lost:
            return Judgement("crash", str(lost))
        return Judgement(**failure) if failure else Judgement()

    async def _request(self, request: Request[_Reply]) -> _Reply:
        with scratch_folder() as folder:
            # A worker imports a module first, outside the judgement. So it gets an empty one.
            source, started = SourceText(folder / "judge.py", "def judge(): pass\n"), False
            with writing_scratch():
                source.path.write_text(source.text)
            overlays = {source.path: Overlay(source, "generated")}
            workspace = Workspace(
                Interpreter(self.python), Project(folder, folder, "judge"), source.path, Settings(), overlays
            )
            function, budget = find_target(source, "judge"), Budget.of(PATIENCE_SECONDS)
            try:
                async with workspace.worker(function, (), budget, _EXTENSION) as worker:
                    started = True
                    return await worker.request(request)
            except WorkerLost as lost:
                if started:
                    raise
                raise RunError(f"{self.python} cannot run the tasks: {str(lost).rstrip('.')}.", NEXT_STEP) from None
