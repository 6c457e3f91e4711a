"""One task from start to end: the engine's attempt, and then the score of its one final answer."""

import asyncio
from dataclasses import replace
from pathlib import Path

from assertdebug.bench.attempt import Attempt, repair, repair_as_project
from assertdebug.bench.examiner import PATIENCE_SECONDS, Examiner
from assertdebug.bench.experiment import Setup
from assertdebug.bench.generation import generate_and_repair
from assertdebug.bench.model_cache import CachedModel
from assertdebug.bench.problem_folder import PROGRAM_FILE
from assertdebug.bench.programs import difficulty
from assertdebug.bench.results import Result
from assertdebug.bench.scoring import Scorer
from assertdebug.bench.tasks import Task
from assertdebug.present.json_report import Json
from assertdebug.values.report import Question
from assertdebug.workspace.interpreter import find_interpreter

_STEPS_AT_EACH_END = 20


def time_limit(setup: Setup) -> float:
    """When a task counts as hung. Generating, repairing and each run after a question have a budget each."""
    return setup.experiment.budget * (2 + setup.experiment.questions) + 2 * PATIENCE_SECONDS


def run_trial(task: Task, setup: Setup) -> Result:
    return described(task, asyncio.run(_Trial(task, setup).run()))


def crashed_trial(task: Task, setup: Setup, note: str) -> Result:
    """The engine gave no answer, so the program stands as it was."""
    return described(
        task, replace(asyncio.run(_Trial(task, setup).untouched(task.untouched)), status="crashed", note=note)
    )


def described(task: Task, result: Result) -> Result:
    return replace(
        result,
        bug_kind=task.bug_kind or result.bug_kind,
        difficulty=difficulty(task.key.reference),
        faulty_lines=sorted(task.faulty_lines),
        specification=task.problem.specification,
    )


class _Trial:
    def __init__(self, task: Task, setup: Setup) -> None:
        self._task, self._setup = task, setup
        judge = Examiner(find_interpreter(Path.cwd(), setup.settings).path)
        self._scorer = Scorer(task.key, judge, setup.cache)
        self._answered = 0

    async def run(self) -> Result:
        task, setup, experiment = self._task, self._setup, self._setup.experiment
        if obstacle := await self._scorer.obstacle(task.problem.program):
            return Result(task.id, "not_run", obstacle)
        if experiment.engine_strategy is None and task.untouched is not None:
            return await self.untouched(task.untouched)
        provider = setup.make_model() if setup.make_model else None
        model = CachedModel(provider, setup.cache, setup.model_arguments) if provider else None
        answer = self._answer if experiment.questions else None
        if task.untouched is None:
            attempt = await generate_and_repair(task.problem, setup, model, answer)
        elif experiment.as_project:
            attempt = await repair_as_project(task.problem, setup, answer)
        else:
            attempt = await repair(task.problem, setup, model, answer)
        result = await self.untouched(attempt.program if task.untouched is None else task.untouched)
        result = _with_attempt(result, attempt, task.faulty_lines)
        if edits := attempt.report["edits"]:
            after = await self._scorer.score(edits[0]["files"].get(PROGRAM_FILE, attempt.program))
            result = replace(result, after=after.passed, failure_after=after.message)
        return replace(result, questions=self._answered, cached_calls=model.hits if model else 0)

    async def untouched(self, program: str | None) -> Result:
        if program is None:
            return Result(self._task.id)
        score = await self._scorer.score(program)
        result = Result(self._task.id, bug_kind=score.kind, program=program, before=score.passed, after=score.passed)
        return replace(result, failure_before=score.message, failure_after=score.message)

    async def _answer(self, question: Question) -> str | None:
        """The one thing that ever passes from the reference to the engine, and only with --questions."""
        if self._answered >= self._setup.experiment.questions:
            return None
        self._answered += 1
        return await self._scorer.reference_value(question.call)


def _with_attempt(result: Result, attempt: Attempt, faulty_lines: frozenset[int]) -> Result:
    report = attempt.report
    severities = [finding["severity"] for finding in report["findings"]]
    first = report["edits"][0] if report["edits"] else {}
    ranks = (
        rank
        for rank, place in enumerate(report["suspects"], 1)
        if any(place["line"] <= line <= place["end_line"] for line in faulty_lines)
    )
    return replace(
        result,
        outcome=report["outcome"],
        error_findings=severities.count("error"),
        warning_findings=severities.count("warning"),
        fixes=len(report["edits"]),
        fault_rank=next(ranks, None),
        seconds=attempt.seconds,
        first_fix_seconds=attempt.first_fix_seconds,
        screened=report["screened"],
        screening_seconds=report["screening_seconds"],
        model_calls=report["usage"]["calls"],
        prompt_tokens=report["usage"]["prompt_tokens"],
        completion_tokens=report["usage"]["completion_tokens"],
        finding=_shortened(report["findings"][0]) if severities else None,
        warnings=[*filter(None, [report["error"]]), *report["warnings"]],
        **{name: first[name] for name in ("preferred", "origin", "attempt", "title", "diff") if first},
    )


def _shortened(finding: Json) -> Json:
    steps = finding["trace"]
    if len(steps) > 2 * _STEPS_AT_EACH_END:
        steps = steps[:_STEPS_AT_EACH_END] + steps[-_STEPS_AT_EACH_END:]
    kept = {name: finding[name] for name in ("line", "severity", "message", "case")}
    return kept | {"trace": steps, "omitted_steps": max(0, finding["blocks"] - len(steps))}
