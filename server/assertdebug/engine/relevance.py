"""Tells a failure of the function from one that has nothing to do with it."""

import ast
from collections.abc import Sequence

from assertdebug.engine.session import Session
from assertdebug.source.syntax import own_nodes, parameters
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.cases import CaseResult
from assertdebug.values.errors import RunError

_OF_THE_SURROUNDINGS = (
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "ConnectionRefusedError",
    "gaierror",
    "URLError",
)


def unrelated_reason(session: Session, result: CaseResult, others: Sequence[CaseResult]) -> str | None:
    failure, name = result.failure, session.target.qualname
    if failure is None:
        return None
    if not result.reached:
        return f"{name} is never called"
    if result.case in session.request.focus:
        return None
    if _may_be_stale(session, result, others):
        return "the project's tests fail too, and do not run the doctests of other functions, which may be out of date"
    if any(session.target.holds(frame.path, frame.line) for frame in failure.frames):
        return None
    if failure.exception in _OF_THE_SURROUNDINGS:
        return f"{failure.exception} is raised outside {name}"
    # The function may act through global state, so this is trusted only where another failure clearly is its own.
    if others and _is_independent(session, result) and any(map(_fails_at_a_call, others)):
        return f"the line that fails uses nothing from {name}"
    return None


def _may_be_stale(session: Session, result: CaseResult, others: Sequence[CaseResult]) -> bool:
    """A doctest that nobody runs may have failed for years, and would then stand in the way of every fix."""
    place = result.case.location
    is_of_another = result.case.kind == "doctest" and not (place and session.target.holds(place.path, place.line))
    return is_of_another and any(
        other.failure and other.reached and other.case.kind in ("pytest", "unittest") for other in others
    )


def _fails_at_a_call(result: CaseResult) -> bool:
    return bool(
        result.failure and result.trace and any(call.caller == result.failure.place for call in result.trace.calls)
    )


def _is_independent(session: Session, result: CaseResult) -> bool:
    """Whether the failing statement of the test shares no variable with those that called the function."""
    place = result.failure.place if result.failure else None
    if not place or not result.trace or result.trace.omitted or result.case.kind not in ("pytest", "unittest"):
        return False
    try:
        test = find_target(session.source_of(place.path), place.line)
    except RunError:
        return False
    callers = [call.caller for call in result.trace.calls if call.parent is None]
    if not all(caller and test.holds(caller.path, caller.line) for caller in callers):
        return False
    node = function_node(test)
    lines = {caller.line for caller in callers if caller}
    touched = {parameter.arg for parameter in parameters(node)} - {"self"}
    for statement in node.body:
        covered = range(statement.lineno, (statement.end_lineno or 0) + 1)
        names = _variables(statement)
        depends = bool(lines.intersection(covered) or names & touched)
        if place.line in covered:
            return not depends
        if depends:
            touched |= names
    return False


def _variables(statement: ast.stmt) -> set[str]:
    nodes = list(own_nodes(statement))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    names = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called} - {"self", "pytest"}
    own = (node for node in nodes if isinstance(node, ast.Attribute) and id(node) not in called)
    return names | {f".{node.attr}" for node in own if isinstance(node.value, ast.Name) and node.value.id == "self"}
