"""A model's assertions. Each is a guess until it has been vetted and has held on the user's cases."""

import re

from assertdebug.assertions.model_replies import assertions_in
from assertdebug.assertions.specification import dedented
from assertdebug.engine.assertions.lab import Lab
from assertdebug.engine.assertions.mining import visits
from assertdebug.engine.model.asking import ask
from assertdebug.llm.replies import has_closed_block
from assertdebug.present.wording import counted, listed
from assertdebug.source.syntax import loops
from assertdebug.values.code import Assertion
from assertdebug.values.settings import Budget

_TOKENS_AN_ASSERTION = 45


async def ask_for_assertions(lab: Lab, count: int, budget: Budget) -> list[Assertion]:
    """They may still break on generated inputs, or on failing cases: that is what they are for."""
    session, source = lab.session, lab.target.source
    if session.request.model is None:
        return []
    session.progress("Asking the model for assertions")
    headings = [
        f"# loop {number}: {source.line(loop.lineno).strip()}" for number, loop in enumerate(loops(lab.function), 1)
    ]
    reply = await ask(
        session,
        "assertions",
        budget,
        max_tokens=60 + count * _TOKENS_AN_ASSERTION,
        is_whole=has_closed_block,
        code=dedented(lab.target),
        expect=session.request.expect,
        count=str(count),
        loops="\n".join(headings),
    )
    if reply is None:
        return []
    proposed, refusals = assertions_in(lab.target, reply)
    kept = []
    for assertion in lab.undismissed(proposed):
        if objection := await _objection(lab, assertion):
            refusals.append(f"`{assertion.expression}`: {objection}")
        else:
            kept.append(assertion)
    withdrawn = f"; withdrew {listed(refusals)}" * bool(refusals)
    session.note_checked(f"The model proposed {counted(len(kept) + len(refusals), 'assertion')}{withdrawn}")
    return kept


async def _objection(lab: Lab, assertion: Assertion) -> str | None:
    generated = lab.sound([*lab.near, *lab.wide])
    runs = [*lab.known_good, *generated]
    (tally,) = await lab.snapshots.judge([assertion], runs)
    (checked,) = await visits(lab, [assertion], [*runs, *lab.failing.values()])
    if tally.false & ((1 << len(lab.passing)) - 1):
        return "it fails on a passing case"
    if tally.raised:
        return "it raises, hangs or changes a value"
    if not checked:
        return "no run reaches it"
    if assertion.kind == "input":
        if tally.false or not await lab.snapshots.holding([assertion], [*lab.failing.values()]):
            return "it rules out inputs that the function handles"
        if await lab.snapshots.holding([assertion], [run.number for run in lab.runs]):
            return "nothing shows that the function needs it"
    elif re.fullmatch(r"isinstance\([^ ]+, [\w(), ]+\)|type\(.*", assertion.expression):
        return "types are taken from the hints"
    return "it fails on nearly every input" if not lab.passing and tally.false.bit_count() > 0.9 * checked else None
