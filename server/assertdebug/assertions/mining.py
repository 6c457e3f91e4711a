"""Finds the relations that hold in a function's runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from assertdebug.assertions.function_parts import number_of_the_exit
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations import argument_conditions, candidates, loop_summaries
from assertdebug.assertions.relations.promises import promises
from assertdebug.values.code import Assertion

_FEWEST_RUNS_OF_A_CASE = 12
_FEWEST_RUNS_OF_AN_EDGE = 4
_CONDITIONS_A_CLAIM = 2
_NEVER = "False"


async def mine(observed: ObservedRuns, runs: Sequence[int]) -> list[Assertion]:
    """Output assertions and invariants that hold in all of `runs`."""
    hypotheses = [
        *candidates.outputs(observed.scope, observed.at_exit),
        *candidates.invariants(observed.scope, observed.kinds),
    ]
    return await observed.snapshots.holding(observed.undismissed(hypotheses), runs)


async def mine_promises(observed: ObservedRuns, runs: Sequence[int]) -> list[Assertion]:
    """The few sorts that are worth a line at any density. They stand at one exit."""
    has_an_exit = number_of_the_exit(observed.function) is not None
    hypotheses = promises(observed.scope, observed.kinds) if has_an_exit else []
    return await observed.snapshots.holding(observed.undismissed(hypotheses), runs)


async def mine_loops(observed: ObservedRuns, runs: Sequence[int]) -> list[Assertion]:
    """What the loops compute. These are read from the code, so they guard it against change but cannot judge it."""
    hypotheses = candidates.mined(observed.scope, "output", loop_summaries.summaries(observed.scope, observed.at_exit))
    return await observed.snapshots.holding(observed.undismissed(hypotheses), runs)


async def visits(observed: ObservedRuns, assertions: Sequence[Assertion], runs: Sequence[int]) -> list[int]:
    """In how many of `runs` each assertion is checked at all."""
    places = list(dict.fromkeys((item.kind, item.line) for item in assertions))
    tallies = await observed.snapshots.judge([Assertion(kind, _NEVER, line) for kind, line in places], runs)
    return [tallies[places.index((item.kind, item.line))].false.bit_count() for item in assertions]


async def mine_cases(observed: ObservedRuns, runs: Sequence[int]) -> list[Assertion]:
    """Output assertions that hold under a condition on the arguments, such as `not xs or result in xs`."""
    scope, judge = observed.scope, observed.snapshots.judge
    (never,) = await judge([Assertion("output", _NEVER)], runs)
    edges = argument_conditions.edges(scope.given)
    splits = list(
        dict.fromkeys([*edges, *argument_conditions.splits(scope), *loop_summaries.searches(scope, observed.at_exit)])
    )
    if "bool" in observed.at_exit.get("result", ()):
        splits += argument_conditions.properties(scope)
    texts = [*splits, *map(argument_conditions.negated, splits)]
    tallies = await judge(candidates.mined(scope, "output", ((text, "") for text in texts)), runs)
    # Conditions that are true in the same runs say the same; the first is the simplest.
    cases: dict[int, str] = {}
    for text, tally in zip(dict.fromkeys(texts), tallies, strict=True):
        if not tally.raised and 0 != tally.false != never.false:
            cases.setdefault(never.false & ~tally.false, text)
    fixed = candidates.fixed_results(scope, observed.at_exit)
    claims = [*fixed, *candidates.outputs(scope, observed.at_exit)]
    claims += candidates.mined(scope, "output", loop_summaries.summaries(scope, observed.at_exit))
    few = 1 if len(scope.arguments) == 1 else _FEWEST_RUNS_OF_AN_EDGE
    found = []
    for claim, tally in zip(claims, await judge(claims, runs), strict=True):
        holds, is_fixed = never.false & ~tally.broken, claim in fixed
        if not tally.broken or not holds:
            continue
        enough = {
            mask: text
            for mask, text in cases.items()
            if not mask & ~holds and mask.bit_count() >= (few if is_fixed and text in edges else _FEWEST_RUNS_OF_A_CASE)
            # A rare case says little about a claim that nearly always holds anyway.
            if is_fixed
            or (holds.bit_count() / never.false.bit_count()) ** mask.bit_count() < 1e-4
            or mask == holds
            or argument_conditions.negated(text) in edges
        }
        texts = list(_phrasings(claim.expression, holds, enough, is_fixed))
        if claim.expression == "result is True" and holds not in cases:
            texts += _in_two_conditions(holds, never.false, cases)
        for text in texts:
            found.append(replace(claim, expression=text, helpers=scope.helpers_of(text)))
    return observed.undismissed(found)


def _in_two_conditions(true: int, every: int, cases: dict[int, str]) -> list[str]:
    """The shortest way to say when a function answers True, where one condition is not enough."""
    if min(true.bit_count(), (every & ~true).bit_count()) < _FEWEST_RUNS_OF_A_CASE:
        return []
    texts = [
        f"result == bool({argument_conditions.joined(word, cases[a], cases[b])})"
        for a, b in combinations(cases, 2)
        for word, mask in (("and", a & b), ("or", a | b))
        if mask == true
    ]
    return sorted(texts, key=len)[:_CONDITIONS_A_CLAIM]


def _phrasings(claim: str, holds: int, cases: dict[int, str], is_fixed: bool) -> Iterator[str]:
    if is_fixed and claim != "result is False" and holds in cases and holds.bit_count() >= _FEWEST_RUNS_OF_A_CASE:
        subject = "result" if claim == "result is True" else f"({claim})"
        yield f"{subject} == {argument_conditions.as_bool(cases[holds])}"
    if claim in ("result is True", "result is False"):
        claim = "result" if claim == "result is True" else "not result"
    widest = [mask for mask in cases if not any(other != mask and not mask & ~other for other in cases)]
    for mask in sorted(widest, key=int.bit_count, reverse=True)[: _CONDITIONS_A_CLAIM + is_fixed]:
        yield argument_conditions.joined("or", argument_conditions.negated(cases[mask]), claim)
