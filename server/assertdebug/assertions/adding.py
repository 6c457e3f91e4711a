"""Add assertions, and Remove assertions."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.assertions.choosing import choose
from assertdebug.assertions.from_model import ask_for_assertions
from assertdebug.assertions.mining import mine, mine_cases, mine_loops, mine_promises, visits
from assertdebug.assertions.observed_runs import ObservedRuns, observing
from assertdebug.assertions.rehearsal import rehearse
from assertdebug.assertions.relations.candidates import is_echo, result_type, saving_less, sparing_iterators
from assertdebug.assertions.relations.forms import OF_FRAMES
from assertdebug.assertions.relations.influence import may_depend_on
from assertdebug.assertions.removing import has_added_assertions, strip_assertions
from assertdebug.assertions.worth_saying import worth_keeping, worth_saying
from assertdebug.assertions.writing import asserted, write_assertions
from assertdebug.baseline.survey import Leads, survey_briefly
from assertdebug.present.verdicts import tested
from assertdebug.present.wording import counted, listed
from assertdebug.run import Run
from assertdebug.source.names import free_names
from assertdebug.source.syntax import body_without_docstring
from assertdebug.values.code import Assertion, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Tested
from assertdebug.values.settings import Density
from assertdebug.workspace.worker import WorkerLost

ROOM: dict[Density, int] = {"sparse": 3, "normal": 6, "dense": 12}
"""The most output assertions and invariants that a model is asked for."""
_WRITTEN: dict[Density, int] = {"sparse": 1, "normal": 3, "dense": 12}
_FEWEST_VISITS = 5
_INPUTS_A_DEFAULT = 40


@dataclass(frozen=True)
class Added:
    assertions: tuple[Assertion, ...] = ()
    fixes: tuple[Fix, ...] = ()


def remove(run: Run, function: Target) -> tuple[Fix, ...]:
    change, name = strip_assertions(function), function.qualname
    if not change.edits:
        run.remarks.warn(f"{name} has no added assertions. Your own asserts are never removed.")
        return ()
    candidate = Candidate(f"Remove the added assertions from {name}", "assertions", (change,))
    return (Fix(candidate, Tested(), ("your own asserts stay",), is_singled_out=True),)


async def add(run: Run, function: Target, leads: Leads, chosen: Sequence[Assertion] = ()) -> Added:
    """The user may have `chosen` among those of an earlier run."""
    name, warn = function.qualname, run.remarks.warn
    if has_added_assertions(function):
        warn(f"{name} has its added assertions already. Remove them first to choose afresh.")
        return Added()
    found = await survey_briefly(run, function, leads)
    try:
        async with observing(run, function, found.baseline, to_write=True) as observed:
            run.remarks.progress("Running generated inputs")
            await observed.explore(120, 1.0)
            if not (observed.passing or observed.sound(observed.runs)):
                raise found.unreached or RunError(
                    f"No call of {name} ended well, so no assertion could be checked.",
                    "Mend it first, or give an example that passes (--example).",
                )
            selected, caught, faults = (list(chosen), 0, 0) if chosen else await _select(observed)
            run.remarks.progress("Checking that the assertions change nothing")
            assertions, verdict = await rehearse(observed, selected)
    except WorkerLost as lost:
        next_step = "Raise the budget." if run.budget.spent else "Mend that, and run again."
        raise RunError(f"Running {name} stopped short: {str(lost).strip()}", next_step) from None
    if failing := found.baseline.failing:
        warn(f"{name} fails {counted(len(failing), 'case')}. Mined assertions describe what it does now.")
    if not assertions:
        warn(f"Found nothing to assert in {name} that its code does not say. {_what_would_help(observed)}".strip())
        return Added()
    generated = len(observed.sound([*observed.near, *observed.wide]))
    passed = sum(one.case in found.baseline.results for one in verdict.those("passes"))
    evidence = [f"hold on {counted(generated, 'generated input')}"] * bool(generated)
    evidence += [f"catch {caught} of {counted(faults, 'planted bug')}"] * bool(faults and assertions == selected)
    change = write_assertions(function, assertions)
    candidate = Candidate(
        f"Add {counted(len(assertions), 'assertion')} to {name}", "assertions", (change,), parts=tuple(assertions)
    )
    checks = tested(verdict, f"{counted(passed, 'passing case')} unchanged" if passed else "")
    return Added(tuple(assertions), (Fix(candidate, checks, tuple(evidence), is_singled_out=True),))


def _what_would_help(observed: ObservedRuns) -> str:
    if not observed.can_generate and not observed.passing:
        return f"No input could be made for {listed(observed.domain.unknown or sorted(observed.domain.guessed))}."
    if not ast.get_docstring(observed.function):
        return "A docstring that says what it promises would help."
    return "" if observed.run.asker else "A model can state what it is meant to do."


async def _select(observed: ObservedRuns) -> tuple[list[Assertion], int, int]:
    """The assertions; then how many trial faults they catch, and of how many."""
    run, density = observed.run, observed.run.workspace.settings.assertion_density
    is_dense = density == "dense"
    intended = await observed.stated()
    intended += await ask_for_assertions(observed, ROOM[density], run.share(0.7), to_write=not is_dense)
    intended = [item for item in intended if is_dense or item.origin != "types"]
    run.remarks.progress("Looking for what holds in every run")
    runs = [*observed.passing, *observed.zeros, *observed.sound(observed.runs)]
    mined = await mine_promises(observed, runs)
    if is_dense:
        mined += [*await mine(observed, runs), *await mine_loops(observed, runs), *await mine_cases(observed, runs)]
        mined += result_type(observed.scope, observed.at_exit)
    # Fresh inputs, and larger ones, weed out what held by chance.
    for count, largest in ((250, 8), (150, 20)):
        await observed.explore(count, 1.5, largest)
    runs = [*observed.passing, *observed.sound(observed.runs), *await _with_defaults(observed)]
    present = asserted(observed.target)
    intended = [item for item in await observed.snapshots.holding(intended, runs) if item.expression not in present]
    mined = [item for item in await observed.snapshots.holding(mined, runs) if item.expression not in present]
    counts = await visits(observed, mined, runs)
    mined = [
        item
        for item, count in zip(mined, counts, strict=True)
        if count >= (1 if item.reason in OF_FRAMES else _FEWEST_VISITS)
    ]
    mined = [item for item in mined if not is_echo(observed.scope, item)]
    mined = mined if is_dense else await worth_saying(observed, mined, runs)
    # A large model reasons from the code, so its claims do not rest on which ways the runs took.
    from_runs = [item for item in (*intended, *mined) if item.origin != "model" or not run.has_a_large_model]
    unsure = await _unsure(observed, [item for item in from_runs if item.kind != "input"], runs)
    intended, mined = ([item for item in items if item not in unsure] for items in (intended, mined))
    demands = _demands(observed, [item for item in intended if item.kind == "input"])
    promises = [item for item in intended if item.kind != "input"]
    types = [item for item in promises if item.origin == "types"]
    # A model's are weighed by what they catch, like the mined ones.
    guessed = [item for item in promises if item.origin == "model" and not is_dense]
    mined = [*await worth_keeping(observed, guessed, runs), *mined]
    stated = (item for item in promises if item not in types and item not in guessed)
    kept = list({item.expression: item for item in stated}.values())[: _WRITTEN[density]]
    run.remarks.progress("Choosing those that would catch a bug")
    room = _WRITTEN[density] - len(kept)
    chosen, caught, faults = await choose(observed, kept, [*types, *mined], room, run.budget.share(0.4, 15))
    chosen = list(dict.fromkeys([*types, *chosen]))[: max(room, len(types))]
    return [saving_less(sparing_iterators(observed.scope, item)) for item in (*demands, *kept, *chosen)], caught, faults


async def _unsure(observed: ObservedRuns, assertions: Sequence[Assertion], runs: Sequence[int]) -> set[Assertion]:
    """Those that could be false on a way through the function which no run took."""
    untried = await observed.snapshots.untried_lines(runs)
    doubts = [
        (line, item)
        for line in untried
        for item in assertions
        if may_depend_on(observed.function, line, item.expression)
    ]
    if doubts:
        observed.run.remarks.warn(
            f"No input took every way through line {doubts[0][0]}, so nothing is asserted of what depends on it. "
            "Add a test or an example (--example) that does."
        )
    return {item for _, item in doubts}


async def _with_defaults(observed: ObservedRuns) -> list[int]:
    """Inputs follow the hints, and a default need not, as in `limit: int = None`."""
    returned = [run for run in observed.runs if run.outcome.kind == "returned"]
    sample = returned[:: 1 + len(returned) // _INPUTS_A_DEFAULT]
    inputs = [given for run in sample for given in observed.domain.defaulted(run.input)]
    return observed.sound(await observed.snapshots.run(inputs, 1.0))


def _demands(observed: ObservedRuns, assertions: Sequence[Assertion]) -> list[Assertion]:
    """Type checks first, as the others rely on them. An argument that the function vets for itself is left to it."""
    guards = [node for node in body_without_docstring(observed.function) if isinstance(node, ast.If)]
    vetted = {
        name for node in guards if isinstance(node.body[-1], ast.Raise | ast.Return) for name in free_names(node.test)
    }
    others = [
        item
        for item in assertions
        if item.origin != "types" and not vetted & set(free_names(ast.parse(item.expression)))
    ]
    types = [item for item in assertions if item.origin == "types"]
    return list({item.expression: observed.lenient.get(item, item) for item in (*types, *others)}.values())
