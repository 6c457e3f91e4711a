"""Add assertions, and Remove assertions."""

import ast
from collections.abc import Sequence

from assertdebug.assertions.relations.candidates import is_echo, result_type, sparing_iterators
from assertdebug.assertions.removing import has_added_assertions, strip_assertions
from assertdebug.assertions.writing import asserted, write_assertions
from assertdebug.engine.assertions.choosing import choose
from assertdebug.engine.assertions.lab import Lab, open_lab
from assertdebug.engine.assertions.mining import mine, mine_cases, mine_loops, visits
from assertdebug.engine.assertions.model import ask_for_assertions
from assertdebug.engine.assertions.rehearsal import rehearse
from assertdebug.engine.cases import survey_briefly
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.session import Session, run_session
from assertdebug.present.wording import counted
from assertdebug.source.names import free_names
from assertdebug.source.syntax import body_without_docstring
from assertdebug.values.code import Assertion
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Report
from assertdebug.values.settings import Density
from assertdebug.workspace.worker import WorkerLost

ROOM: dict[Density, int] = {"sparse": 3, "normal": 6, "dense": 12}
"""The most output assertions and invariants in one function."""
_FEWEST_VISITS = 5
_INPUTS_A_DEFAULT = 40


async def add_assertions(request: Request, listener: Listener | None = None) -> Report:
    return await run_session(request, listener, _add)


async def remove_assertions(request: Request, listener: Listener | None = None) -> Report:
    """Runs nothing."""
    return await run_session(request, listener, _remove)


async def _remove(session: Session) -> None:
    change, name = strip_assertions(session.target), session.target.qualname
    if change.edits:
        candidate = Candidate(f"Remove the added assertions from {name}", "assertions", (change,))
        session.update(fixes=(Fix(candidate, ("your own asserts stay",), preferred=True),))
    else:
        session.warn(f"{name} has no added assertions. Your own asserts are never removed.")


async def _add(session: Session) -> None:
    name = session.target.qualname
    if has_added_assertions(session.target):
        session.warn(f"{name} has its added assertions already. Remove them first to choose afresh.")
        return
    unreached = await survey_briefly(session)
    try:
        async with open_lab(session, session.budget) as lab:
            session.progress("Running generated inputs")
            await lab.explore(120, 1.0)
            if not (lab.passing or lab.sound(lab.runs)):
                raise unreached or RunError(
                    f"No call of {name} ended well, so no assertion could be checked.",
                    "Mend it first, or give an example that passes (--example).",
                )
            selected, caught, faults = await _select(lab)
            session.progress("Checking that the assertions change nothing")
            assertions, passed = await rehearse(lab, selected)
    except WorkerLost as lost:
        next_step = "Raise the budget." if session.budget.spent else "Mend that, and run again."
        raise RunError(f"Running {name} stopped short: {str(lost).strip()}", next_step) from None
    if session.failing:
        session.warn(
            f"{name} fails {counted(len(session.failing), 'case')}. Mined assertions describe what it does now."
        )
    if not assertions:
        session.warn(
            f"Found no assertion worth adding to {name}. Type hints, a docstring, tests or a model would help."
        )
        return
    generated = len(lab.sound(lab.runs))
    checks = [f"hold on {counted(generated, 'generated input')}"] * bool(generated)
    checks += [f"{counted(passed, 'passing case')} unchanged"] * bool(passed)
    checks += [f"catch {caught} of {counted(faults, 'trial fault')}"] * bool(faults and assertions == selected)
    change = write_assertions(session.target, assertions)
    candidate = Candidate(f"Add {counted(len(assertions), 'assertion')} to {name}", "assertions", (change,))
    session.update(assertions=tuple(assertions), fixes=(Fix(candidate, tuple(checks), preferred=True),))


async def _select(lab: Lab) -> tuple[list[Assertion], int, int]:
    """The assertions; then how many trial faults they catch, and of how many."""
    session, density = lab.session, lab.session.request.settings.assertion_density
    intended = [*await lab.stated(), *await ask_for_assertions(lab, ROOM[density], session.budget.share(0.7))]
    session.progress("Mining relations from the runs")
    runs = [*lab.passing, *lab.zeros, *lab.sound(lab.runs)]
    mined = [*await mine(lab, runs), *await mine_loops(lab, runs), *await mine_cases(lab, runs)]
    mined += result_type(lab.scope, lab.at_exit)
    # Fresh inputs, and larger ones, weed out what held by chance.
    for count, largest in ((250, 8), (150, 20)):
        await lab.explore(count, 1.5, largest)
    runs = [*lab.passing, *lab.sound(lab.runs), *await _with_defaults(lab)]
    present = asserted(lab.target)
    intended = [item for item in await lab.snapshots.holding(intended, runs) if item.expression not in present]
    mined = [item for item in await lab.snapshots.holding(mined, runs) if item.expression not in present]
    counts = await visits(lab, mined, runs)
    mined = [item for item, count in zip(mined, counts, strict=True) if count >= _FEWEST_VISITS]
    mined = [item for item in mined if not is_echo(lab.scope, item)]
    demands = _demands(lab, [item for item in intended if item.kind == "input"], density)
    promises = [item for item in intended if item.kind != "input"]
    types = [item for item in promises if item.origin == "types"]
    kept = list({item.expression: item for item in promises if item not in types}.values())[: ROOM[density]]
    session.progress("Choosing those that would catch a bug")
    room = ROOM[density] - len(kept)
    chosen, caught, faults = await choose(lab, kept, [*types, *mined], room, session.budget.share(0.4, 15))
    if density == "dense" or not any(item.kind == "output" for item in (*kept, *chosen)):
        chosen = list(dict.fromkeys([*types, *chosen]))[: max(room, 1)]
    return [sparing_iterators(lab.scope, item) for item in (*demands, *kept, *chosen)], caught, faults


async def _with_defaults(lab: Lab) -> list[int]:
    """Inputs follow the hints, and a default need not, as in `limit: int = None`."""
    returned = [run for run in lab.runs if run.outcome.kind == "returned"]
    sample = returned[:: 1 + len(returned) // _INPUTS_A_DEFAULT]
    inputs = [given for run in sample for given in lab.domain.defaulted(run.input)]
    return lab.sound(await lab.snapshots.run(inputs, 1.0))


def _demands(lab: Lab, assertions: Sequence[Assertion], density: Density) -> list[Assertion]:
    """Type checks first, as the others rely on them. An argument that the function vets for itself is left to it."""
    guards = [node for node in body_without_docstring(lab.function) if isinstance(node, ast.If)]
    vetted = {
        name for node in guards if isinstance(node.body[-1], ast.Raise | ast.Return) for name in free_names(node.test)
    }
    others = [
        item
        for item in assertions
        if item.origin != "types" and not vetted & set(free_names(ast.parse(item.expression)))
    ]
    types = [item for item in assertions if item.origin == "types" and density != "sparse"]
    return list({item.expression: lab.lenient.get(item, item) for item in (*types, *others)}.values())
