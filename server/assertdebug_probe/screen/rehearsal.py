"""Has a worker repeat the failures of a fresh process. Only a case that fails in the very same way can judge edits."""

import ast
import builtins
import contextlib
import re
from collections.abc import Callable
from typing import Any

from assertdebug_probe.cases.expectations import Comparison
from assertdebug_probe.cases.failures import describe
from assertdebug_probe.cases.runnable import OnFailure
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Failure
from assertdebug_probe.protocol.screen_operations import Ending, Stray, wording_of
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.swap.live_code import FILENAME
from assertdebug_probe.syntax_trees import call_of, placed

_ENTERED = "__assertdebug_entered__"
ENDLESS = ("timeout", "memory", "output")
RUNAWAYS = (*ENDLESS, "recursion")
"""Which limit comes first, and where, is chance."""


def announce_entries(tree: ast.AST) -> None:
    """A closure that it made at import may be all of the function that a test runs."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body.insert(0, placed(ast.Expr(call_of(_ENTERED)), node.body[0]))
        elif isinstance(node, ast.Lambda):
            node.body = placed(ast.BoolOp(ast.Or(), [call_of(_ENTERED), node.body]), node.body)


class Rehearsal:
    """The function must be compiled with `announce_entries`."""

    def __init__(self, context: Context, function: OuterFunction, shared: SharedSetUp) -> None:
        self._context, self._function, self._shared = context, function, shared
        self.was_entered = False
        setattr(builtins, _ENTERED, self._entered)

    def _entered(self) -> None:
        self.was_entered = True
        self._shared.function_runs()

    def stray(self, expected: Ending, run: Callable[[OnFailure], object], seconds: float) -> Stray | None:
        """How this run differs, if it does."""
        failure, reason = self._failure_of(run, seconds), ""
        if failure is None:
            reason = "passes there"
        elif _ENTERED in failure["message"]:
            reason = "runs a compiled copy of the function, into which no edit can be swapped"
        elif not self._is_at_the_same_place(expected, failure):
            reason = f"fails in another way there ({' '.join(failure['message'].split())})"
        elif expected["reached"] and not self.was_entered:
            reason = "does not run the function again there"
        elif failure["kind"] not in RUNAWAYS and not _says_the_same(expected, failure):
            return {"case": expected["case"], "reason": f"says `{failure['message']}` there", "in_words_only": True}
        return {"case": expected["case"], "reason": reason, "in_words_only": False} if reason else None

    def _failure_of(self, run: Callable[[OnFailure], object], seconds: float) -> Failure | None:
        context, failures = self._context, list[Failure]()

        def failed(error: BaseException, comparison: Comparison | None) -> None:
            context.watchdog.disarm()
            failures.append(describe(context.guard.explained(error), context.places, comparison))
            context.watchdog.limit(context.setup["case_seconds"]).__enter__()  # For its teardown.

        self.was_entered = False
        with contextlib.suppress(BaseException):
            try:
                with context.watchdog.limit(seconds):
                    run(failed)
                if context.watchdog.stopped:
                    raise context.watchdog.stopped
            except BaseException as error:
                failed(error, None)
        context.watchdog.disarm()
        return failures[0] if failures else None

    def _is_at_the_same_place(self, expected: Ending, failure: Failure) -> bool:
        if expected["kind"] in RUNAWAYS or failure["kind"] in RUNAWAYS:
            return expected["kind"] in RUNAWAYS and failure["kind"] in RUNAWAYS
        return failure["exception"] == expected["exception"] and self._place(failure) == self._place(expected)

    def _place(self, ending: Ending | Failure) -> tuple[Any, ...]:
        """The line of the test, and the last line of the project. Examples are numbered anew in each process."""
        path, shift = self._function["path"], self._function["line"] - 2
        lines = [
            (path, line + shift) if name == FILENAME else (re.sub(r"^<example \d+", "<example", name), line)
            for name, line, _ in ending["frames"]
        ]
        return self._context.places.test_line(lines), lines[-1:]


def _says_the_same(expected: Ending, failure: Failure) -> bool:
    return expected["wording"] == wording_of(failure["message"], failure["actual"], failure["expected"])
