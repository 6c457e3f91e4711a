"""Finds out what one node of the tree should do."""

from dataclasses import dataclass

from assertdebug.baseline.survey import Leads, find_tests, survey
from assertdebug.inputs import call_text
from assertdebug.repair.bottom_up.expectations import expectations_in
from assertdebug.repair.model.briefing import Briefing
from assertdebug.run import Run
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseOrigin
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location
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


async def own_cases(run: Run, function: Target, baseline: Baseline) -> list[Case]:
    """A callee's own tests and doctests: those that reach it without going through the function being debugged."""
    if baseline.files is None:
        return []
    try:
        found = await survey(run, function, find_tests(run.workspace, function), Leads())
    except RunError:
        return []
    return [case for case in found.baseline.cases if case not in baseline.results]


async def recorded(run: Run, target: Target, parents: Baseline) -> Recorded:
    """Watches the node's arguments while the parent's cases run. Only calls that can be written down are kept."""
    # A call is credited to the first case that makes it, so passing cases go first.
    cases = [result.case for result in (*parents.passing[:_MAX_CASES], *parents.failing[:_MAX_QUESTIONS])]
    try:
        async with run.workspace.worker(target, cases, run.budget) as worker:
            calls = {
                text: seed
                for seed in await seeds(worker)
                if (text := call_text(target, seed.input)) and len(text) <= _MAX_CALL
            }
            sound = [text for text, seed in calls.items() if seed.is_vouched_for][:_MAX_PINS]
            outcomes = await call(worker, [calls[text].input for text in sound])
    except WorkerLost:
        return Recorded()
    pins = (f"{text} == {outcome.literal}" for text, outcome in zip(sound, outcomes, strict=True) if outcome.literal)
    suspect = [text for text, seed in calls.items() if not seed.passed]
    step = max(1, len(suspect) // _MAX_QUESTIONS)
    return Recorded(tuple(_example(target, pin, "generated") for pin in pins), tuple(suspect[::step][:_MAX_QUESTIONS]))


async def expected(run: Run, target: Target, parent: Target, root: Briefing, seen: Recorded) -> list[Case]:
    """What the model says that the suspect calls must give, if the failing case of `root` is to pass."""
    if not seen.suspect or not run.can_ask:
        return []
    reply = await run.ask(
        "node_cases",
        60 + sum(30 + len(text) // 2 for text in seen.suspect),
        root=root.target.name,
        expect=root.run.expect,
        failure=root.variables["failure"],
        parent=[parent.text.rstrip(), ""],
        name=target.name,
        code=target.text.rstrip(),
        sound=["\n".join(f"assert {pin.code}" for pin in seen.pins[:_MAX_QUESTIONS]), ""],
        calls="\n".join(f"assert {text} == ..." for text in seen.suspect),
    )
    return [_example(target, code, "model") for code in expectations_in(reply or "", seen.suspect)]


def _example(target: Target, code: str, origin: CaseOrigin) -> Case:
    """It runs in the node's own module."""
    return Case("example", code, code, origin, Location(target.path, target.line))
