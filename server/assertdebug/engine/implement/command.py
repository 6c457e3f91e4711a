"""Implement with assertions: the entry, and what it offers."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace

from assertdebug.assertions.regression_test import regression_test
from assertdebug.engine.assertions.tester import write_tests
from assertdebug.engine.cases import survey
from assertdebug.engine.findings import describe_failure
from assertdebug.engine.gate import verify
from assertdebug.engine.implement.claims import with_claims
from assertdebug.engine.implement.debugger import debugged
from assertdebug.engine.implement.evidence import failures, without_wrong_claims
from assertdebug.engine.implement.program import Program, is_unwritten
from assertdebug.engine.implement.writers import write_program
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.session import Session, run_session
from assertdebug.present.wording import counted, listed, passes
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import own_nodes
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Report
from assertdebug.values.text import SourceText

_SHARE_FOR_THE_MODEL = 0.9


async def implement(request: Request, listener: Listener | None = None) -> Report:
    """The fixes are the function with its assertions and without, each with its tests."""
    return await run_session(request, listener, implement_in)


async def implement_in(session: Session, on_draft: Callable[[SourceText], None] = lambda _: None) -> None:
    """`on_draft` hears of the code as it was first written, before anything has run it."""
    _refuse_if_unfit(session)
    strategy, budget = session.request.strategy, session.budget.share(_SHARE_FOR_THE_MODEL)
    await survey(session)
    given = list(session.results)
    program = await write_program(session, budget)
    on_draft(program.source)
    guessed = [case for case in await write_tests(session, budget) if case not in given] if strategy.tester else []
    if strategy.debugger:
        program = await debugged(session, program, given, guessed, budget)
    failing = await failures(session, program.source, [*given, *guessed])
    if unmet := [case for case in given if case in failing]:
        _report_failure(session, unmet[0], failing[unmet[0]])
        return
    if failing:
        names = listed([case.id for case in failing])
        session.warn(f"Left out {counted(len(failing), 'test')} by the model that the code fails: {names}.")
    cases = [case for case in (*given, *guessed) if case not in failing]
    if not cases:
        raise RunError(
            f"No case was seen to pass, so the model's {session.target.name} is not offered.",
            f'Give an example, such as --example "{session.target.name}(...) == ...", or add a doctest.',
        )
    program = await without_wrong_claims(session, program, cases)
    # With none of the user's cases to go by, a test that the model wrote and failed leaves the matter open.
    await _offer(session, program, cases, is_settled=bool(given) or not failing)


def _refuse_if_unfit(session: Session) -> None:
    target = session.target
    if session.request.model is None:
        raise RunError(
            f"Implementing {target.qualname} needs a model.",
            "Name one with --model, or run Choose Model in the editor.",
        )
    if not is_unwritten(target):
        raise RunError(f"{target.qualname} has a body already.", "Debug it, or replace its body with `...`.")
    texts = (node for node in own_nodes(function_node(target)) if isinstance(node, ast.Expr))
    if not session.request.expect.strip() and not any(ast.unparse(node) != "..." for node in texts):
        raise RunError(f"Nothing says what {target.qualname} should do.", "Give it a docstring, or use --expect.")


def _report_failure(session: Session, case: Case, result: CaseResult | None) -> None:
    """The finding is put on the user's stub: the lines that failed are not in their file."""
    if result is None or result.failure is None:
        raise RunError(f"`{case.id}` did not run on the model's code.", "Raise the budget.")
    finding = describe_failure(session.target, result)
    message = f"The model's code was not offered, because it fails: {finding.message}"
    session.update(findings=(replace(finding, span=session.target.name_span, message=message),))


async def _offer(session: Session, program: Program, cases: Sequence[Case], is_settled: bool) -> None:
    target = session.target
    # The gate goes by the cases' results on the user's own text, where there is nothing to pass yet.
    session.add_results(CaseResult(case, "failed", True) for case in cases if case not in session.results)
    examples = [case for case in cases if case.kind == "example"]
    saved = regression_test(target, session.project, *examples, buffers=session.request.buffers)
    tests = [saved] if saved.edits else []
    asserted = with_claims(program.source, program.claims)
    versions = {asserted: "with assertions", program.source: "without assertions"}
    fixes: list[Fix] = []
    for source, kind in versions.items():
        candidate = Candidate(f"Implement {target.name} {kind}", "model", (minimal_change(target.source, source.text),))
        verdict = await verify(session, candidate)
        if verdict.verified:
            checks = (passes(cases, 0) + _written_by_the_model(cases),)
            fixes.append(
                Fix(replace(candidate, changes=(*candidate.changes, *tests)), checks, is_settled and not fixes)
            )
        else:
            session.warn(f"The version {kind} is not offered. {verdict.reason}")
    if not fixes:
        raise RunError(f"The model's {target.name} did not pass when it was verified.", "See the warnings.")
    session.update(fixes=tuple(fixes))


def _written_by_the_model(cases: Sequence[Case]) -> str:
    count = sum(case.origin == "model" for case in cases)
    return f", {count} written by the model" if count else ""
