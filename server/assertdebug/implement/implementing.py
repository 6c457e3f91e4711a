"""Implement with assertions: has the agents write a function, and offers what the judge has verified."""

import ast
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions.checking import Tester
from assertdebug.assertions.tester import write_tests
from assertdebug.baseline.survey import Leads, TestFinder, find_tests, survey
from assertdebug.implement.claims import with_claims
from assertdebug.implement.debugger_agent import DebuggerAgent
from assertdebug.implement.program import Program, is_unwritten
from assertdebug.implement.trying import failures, unmet, without_wrong_claims
from assertdebug.implement.writers import write_program
from assertdebug.present.verdicts import passes, tested
from assertdebug.present.wording import counted, listed
from assertdebug.repair.pipeline import Methods
from assertdebug.run import Run
from assertdebug.saved_tests.writing import regression_test
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import own_nodes
from assertdebug.source.targets import function_node
from assertdebug.trace.findings import describe_failure
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Finding, Fix
from assertdebug.verify.gate import rejection
from assertdebug.verify.judge import Depth, verify

_SHARE_FOR_THE_MODEL = 0.8


@dataclass(frozen=True)
class Agents:
    """One that is None is left out. `debugger` has the ways in which that agent seeks a fix."""

    find_tests: TestFinder = find_tests
    writer: Callable[[Run, Target], Awaitable[Program]] = write_program
    tester: Tester | None = write_tests
    debugger: Methods | None = Methods()  # noqa: RUF009 - it is frozen


@dataclass(frozen=True)
class Implemented:
    """The fixes are the function with its assertions and without, each with its tests. Else a finding says why not."""

    fixes: tuple[Fix, ...] = ()
    findings: tuple[Finding, ...] = ()


async def implementation(run: Run, stub: Target, leads: Leads, agents: Agents) -> Implemented:
    _refuse_if_unfit(run, stub)
    writing = run.share(_SHARE_FOR_THE_MODEL)
    baseline = (await survey(run.share(0.4), stub, agents.find_tests(run.workspace, stub), leads)).baseline
    given = baseline.cases
    program = await agents.writer(writing, stub)
    guessed = [case for case in await agents.tester(writing, stub) if case not in given] if agents.tester else []
    if agents.debugger:
        program = await DebuggerAgent(writing, agents.debugger).debugged(program, given, guessed)
    failing = await failures(run, program.source, [*given, *guessed])
    if case := next((case for case in given if case in failing), None):
        return Implemented(findings=(_failure(stub, case, failing[case]),))
    if failing:
        names = listed([case.id for case in failing])
        run.remarks.warn(f"Left out {counted(len(failing), 'test')} by the model that the code fails: {names}.")
    cases = [case for case in (*given, *guessed) if case not in failing]
    if not cases:
        raise RunError(
            f"No case was seen to pass, so the model's {stub.name} is not offered.",
            f'Give an example, such as --example "{stub.name}(...) == ...", or add a doctest.',
        )
    program = await without_wrong_claims(run, program, cases)
    baseline = baseline.including(unmet([case for case in cases if case not in given]))
    # With none of the user's cases to go by, a test that the model wrote and failed leaves the matter open.
    return Implemented(await _versions(run, program, baseline, is_settled=bool(given) or not failing))


def _refuse_if_unfit(run: Run, stub: Target) -> None:
    if run.asker is None:
        raise RunError(
            f"Implementing {stub.qualname} needs a model.", "Name one with --model, or run Choose Model in the editor."
        )
    if not is_unwritten(stub):
        raise RunError(f"{stub.qualname} has a body already.", "Debug it, or replace its body with `...`.")
    texts = (node for node in own_nodes(function_node(stub)) if isinstance(node, ast.Expr))
    if not run.expect.strip() and not any(ast.unparse(node) != "..." for node in texts):
        raise RunError(f"Nothing says what {stub.qualname} should do.", "Give it a docstring, or use --expect.")


def _failure(stub: Target, case: Case, result: CaseResult | None) -> Finding:
    """It is put on the user's stub: the lines that failed are not in their file."""
    if result is None or result.failure is None:
        raise RunError(f"`{case.id}` did not run on the model's code.", "Raise the budget.")
    finding = describe_failure(stub, result)
    message = f"The model's code was not offered, because it fails: {finding.message}"
    return replace(finding, span=stub.name_span, message=message)


async def _versions(run: Run, program: Program, baseline: Baseline, is_settled: bool) -> tuple[Fix, ...]:
    stub, workspace, cases = program.stub, run.workspace, baseline.cases
    examples = [case for case in cases if case.kind == "example"]
    saved = regression_test(stub, workspace.project, *examples, buffers=workspace.texts)
    versions = {with_claims(program.source, program.claims): "with assertions", program.source: "without assertions"}
    fixes: list[Fix] = []
    for source, kind in versions.items():
        patch = (minimal_change(stub.source, source.text), *(one for one in saved if one.edits))
        verdict = await verify(workspace, baseline, patch, run.budget, Depth.SUITE)
        if rejected := rejection(verdict, cases):
            run.remarks.warn(f"The version {kind} is not offered. {rejected.reason}")
            continue
        chosen = replace(verdict, cases=tuple(one for one in verdict.cases if one.case in cases))
        checks = tested(verdict, passes(chosen), _written_by_the_model(cases))
        candidate = Candidate(f"Implement {stub.name} {kind}", "model", patch)
        fixes.append(Fix(candidate, checks, is_singled_out=is_settled and not fixes))
    if not fixes:
        raise RunError(f"The model's {stub.name} did not pass when it was verified.", "See the warnings.")
    return tuple(fixes)


def _written_by_the_model(cases: Sequence[Case]) -> str:
    count = sum(case.origin == "model" for case in cases)
    return f", {count} written by the model" if count else ""
