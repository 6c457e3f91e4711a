"""Reads what the failing tests ask for: exceptions, values and words."""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.facts import Hints
from assertdebug.workspace.workspace import Workspace

_MAX_FAILURES = 8
_MAX_EACH = 4
_LINES_ABOVE = 4
_RAISES = re.compile(r"""(?:raises|assertRaises\w*)\(\s*\(?(?:\w+\.)*(\w+)(?:,\s*(?:match=)?r?(["'])(.*?)\2)?""")
_NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?(?:\w+\.)*(\w+)|(\w+) not raised")
_DOCTEST_RAISES = re.compile(r"(?s)Traceback.*\n\s*(?:\w+\.)*(\w+)(?:: (.*))?$")


def hints_from(workspace: Workspace, failing: Sequence[CaseResult], target: Target, raised: Sequence[str]) -> Hints:
    failing = [result for result in failing if result.failure][:_MAX_FAILURES]
    failures = [result.failure for result in failing if result.failure]
    wanted = {name: message for result in failing for name, message in _wanted(workspace, result)}
    names = [*raised, *(failure.exception for failure in failures if failure.kind == "exception")]

    def is_nameable(name: str) -> bool:
        return hasattr(builtins, name) or bool(name and re.search(rf"\b{re.escape(name)}\b", target.source.text))

    rewordings = [
        pair
        for failure in failures
        if failure.actual and failure.expected
        for pair in _rewordings(failure.actual, failure.expected)
    ]
    return Hints(
        tuple(filter(is_nameable, dict.fromkeys(names)))[:_MAX_EACH],
        tuple((name, message) for name, message in wanted.items() if is_nameable(name))[:_MAX_EACH],
        tuple(dict.fromkeys(failure.expected for failure in failures if failure.expected)),
        tuple(dict.fromkeys(rewordings))[: 2 * _MAX_EACH],
    )


def _wanted(workspace: Workspace, result: CaseResult) -> Iterator[tuple[str, str]]:
    failure = result.failure
    assert failure
    if found := _NOT_RAISED.search(failure.message):
        yield found[1] or found[2], ""
    if found := _DOCTEST_RAISES.match(failure.expected or ""):
        yield found[1], found[2] or ""
    text = result.case.code
    if failure.place and not text:
        with contextlib.suppress(RunError):
            line = failure.place.line
            text = "".join(workspace.source_of(failure.place.path).lines[max(0, line - 1 - _LINES_ABOVE) : line + 1])
    for found in _RAISES.finditer(text):
        yield found[1], re.sub(r"\\(\W)", r"\1", (found[3] or "").strip("^$").replace(".*", " "))


def _rewordings(actual: str, expected: str) -> Iterator[tuple[str, str]]:
    """The pieces in which two like texts differ, by character and by word."""
    with contextlib.suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        values = ast.literal_eval(actual), ast.literal_eval(expected)
        if not any(mark in expected for mark in "'\""):
            return
        if all(isinstance(value, str) for value in values):
            actual, expected = values
    for pattern in (r"(?s).", r"(?s)\w+|."):
        old, new = re.findall(pattern, actual), re.findall(pattern, expected)
        changes = [change for change in SequenceMatcher(None, old, new, False).get_opcodes() if change[0] != "equal"]
        pairs = dict.fromkeys(
            ("".join(old[first:last]), "".join(new[start:end])) for _, first, last, start, end in changes
        )
        if len(pairs) <= 2:
            yield from (pair for pair in pairs if max(map(len, pair)) <= 30)
