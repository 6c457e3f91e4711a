"""Decompose: finds cuts, and offers those that the judge sees to change nothing, bugs included."""

import ast
import builtins
import contextlib
import keyword
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.baseline.survey import Leads, Survey, survey_briefly
from assertdebug.decompose.choosing_cuts import nameless
from assertdebug.decompose.decomposer import Decomposition, decomposed, obstacle, with_helpers
from assertdebug.decompose.model_versions import lines_saved, model_version, review
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.reserved import reserved_names
from assertdebug.decompose.reviewed import reworded, with_new_helpers
from assertdebug.decompose.seen_types import types_seen
from assertdebug.present.verdicts import difference_text, tested, why_not
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.run import Run
from assertdebug.source.edits import minimal_change
from assertdebug.source.names import all_names
from assertdebug.source.syntax import parse
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Helper, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Fix, Origin
from assertdebug.values.text import Location, SourceText
from assertdebug.values.verdict import Compared, Verdict
from assertdebug.verify.behaviour import end_alike
from assertdebug.verify.judge import verify
from assertdebug.workspace.inspection import private_names
from assertdebug.workspace.worker import WorkerLost

_MODEL_SHARE = 0.6
_MOST_OFFERED = 2


@dataclass(frozen=True)
class _Draft:
    """Analysis vouches for lines that were only moved. Each of the `reworded` statements has to run."""

    candidate: Candidate
    reworded: Sequence[range] = ()
    kind: str = "decomposition"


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
    own = await _with_hints(run, own, found.baseline)
    drafts = [_Draft(_candidate(target, own.source, "decomposition", own.parts))] if own.helpers else []
    suggested = [] if chosen else await _from_the_model(run, target, taken, found.baseline)
    if suggested is None and not drafts:
        run.remarks.warn(f"{target.qualname} was not split: the model finds it best left whole.")
    elif suggested:
        # A model that finds one small cut where the analysis finds several has not done better.
        is_thorough = (
            lines_saved(target, suggested[0].candidate.changes[0].after) >= lines_saved(target, own.source) / 2
        )
        drafts = [*suggested, *drafts] if is_thorough else [*drafts, *suggested]
    elif not drafts:
        _say_no_cut(run, target)
    fixes: list[Fix] = []
    for at, draft in enumerate(drafts):
        share = run.share(1 / min(_MOST_OFFERED - len(fixes), len(drafts) - at))
        if fix := await _judged(share, target, found, draft, is_first=not fixes):
            fixes.append(fix)
        if len(fixes) == _MOST_OFFERED:
            break
    return tuple(fixes)


async def _from_the_model(run: Run, target: Target, taken: frozenset[str], baseline: Baseline) -> list[_Draft] | None:
    """The version that it has reviewed, and then its cuts as they were made. None if it advises against any."""
    made = await model_version(run.share(_MODEL_SHARE), target, taken)
    if made is None or made.source == target.source:
        return None if made else []
    typed = await _with_hints(run, made, baseline)
    moved = typed.source if typed.parts else target.source
    drafts = [_Draft(_candidate(target, typed.source, "model", typed.parts), reworded(target, typed.source, moved))]
    reviewed = await review(run.share(_MODEL_SHARE), made, typed.source, taken)
    if reviewed == target.source:
        return None
    if reviewed != typed.source:
        candidate = _candidate(target, reviewed, "model")
        candidate = replace(candidate, title=f"{candidate.title}, reworded by the model")
        drafts.insert(0, _Draft(candidate, reworded(target, reviewed, moved), "rewording"))
    return drafts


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


async def _judged(run: Run, target: Target, found: Survey, draft: _Draft, is_first: bool) -> Fix | None:
    run.remarks.progress("Comparing the old function with the new")
    candidate, covering = draft.candidate, [Location(target.path, line) for lines in draft.reworded for line in lines]
    verdict = await verify(run.workspace, found.baseline, candidate.changes, run.budget, covering=covering)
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
    ran = compared.lines.union(one.line for one in verdict.covered)
    if not refusal and (unrun := next((lines for lines in draft.reworded if ran.isdisjoint(lines)), None)):
        refusal = f"no test runs its `{shortened(candidate.changes[0].after.line(unrun.start).strip(), 80)}`"
    if refusal:
        whose = "The model's" if candidate.origin == "model" else "The"
        run.remarks.warn(f"{whose} {draft.kind} was refused: {refusal.rstrip('.')}.")
        return None
    if not calls:
        run.remarks.warn(f"{target.qualname}: {compared.why_none}, so only its cases were compared.")
    failing = sum(one.state == "still_failing" for one in alike)
    kept = f", of which {failing:,} still fail{'s' * (failing == 1)}" if failing else ""
    same = f"same results, exceptions, argument changes and output on {counted(calls, 'input')}"
    evidence = [f"{same}, of which {returned:,} returned"] * bool(calls)
    evidence += ["every reworded statement ran"] * bool(draft.reworded)
    return Fix(
        candidate,
        tested(verdict, f"same outcome on {counted(len(alike), 'case')}{kept}" if alike else ""),
        tuple(evidence),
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


async def _with_hints(run: Run, made: Decomposition, baseline: Baseline) -> Decomposition:
    return (
        with_helpers(made.original, made.parts, await types_seen(run.share(0.25), made, baseline))
        if made.parts
        else made
    )


def _candidate(target: Target, source: SourceText, origin: Origin, parts: tuple[Helper, ...] = ()) -> Candidate:
    helpers = [one.name for one in with_new_helpers(target, source)[1:]]
    title = f"Split {target.name} into {counted(len(helpers), 'helper')}: {listed(helpers)}"
    return Candidate(title, origin, (minimal_change(target.source, source.text),), parts=parts)


def _say_no_cut(run: Run, target: Target) -> None:
    why = "each part of it is too small, shares too many variables or exits with the rest, or suggests no name."
    if lines := [f"{one.first_line}-{one.last_line}" for one in nameless(Outline(target))]:
        why = f"lines {listed(lines)} could move, but nothing in the code suggests a name."
    hint = " Say what a part does in a comment above it, such as `# Load the rows`"
    run.remarks.warn(f"{target.qualname} was not split: {why}{hint}{'' if run.asker else ', or choose a model'}.")
