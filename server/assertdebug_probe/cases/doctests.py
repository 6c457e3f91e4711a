"""Runs a docstring's examples."""

import builtins
import contextlib
import doctest
import io
import sys
import traceback
from functools import cached_property
from types import CodeType
from typing import Any

from assertdebug_probe.cases.assert_rewriting import CHECK
from assertdebug_probe.cases.examples import register_text
from assertdebug_probe.cases.runnable import Call, OnFailure, Runnable
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Status
from assertdebug_probe.protocol.set_up import Case
from assertdebug_probe.watchdog import MAX_OUTPUT_BYTES, Stopped


class _CappedOutput(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() > MAX_OUTPUT_BYTES:
            raise Stopped("output", f"Printed more than {MAX_OUTPUT_BYTES >> 20} MB, so it was stopped")
        return super().write(text)


class DoctestCase(Runnable):
    """doctest's own runner compiles the examples and builds a debugger each time: too slow to screen with."""

    def __init__(self, context: Context, case: Case) -> None:
        self.case = case
        self._context = context
        self._compiled: dict[int, CodeType] = {}
        self._is_soft = False

    @cached_property
    def test(self) -> doctest.DocTest:
        path, line = self.case["location"] or (self._context.setup["home"], 1)
        return doctest.DocTestParser().get_doctest(self.case["code"], {}, self.case["id"], path, line - 1)

    def run(self, failed: OnFailure) -> Status:
        streams = sys.stdout, sys.displayhook
        try:
            namespace = dict(vars(self._context.module_of(self.case)))
            examples = [example for example in self.test.examples if not example.options.get(doctest.SKIP)]
            try:
                sys.displayhook = sys.__displayhook__
                for example in examples:
                    with getattr(builtins, CHECK)(example.lineno + 1) if self._is_soft else contextlib.nullcontext():
                        self._check(example, namespace)
            finally:
                sys.stdout, sys.displayhook = streams
        except BaseException as error:
            failed(error, None)
            return "failed"
        return "passed" if examples else "skipped"

    def for_screening(self) -> Call:
        self._is_soft = True
        return self.run_or_raise

    def _code(self, example: doctest.Example) -> CodeType:
        if example.lineno not in self._compiled:
            filename = f"<doctest {self.test.name}[{example.lineno}]>"
            register_text(filename, example.source)
            self._compiled[example.lineno] = compile(example.source, filename, "single", dont_inherit=True)
        return self._compiled[example.lineno]

    def _check(self, example: doctest.Example, namespace: dict[str, Any]) -> None:
        flags = doctest.ELLIPSIS
        for flag, wanted in example.options.items():
            flags = flags | flag if wanted else flags & ~flag
        matches = doctest.OutputChecker().check_output
        output = sys.stdout = _CappedOutput()
        try:
            exec(self._code(example), namespace)
        except BaseException as error:
            raised, wanted_text = traceback.format_exception_only(error)[-1], example.exc_msg
            if wanted_text and flags & doctest.IGNORE_EXCEPTION_DETAIL:
                raised, wanted_text = (
                    text.partition(":")[0].strip().rpartition(".")[2] for text in (raised, wanted_text)
                )
            if wanted_text and matches(wanted_text, raised, flags):
                return
            assert error.__traceback__
            raise doctest.UnexpectedException(self.test, example, (type(error), error, error.__traceback__)) from None
        got = output.getvalue()
        got += "\n" if got and not got.endswith("\n") else ""
        is_true_claim = not example.want and got == "True\n"  # `>>> f(2) == 4`, with no answer under it.
        if not is_true_claim and not matches(example.want, got, flags):
            raise doctest.DocTestFailure(self.test, example, got)
