"""Reasons to drop an edit without running it, whoever proposed it."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assertdebug.present.wording import shortened
from assertdebug.source.discovery import is_test_file
from assertdebug.source.syntax import JUMPS, FunctionNode, parse
from assertdebug.values.baseline import Baseline
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate
from assertdebug.values.text import FileChange, SourceText
from assertdebug.verify.silencing import crashes, dodges, gains, skipped_work, surplus

_TEST_SNIFFING = re.compile(
    r"\b(?:PYTEST_CURRENT_TEST|_getframe|currentframe|inspect\.stack|SkipTest|pytest\.\w+|os\._exit)\b"
)
_CHECKING = re.compile(r"assert|(?:raises|warns|fail)$")
_HELPER = re.compile(r"_?assert_?[A-Za-z]\w*")
_BROAD = ("Exception", "BaseException")
_ORDINARY = frozenset(map(repr, (0, 1, 2, -1, 0.0, 1.0, "", b"", " ", True, False, None, [], (), {})))


@dataclass(frozen=True)
class Vetting:
    """For repairs of `function`. `expect` is the user's sentence on it."""

    function: Target
    baseline: Baseline
    expect: str = ""

    def objection(self, candidate: Candidate) -> str | None:
        """A sentence that says what is wrong with it, or None."""
        for change in candidate.changes:
            if change.before.path != self.function.path and self._is_test_file(change.before.path):
                return f"It changes the test file {change.before.path.name}."
            try:
                before, after = (_touched(source, change) for source in (change.before, change.after))
            except RunError as error:
                return error.cause
            if lost := lost_checks(change, self._is_test_file(change.before.path)):
                return f"It weakens or removes `{shortened(lost[0], 80)}`."
            if gained := surplus(_swallowers, after, before):
                return f"It swallows {gained[0]}."
            if gained := surplus(_sniffing, after, before):
                return f"It meddles with the test run, through `{gained[0]}`."
            if special := self._special_case(before, after):
                return f"It treats a test's input, {shortened(special, 80)}, as a special case."
            for crash in crashes(self.baseline):
                if crash.failure and (how := skipped_work(before, after, crash.failure, candidate.origin != "search")):
                    return f"It only silences the crash: it {how}."
        return None

    def edits_a_test(self, candidate: Candidate) -> bool:
        """A test, a doctest, or anything in a file of tests but the function that the user picked."""
        for change in candidate.changes:
            is_of_tests = self._is_test_file(change.before.path)
            if is_of_tests and (change.before.path != self.function.path or self.is_test_code(self.function)):
                return True
            if any(is_of_tests or one.startswith(">>>") for one in lost_checks(change, is_of_tests)):
                return True
        return False

    def is_a_dodge(self, candidate: Candidate) -> bool:
        """For an edit that passed `objection`: whether it more likely avoids a crash than mends it."""
        failures = [crash.failure for crash in crashes(self.baseline) if crash.failure]
        return any(
            dodges(_touched(change.before, change), _touched(change.after, change), failure)
            for failure in failures
            for change in candidate.changes
        )

    def is_test_code(self, function: Target) -> bool:
        """A test's fakes and callbacks, and the helpers that check for it, are no place for a fix."""
        if function.path == self.function.path and not function.qualname.lower().startswith("test"):
            return False
        is_a_helper = bool(_HELPER.fullmatch(function.name)) or "testing" in function.path.parts[-2:-1]
        return self._is_test_file(function.path) or (is_a_helper and function.path != self.function.path)

    def _is_test_file(self, path: Path) -> bool:
        homes = {
            case.location.path
            for case in self.baseline.results
            if case.location and case.kind != "doctest" and ".py::" in case.id
        }
        # A folder named `tests` says nothing if the function that the user picked is in it too.
        shared = next((folder for folder in self.function.path.parents if path.is_relative_to(folder)), path.parent)
        return is_test_file(path, shared) or path in homes

    def _special_case(self, before: list[ast.AST], after: list[ast.AST]) -> str | None:
        """A new test for equality with an argument of a failing call, of which the function knew nothing."""
        if not gains(compared_literals, before, after):
            return None
        arguments = {
            value
            for result in self.baseline.failing
            for call in (result.trace.calls if result.trace else ())
            if call.parent is None
            for value in call.arguments.values()
        }
        known = {repr(node.value) for node in before if isinstance(node, ast.Constant)}
        prose = " ".join([self.expect, *(re.sub(r"(?s)>>>.*", "", text) for text in known if " " in text)])
        for text in surplus(compared_literals, after, before):
            is_described = re.search(rf"(?<!\w){re.escape(text.strip(chr(39)))}(?!\w)", prose)
            if text in arguments and text not in _ORDINARY and text not in known and not is_described:
                return text
        return None


def lost_checks(change: FileChange, is_of_tests: bool) -> list[str]:
    """The assertions and doctests that it alters or removes; in a file of tests, also the tests."""
    before, after = (_touched(source, change) for source in (change.before, change.after))
    return surplus(_checks, before, after) + (surplus(_tests, before, after) if is_of_tests else [])


def removes_a_refusal(candidate: Candidate) -> bool:
    """Tests seldom cover every error that code raises, so their silence is no evidence that a `raise` can go."""
    return any(
        surplus(_raises, _touched(change.before, change), _touched(change.after, change))
        for change in candidate.changes
    )


def _raises(node: ast.AST) -> list[str]:
    """One that comes after another way out of its block does not count."""
    blocks = (block for name in ("body", "orelse") if isinstance(block := getattr(node, name, None), list))
    ways_out = (next((one for one in block if isinstance(one, JUMPS)), None) for block in blocks)
    return ["raise" for one in ways_out if isinstance(one, ast.Raise)]


def _touched(source: SourceText, change: FileChange) -> list[ast.AST]:
    """The nodes of the definitions that the edits lie among. The rest of a long file would only cancel out."""
    if not change.edits:
        return []
    first = change.before.position(min(edit.start for edit in change.edits)).line - 1
    last = change.before.position(max(edit.end for edit in change.edits)).line + 1
    last += len(source.lines) - len(change.before.lines)

    def near(statements: list[ast.stmt]) -> Iterator[ast.AST]:
        for statement in statements:
            start = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
            if start <= last and first <= (statement.end_lineno or 0):
                yield from near(statement.body) if isinstance(statement, ast.ClassDef) else ast.walk(statement)

    return list(near(parse(source).body))


def _checks(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Assert):
        yield f"assert {ast.unparse(node.test)}"
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
        yield from (
            " ".join(example.split()) for example in re.findall(r">>>.*(?:\n[ \t]*(?!>>>)\S.*)*", node.value.value)
        )


def _tests(node: ast.AST) -> Iterator[str]:
    """In a file of tests: the tests, and the calls with which their helpers check something."""
    called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
    if _CHECKING.match(called) or (isinstance(node, FunctionNode) and node.name.startswith("test")):
        yield ast.unparse(node)


def _swallowers(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.ExceptHandler) and not any(isinstance(inner, ast.Raise) for inner in ast.walk(node)):
        names = [ast.unparse(one) for one in getattr(node.type, "elts", [node.type]) if one]
        if not names or set(names) & set(_BROAD):
            yield "every exception"
        elif "AssertionError" in names:
            yield "a failed assertion"
        elif all(isinstance(statement, ast.Pass) for statement in node.body):
            yield "an exception"
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("suppress", "contextlib.suppress"):
        yield "an exception"
    elif isinstance(node, ast.Try) and any(isinstance(statement, ast.Return) for statement in node.finalbody):
        yield "every exception"


def _sniffing(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Attribute):
        return _TEST_SNIFFING.findall(f"{getattr(node.value, 'id', '')}.{node.attr}")
    return (
        _TEST_SNIFFING.findall(str(getattr(node, "id", None) or getattr(node, "value", "")))
        if isinstance(node, ast.Name | ast.Constant)
        else []
    )


def compared_literals(node: ast.AST) -> Iterator[str]:
    """The literals that a node matches a value against, and the items of those that are collections."""
    operands: list[ast.expr | None] = []
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn | ast.Is):
        operands = [node.left, *node.comparators]
    elif isinstance(node, ast.Dict):
        operands = list(node.keys)
    elif isinstance(node, ast.MatchValue):
        operands = [node.value]
    for operand in operands:
        for part in [operand, *getattr(operand, "elts", [])] if operand else ():
            with contextlib.suppress(ValueError, TypeError, SyntaxError):
                yield repr(ast.literal_eval(part))
