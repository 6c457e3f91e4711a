"""Runs a case again, to show one of its calls block by block."""

import difflib
from dataclasses import replace

from assertdebug.present.wording import call_outcome, counted
from assertdebug.run import Run
from assertdebug.trace.findings import describe_failure
from assertdebug.trace.places import Atlas
from assertdebug.trace.rerunning import blocks_of_call
from assertdebug.values.baseline import Baseline
from assertdebug.values.calls import CallTree, Code, TreeCall
from assertdebug.values.cases import Case, CaseResult, Expectation
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding
from assertdebug.values.spots import CallChoice
from assertdebug.workspace.job import Job

MAX_CALLEES = 30


async def open_call(run: Run, case: Case, choice: CallChoice, with_callees: bool) -> tuple[Target, Finding]:
    """`with_callees` also records the blocks of the project's functions that run under it."""
    atlas, (result, tree) = Atlas(run.workspace), await calls_of(run, case)
    function, code = chosen_function(atlas, tree, choice, case)
    own = [call for call in tree.calls if call.code == code]
    call = next((one for one in reversed(own) if choice.occurrence in (None, one.occurrence)), None)
    occurrence = call.occurrence if call else choice.occurrence
    functions = [function, *(_callees(atlas, tree, call) if call and with_callees else ())]
    run.remarks.progress(f"Recording {function.qualname}")
    result = await blocks_of_call(run, list(dict.fromkeys(functions)), Baseline.of([result]), result, occurrence)
    if result.trace is None or not result.trace.calls:
        raise RunError(f"{case.id} went another way when it ran again.", "See whether it is flaky.")
    if result.failure:
        finding = describe_failure(function, result, tree)
    else:
        message, first = call_outcome(result.trace.calls[0]), result.trace.calls[0]
        finding = Finding(
            function.path, function.name_span, "note", "assertion", message, case, first.text, trace=result.trace
        )
    return function, replace(finding, calls=tree, shown_call=call.number if call else None, traced=function)


async def calls_of(run: Run, case: Case) -> tuple[CaseResult, CallTree]:
    run.remarks.progress(f"Running {case.id}")
    batch = await run.workspace.execute(Job((case,), calls=True), run.budget)
    result = batch.result_of(case)
    if result is None or case not in batch.trees:
        raise next(iter(batch.problems), RunError(f"{case.id} did not run to its end.", "Run Assert & Debug again."))
    return result, Atlas(run.workspace).named(batch.trees[case])


def chosen_function(atlas: Atlas, tree: CallTree, choice: CallChoice, case: Case) -> tuple[Target, Code]:
    """Raises RunError unless the case makes that call."""
    places = {code: atlas.place_of(code, code.line) for code in tree.ran if code.name.isidentifier()}
    functions = {code: place.function for code, place in places.items() if place and place.function}
    here = {code: function for code, function in functions.items() if choice.path in (None, code.path)}
    named = [code for code, function in here.items() if function.qualname == choice.function] or [
        code for code, function in here.items() if function.qualname.endswith(f".{choice.function}")
    ]
    if not named:
        names = list(dict.fromkeys(function.qualname for function in functions.values()))
        close = difflib.get_close_matches(choice.function, names) or names[:8]
        raise RunError(
            f"{case.id} never calls {choice.function}.",
            f"It calls: {', '.join(close) or 'no function of the project'}.",
        )
    if len({(code.path, here[code].qualname) for code in named}) > 1:
        options = " or ".join(f"{code.path.name}::{here[code].qualname}" for code in named[:4])
        raise RunError(
            f"{case.id} calls several functions named {choice.function}.", f"Write {options}, with its folder."
        )
    starts = tree.ran[named[0]].starts
    if choice.occurrence is not None and not 0 <= choice.occurrence < starts:
        raise RunError(
            f"{case.id} calls {choice.function} {counted(starts, 'time')}.", f"Pick a call from #1 to #{starts}."
        )
    return here[named[0]], named[0]


def _callees(atlas: Atlas, tree: CallTree, call: TreeCall) -> list[Target]:
    """The nearest first."""
    under = [call]
    for one in under:
        under += [child for child in tree.children.get(one.number, ()) if child.apart is None]
    places = (atlas.place_of(code, code.line) for code in dict.fromkeys(one.code for one in under))
    return [place.function for place in places if place and place.function][:MAX_CALLEES]


async def expecting(run: Run, case: Case, choice: CallChoice, value: str) -> Case:
    """The command, made to fail unless that call returns the value."""
    assert case.command
    _, tree = await calls_of(run, case)
    function, code = chosen_function(Atlas(run.workspace), tree, choice, case)
    occurrence = tree.ran[code].starts - 1 if choice.occurrence is None else choice.occurrence
    expectation = Expectation(function.path, function.qualname, occurrence, value)
    return replace(case, command=replace(case.command, expectation=expectation))
