"""Judges whole programs, which need not even parse. Each request has a fresh, guarded process."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assertdebug.source.targets import find_target
from assertdebug.values.code import Project
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.text import SourceText
from assertdebug.workspace.interpreter import NEXT_STEP
from assertdebug.workspace.worker import WorkerLost
from assertdebug.workspace.workspace import Overlay, Workspace

PATIENCE_SECONDS = 300.0
"""The last resort. The probe's own limits, in CPU time, come far sooner."""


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


class Judge:
    def __init__(self, python: str) -> None:
        self.python = python

    async def missing_packages(self, names: Sequence[str]) -> list[str]:
        return list(await self._request("missing_packages", names=names))

    async def run_test(self, program: str, test: str, cpu_seconds: float) -> Judgement:
        return await self._judgement("run_test", program=program, test=test, cpu_seconds=cpu_seconds)

    async def answers_of(self, program: str, function: str, inputs: Sequence[str], agreement: str) -> Answers:
        reply = await self._request(
            "answers_of", program=program, function=function, inputs=inputs, agreement=agreement
        )
        return Answers(**reply)

    async def compare(
        self, program: str, function: str, inputs: Sequence[str], answers: Answers, tolerance: float, agreement: str
    ) -> Judgement:
        rules = {"packed": answers.packed, "tolerance": tolerance, "agreement": agreement}
        return await self._judgement("compare", program=program, function=function, inputs=inputs, **rules)

    async def literal_value(self, program: str, expression: str) -> str | None:
        try:
            value: str | None = await self._request("literal_value", program=program, expression=expression)
        except WorkerLost:
            return None
        return value

    async def _judgement(self, operation: str, **arguments: Any) -> Judgement:
        try:
            return Judgement(**await self._request(operation, **arguments) or {})
        except WorkerLost as lost:
            return Judgement("crash", str(lost))

    async def _request(self, operation: str, **arguments: Any) -> Any:
        with tempfile.TemporaryDirectory(prefix="assertdebug-judge-") as name:
            # A worker imports a module first, outside the judgement. So it gets an empty one.
            folder, started = Path(name).resolve(), False
            source = SourceText(folder / "judge.py", "def judge(): pass\n")
            source.path.write_text(source.text)
            overlays = {source.path: Overlay(source, "generated")}
            workspace = Workspace(self.python, Project(folder, folder, "judge"), source.path, Settings(), overlays)
            try:
                async with workspace.worker(find_target(source, "judge"), (), Budget.of(PATIENCE_SECONDS)) as worker:
                    started = True
                    return await worker.request(f"judging.{operation}", **arguments)
            except WorkerLost as lost:
                if started:
                    raise
                raise RunError(f"{self.python} cannot run the tasks: {str(lost).rstrip('.')}.", NEXT_STEP) from None
