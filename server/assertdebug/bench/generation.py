"""Has the model write a problem's program, and then mends it. The first draft is what counts as "before"."""

import textwrap
from dataclasses import replace

from assertdebug import api
from assertdebug.bench.attempt import Answer, Attempt, Stopwatch, repair
from assertdebug.bench.experiment import Setup, Strategy
from assertdebug.bench.first_draft import generate
from assertdebug.bench.problem_folder import request_for, workspace_for
from assertdebug.bench.signatures import signature_from_test
from assertdebug.bench.strategies import agents_of
from assertdebug.bench.tasks import Problem
from assertdebug.implement.program import Program
from assertdebug.llm.model import Model
from assertdebug.present.json_report import report_json
from assertdebug.reporting import Reporter, perform
from assertdebug.run import Run
from assertdebug.source.edits import minimal_change
from assertdebug.values.code import Target
from assertdebug.values.report import Report
from assertdebug.values.text import SourceText


async def generate_and_repair(problem: Problem, setup: Setup, model: Model | None, answer: Answer | None) -> Attempt:
    problem, watch = replace(problem, program=problem.program or _stub(problem)), Stopwatch()
    by_agents = setup.experiment.strategy == "assertions"
    drafts: list[SourceText] = []

    agents = agents_of(setup.experiment.engine_strategy or Strategy(), bool(problem.test_classes))

    async def keeping_the_draft(run: Run, stub: Target) -> Program:
        program = await agents.writer(run, stub)
        drafts.append(program.source)
        return program

    async def write_alone(run: Run, stub: Target, _: Reporter) -> None:
        if draft := await generate(run, stub, request.examples):
            drafts.append(draft)

    with workspace_for(problem, setup) as source:
        request = request_for(problem, source, setup, model)
        if by_agents:
            written = await api.implement(request, None, replace(agents, writer=keeping_the_draft))
        else:
            written = await perform(request, None, write_alone)
    if not drafts:
        return Attempt(problem.program, report_json(replace(written, outcome="error")), watch.elapsed)
    report = report_json(_as_repair_of(drafts[0], written))
    if by_agents or setup.experiment.engine_strategy is None:
        return Attempt(drafts[0].text, report, watch.elapsed)
    mender = None if setup.experiment.strategy == "search" else model
    mended = await repair(replace(problem, program=drafts[0].text), setup, mender, answer)
    usage = {name: count + mended.report["usage"][name] for name, count in report["usage"].items()}
    totals = {"usage": usage, "warnings": report["warnings"] + mended.report["warnings"]}
    return replace(mended, report=mended.report | totals, seconds=watch.elapsed)


def _as_repair_of(draft: SourceText, report: Report) -> Report:
    """Implement's last version has no assertions, which might refuse a hidden input. It is a fix if it was mended."""
    if not report.fixes:
        return report
    final = report.fixes[-1]
    change = minimal_change(draft, final.candidate.changes[0].after.text)
    fix = replace(
        final, candidate=replace(final.candidate, changes=(change,)), is_singled_out=report.fixes[0].preferred
    )
    return replace(report, fixes=(fix,) if change.edits else ())


def _stub(problem: Problem) -> str:
    """The signature comes from a visible check, never from the reference solution."""
    signatures = (signature_from_test(check, problem.function) for check in problem.checks)
    header = next((signature.header for signature in signatures if signature), f"def {problem.function}(*args):")
    text = problem.specification.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    docstring = textwrap.indent(f'"""{text}\n"""\n', "    ")
    return f"{header}\n{docstring}"
