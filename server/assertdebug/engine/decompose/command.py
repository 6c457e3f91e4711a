"""The Decompose command."""

import asyncio
import re
from collections.abc import Sequence

from assertdebug.decompose.decomposer import Decomposition, carry_out, decomposed, obstacle
from assertdebug.decompose.model_cuts import form_for, numbered, orders_in
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.reserved import reserved_names
from assertdebug.engine.cases import survey_briefly
from assertdebug.engine.decompose.likeness import Difference, Likeness
from assertdebug.engine.model.asking import ask, can_ask
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.session import Session, run_session
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.present.wording import counted, listed
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.edits import minimal_change
from assertdebug.source.targets import all_targets, relocate
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Fix, Report
from assertdebug.values.text import SourceText

_MODEL_SHARE = 0.6


async def decompose(request: Request, listener: Listener | None = None) -> Report:
    """The decompositions are in `Report.fixes`, best first. Where there is none, a warning or the error says why."""
    return await run_session(request, listener, _decompose)


async def _decompose(session: Session) -> None:
    target = session.target
    if reason := obstacle(target):
        session.warn(f"{target.qualname} has no useful cut: {reason}.")
        return
    session.progress(f"Looking for cuts in {target.qualname}")
    taken = await asyncio.to_thread(reserved_names, target, session.project)
    own = await asyncio.to_thread(decomposed, target, taken)
    if not own.helpers and not can_ask(session):
        _say_no_cut(session)
        return
    likeness = Likeness(session, unreached=await survey_briefly(session))
    await likeness.observe_original()
    taken |= likeness.names_in_use
    if taken.intersection(own.helpers):
        own = await asyncio.to_thread(decomposed, target, taken)
    candidates = [_candidate(target, own.source, by_model=False)] if own.helpers else []
    if suggested := await _model_version(session, taken):
        # A model that finds one small cut where the analysis finds several has not done better.
        is_thorough = _lines_saved(target, suggested) >= _lines_saved(target, own.source) / 2
        candidates.insert(0 if is_thorough else 1, _candidate(target, suggested, by_model=True))
    if not candidates:
        _say_no_cut(session)
    await _offer_alike(session, likeness, candidates)


async def _offer_alike(session: Session, likeness: Likeness, candidates: Sequence[Candidate]) -> None:
    for candidate in candidates:
        session.progress("Comparing the old function with the new")
        try:
            checks = await likeness.compare(candidate.changes[0].after)
        except Difference as difference:
            whose = "The model's" if candidate.origin == "model" else "The"
            session.warn(f"{whose} decomposition was refused: {difference}.")
            continue
        session.update(fixes=(*session.report.fixes, Fix(candidate, checks, preferred=not session.report.fixes)))


async def _model_version(session: Session, taken: frozenset[str]) -> SourceText | None:
    """The model is asked for cuts, which are made for it. If it writes the code itself, that is taken."""
    target = session.target
    if not can_ask(session):
        return None
    session.progress("Asking the model for cuts and names")
    form = await asyncio.to_thread(form_for, target)
    budget = session.budget.share(_MODEL_SHARE)
    reply = await ask(session, "decompose", budget, max_tokens=400, code=numbered(target), form=form)
    if reply is None:
        return None
    orders, refusals = orders_in(reply, target)
    if refusals:
        session.warn(f"Some of the model's cuts were refused: {'; '.join(refusals[:3])}.")
    made = carry_out(Decomposition.untouched(target), target.name, orders, taken)
    try:
        return made.source if made.helpers else _rewritten(target, reply)
    except UnusableCode as problem:
        session.warn(f"The model gave no usable decomposition. {problem}")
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


def _candidate(target: Target, source: SourceText, by_model: bool) -> Candidate:
    helpers = _new_functions(target, source)
    title = f"Split {target.name} into {counted(len(helpers), 'helper')}: {listed(helpers)}"
    return Candidate(title, "model" if by_model else "decomposition", (minimal_change(target.source, source.text),))


def _new_functions(target: Target, source: SourceText) -> list[str]:
    known = {function.qualname for function in all_targets(target.source)}
    return [function.name for function in all_targets(source) if function.qualname not in known]


def _lines_saved(target: Target, source: SourceText) -> int:
    return Outline(target).size - Outline(relocate(target, source)).size


def _say_no_cut(session: Session) -> None:
    session.warn(
        f"{session.target.qualname} has no useful cut: each part of it is too small, shares too many variables or "
        "exits with the rest, or suggests no name."
        + ("" if session.request.model else " A comment above a part, or a model, can supply one.")
    )
