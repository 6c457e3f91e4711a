"""Reports generated inputs on which the function crashes, never ends, or falls off its end."""

import ast
import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions.function_parts import returns
from assertdebug.assertions.relations.stated import promises_a_value
from assertdebug.engine.assertions.evidence import (
    is_meant,
    pass_over,
    precondition_for,
    smallest,
    spelled,
    statable,
    traced,
)
from assertdebug.engine.assertions.lab import Lab
from assertdebug.engine.findings import describe_failure
from assertdebug.inputs import call_text
from assertdebug.inputs.spelling import is_generator
from assertdebug.source.syntax import own_nodes
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion
from assertdebug.values.report import Finding
from assertdebug.workspace.snapshots import Run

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


async def report_crashes(lab: Lab) -> None:
    """An error's input becomes a failing case, so that a fix is sought. A warning's does not."""
    runs = lab.runs
    groups: dict[Trouble, list[Run]] = {}
    for run, trouble in zip(runs, await _troubles(lab, runs), strict=True):
        if trouble and not any(entry.endswith(_label(lab, trouble)) for entry in lab.session.request.dismissed):
            groups.setdefault(trouble, []).append(run)
    expected = await _expected(lab) if groups else []
    for trouble in [trouble for trouble in groups if trouble not in expected][:_MOST_KINDS]:
        await _report(lab, trouble, groups[trouble])


async def _expected(lab: Lab) -> list[Trouble | None]:
    """What the calls of passing cases raise, as under `pytest.raises`."""
    runs = await lab.snapshots.run([seed.input for seed in lab.seeds if seed.passed], _SECONDS_OF_SEEDS)
    return await _troubles(lab, [run for run in runs if run.outcome.kind == "raised"])


async def _troubles(lab: Lab, runs: Sequence[Run]) -> list[Trouble | None]:
    function, troubles = lab.function, []
    can_fall_off = promises_a_value(function) and not is_generator(function) and returns(function)
    for run in runs:
        outcome, trouble = run.outcome, None
        if outcome.kind == "timeout" and _is_tiny(run):
            trouble = Trouble(_ENDLESS)
        elif outcome.kind == "raised" and not lab.is_refusal(run) and not _is_excused(lab, outcome.exception):
            trouble = Trouble(outcome.exception, None if outcome.exception == "RecursionError" else lab.line_of(run))
        elif outcome.literal == "None" and can_fall_off:
            breaks = await lab.snapshots.first_breaks([Assertion("output", "result is not None")], run.number)
            trouble = Trouble(_FALLS_OFF) if any(found.line == 0 for found in breaks.values()) else None
        troubles.append(None if trouble and trouble.name == "RecursionError" and not _is_tiny(run) else trouble)
    return troubles


def _is_tiny(run: Run) -> bool:
    """Too small to excuse a long run."""
    text = " ".join(run.input.arguments.values())
    return len(text) <= 24 and all(int(digits) <= 4 for digits in re.findall(r"\d+", text))


def _is_excused(lab: Lab, exception: str) -> bool:
    """The docstring announces it, or it is about the surroundings and not the input."""
    kind = getattr(builtins, exception, object)
    return exception in (ast.get_docstring(lab.function) or "") or issubclass(
        kind, OSError | EOFError | SystemExit | ImportError
    )


def _label(lab: Lab, trouble: Trouble) -> str:
    """Ends a case's id. It does not depend on the input or the line's number, so that a dismissal lasts."""
    return f": {trouble.name}" + (f" at `{lab.target.source.line(trouble.line).strip()}`" if trouble.line else "")


async def _report(lab: Lab, trouble: Trouble, troubled: list[Run]) -> None:
    precondition = await precondition_for(lab, troubled)
    if trouble.name == _FALLS_OFF and precondition and "!=" in precondition:
        precondition = None  # One value that no branch covers is an oversight.
    is_natural = any(run not in lab.wide for run in troubled)
    is_typed = all(lab.domain.declared >= run.input.arguments.keys() and run.input.seed is None for run in troubled[:1])
    is_error = not precondition and _is_the_codes_fault(lab, trouble, troubled, is_typed, is_natural)

    def counts(run: Run) -> bool:
        return is_error or is_meant(lab, run, precondition)

    async def shows(runs: Sequence[Run]) -> list[bool]:
        return [other == trouble and counts(run) for run, other in zip(runs, await _troubles(lab, runs), strict=True)]

    if not ((is_typed or is_natural or precondition) and any(map(counts, troubled))):
        pass_over(lab, troubled, trouble.name, precondition)
        return
    run = await smallest(lab, list(filter(counts, troubled)), shows)
    case = _case(lab, trouble, run)
    result = await traced(lab, case) if case else None
    if result and not (result.failure and result.reached):
        return
    finding = _finding(lab, trouble, run, result)
    if finding is None:
        return
    if precondition:
        message = f"{finding.message}. It may take `{precondition}` for granted"
        finding = replace(finding, message=message, precondition=statable(lab, precondition))
    session = lab.session
    if is_error and result:
        # More inputs keep a fix from dodging just the one.
        more = [other for each in troubled[:: 1 + len(troubled) // _MORE_CASES] if (other := _case(lab, trouble, each))]
        again = (
            await session.runner.run([other for other in more if other != case], session.budget)
            if more != [case]
            else []
        )
        session.add_results([result, *(other for other in again if other.failure)])
    finding = replace(finding, severity="error" if is_error and result else "warning")
    session.update(findings=(*session.report.findings, finding))


def _is_the_codes_fault(lab: Lab, trouble: Trouble, troubled: list[Run], is_typed: bool, is_natural: bool) -> bool:
    if trouble.name in ("NameError", "UnboundLocalError") and is_natural:
        return True
    if trouble.name == "AssertionError":
        own = (node for node in own_nodes(lab.function) if isinstance(node, ast.Assert))
        return is_natural and any(node.lineno <= (trouble.line or 0) <= (node.end_lineno or 0) for node in own)
    has_examples = bool(lab.seeds or lab.written)
    is_chosen = any(run in lab.written for run in troubled)
    passes_none = any("None" in run.input.arguments.values() for run in troubled)
    if trouble.name not in _SLIPS or (_PARSES_TEXT.search(lab.target.text) and not is_chosen and not passes_none):
        return False
    return is_typed and (is_natural or not has_examples)


def _case(lab: Lab, trouble: Trouble, run: Run) -> Case | None:
    call = call_text(lab.target, run.input)
    if call is None:
        return None
    code = f"{call} is not None" if trouble.name == _FALLS_OFF else f"_ = {call}"
    return Case("example", call + _label(lab, trouble), code, "generated")


def _finding(lab: Lab, trouble: Trouble, run: Run, result: CaseResult | None) -> Finding | None:
    target, call = lab.target, spelled(lab, run)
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
    case = replace(lab.seeds[run.input.seed].case, id=call + _label(lab, trouble), origin="generated")
    return Finding(target.path, span, "warning", "exception", message, case, call)
