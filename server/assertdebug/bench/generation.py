"""Has the model write a problem's program, and then mends it. The first draft is what counts as "before"."""

import textwrap
from dataclasses import replace

from assertdebug.bench.attempt import Answer, Attempt, Stopwatch, repair
from assertdebug.bench.experiment import Setup
from assertdebug.bench.tasks import Problem
from assertdebug.bench.workspace import request_for, workspace_for
from assertdebug.engine.model.generation import generate
from assertdebug.engine.session import Session, run_session
from assertdebug.llm.model import Model
from assertdebug.present.json_report import report_json
from assertdebug.propose.signatures import signature_from_test
from assertdebug.values.text import SourceText


async def generate_and_repair(problem: Problem, setup: Setup, model: Model | None, answer: Answer | None) -> Attempt:
    problem, watch = replace(problem, program=problem.program or _stub(problem)), Stopwatch()
    drafts: list[SourceText | None] = []

    async def write(session: Session) -> None:
        drafts.append(await generate(session))

    with workspace_for(problem, setup) as source:
        report = report_json(await run_session(request_for(problem, source, setup, model), None, write))
    draft, seconds = next(iter(drafts), None), watch.elapsed
    if draft is None:
        return Attempt(problem.program, report | {"outcome": "error"}, seconds)
    if setup.experiment.engine_strategy is None:
        return Attempt(draft.text, report, seconds)
    mended = await repair(replace(problem, program=draft.text), setup, model, answer)
    usage = {name: count + mended.report["usage"][name] for name, count in report["usage"].items()}
    totals = {"usage": usage, "warnings": report["warnings"] + mended.report["warnings"]}
    return replace(mended, report=mended.report | totals, seconds=watch.elapsed)


def _stub(problem: Problem) -> str:
    """The signature comes from a visible check, never from the reference solution."""
    signatures = (signature_from_test(check, problem.function) for check in problem.checks)
    header = next((signature.header for signature in signatures if signature), f"def {problem.function}(*args):")
    text = problem.specification.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    docstring = textwrap.indent(f'"""{text}\n"""\n', "    ")
    return f"{header}\n{docstring}"
