"""Tells a failure of the function from one that has nothing to do with it."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from assertdebug.source.names import data_names
from assertdebug.source.syntax import parameters
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.workspace.workspace import Workspace

_OF_THE_SURROUNDINGS = (
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "ConnectionRefusedError",
    "gaierror",
    "URLError",
)


@dataclass(frozen=True)
class Relevance:
    workspace: Workspace
    function: Target

    def unrelated_reason(self, result: CaseResult, others: Sequence[CaseResult]) -> str | None:
        failure, name = result.failure, self.function.qualname
        if failure is None:
            return None
        if not result.reached:
            return f"{name} is never called"
        if self._may_be_stale(result, others):
            return (
                "the project's tests fail too, and do not run the doctests of other functions, which may be out of date"
            )
        if any(self.function.holds(frame.path, frame.line) for frame in failure.frames):
            return None
        if failure.exception in _OF_THE_SURROUNDINGS:
            return f"{failure.exception} is raised outside {name}"
        # The function may act through global state, so this is trusted only where another failure clearly is its own.
        if others and _is_independent(self.workspace, result) and any(map(_fails_at_a_call, others)):
            return f"the line that fails uses nothing from {name}"
        return None

    def _may_be_stale(self, result: CaseResult, others: Sequence[CaseResult]) -> bool:
        """A doctest that nobody runs may have failed for years, and would then stand in the way of every fix."""
        place = result.case.location
        is_of_another = result.case.kind == "doctest" and not (place and self.function.holds(place.path, place.line))
        return is_of_another and any(other.failure and other.reached and other.case.is_a_test for other in others)


def _fails_at_a_call(result: CaseResult) -> bool:
    return bool(
        result.failure and result.trace and any(call.caller == result.failure.place for call in result.trace.calls)
    )


def _is_independent(workspace: Workspace, result: CaseResult) -> bool:
    """Whether the failing statement of the test shares no variable with those that called the function."""
    place = result.failure.place if result.failure else None
    if not place or not result.trace or result.trace.omitted or not result.case.is_a_test:
        return False
    try:
        test = find_target(workspace.source_of(place.path), place.line)
    except RunError:
        return False
    callers = [call.caller for call in result.trace.calls if call.parent is None]
    if not all(caller and test.holds(caller.path, caller.line) for caller in callers):
        return False
    node = function_node(test)
    lines = {caller.line for caller in callers if caller}
    return is_independent_in(node.body, lines, place.line, {one.arg for one in parameters(node)} - {"self"})


def is_independent_in(statements: Sequence[ast.stmt], lines: set[int], line: int, shared: Iterable[str]) -> bool:
    """Whether the statement at `line` has no variable from those at `lines`, and none of the `shared` ones."""
    touched = set(shared)
    for statement in statements:
        covered = range(statement.lineno, (statement.end_lineno or 0) + 1)
        names = data_names(statement) - {"pytest"}
        depends = bool(lines.intersection(covered) or names & touched)
        if line in covered:
            return not depends
        if depends:
            touched |= names
    return False
