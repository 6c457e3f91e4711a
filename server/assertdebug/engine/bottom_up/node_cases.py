"""Finds out what one node of the tree should do."""

from collections.abc import Sequence
from dataclasses import dataclass

from assertdebug.engine.bottom_up.visits import visit
from assertdebug.engine.cases import survey
from assertdebug.engine.model.asking import ask, can_ask
from assertdebug.engine.model.briefing import Briefing
from assertdebug.engine.session import Session
from assertdebug.inputs import call_text
from assertdebug.repair.bottom_up.expectations import expectations_in
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.settings import Budget
from assertdebug.values.text import SourceText
from assertdebug.workspace.direct_calls import call, seeds
from assertdebug.workspace.worker import WorkerLost

_MAX_PINS = 8
_MAX_QUESTIONS = 3
_MAX_CALL = 300
_MAX_CASES = 30


@dataclass(frozen=True)
class Recorded:
    """`pins` repeat what the node returned while a case passed. `suspect` are calls that only failing cases made."""

    pins: tuple[Case, ...] = ()
    suspect: tuple[str, ...] = ()


async def own_cases(session: Session, function: Target, budget: Budget) -> list[Case]:
    """A callee's own tests and doctests: those that reach it without going through the function being debugged."""
    if not session.request.discover:
        return []

    async def find(child: Session) -> None:
        await survey(child)

    report = await visit(session, function, (), budget, find)
    return [case for case in report.cases if case not in session.results]


async def recorded(
    session: Session, target: Target, edited: Sequence[SourceText], results: Sequence[CaseResult], budget: Budget
) -> Recorded:
    """Watches the node's arguments while the parent's cases run. Only calls that can be written down are kept."""
    passing = [result.case for result in results if result.status == "passed"]
    failing = [result.case for result in results if result.status == "failed"]
    # A call is credited to the first case that makes it, so passing cases go first.
    cases = [*passing[:_MAX_CASES], *failing[:_MAX_QUESTIONS]]
    sources = [target.source, *(source for source in edited if source.path != target.path)]
    try:
        async with session.runner.with_generated(sources).worker(target, cases, budget) as worker:
            calls = {
                text: seed
                for seed in await seeds(worker)
                if (text := call_text(target, seed.input)) and len(text) <= _MAX_CALL
            }
            sound = [text for text, seed in calls.items() if seed.passed][:_MAX_PINS]
            outcomes = await call(worker, [calls[text].input for text in sound])
    except WorkerLost:
        return Recorded()
    pins = (f"{text} == {outcome.literal}" for text, outcome in zip(sound, outcomes, strict=True) if outcome.literal)
    suspect = [text for text, seed in calls.items() if not seed.passed]
    step = max(1, len(suspect) // _MAX_QUESTIONS)
    return Recorded(tuple(Case.example(pin, "generated") for pin in pins), tuple(suspect[::step][:_MAX_QUESTIONS]))


async def expected(
    session: Session, target: Target, parent: Target, failure: CaseResult, seen: Recorded, budget: Budget
) -> list[Case]:
    """What the model says that the suspect calls must give, if the parent's failing case is to pass."""
    if not seen.suspect or not can_ask(session, budget):
        return []
    reply = await ask(
        session,
        "node_cases",
        budget,
        max_tokens=60 + sum(30 + len(text) // 2 for text in seen.suspect),
        root=session.target.name,
        expect=session.request.expect,
        failure=Briefing(session, session.target, failure).variables["failure"],
        parent=[parent.text.rstrip(), ""],
        name=target.name,
        code=target.text.rstrip(),
        sound=["\n".join(f"assert {pin.code}" for pin in seen.pins[:_MAX_QUESTIONS]), ""],
        calls="\n".join(f"assert {text} == ..." for text in seen.suspect),
    )
    return [Case.example(code, "model") for code in expectations_in(reply or "", seen.suspect)]
