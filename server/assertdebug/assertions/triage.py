"""Decides who is wrong when a generated test or assertion fails. Evidence comes first, and a model's opinion last."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from assertdebug.assertions.function_parts import leading_asserts
from assertdebug.assertions.specification import specification
from assertdebug.inputs.literals import parse_expression, read
from assertdebug.run import Run
from assertdebug.source.targets import function_node
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.code import Target

_TOLERANCE = 1e-9
_MOST_NUDGED = 12
_MOST_EXAMPLES = 5


@dataclass(frozen=True)
class Blame:
    """`mended` is the test as it should have been, where that is clear."""

    who: Literal["code", "test", "unsure"]
    reason: str
    mended: Case | None = None


@dataclass(frozen=True)
class Triage:
    run: Run
    function: Target
    baseline: Baseline

    async def blame_test(self, result: CaseResult) -> Blame:
        """For a generated example that failed. The code is blamed only if the model, asked again, agrees."""
        failure, case = result.failure, result.case
        assert failure
        if blame := self._by_reading(case, failure) or await self._by_rounding(case, failure):
            return blame
        evidence = f"the function gave {failure.actual}" if failure.actual is not None else failure.message
        return await self.blame_by_specification(case.code, evidence)

    async def blame_by_specification(self, claim: str, evidence: str) -> Blame:
        reply = await self.run.ask(
            "triage",
            200,
            specification=specification(self.function),
            expect=self.run.expect,
            examples="\n".join(case.code for case in self._own_examples()[:_MOST_EXAMPLES] if case.kind == "example"),
            claim=claim,
            evidence=evidence,
        )
        verdicts = set(re.findall(r"verdict\W+(code|guess|unsure)\b", (reply or "").lower()))
        if verdicts == {"code"}:
            return Blame("code", "the model reads the specification the same way")
        if verdicts == {"guess"}:
            return Blame("test", "the specification does not bear it out")
        return Blame("unsure", "nothing else bears it out")

    def _by_reading(self, case: Case, failure: Failure) -> Blame | None:
        target = self.function
        lines = [frame.line for frame in failure.frames if target.holds(frame.path, frame.line)]
        if failure.kind != "assertion" and not lines:
            return Blame("test", f"it fails outside the function: {failure.message}")
        if lines and any(
            node.lineno <= lines[-1] <= (node.end_lineno or 0) for node in leading_asserts(function_node(target))
        ):
            return Blame("test", "its input breaks a precondition")
        if lines and any(
            isinstance(node, ast.Raise) and node.lineno == lines[-1] for node in ast.walk(function_node(target))
        ):
            return Blame("test", "the function rejects its input on purpose")
        if failure.kind in ("timeout", "memory", "recursion", "blocked"):
            return Blame("unsure", "its input may simply be too large")
        tree = parse_expression(case.code)
        calls = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Call)] if tree else []
        own = [_bare(other.code) for other in self._own_examples()]
        if any(_bare(call) in code for call in calls if f"{target.name}(" in call for code in own):
            return Blame("test", "one of your own cases makes the same call, and passes")
        return None

    def _own_examples(self) -> list[Case]:
        return [result.case for result in self.baseline.passing if not result.case.is_generated]

    async def _by_rounding(self, case: Case, failure: Failure) -> Blame | None:
        """`5.9 - 5.6` is not `0.3`. That can show in the result, or decide a comparison on the way to it."""
        tree = parse_expression(case.code)
        if failure.expected is not None and failure.actual is not None:
            expected, actual = read(failure.expected), read(failure.actual)
            if expected != actual and _is_close(expected, actual):
                mended = None
                if (
                    isinstance(tree, ast.Compare)
                    and isinstance(tree.ops[0], ast.Eq)
                    and isinstance(actual, int | float)
                ):
                    difference = ast.unparse(ast.BinOp(tree.left, ast.Sub(), tree.comparators[0]))
                    mended = Case.example(f"abs({difference}) <= {_TOLERANCE * max(1, abs(actual)):.1g}", case.origin)
                return Blame(
                    "test", f"it compares floats exactly, and {failure.actual} is off only by rounding", mended
                )
        nudged = [Case.example(code, case.origin) for code in _nudged(tree)] if tree else []
        if nudged and any(
            result.status == "passed" for result in await self.run.workspace.run(nudged, self.run.budget)
        ):
            return Blame("test", "it turns on floating-point rounding: it passes when a number moves by a billionth")
        return None


def _bare(code: str) -> str:
    return "".join(code.replace('"', "'").split())


def _is_close(a: object, b: object) -> bool:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return type(a) is type(b) and len(a) == len(b) and all(map(_is_close, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_is_close(a[key], b[key]) for key in a)
    if isinstance(a, int | float) and isinstance(b, int | float) and float in (type(a), type(b)):
        return abs(a - b) <= _TOLERANCE * max(1, abs(a), abs(b))
    return a == b


def _nudged(tree: ast.expr) -> Iterator[str]:
    """Whole numbers, halves and the like are exact in binary, so rounding is no excuse for them."""
    constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    inexact = [(node, node.value) for node in constants if isinstance(node.value, float) and node.value * 1024 % 1]
    for node, value in inexact[:_MOST_NUDGED]:
        for factor in (1 + _TOLERANCE, 1 - _TOLERANCE):
            node.value = value * factor
            yield ast.unparse(tree)
        node.value = value
