"""The one equality of calls: what a caller could notice."""

import re
from functools import lru_cache
from typing import NamedTuple

from assertdebug.inputs.literals import read, spell
from assertdebug.values.cases import CaseResult, Outcome
from assertdebug_probe.protocol.scratch_files import PREFIX


class Behaviour(NamedTuple):
    """`effects` covers what changed in the arguments and the module's state, and what was printed."""

    result: str
    effects: str


def behaviour_of(outcome: Outcome) -> Behaviour | None:
    """None where the call did not end. A difference in the thirteenth digit is rounding, and none."""
    if outcome.kind == "raised":
        return Behaviour(f"raised {outcome.exception} {_steady(outcome.shown)}", outcome.effect_digest)
    if outcome.kind != "returned":
        return None
    if outcome.literal is None:
        return Behaviour(outcome.result_digest, outcome.effect_digest)
    return Behaviour(_evened(outcome.literal), outcome.effect_digest)


def is_crash(outcome: Outcome) -> bool:
    return outcome.kind in ("timeout", "blocked") or (outcome.kind == "raised" and not outcome.deliberate)


def end_alike(one: CaseResult, other: CaseResult) -> bool:
    """Where a limit cuts a run short depends on the machine, so there only the kind of limit counts."""
    if not (one.failure and other.failure):
        return one.status == other.status
    is_worded = one.failure.kind in ("assertion", "exception")
    return one.failure.kind == other.failure.kind and (
        not is_worded or _steady(one.failure.message) == _steady(other.failure.message)
    )


@lru_cache(maxsize=4096)
def _evened(literal: str) -> str:
    """With its floats rounded, and its sets in order."""
    return spell(_rounded(read(literal))) if "." in literal or "{" in literal else literal


def _rounded(value: object) -> object:
    if isinstance(value, float):
        return float(f"{value:.12g}") + 0.0
    if isinstance(value, dict):
        return {_rounded(key): _rounded(item) for key, item in value.items()}
    return type(value)(map(_rounded, value)) if isinstance(value, list | tuple | set) else value


def _steady(message: str) -> str:
    """Without addresses and scratch folders, or Python's own remarks on where it was: in which function, doing what."""
    return re.sub(rf"0x[0-9a-fA-F]+|{PREFIX}\w+|\w+(?=\.<locals>)|(?<=recursion depth exceeded).*", "", message)
