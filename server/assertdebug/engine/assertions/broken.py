"""Reports the first assertion that breaks in a run, with the trace that led there."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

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
from assertdebug.engine.assertions.triage import blame_by_specification, blame_test
from assertdebug.engine.findings import only_call
from assertdebug.inputs import call_text
from assertdebug.present.wording import counted, shortened
from assertdebug.source.syntax import loops
from assertdebug.values.cases import Case, Input
from assertdebug.values.code import Assertion
from assertdebug.values.report import Finding
from assertdebug.values.settings import Budget
from assertdebug.values.trace import Trace
from assertdebug.workspace.snapshots import Break, Run

_NAMES = {"input": "input assertion", "output": "output assertion", "invariant": "loop invariant"}
_SOURCES = {"types": "from the type hints", "docstring": "from the docstring", "model": "from the model"}


async def explain_failure(lab: Lab, assertions: Sequence[Assertion]) -> Assertion | None:
    """Adds a finding at the first of `assertions` that a failing case breaks. They have held on the passing cases."""
    session = lab.session
    for case, run in lab.failing.items():
        breaks = await lab.snapshots.first_breaks(assertions, run)
        if not breaks or case not in session.results:  # Work that runs beside this may have set the case aside.
            continue
        assertion = min(breaks, key=lambda assertion: breaks[assertion].order)
        is_mined = assertion.origin == "mined"
        source = f"held in {counted(len(lab.passing), 'passing case')}" if is_mined else _SOURCES[assertion.origin]
        trace = session.results[case].trace
        finding = _finding(lab, assertion, breaks[assertion], case, trace, source, "warning" if is_mined else "error")
        others = [other for other in session.report.findings if other.severity == "error" or not other.assertion]
        same = next((other for other in others if other.case == case and not other.assertion), None)
        if same and same.span == finding.span:
            # One place, one finding: the test's own message says more than the assertion's.
            message = f"{same.message}. {_sentence(assertion, breaks[assertion], source)}"
            findings = [
                replace(same, message=message, assertion=assertion) if other is same else other for other in others
            ]
        else:
            findings = [*others, finding] if is_mined else [finding, *others]
        session.update(findings=tuple(findings))
        return assertion
    return None


async def report_broken(lab: Lab, assertion: Assertion, budget: Budget) -> bool:
    """For an assertion that only generated inputs break. Says whether it stands: if not, it has been withdrawn."""
    session = lab.session

    async def shows(runs: Sequence[Run]) -> list[bool]:
        (tally,) = await lab.snapshots.judge([assertion], [run.number for run in runs])
        return [bool(tally.false >> index & 1) and run.outcome.kind == "returned" for index, run in enumerate(runs)]

    troubled = [run for run, is_shown in zip(lab.runs, await shows(lab.runs), strict=True) if is_shown]
    if not troubled:
        return True
    precondition = await precondition_for(lab, troubled)
    run = await smallest(lab, troubled, shows)
    place = (await lab.snapshots.first_breaks([assertion], run.number)).get(assertion)
    case = _case(lab, assertion, run.input)
    if place is None or case is None:
        return False
    if assertion.origin == "types" and place.line == 0:
        return True  # Falling off the end has a finding of its own.
    result = await traced(lab, case)
    if result is None or (assertion.kind == "output" and result.failure is None):
        return False
    is_natural = any(other not in lab.wide for other in troubled)
    is_error = assertion.origin == "docstring" and is_natural and bool(lab.passing) and not precondition
    if assertion.origin == "model":
        evidence = f"{spelled(lab, run)} returned {run.outcome.shown}, with {_values(place)}"
        if result.failure:
            blame = await blame_test(session, result, budget)
        else:
            blame = await blame_by_specification(session, assertion.expression, evidence, budget)
        if blame.who != "code":
            session.note_checked(f"Withdrew `{assertion.expression}`, which {spelled(lab, run)} breaks: {blame.reason}")
            return False
        is_error, precondition = is_natural, None  # Triage has found the input valid.
    elif not is_error and not any(is_meant(lab, other, precondition) for other in troubled):
        pass_over(lab, troubled, f"`{assertion.expression}` breaks", precondition)
        return True
    if is_error and result.failure:
        session.add_results([result])
    severity: Literal["error", "warning"] = "error" if is_error else "warning"
    finding = _finding(lab, assertion, place, case, result.trace, _SOURCES[assertion.origin], severity)
    session.update(findings=(*session.report.findings, replace(finding, precondition=statable(lab, precondition))))
    return True


def _case(lab: Lab, assertion: Assertion, given: Input) -> Case | None:
    """An output assertion becomes a test. An invariant cannot be seen from outside, so its case is just the call."""
    call = call_text(lab.target, given)
    if call is None:
        return None
    if assertion.kind != "output":
        return Case("example", call, f"_ = {call}", "generated")
    named = call_text(lab.target, Input({name: name for name in given.arguments}))
    lines = [*(f"{name} = {text}" for name, text in given.arguments.items()), assertion.helpers, f"result = {named}"]
    code = "\n".join(filter(None, [*lines, f"assert {assertion.expression}"]))
    return Case(
        "example", f"{call}: {assertion.expression}", code, "model" if assertion.origin == "model" else "generated"
    )


def _finding(
    lab: Lab,
    assertion: Assertion,
    place: Break,
    case: Case,
    trace: Trace | None,
    source: str,
    severity: Literal["error", "warning"],
) -> Finding:
    target = lab.target
    call = trace.calls[place.call].text if trace and not trace.omitted and place.call < len(trace.calls) else ""
    span = target.source.line_span(place.line) if place.line else target.name_span
    message = f"{shortened(call or case.id, 200)}: {_sentence(assertion, place, source)}"
    trace = _up_to(lab, assertion, place, trace) if trace and call else trace
    return Finding(target.path, span, severity, "assertion", message, case, call, trace=trace, assertion=assertion)


def _sentence(assertion: Assertion, place: Break, source: str) -> str:
    when = f" on pass {place.passes}" * (assertion.kind == "invariant")
    return f"The {_NAMES[assertion.kind]} `{assertion.expression}` ({source}) broke{when}, with {_values(place)}"


def _values(place: Break) -> str:
    return ", ".join(f"{name}={shortened(value, 80)}" for name, value in place.values.items())


def _up_to(lab: Lab, assertion: Assertion, place: Break, trace: Trace) -> Trace:
    """The blocks of the call in which it broke, as far as the end of that pass."""
    trace = only_call(trace, place.call)
    loop = next((loop for loop in loops(lab.function) if loop.lineno == assertion.line), None)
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
