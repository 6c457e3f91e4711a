"""Turns a generated input that went wrong into a finding: shrinks it, looks for a precondition, and traces it."""

import ast
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from assertdebug.assertions import function_parts
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations import argument_conditions, candidates
from assertdebug.inputs import call_text, input_size, shrink
from assertdebug.inputs.spelling import receiver
from assertdebug.present.wording import shortened
from assertdebug.source.names import free_names, rebound
from assertdebug.source.syntax import parameters
from assertdebug.values.cases import Case, CaseResult, Input
from assertdebug.values.code import Assertion
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding
from assertdebug.values.settings import Budget
from assertdebug.verify import comparison
from assertdebug.workspace.snapshots import ObservedCall

Symptom = Callable[[Sequence[ObservedCall]], Awaitable[list[bool]]]
"""Tells which runs show the same trouble."""

_SECONDS_TO_SHRINK = 0.3
_SECONDS_TO_TRACE = 0.3
_SHORTEST_TABLE = 3
_LEAST_SHARE_THAT_FAILS = 0.2


@dataclass(frozen=True)
class Found:
    """What generated inputs have shown. `results` join the cases; `doubt` is trouble that could not be looked into."""

    findings: tuple[Finding, ...] = ()
    results: tuple[CaseResult, ...] = ()
    doubt: RunError | None = None

    def __add__(self, other: "Found") -> "Found":
        return Found(self.findings + other.findings, self.results + other.results, self.doubt or other.doubt)

    @property
    def fails(self) -> bool:
        return any(result.failure for result in self.results)


async def smallest(observed: ObservedRuns, runs: Sequence[ObservedCall], shows: Symptom) -> ObservedCall:
    """Prefers a call that can be written down, and stays like the examples unless only the types were given."""
    near = [run for run in runs if run not in observed.wide]
    best = min(near or runs, key=lambda run: (call_text(observed.target, run.input) is None, input_size(run.input)))
    budget, found = Budget.of(10 * _SECONDS_TO_SHRINK), {repr(best.input): best}
    wide = not near or observed.domain.declared >= best.input.arguments.keys()

    async def still_shows(inputs: list[Input]) -> list[bool]:
        tried = (
            [] if budget.spent else await observed.valid(await observed.snapshots.run(inputs, _SECONDS_TO_SHRINK / 6))
        )
        found.update(
            (repr(run.input), run) for run, is_shown in zip(tried, await shows(tried), strict=True) if is_shown
        )
        return [repr(given) in found for given in inputs]

    return found[repr(await shrink(best.input, still_shows, lambda given: observed.domain.fits(given, wide)))]


async def precondition_for(observed: ObservedRuns, troubled: Sequence[ObservedCall]) -> str | None:
    """The mildest simple demand that rules out all of `troubled`, and no input that somebody chose."""
    returned = [run for run in observed.runs if run.outcome.kind == "returned" and run not in troubled]
    texts = [*argument_conditions.preconditions(observed.scope), *_ranges(returned, troubled)]
    demands = candidates.mined(observed.scope, "input", ((text, "") for text in texts))
    demands = await observed.snapshots.holding(demands, observed.known_good)
    tallies = await observed.snapshots.judge(demands, [run.number for run in (*troubled, *returned)], outermost=True)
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


def statable(observed: ObservedRuns, precondition: str | None) -> str | None:
    """The precondition as it is safe to assert on entry. None where a local, such as `sum`, hides a name in it."""
    local_names = rebound(observed.function) - set(function_parts.parameter_names(observed.function))
    if precondition is None or local_names & set(free_names(ast.parse(precondition))):
        return None
    return candidates.sparing_iterators(observed.scope, Assertion("input", precondition)).expression


def is_meant(observed: ObservedRuns, run: ObservedCall, precondition: str | None) -> bool:
    """Whether anything says that the function should take the input, which breaks `precondition` if there is one.

    A hint invites every value of its type. Where there is none, only the examples show what the function is for.
    """
    unhinted = {parameter.arg for parameter in parameters(observed.function) if not parameter.annotation}
    at_issue = free_names(ast.parse(precondition)) if precondition else run.input.arguments
    if run in observed.written or (unhinted - {receiver(observed.target)}).isdisjoint(at_issue):
        return True
    return not precondition and run not in observed.wide and observed.domain.keeps_relations(run.input)


def pass_over(observed: ObservedRuns, troubled: Sequence[ObservedCall], symptom: str, precondition: str | None) -> None:
    """No finding, but the report must not suggest that every input went well."""
    call = shortened(spelled(observed, min(troubled, key=lambda run: input_size(run.input))), 120)
    granted = f". It may take `{precondition}` for granted" * bool(precondition)
    observed.run.remarks.checked(f"Passed over inputs unlike your examples, such as {call}: {symptom}{granted}")


def _ranges(returned: Sequence[ObservedCall], troubled: Sequence[ObservedCall]) -> Iterator[str]:
    """A number that picks from a fixed table works for an unbroken stretch of values."""
    if all(run.outcome.exception in ("IndexError", "KeyError") for run in troubled):
        for name in troubled[0].input.arguments:
            texts = (run.input.arguments.get(name, "") for run in returned)
            values = sorted({int(text) for text in texts if text.isdigit()})
            if len(values) >= _SHORTEST_TABLE and values[-1] - values[0] < 1.2 * len(values):
                yield f"{values[0]} <= {name} <= {values[-1]}"


async def traced(observed: ObservedRuns, case: Case) -> CaseResult | None:
    """The case in a fresh, guarded process. An endless one is stopped sooner than a test would be."""
    runner = observed.run.workspace.guarded().with_case_timeout(_SECONDS_TO_TRACE)
    return next(iter(await runner.run([case], observed.run.budget, observed.target)), None)


def spelled(observed: ObservedRuns, run: ObservedCall) -> str:
    seed = None if run.input.seed is None else observed.seeds[run.input.seed]
    return comparison.spelled(observed.target, run.input, seed)


def unconfirmed(call: str, symptom: str) -> Found:
    cause = f"{shortened(call, 120)} {symptom}, and then could not be run again in a fresh process."
    return Found(doubt=RunError(cause, "Raise the budget, or give that call as an example (--example)."))
