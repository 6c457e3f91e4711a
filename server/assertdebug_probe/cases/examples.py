"""Runs an example: an expression that must be true, or statements that must pass."""

import ast
import contextlib
import linecache
import traceback
from types import CodeType
from typing import Any

from assertdebug_probe.cases.assert_rewriting import OPERAND, compile_asserts
from assertdebug_probe.cases.expectations import Comparison
from assertdebug_probe.cases.runnable import Call, OnFailure, Runnable
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Status
from assertdebug_probe.protocol.set_up import Case


def register_text(filename: str, text: str) -> None:
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


class ExampleCase(Runnable):
    """It runs in a copy of its module's namespace."""

    def __init__(self, context: Context, case: Case, number: int) -> None:
        self.case = case
        self._context, self._filename = context, f"<example {number}>"
        self._code: CodeType | None = None
        self._is_soft = False
        self._operands: list[Any] = [None, None, None, 0]

    def run(self, failed: OnFailure) -> Status:
        try:
            self.run_or_raise()
        except BaseException as error:
            failed(error, self._comparison(error))
            return "failed"
        return "passed"

    def run_or_raise(self) -> None:
        self._operands[3] = 0
        self._code = self._code or self._compile()
        pending = eval(self._code, {**vars(self._context.module_of(self.case)), OPERAND: self._operand})
        if pending is not None:
            import asyncio

            asyncio.run(pending)

    def for_screening(self) -> Call:
        self._is_soft, self._code = True, None
        with contextlib.suppress(SyntaxError, ValueError):  # Now, as it would not fit in a check's limit.
            self._code = self._compile()
        return self.run_or_raise

    def _compile(self) -> CodeType:
        text = self.case["code"].strip()
        register_text(self._filename, text)
        tree = ast.parse(text, self._filename)
        if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            tree.body[0] = ast.copy_location(ast.Assert(tree.body[0].value), tree.body[0])
        return compile_asserts(tree, self._filename, self._is_soft)

    def _operand(self, side: int, operator: str, line: int, value: Any) -> Any:
        self._operands[0], self._operands[side], self._operands[3] = operator, value, line
        return value

    def _comparison(self, error: BaseException) -> Comparison | None:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        operator, left, right, compared_at = self._operands
        return (operator, left, right) if (frame.f_code.co_filename, line) == (self._filename, compared_at) else None
