"""Assertions in memory, as a phase of Assert & Debug."""

import ast
from collections.abc import Sequence

from assertdebug.assertions.relations.forms import TELLING
from assertdebug.engine.assertions.broken import explain_failure, report_broken
from assertdebug.engine.assertions.commands import ROOM
from assertdebug.engine.assertions.crashes import report_crashes
from assertdebug.engine.assertions.evidence import traced
from assertdebug.engine.assertions.lab import Lab, open_lab
from assertdebug.engine.assertions.mining import mine, visits
from assertdebug.engine.assertions.model import ask_for_assertions
from assertdebug.engine.assertions.tester import write_tests
from assertdebug.engine.assertions.triage import blame_test
from assertdebug.engine.findings import describe_failure
from assertdebug.engine.model.asking import can_ask
from assertdebug.engine.session import Session
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion
from assertdebug.values.settings import Budget, Density
from assertdebug.workspace.worker import WorkerLost

_INPUTS: dict[Density, int] = {"sparse": 40, "normal": 100, "dense": 250}
_SECONDS_AN_INPUT = 0.004
_FEWEST_PASSING_CALLS = 2
_FEWEST_FRESH_RUNS = 8
_MOST_TRIAGED = 3


async def check_assertions(session: Session, budget: Budget) -> bool:
    """Explains a failing case by the first assertion that it breaks; with none, looks for a failure.

    Says whether any generated input ran. A model is asked only if no case fails: otherwise search goes first.
    """
    if not session.request.strategy.assertions:
        return False
    session.progress("Checking assertions")
    count = _INPUTS[session.request.settings.assertion_density] // (2 if session.failing else 1)
    try:
        async with open_lab(session, budget) as lab:
            await lab.explore(count, count * _SECONDS_AN_INPUT)
            await (_explain(lab) if session.failing else _search_for_failure(lab, budget))
            return bool(lab.runs)
    except WorkerLost as lost:
        session.note_checked(f"Checking assertions stopped short: {shortened(str(lost).strip(), 200)}")
        return False


async def explain_with_model(session: Session, budget: Budget) -> None:
    """For a failure that search has not settled: a model's assertions may break nearer to its cause."""
    if not (session.request.strategy.assertions and session.failing and can_ask(session, budget)):
        return
    try:
        async with open_lab(session, budget) as lab:
            await lab.explore(_INPUTS["sparse"], _INPUTS["sparse"] * _SECONDS_AN_INPUT)
            proposed = await ask_for_assertions(lab, _room(lab), budget)
            # With no passing case to vouch for it, a broken guess explains nothing.
            if lab.passing and proposed:
                await explain_failure(lab, proposed)
                session.update(assertions=(*session.report.assertions, *proposed))
    except WorkerLost as lost:
        session.note_checked(f"Checking the model's assertions stopped short: {shortened(str(lost).strip(), 200)}")


def _room(lab: Lab) -> int:
    return ROOM[lab.session.request.settings.assertion_density]


async def _explain(lab: Lab) -> None:
    stated = [item for item in await lab.stated() if item.kind != "input"]
    mined = await _mined_suspects(lab)
    broken = await explain_failure(lab, stated) or await explain_failure(lab, mined)
    shown = [broken] if broken in mined else []
    lab.session.update(assertions=(*stated, *shown))


async def _mined_suspects(lab: Lab) -> list[Assertion]:
    """Telling relations that hold in the passing cases and on most fresh inputs, and break in the failing cases.

    The fresh inputs run the faulty code, so some may break even a true relation.
    """
    if sum(seed.passed for seed in lab.seeds) < _FEWEST_PASSING_CALLS or not lab.failing:
        return []
    held = [item for item in await mine(lab, lab.passing) if item.reason in TELLING]
    tallies = await lab.snapshots.judge(held, [*lab.failing.values()])
    suspects = [item for item, tally in zip(held, tallies, strict=True) if tally.false.bit_count() == len(lab.failing)]
    fresh = lab.sound(lab.near)
    rows = zip(
        suspects,
        await lab.snapshots.judge(suspects, fresh),
        await visits(lab, suspects, fresh),
        await visits(lab, suspects, lab.passing),
        strict=True,
    )
    shares = {
        item: tally.broken.bit_count() / seen
        for item, tally, seen, vouched in rows
        if vouched and seen >= _FEWEST_FRESH_RUNS and not tally.raised
    }
    return sorted((item for item, share in shares.items() if share <= 0.5), key=shares.__getitem__)[: _room(lab)]


async def _search_for_failure(lab: Lab, budget: Budget) -> None:
    session = lab.session
    await report_crashes(lab)
    assertions = [item for item in await lab.stated() if item.kind != "input"]
    standing = await _try(lab, assertions, budget)
    if not session.failing and can_ask(session, budget) and (lab.runs or lab.passing):
        standing += await _try(lab, await ask_for_assertions(lab, _room(lab), budget), budget)
    session.update(assertions=tuple(standing))
    session.note_checked(_summary(lab, standing))
    has_specification = ast.get_docstring(lab.function) or session.request.expect
    if not session.failing and session.request.strategy.tester and has_specification and can_ask(session, budget):
        await _run_tests(lab, await write_tests(session, budget), budget)


async def _try(lab: Lab, assertions: Sequence[Assertion], budget: Budget) -> list[Assertion]:
    """Those that hold, and those that break through a fault of the code."""
    holding = await lab.snapshots.holding(assertions, lab.sound(lab.runs))
    broken = [item for item in assertions if item not in holding][:_MOST_TRIAGED]
    return holding + [item for item in broken if not lab.session.failing and await report_broken(lab, item, budget)]


async def _run_tests(lab: Lab, tests: Sequence[Case], budget: Budget) -> None:
    session = lab.session
    results = await session.runner.run(tests, budget) if tests else []
    passed = [result for result in results if result.status == "passed" and result.reached]
    failed = [result for result in results if result.failure]
    if results:
        session.note_checked(f"The model wrote {counted(len(results), 'test')}, and {len(passed)} passed")
    for result in failed[:_MOST_TRIAGED]:
        blame = await blame_test(session, result, budget)
        if blame.who != "code":
            verdict = "is wrong" if blame.who == "test" else "was withdrawn"
            session.note_checked(f"The generated test `{shortened(result.case.code, 120)}` {verdict}: {blame.reason}")
            mended = await session.runner.run([blame.mended], budget) if blame.mended else []
            passed += [other for other in mended if other.status == "passed"]
        elif (again := await traced(lab, result.case)) and again.failure:
            session.add_results([again])
            session.update(findings=(*session.report.findings, describe_failure(session.target, again)))
            break
    session.add_results(passed)


def _summary(lab: Lab, assertions: Sequence[Assertion]) -> str:
    if not lab.can_generate:
        names = listed([*lab.domain.unknown, *sorted(lab.domain.guessed)])
        return f"No inputs were generated: nothing shows what to pass for {names}. Add a type hint or an example"
    own = sum(isinstance(node, ast.Assert) for node in ast.walk(lab.function))
    checks = ["crashes", *[f"its {counted(own, 'assert')}"] * bool(own)]
    checks += [f"`{assertion.expression}`" for assertion in assertions]
    return f"Checked {counted(len(lab.runs), 'generated input')} for {listed(checks, 6)}"
