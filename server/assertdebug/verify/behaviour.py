"""The one equality of calls: what a caller could notice."""

import re
from typing import NamedTuple

from assertdebug.values.cases import CaseResult, Outcome

_FLOAT = re.compile(r"(?<![\w.'\"])-?\d+\.\d+(?:e[-+]\d+)?")


class Behaviour(NamedTuple):
    """`effects` covers the arguments and the module's state afterwards, and what was printed."""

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
    return Behaviour(_FLOAT.sub(_rounded, outcome.literal), outcome.effect_digest)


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


def _rounded(number: re.Match[str]) -> str:
    return repr(float(f"{float(number[0]):.12g}") + 0.0)


def _steady(message: str) -> str:
    """Without addresses, and without Python's own remarks on where it was: in which function, doing what."""
    return re.sub(r"0x[0-9a-fA-F]+|\w+(?=\.<locals>)|(?<=recursion depth exceeded).*", "", message)
