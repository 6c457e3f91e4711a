"""Turns a generated input that went wrong into a finding: shrinks it, looks for a precondition, and traces it."""

import ast
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import combinations

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations import argument_conditions, candidates
from assertdebug.engine.assertions.lab import Lab
from assertdebug.inputs import call_text, input_size, shrink
from assertdebug.inputs.spelling import receiver
from assertdebug.present.wording import shortened
from assertdebug.source.names import free_names, rebound
from assertdebug.source.syntax import parameters
from assertdebug.values.cases import Case, CaseResult, Input
from assertdebug.values.code import Assertion
from assertdebug.values.settings import Budget
from assertdebug.workspace.snapshots import Run

Symptom = Callable[[Sequence[Run]], Awaitable[list[bool]]]
"""Tells which runs show the same trouble."""

_SECONDS_TO_SHRINK = 0.3
_SECONDS_TO_TRACE = 0.3
_SHORTEST_TABLE = 3
_LEAST_SHARE_THAT_FAILS = 0.2


async def smallest(lab: Lab, runs: Sequence[Run], shows: Symptom) -> Run:
    """Prefers a call that can be written down, and stays like the examples unless only the types were given."""
    near = [run for run in runs if run not in lab.wide]
    best = min(near or runs, key=lambda run: (call_text(lab.target, run.input) is None, input_size(run.input)))
    budget, found = Budget.of(10 * _SECONDS_TO_SHRINK), {repr(best.input): best}
    wide = not near or lab.domain.declared >= best.input.arguments.keys()

    async def still_shows(inputs: list[Input]) -> list[bool]:
        tried = [] if budget.spent else await lab.valid(await lab.snapshots.run(inputs, _SECONDS_TO_SHRINK / 6))
        found.update(
            (repr(run.input), run) for run, is_shown in zip(tried, await shows(tried), strict=True) if is_shown
        )
        return [repr(given) in found for given in inputs]

    return found[repr(await shrink(best.input, still_shows, lambda given: lab.domain.fits(given, wide)))]


async def precondition_for(lab: Lab, troubled: Sequence[Run]) -> str | None:
    """The mildest simple demand that rules out all of `troubled`, and no input that somebody chose."""
    returned = [run for run in lab.runs if run.outcome.kind == "returned" and run not in troubled]
    texts = [*argument_conditions.preconditions(lab.scope), *_ranges(returned, troubled)]
    demands = candidates.mined(lab.scope, "input", ((text, "") for text in texts))
    demands = await lab.snapshots.holding(demands, lab.known_good)
    tallies = await lab.snapshots.judge(demands, [run.number for run in (*troubled, *returned)], outermost=True)
    masks = [(demand.expression, tally.broken) for demand, tally in zip(demands, tallies, strict=True)]
    every = (1 << len(troubled)) - 1
    pairs = [
        (argument_conditions.joined("and", a, b), x | y)
        for (a, x), (b, y) in combinations(masks[:24], 2)
        if x & every and y & every
    ]
    for options in (masks, pairs):
        harms = {text: (mask >> len(troubled)).bit_count() for text, mask in options if mask & every == every}
        # A demand that mostly rules out inputs that work fits the trouble only by chance.
        fitting = [
            text
            for text, harm in harms.items()
            if harm < len(returned) and harm * _LEAST_SHARE_THAT_FAILS <= len(troubled)
        ]
        fitting = [text for text in fitting if not (") == len(" in text and harms[text])]
        if fitting:
            return min(fitting, key=harms.__getitem__)
    return None


def statable(lab: Lab, precondition: str | None) -> str | None:
    """The precondition as it is safe to assert on entry. None where a local, such as `sum`, hides a name in it."""
    local_names = rebound(lab.function) - set(function_parts.parameter_names(lab.function))
    if precondition is None or local_names & set(free_names(ast.parse(precondition))):
        return None
    return candidates.sparing_iterators(lab.scope, Assertion("input", precondition)).expression


def is_meant(lab: Lab, run: Run, precondition: str | None) -> bool:
    """Whether anything says that the function should take the input, which breaks `precondition` if there is one.

    A hint invites every value of its type. Where there is none, only the examples show what the function is for.
    """
    unhinted = {parameter.arg for parameter in parameters(lab.function) if not parameter.annotation}
    at_issue = free_names(ast.parse(precondition)) if precondition else run.input.arguments
    if run in lab.written or (unhinted - {receiver(lab.target)}).isdisjoint(at_issue):
        return True
    return not precondition and run not in lab.wide and lab.domain.keeps_relations(run.input)


def pass_over(lab: Lab, troubled: Sequence[Run], symptom: str, precondition: str | None) -> None:
    """No finding, but the report must not suggest that every input went well."""
    call = shortened(spelled(lab, min(troubled, key=lambda run: input_size(run.input))), 120)
    granted = f". It may take `{precondition}` for granted" * bool(precondition)
    lab.session.note_checked(f"Passed over inputs unlike your examples, such as {call}: {symptom}{granted}")


def _ranges(returned: Sequence[Run], troubled: Sequence[Run]) -> Iterator[str]:
    """A number that picks from a fixed table works for an unbroken stretch of values."""
    if all(run.outcome.exception in ("IndexError", "KeyError") for run in troubled):
        for name in troubled[0].input.arguments:
            texts = (run.input.arguments.get(name, "") for run in returned)
            values = sorted({int(text) for text in texts if text.isdigit()})
            if len(values) >= _SHORTEST_TABLE and values[-1] - values[0] < 1.2 * len(values):
                yield f"{values[0]} <= {name} <= {values[-1]}"


async def traced(lab: Lab, case: Case) -> CaseResult | None:
    """The case in a fresh, guarded process. An endless one is stopped sooner than a test would be."""
    runner = lab.session.runner.guarded().with_case_timeout(_SECONDS_TO_TRACE)
    return next(iter(await runner.run([case], lab.session.budget, lab.target)), None)


def spelled(lab: Lab, run: Run) -> str:
    """The call as a user would read it, even where no expression can make its arguments."""
    given = run.input
    shown = {**(lab.seeds[given.seed].shown if given.seed is not None else {}), **given.arguments}
    arguments = ", ".join(f"{name}={text}" for name, text in shown.items())
    return call_text(lab.target, given) or f"{lab.target.qualname}({arguments})"
