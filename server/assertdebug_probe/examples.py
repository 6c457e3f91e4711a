"""Cases that need no test runner: examples and doctests."""

import ast
import doctest
import io
import linecache
import sys
import traceback
from functools import cached_property
from types import CodeType
from typing import Any

from assertdebug_probe.context import Context, OnFailure
from assertdebug_probe.failures import Comparison
from assertdebug_probe.watchdog import MAX_OUTPUT_BYTES, Stopped
from assertdebug_probe.wire import Json

_OPERAND = "__operand__"
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPERATORS |= {ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}


def _register(filename: str, text: str) -> None:
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


class ExampleCase:
    """An expression that must be true, or statements that must pass, in a copy of the module's namespace."""

    def __init__(self, context: Context, case: Json, number: int) -> None:
        self.case = case
        self.filename = f"<example {number}>"
        self._context = context
        self._operands: list[Any] = [None, None, None, 0]

    @cached_property
    def code(self) -> CodeType:
        text = self.case["code"].strip()
        _register(self.filename, text)
        tree = ast.parse(text, self.filename)
        if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
            tree.body[0] = ast.copy_location(ast.Assert(tree.body[0].value), tree.body[0])
        for node in ast.walk(tree):
            if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare) and len(node.test.ops) == 1:
                _expose_operands(node.test, node.lineno)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code: CodeType = compile(ast.fix_missing_locations(tree), self.filename, "exec", flags, True, optimize=0)
        return code

    def _operand(self, side: int, operator: str, line: int, value: Any) -> Any:
        self._operands[0], self._operands[side], self._operands[3] = operator, value, line
        return value

    def run(self, failed: OnFailure) -> str:
        self._operands[3] = 0
        try:
            pending = eval(self.code, {**vars(self._context.module_of(self.case)), _OPERAND: self._operand})
            if pending is not None:
                import asyncio

                asyncio.run(pending)
        except BaseException as error:
            failed(error, self._comparison(error))
            return "failed"
        return "passed"

    def _comparison(self, error: BaseException) -> Comparison | None:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        operator, left, right, compared_at = self._operands
        return (operator, left, right) if (frame.f_code.co_filename, line) == (self.filename, compared_at) else None


def _expose_operands(comparison: ast.Compare, line: int) -> None:
    def exposed(side: int, operand: ast.expr) -> ast.expr:
        labels = [ast.Constant(label) for label in (side, _OPERATORS[type(comparison.ops[0])], line)]
        return ast.copy_location(ast.Call(ast.Name(_OPERAND, ast.Load()), [*labels, operand], []), operand)

    comparison.left, comparison.comparators = exposed(1, comparison.left), [exposed(2, comparison.comparators[0])]


class _CappedOutput(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() > MAX_OUTPUT_BYTES:
            raise Stopped("output", f"Printed more than {MAX_OUTPUT_BYTES >> 20} MB, so it was stopped")
        return super().write(text)


class DoctestCase:
    """A docstring's examples.

    doctest's own runner compiles them and builds a debugger each time: too slow to screen with.
    """

    def __init__(self, context: Context, case: Json) -> None:
        self.case = case
        self._context = context
        self._compiled: dict[int, CodeType] = {}

    @cached_property
    def test(self) -> doctest.DocTest:
        path, line = self.case["location"] or (self._context.setup["home"], 1)
        return doctest.DocTestParser().get_doctest(self.case["code"], {}, self.case["id"], path, line - 1)

    def run(self, failed: OnFailure) -> str:
        streams = sys.stdout, sys.displayhook
        try:
            namespace = dict(vars(self._context.module_of(self.case)))
            examples = [example for example in self.test.examples if not example.options.get(doctest.SKIP)]
            try:
                sys.displayhook = sys.__displayhook__
                for example in examples:
                    self._check(example, namespace)
            finally:
                sys.stdout, sys.displayhook = streams
        except BaseException as error:
            failed(error, None)
            return "failed"
        return "passed" if examples else "skipped"

    def _code(self, example: doctest.Example) -> CodeType:
        if example.lineno not in self._compiled:
            filename = f"<doctest {self.test.name}[{example.lineno}]>"
            _register(filename, example.source)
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
