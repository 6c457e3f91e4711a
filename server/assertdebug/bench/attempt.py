"""Gives a problem to the engine. Nothing here can reach an answer key."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from assertdebug import api
from assertdebug.bench.experiment import Setup, Strategy
from assertdebug.bench.isolation import run_own_command
from assertdebug.bench.problem_folder import PROGRAM_FILE, intent, request_for, workspace_for
from assertdebug.bench.strategies import stages_of
from assertdebug.bench.tasks import Problem
from assertdebug.llm.model import Model
from assertdebug.present.json_report import Json, report_json
from assertdebug.request import Listener
from assertdebug.values.report import Question, Report, Usage

Answer = Callable[[Question], Awaitable[str | None]]


@dataclass(frozen=True)
class Attempt:
    """`report` is what `--json` prints, about `program`."""

    program: str
    report: Json
    seconds: float
    first_fix_seconds: float | None = None


class Stopwatch(Listener):
    def __init__(self) -> None:
        self._start = time.monotonic()
        self.first_fix: float | None = None

    @property
    def elapsed(self) -> float:
        return round(time.monotonic() - self._start, 3)

    def report(self, report: Report) -> None:
        if report.fixes and self.first_fix is None:
            self.first_fix = self.elapsed


async def repair(problem: Problem, setup: Setup, model: Model | None, answer: Answer | None) -> Attempt:
    """An answer to a question becomes an example, and the run is made again, as at a terminal."""
    stages = stages_of(setup.experiment.engine_strategy or Strategy(), bool(problem.test_classes))
    with workspace_for(problem, setup) as source:
        watch, request, usage = Stopwatch(), request_for(problem, source, setup, model), Usage()
        while True:
            report = await api.debug(request, watch, stages)
            usage += report.usage
            if not (report.question and answer and (reply := await answer(report.question))):
                return Attempt(
                    problem.program, report_json(replace(report, usage=usage)), watch.elapsed, watch.first_fix
                )
            request = replace(request, examples=(*request.examples, report.question.answered(reply)))


async def repair_as_project(problem: Problem, setup: Setup, answer: Answer | None) -> Attempt:
    """An answer to a question becomes an `--example`, and the command runs again, as a script would do it."""
    settings = setup.settings
    arguments = ["debug", f"{PROGRAM_FILE}::{problem.function}", "--json", *setup.model_arguments]
    arguments += [f"--budget={settings.budget}", f"--python={settings.python}", f"--expect={intent(problem, setup)}"]
    with workspace_for(problem, setup) as source:
        watch = Stopwatch()
        while True:
            ended = await asyncio.to_thread(run_own_command, arguments, source.path.parent)
            if not ended.stdout:
                raise ChildProcessError(
                    f"assertdebug debug ended with status {ended.returncode}: {ended.stderr[-500:]}"
                )
            report = json.loads(ended.stdout)
            asked = report["question"]
            question = Question(asked["call"], tuple(asked["options"])) if asked else None
            if not (question and answer and (reply := await answer(question))):
                return Attempt(problem.program, report, watch.elapsed)
            arguments.append(f"--example={question.answered(reply).code}")
