"""Reports the first assertion that breaks in a run, with the trace that led there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from assertdebug.assertions.observed_runs import ObservedRuns
from assertdebug.assertions.triage import Triage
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
from assertdebug.present.wording import counted, shortened
from assertdebug.source.syntax import loops
from assertdebug.trace.findings import only_call
from assertdebug.values.cases import Case, Input
from assertdebug.values.code import Assertion
from assertdebug.values.report import Finding
from assertdebug.values.trace import Trace
from assertdebug.workspace.snapshots import Break, ObservedCall

_NAMES = {"input": "input assertion", "output": "output assertion", "invariant": "loop invariant"}
_SOURCES = {"types": "from the type hints", "docstring": "from the docstring", "model": "from the model"}


@dataclass(frozen=True)
class Explanation:
    """A finding at a broken assertion, and the `sentence` of its message that says what broke."""

    finding: Finding
    sentence: str


async def first_broken(observed: ObservedRuns, assertions: Sequence[Assertion]) -> Explanation | None:
    """The first of `assertions` that a failing case breaks. They have held on the passing cases."""
    for case, run in observed.failing.items():
        if breaks := await observed.snapshots.first_breaks(assertions, run):
            assertion = min(breaks, key=lambda assertion: breaks[assertion].order)
            place, trace = breaks[assertion], observed.baseline.results[case].trace
            is_mined = assertion.origin == "mined"
            source = (
                f"held in {counted(len(observed.passing), 'passing case')}" if is_mined else _SOURCES[assertion.origin]
            )
            finding = _finding(observed, assertion, place, case, trace, source, "warning" if is_mined else "error")
            return Explanation(finding, _sentence(assertion, place, source))
    return None


async def trouble_with(observed: ObservedRuns, assertion: Assertion) -> Found | None:
    """For an assertion that only generated inputs break. None if it does not stand, and has been withdrawn."""

    async def shows(runs: Sequence[ObservedCall]) -> list[bool]:
        (tally,) = await observed.snapshots.judge([assertion], [run.number for run in runs])
        return [bool(tally.false >> index & 1) and run.outcome.kind == "returned" for index, run in enumerate(runs)]

    troubled = [run for run, is_shown in zip(observed.runs, await shows(observed.runs), strict=True) if is_shown]
    if not troubled:
        return Found()
    precondition = await precondition_for(observed, troubled)
    run = await smallest(observed, troubled, shows)
    place = (await observed.snapshots.first_breaks([assertion], run.number)).get(assertion)
    case = _case(observed, assertion, run.input)
    if place is None or case is None:
        return None
    if assertion.origin == "types" and place.line == 0:
        return Found()  # Falling off the end has a finding of its own.
    result = await traced(observed, case)
    if result is None:
        return unconfirmed(spelled(observed, run), f"broke `{assertion.expression}`")
    if assertion.kind == "output" and result.failure is None:
        return None
    is_natural = any(other not in observed.wide for other in troubled)
    is_error = assertion.origin == "docstring" and is_natural and bool(observed.passing) and not precondition
    if assertion.origin == "model":
        evidence = f"{spelled(observed, run)} returned {run.outcome.shown}, with {_values(place)}"
        triage = Triage(observed.run, observed.target, observed.baseline)
        if result.failure:
            blame = await triage.blame_test(result)
        else:
            blame = await triage.blame_by_specification(assertion.expression, evidence)
        if blame.who != "code":
            observed.run.remarks.checked(
                f"Withdrew `{assertion.expression}`, which {spelled(observed, run)} breaks: {blame.reason}"
            )
            return None
        is_error, precondition = is_natural, None  # Triage has found the input valid.
    elif not is_error and not any(is_meant(observed, other, precondition) for other in troubled):
        pass_over(observed, troubled, f"`{assertion.expression}` breaks", precondition)
        return Found()
    severity: Literal["error", "warning"] = "error" if is_error else "warning"
    finding = _finding(observed, assertion, place, case, result.trace, _SOURCES[assertion.origin], severity)
    failing = (result,) if is_error and result.failure else ()
    return Found((replace(finding, precondition=statable(observed, precondition)),), failing)


def _case(observed: ObservedRuns, assertion: Assertion, given: Input) -> Case | None:
    """An output assertion becomes a test. An invariant cannot be seen from outside, so its case is just the call."""
    call = call_text(observed.target, given)
    if call is None:
        return None
    if assertion.kind != "output":
        return Case("example", call, f"_ = {call}", "generated")
    named = call_text(observed.target, Input({name: name for name in given.arguments}))
    lines = [*(f"{name} = {text}" for name, text in given.arguments.items()), assertion.helpers, f"result = {named}"]
    code = "\n".join(filter(None, [*lines, f"assert {assertion.expression}"]))
    return Case(
        "example", f"{call}: {assertion.expression}", code, "model" if assertion.origin == "model" else "generated"
    )


def _finding(
    observed: ObservedRuns,
    assertion: Assertion,
    place: Break,
    case: Case,
    trace: Trace | None,
    source: str,
    severity: Literal["error", "warning"],
) -> Finding:
    target = observed.target
    call = trace.calls[place.call].text if trace and not trace.omitted and place.call < len(trace.calls) else ""
    span = target.source.line_span(place.line) if place.line else target.name_span
    message = f"{shortened(call or case.id, 200)}: {_sentence(assertion, place, source)}"
    trace = _up_to(observed, assertion, place, trace) if trace and call else trace
    return Finding(
        target.path, span, severity, "assertion", message, case, call, trace=trace, assertion=assertion, traced=target
    )


def _sentence(assertion: Assertion, place: Break, source: str) -> str:
    when = f" on pass {place.passes}" * (assertion.kind == "invariant")
    return f"The {_NAMES[assertion.kind]} `{assertion.expression}` ({source}) broke{when}, with {_values(place)}"


def _values(place: Break) -> str:
    return ", ".join(f"{name}={shortened(value, 80)}" for name, value in place.values.items())


def _up_to(observed: ObservedRuns, assertion: Assertion, place: Break, trace: Trace) -> Trace:
    """The blocks of the call in which it broke, as far as the end of that pass."""
    trace = only_call(trace, place.call)
    loop = next((loop for loop in loops(observed.function) if loop.lineno == assertion.line), None)
    if loop is None:
        return trace
    own = [step for step in trace.steps if step.call == trace.steps[0].call]
    passes = 0
    for before, step in pairwise(own):
        passes += before.line == loop.lineno and step.line == loop.body[0].lineno
        if passes == place.passes and step.line == loop.lineno:
            steps = trace.steps[: trace.steps.index(step)]
            return replace(trace, steps=steps, total=len(steps))
    return trace
