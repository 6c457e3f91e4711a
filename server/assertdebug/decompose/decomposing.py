"""Decompose: finds cuts, and offers those that the judge sees to change nothing, bugs included."""

import ast
import builtins
import contextlib
import keyword
import re
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.baseline.survey import Leads, Survey, survey_briefly
from assertdebug.decompose.choosing_cuts import nameless
from assertdebug.decompose.decomposer import Decomposition, carry_out, decomposed, obstacle, with_helpers
from assertdebug.decompose.model_cuts import form_for, numbered, orders_in
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.reserved import reserved_names
from assertdebug.decompose.seen_types import types_seen
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.present.verdicts import difference_text, tested, why_not
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.edits import minimal_change
from assertdebug.source.names import all_names
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets, relocate
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Helper, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Origin
from assertdebug.values.text import SourceText
from assertdebug.values.verdict import Compared, Verdict
from assertdebug.verify.behaviour import end_alike
from assertdebug.verify.judge import verify
from assertdebug.workspace.inspection import private_names
from assertdebug.workspace.worker import WorkerLost

_MODEL_SHARE = 0.6


async def decompositions(run: Run, target: Target, leads: Leads, chosen: Sequence[Helper] = ()) -> tuple[Fix, ...]:
    """Best first. Where there is none, a warning or the error says why. The user may have `chosen` the helpers."""
    if reason := obstacle(target):
        run.remarks.warn(f"{target.qualname} was not split: {reason}.")
        return ()
    run.remarks.progress(f"Looking for helpers in {target.qualname}")
    taken = reserved_names(target, run.workspace.project)
    _check_names(target, chosen, taken)
    own = with_helpers(target, chosen) if chosen else decomposed(target, taken)
    if not own.helpers and not run.can_ask:
        _say_no_cut(run, target)
        return ()
    found = await survey_briefly(run, target, leads)
    taken |= await _names_in_use(run, target)
    _check_names(target, chosen, taken)
    if taken.intersection(own.helpers):
        own = decomposed(target, taken)
    candidates = [await _typed(run, own, found.baseline, "decomposition")] if own.helpers else []
    if not chosen and (suggested := await _model_version(run.share(_MODEL_SHARE), target, taken)):
        # A model that finds one small cut where the analysis finds several has not done better.
        is_thorough = _lines_saved(target, suggested.source) >= _lines_saved(target, own.source) / 2
        candidates.insert(0 if is_thorough else 1, await _typed(run, suggested, found.baseline, "model"))
    if not candidates:
        _say_no_cut(run, target)
    fixes: list[Fix] = []
    for at, candidate in enumerate(candidates):
        if fix := await _judged(run.share(1 / (len(candidates) - at)), target, found, candidate, is_first=not fixes):
            fixes.append(fix)
    return tuple(fixes)


def _check_names(target: Target, chosen: Sequence[Helper], taken: frozenset[str]) -> None:
    used = {*taken, *all_names(parse(target.source)), *dir(builtins)}
    used |= {node.attr for node in ast.walk(parse(target.source)) if isinstance(node, ast.Attribute)}
    for name in (helper.name for helper in chosen):
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__"):
            raise RunError(f"`{shortened(name, 60)}` cannot name a helper.", "Choose a name such as `_sum_prices`.")
        if name in used:
            raise RunError(f"The name {name} is taken.", "Choose another.")
        used.add(name)


async def _names_in_use(run: Run, target: Target) -> frozenset[str]:
    """The private names that the running module and class have, inherited ones included."""
    with contextlib.suppress(WorkerLost):
        async with run.workspace.worker(target, (), run.budget.share(0.25)) as worker:
            return await private_names(worker, target.qualname.split(".")[:-1])
    return frozenset()


async def _judged(run: Run, target: Target, found: Survey, candidate: Candidate, is_first: bool) -> Fix | None:
    run.remarks.progress("Comparing the old function with the new")
    verdict = await verify(run.workspace, found.baseline, candidate.changes, run.budget)
    alike = [one for one in verdict.those("passes", "still_failing") if one.case in found.baseline.results]
    # A call of the function around a nested one need not run the nested one.
    compared = next(
        (one for one in verdict.compared if one.function == target), Compared(target, why_none="it is nested")
    )
    calls, returned = compared.calls, compared.returned
    refusal = _difference(found.baseline, verdict)
    if not refusal and found.unreached and not returned:
        cause = f"{found.unreached.cause} No generated input runs it either, so a decomposition cannot be checked."
        raise RunError(cause, found.unreached.next_step)
    if not refusal and (verdict.unloaded or not (alike or calls)):
        refusal = "no case or input gives the same result twice under the guard, so it cannot be checked"
    if refusal:
        whose = "The model's" if candidate.origin == "model" else "The"
        run.remarks.warn(f"{whose} decomposition was refused: {refusal.rstrip('.')}.")
        return None
    if not calls:
        run.remarks.warn(f"{target.qualname}: {compared.why_none}, so only its cases were compared.")
    failing = sum(one.state == "still_failing" for one in alike)
    kept = f", of which {failing:,} still fail{'s' * (failing == 1)}" if failing else ""
    same = f"same results, exceptions, argument changes and output on {counted(calls, 'input')}"
    return Fix(
        candidate,
        tested(verdict, f"same outcome on {counted(len(alike), 'case')}{kept}" if alike else ""),
        (f"{same}, of which {returned:,} returned",) if calls else (),
        is_first,
    )


def _difference(baseline: Baseline, verdict: Verdict) -> str:
    for one in verdict.cases:
        before = baseline.results.get(one.case)
        # The guard may be what makes a failing case fail in another way.
        is_comparable = before and one.result and not one.gap and not one.result.refusals
        if one.state == "broken" or (is_comparable and before and one.result and not end_alike(before, one.result)):
            failure = one.result.failure if one.result else None
            now = f"fails with {shortened(failure.message, 200)}" if failure else "passes"
            is_plain = failure or one.state == "mended"
            return f"{shortened(one.case.id, 200)} ends differently: it now {now}" if is_plain else why_not(one)
    for compared in verdict.compared:
        if compared.difference or compared.is_lost:
            return difference_text(compared.difference) if compared.difference else compared.why_none
    return verdict.objection


async def _model_version(run: Run, target: Target, taken: frozenset[str]) -> Decomposition | None:
    """The model is asked for cuts, which are made for it. If it writes the code itself, that is taken."""
    if not run.can_ask:
        return None
    run.remarks.progress("Asking the model for helpers and their names")
    reply = await run.ask("decompose", 400, code=numbered(target), form=form_for(target))
    if reply is None or reply.strip(" \n`*.") == "NONE":
        return None
    orders, refusals = orders_in(reply, target)
    if refusals:
        run.remarks.warn(f"Some of the model's cuts were refused: {'; '.join(refusals[:3])}.")
    made = carry_out(target, orders, taken)
    try:
        return made if made.helpers else replace(made, source=_rewritten(target, reply))
    except UnusableCode as problem:
        run.remarks.warn(f"The model gave no usable decomposition. {problem}")
        return None


def _rewritten(target: Target, reply: str) -> SourceText:
    if "def " not in reply:
        raise UnusableCode("It named no lines that can move.")
    source = edit_from_reply(target, reply).after
    if not _new_functions(target, source) or _lines_saved(target, source) <= 0:
        raise UnusableCode("Its code does not split the function.")
    if any(comment not in source.text for comment in re.findall(r"#.*\S", target.text)):
        raise UnusableCode("Its code loses comments.")
    return source


async def _typed(run: Run, made: Decomposition, baseline: Baseline, origin: Origin) -> Candidate:
    target = made.original
    if made.parts:
        made = with_helpers(target, made.parts, await types_seen(run.share(0.25), made, baseline))
    helpers = _new_functions(target, made.source)
    title = f"Split {target.name} into {counted(len(helpers), 'helper')}: {listed(helpers)}"
    return Candidate(title, origin, (minimal_change(target.source, made.source.text),), parts=made.parts)


def _new_functions(target: Target, source: SourceText) -> list[str]:
    known = {function.qualname for function in all_targets(target.source)}
    return [function.name for function in all_targets(source) if function.qualname not in known]


def _lines_saved(target: Target, source: SourceText) -> int:
    return Outline(target).size - Outline(relocate(target, source)).size


def _say_no_cut(run: Run, target: Target) -> None:
    why = "each part of it is too small, shares too many variables or exits with the rest, or suggests no name."
    if lines := [f"{one.first_line}-{one.last_line}" for one in nameless(Outline(target))]:
        why = f"lines {listed(lines)} could move, but nothing in the code suggests a name."
    hint = " Say what a part does in a comment above it, such as `# Load the rows`"
    run.remarks.warn(f"{target.qualname} was not split: {why}{hint}{'' if run.asker else ', or choose a model'}.")
