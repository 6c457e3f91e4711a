"""Picks the few assertions that would catch the most faults, and above all those that the tests miss."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from random import Random

from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations.forms import TELLING
from assertdebug.assertions.trial_faults import faulty_versions
from assertdebug.values.code import Assertion
from assertdebug.values.settings import Budget
from assertdebug.workspace.snapshots import ObservedCall

_FAULTS = 80
_INPUTS_A_FAULT = 30
_REAL_CALLS_A_FAULT = 15
_RUNS_A_FAULT = 8
_SECONDS_A_FAULT = 0.06
_WORTH_OF_A_CRASH = 0.3
_WORTH_OF_A_TESTED_FAULT = 0.4
_WORTH_OF_AN_INVARIANT = 0.6
_LEAST_MERIT = 0.35
_WORTH_OF_A_RUN = 0.03
_WORTH_OF_TELLING = 1.3
_WORTH_OF_A_CHARACTER = 0.004


async def choose(
    observed: ObservedRuns, kept: Sequence[Assertion], options: Sequence[Assertion], room: int, budget: Budget
) -> tuple[list[Assertion], int, int]:
    """Up to `room` options that catch faults which `kept` misses; then how many faults are caught, and of how many."""
    found = await _faulty_runs(observed, budget) if kept or options else []
    faults = [runs for runs, _ in found]
    numbers = [run.number for runs in faults for run in runs]
    assertions = [*kept, *options]
    catches: dict[Assertion, set[int]] = {}
    breaks: dict[Assertion, int] = {}
    owners = [fault for fault, runs in enumerate(faults) for _ in runs]
    for assertion, tally in zip(assertions, await observed.snapshots.judge(assertions, numbers), strict=True):
        breaks[assertion] = tally.broken
        catches[assertion] = {fault for index, fault in enumerate(owners) if tally.broken >> index & 1}
    # A fault that crashes would show without an assertion, if later.
    worth = [
        (1 if any(run.outcome.kind == "returned" for run in runs) else _WORTH_OF_A_CRASH)
        * (_WORTH_OF_A_TESTED_FAULT if is_tested else 1)
        for runs, is_tested in found
    ]
    caught = set().union(*(catches[assertion] for assertion in kept))
    chosen: list[Assertion] = []
    is_dense = observed.run.workspace.settings.assertion_density == "dense"

    def merit(option: Assertion) -> float:
        gain = sum(worth[fault] for fault in catches[option] - caught)
        # A fault that is caught on few of its inputs is worth catching on the rest.
        fresh = breaks[option]
        for other in (*kept, *chosen):
            fresh &= ~breaks[other]
        gain += _WORTH_OF_A_RUN * fresh.bit_count() * (fresh.bit_count() >= _RUNS_A_FAULT // 2)
        gain *= _WORTH_OF_TELLING if option.reason in TELLING or option.origin == "model" else 1
        gain *= _WORTH_OF_AN_INVARIANT if option.kind == "invariant" and not is_dense else 1
        return gain * (1 - _WORTH_OF_A_CHARACTER * len(option.expression))

    while options and len(chosen) < room and merit(best := max(options, key=merit)) > _LEAST_MERIT * (not is_dense):
        chosen.append(best)
        caught |= catches[best]
    # Faults unlike the trial ones slip between narrow assertions. A plain, telling one is worth having as well.
    plain = [item for item in options if item.kind == "output" and " or " not in item.expression]
    for option in sorted(plain, key=lambda item: -len(catches[item])):
        is_telling = option.reason in TELLING or option.expression.startswith("len(result) == ")
        is_implied = any(catches[option] <= catches[other] for other in (*kept, *chosen) if other.kind == "output")
        if len(chosen) < room and is_telling and catches[option] and not is_implied:
            chosen.append(option)
    # No slip of ours makes a merge repeat rows, but the next data may.
    if not chosen and room and re.search(r"\.(merge|join)\(", observed.target.text):
        chosen += [item for item in options if item.reason == "rows lost or repeated"][:1]
    return chosen, len(caught), len(faults)


async def _faulty_runs(observed: ObservedRuns, budget: Budget) -> list[tuple[list[ObservedCall], bool]]:
    """For each fault that changes what the function does: some runs in which it does, and whether a test makes one."""
    real = _varied([run for run in observed.real if run.outcome.kind == "returned"])[:_REAL_CALLS_A_FAULT]
    returned = [run for run in observed.runs if run.outcome.kind == "returned" and run not in real]
    edges = [run for run in observed.wide if run.outcome.kind == "returned"][:4]
    sample = [*real, *edges, *_varied(returned)]
    faults = []
    for source in faulty_versions(observed.target, _FAULTS) if sample else ():
        if budget.spent:
            break
        runs = await observed.snapshots.run([run.input for run in sample], _SECONDS_A_FAULT, source)
        changed = [run for run, before in zip(runs, sample, strict=False) if _behaves_differently(run, before)]
        if changed:
            faults.append((changed[:: -(-len(changed) // _RUNS_A_FAULT)], changed[0] in runs[: len(real)]))
    return faults


def _varied(runs: Sequence[ObservedCall]) -> list[ObservedCall]:
    """Each result in turn, so that a rare one, such as the few `True`s of a test, is tried too."""
    by_result: dict[str, list[ObservedCall]] = {}
    for run in Random(0).sample(runs, len(runs)):
        by_result.setdefault(run.outcome.result_digest, []).append(run)
    return [run for row in zip_longest(*by_result.values()) for run in row if run][:_INPUTS_A_FAULT]


def _behaves_differently(run: ObservedCall, before: ObservedCall) -> bool:
    new, old = run.outcome, before.outcome
    return (new.kind, new.result_digest, new.effect_digest) != (old.kind, old.result_digest, old.effect_digest)
