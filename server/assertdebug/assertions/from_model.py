"""A model's assertions. Each is a guess until it has been vetted and has held on the user's cases."""

import ast
import re

from assertdebug.assertions.function_parts import main_exit, returns
from assertdebug.assertions.mining import visits
from assertdebug.assertions.model_replies import assertions_in, called_in
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.purity import pure_functions
from assertdebug.llm.replies import has_closed_block
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.run import Run
from assertdebug.source.context import Context
from assertdebug.source.syntax import loops, text_of
from assertdebug.source.targets import dedented
from assertdebug.values.code import Assertion

_TOKENS_AN_ASSERTION = 45
_SHORTEST_QUOTE = 5


async def ask_for_assertions(observed: ObservedRuns, count: int, run: Run, to_write: bool = False) -> list[Assertion]:
    """They may still break on generated inputs, or on failing cases: that is what they are for."""
    source = observed.target.source
    if run.asker is None:
        return []
    run.remarks.progress("Asking the model for assertions")
    headings = [
        f"# loop {number}: {source.line(loop.lineno).strip()}"
        for number, loop in enumerate(loops(observed.function), 1)
    ]
    reply = await run.ask(
        "assertions",
        60 + count * _TOKENS_AN_ASSERTION,
        has_closed_block,
        code=dedented(observed.target),
        expect=run.expect,
        count=str(count),
        loops="\n".join(headings),
        context=_context(observed) if to_write else "",
        place=_place(observed) if to_write else "",
    )
    if reply is None:
        return []
    proposed, refusals = assertions_in(
        observed.target, reply, pure_functions(run.workspace, observed.target, called_in(reply))
    )
    kept, proposed = [], observed.undismissed(proposed)
    count = len(proposed) + len(refusals)
    needed = [item for item in proposed if item.kind == "input" and not await _objection(observed, item)]
    demands = await observed.assume([item for item in proposed if item.kind == "input"])
    prose = " ".join(f"{ast.get_docstring(observed.function) or ''} {run.expect}".lower().split())
    for assertion in proposed:
        words = " ".join(assertion.reason.lower().split()).rstrip(".")
        if assertion in needed or (assertion in demands and len(words) >= _SHORTEST_QUOTE and words in prose):
            kept.append(assertion)
        elif assertion in demands:
            run.remarks.checked(f"Kept to inputs with `{assertion.expression}`, which the model takes for granted")
        elif objection := await _objection(observed, assertion):
            refusals.append(f"`{assertion.expression}`: {objection}")
        else:
            kept.append(assertion)
    withdrawn = f"; withdrew {listed(refusals)}" * bool(refusals)
    run.remarks.checked(f"The model proposed {counted(count, 'assertion')}{withdrawn}")
    return kept


def _context(observed: ObservedRuns) -> list[str]:
    workspace, target = observed.run.workspace, observed.target
    return Context(target, workspace.project_of(target.path), workspace.texts).versions()


def _place(observed: ObservedRuns) -> str:
    """Where output assertions are written, in words."""
    main = main_exit(observed.function)
    if main is None:
        return "at the end of the function"
    code = shortened(" ".join(text_of(observed.target.source, main).split()), 80)
    alike = [one for one in returns(observed.function) if ast.dump(one) == ast.dump(main)]
    number = sum(one.lineno <= main.lineno for one in alike)
    return f"just before `{code}`" + f" (number {number} of the {len(alike)} such lines)" * (len(alike) > 1)


async def _objection(observed: ObservedRuns, assertion: Assertion) -> str | None:
    generated = observed.sound([*observed.near, *observed.wide])
    runs = [*observed.known_good, *generated]
    (tally,) = await observed.snapshots.judge([assertion], runs)
    (checked,) = await visits(observed, [assertion], [*runs, *observed.failing.values()])
    if tally.false & ((1 << len(observed.passing)) - 1):
        return "it fails on a passing case"
    if tally.raised:
        return "it raises, hangs or changes a value"
    if not checked:
        return "no run reaches it"
    if assertion.kind == "input":
        if tally.false or not await observed.snapshots.holding([assertion], [*observed.failing.values()]):
            return "it rules out inputs that the function handles"
        refused = [run.number for run in observed.runs if observed.is_refusal(run)]
        if not await observed.snapshots.holding([assertion], refused):
            return "the function refuses such inputs itself"
        if await observed.snapshots.holding([assertion], [run.number for run in observed.runs]):
            return "nothing shows that the function needs it"
    elif re.fullmatch(r"isinstance\([^ ]+, [\w(), ]+\)|type\(.*", assertion.expression):
        return "types are taken from the hints"
    return (
        "it fails on nearly every input" if not observed.passing and tally.false.bit_count() > 0.9 * checked else None
    )
