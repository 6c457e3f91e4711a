"""Reports generated inputs on which the function crashes, never ends, or falls off its end."""

import ast
import builtins
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions.function_parts import returns
from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.relations.stated import promises_a_value
from assertdebug.assertions.troubled_inputs import (
    Found,
    is_meant,
    pass_over,
    precondition_for,
    smallest,
    spelled,
    statable,
    traced,
    unconfirmed,
)
from assertdebug.inputs import call_text
from assertdebug.inputs.spelling import is_generator
from assertdebug.source.syntax import own_nodes
from assertdebug.trace.findings import describe_failure
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion
from assertdebug.values.report import Finding
from assertdebug.workspace.snapshots import ObservedCall

_MOST_KINDS = 3
_MORE_CASES = 3
_SECONDS_OF_SEEDS = 1.0
_FALLS_OFF, _ENDLESS = "returns None", "does not end"
# Others, such as ValueError and KeyError, usually mean that the caller gave text or a key of the wrong sort.
_SLIPS = (
    "IndexError",
    "TypeError",
    "AttributeError",
    "NameError",
    "UnboundLocalError",
    "ZeroDivisionError",
    _FALLS_OFF,
)
_PARSES_TEXT = re.compile(r"\.(r?split|splitlines|match|search|findall)\(")


@dataclass(frozen=True)
class Trouble:
    name: str
    line: int | None = None


async def crashes(observed: ObservedRuns) -> AsyncIterator[Found]:
    """An error's input becomes a failing case, so that a fix is sought. A warning's does not."""
    runs = observed.runs
    groups: dict[Trouble, list[ObservedCall]] = {}
    for run, trouble in zip(runs, await _troubles(observed, runs), strict=True):
        if trouble and not any(entry.endswith(_label(observed, trouble)) for entry in observed.run.dismissed):
            groups.setdefault(trouble, []).append(run)
    expected = await _expected(observed) if groups else []
    for trouble in [trouble for trouble in groups if trouble not in expected][:_MOST_KINDS]:
        yield await _report(observed, trouble, groups[trouble])


async def _expected(observed: ObservedRuns) -> list[Trouble | None]:
    """What the calls of passing cases raise, as under `pytest.raises`."""
    runs = await observed.snapshots.run([seed.input for seed in observed.seeds if seed.passed], _SECONDS_OF_SEEDS)
    return await _troubles(observed, [run for run in runs if run.outcome.kind == "raised"])


async def _troubles(observed: ObservedRuns, runs: Sequence[ObservedCall]) -> list[Trouble | None]:
    function, troubles = observed.function, []
    can_fall_off = promises_a_value(function) and not is_generator(function) and returns(function)
    for run in runs:
        outcome, trouble = run.outcome, None
        if outcome.kind == "timeout" and _is_tiny(run):
            trouble = Trouble(_ENDLESS)
        elif outcome.kind == "raised" and not observed.is_refusal(run) and not _is_excused(observed, outcome.exception):
            trouble = Trouble(
                outcome.exception, None if outcome.exception == "RecursionError" else observed.line_of(run)
            )
        elif outcome.literal == "None" and can_fall_off:
            breaks = await observed.snapshots.first_breaks([Assertion("output", "result is not None")], run.number)
            trouble = Trouble(_FALLS_OFF) if any(found.line == 0 for found in breaks.values()) else None
        troubles.append(None if trouble and trouble.name == "RecursionError" and not _is_tiny(run) else trouble)
    return troubles


def _is_tiny(run: ObservedCall) -> bool:
    """Too small to excuse a long run."""
    text = " ".join(run.input.arguments.values())
    return len(text) <= 24 and all(int(digits) <= 4 for digits in re.findall(r"\d+", text))


def _is_excused(observed: ObservedRuns, exception: str) -> bool:
    """The docstring announces it, or it is about the surroundings and not the input."""
    kind = getattr(builtins, exception, object)
    return exception in (ast.get_docstring(observed.function) or "") or issubclass(
        kind, OSError | EOFError | SystemExit | ImportError
    )


def _label(observed: ObservedRuns, trouble: Trouble) -> str:
    """Ends a case's id. It does not depend on the input or the line's number, so that a dismissal lasts."""
    return f": {trouble.name}" + (f" at `{observed.target.source.line(trouble.line).strip()}`" if trouble.line else "")


async def _report(observed: ObservedRuns, trouble: Trouble, troubled: list[ObservedCall]) -> Found:
    precondition = await precondition_for(observed, troubled)
    if trouble.name == _FALLS_OFF and precondition and "!=" in precondition:
        precondition = None  # One value that no branch covers is an oversight.
    is_natural = any(run not in observed.wide for run in troubled)
    is_typed = all(
        observed.domain.declared >= run.input.arguments.keys() and run.input.seed is None for run in troubled[:1]
    )
    is_error = not precondition and _is_the_codes_fault(observed, trouble, troubled, is_typed, is_natural)

    def counts(run: ObservedCall) -> bool:
        return is_error or is_meant(observed, run, precondition)

    async def shows(runs: Sequence[ObservedCall]) -> list[bool]:
        return [
            other == trouble and counts(run) for run, other in zip(runs, await _troubles(observed, runs), strict=True)
        ]

    if not ((is_typed or is_natural or precondition) and any(map(counts, troubled))):
        pass_over(observed, troubled, trouble.name, precondition)
        return Found()
    run = await smallest(observed, list(filter(counts, troubled)), shows)
    case = _case(observed, trouble, run)
    result = await traced(observed, case) if case else None
    if case and not (result and result.reached):
        return unconfirmed(spelled(observed, run), f"met {trouble.name}")
    if result and not result.failure:
        if trouble.name != _ENDLESS:
            pass_over(observed, troubled, f"{trouble.name}, which did not come again in a fresh process", None)
        return Found()
    finding = _finding(observed, trouble, run, result)
    if finding is None:
        return Found()
    if precondition:
        message = f"{finding.message}. It may take `{precondition}` for granted"
        finding = replace(finding, message=message, precondition=statable(observed, precondition))
    if not (is_error and result):
        return Found((replace(finding, severity="warning"),))
    # More inputs keep a fix from dodging just the one.
    more = (_case(observed, trouble, each) for each in troubled[:: 1 + len(troubled) // _MORE_CASES])
    others = [other for other in more if other and other != case]
    again = await observed.run.workspace.run(others, observed.run.budget)
    return Found((replace(finding, severity="error"),), (result, *(other for other in again if other.failure)))


def _is_the_codes_fault(
    observed: ObservedRuns, trouble: Trouble, troubled: list[ObservedCall], is_typed: bool, is_natural: bool
) -> bool:
    if trouble.name in ("NameError", "UnboundLocalError") and is_natural:
        return True
    if trouble.name == "AssertionError":
        own = (node for node in own_nodes(observed.function) if isinstance(node, ast.Assert))
        return is_natural and any(node.lineno <= (trouble.line or 0) <= (node.end_lineno or 0) for node in own)
    has_examples = bool(observed.seeds or observed.written)
    is_chosen = any(run in observed.written for run in troubled)
    passes_none = any("None" in run.input.arguments.values() for run in troubled)
    if trouble.name not in _SLIPS or (_PARSES_TEXT.search(observed.target.text) and not is_chosen and not passes_none):
        return False
    return is_typed and (is_natural or not has_examples)


def _case(observed: ObservedRuns, trouble: Trouble, run: ObservedCall) -> Case | None:
    call = call_text(observed.target, run.input)
    if call is None:
        return None
    code = f"{call} is not None" if trouble.name == _FALLS_OFF else f"_ = {call}"
    return Case("example", call + _label(observed, trouble), code, "generated")


def _finding(observed: ObservedRuns, trouble: Trouble, run: ObservedCall, result: CaseResult | None) -> Finding | None:
    target, call = observed.target, spelled(observed, run)
    falls_off = f"{call} falls off the end and returns None, though {target.name} is declared to return a value"
    if result:
        finding = describe_failure(target, result)
        return (
            replace(finding, message=falls_off, expected=None, actual=None) if trouble.name == _FALLS_OFF else finding
        )
    if run.input.seed is None or trouble.name == _ENDLESS:
        return None
    span = target.source.line_span(trouble.line) if trouble.line else target.name_span
    message = falls_off if trouble.name == _FALLS_OFF else f"{call} raised {run.outcome.shown}"
    case = replace(observed.seeds[run.input.seed].case, id=call + _label(observed, trouble), origin="generated")
    return Finding(target.path, span, "warning", "exception", message, case, call)
