"""The error handler: names the kind of a failure, and cuts its traceback down to what a model can act on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from assertdebug.present.listings import clipped
from assertdebug.source.syntax import extent
from assertdebug.source.targets import all_targets, function_node
from assertdebug.values.cases import Case, Failure, FailureKind
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location, SourceText
from assertdebug.values.trace import Frame

Reader = Callable[[Path], SourceText | None]
"""Gives the text of one of the user's files, and None for any other."""

MAX_FRAMES = 5
MAX_TEST_LINES = 25
MAX_TEXT = 400

_KINDS: dict[FailureKind, str] = {
    "timeout": "It did not finish in time. Look for a loop that never ends, or for a faster method.",
    "recursion": "It raised RecursionError: the calls never reach a base case.",
    "memory": "It ran out of memory.",
    "input": "It tried to read from the keyboard. It must use its arguments.",
    "exit": "It ended the program.",
    "crash": "It crashed the interpreter.",
    "output": "It printed without end.",
    "blocked": "It tried to write a file, use the network or start a program, which is not allowed.",
}


def failure_texts(case: Case, failure: Failure, call: str, read: Reader) -> list[str]:
    """Versions from the fullest to the shortest."""
    test = case.code.strip() or _test_text(failure.place or case.location, read) or case.id
    tail = test.rpartition("\n")[2].strip()
    outcome = outcome_text(failure)
    called = f"The call was {clipped(call, MAX_TEXT)}" if call else ""
    frames = _traceback(failure.frames, read) if failure.kind != "assertion" or not failure.expected else ""
    versions = [[clipped(test, MAX_TEXT * 4), called, outcome, frames], [clipped(tail, MAX_TEXT), outcome]]
    return ["\n".join(filter(None, ["This test fails:", *parts])) for parts in versions]


def outcome_text(failure: Failure) -> str:
    if failure.kind == "assertion" and failure.expected is not None and failure.actual is not None:
        where = f" They differ at {failure.difference}." * bool(failure.difference)
        return f"Expected {clipped(failure.expected, MAX_TEXT)}, but got {clipped(failure.actual, MAX_TEXT)}.{where}"
    message = clipped(failure.message, MAX_TEXT)
    if failure.kind == "exception":
        return f"It raised {message if failure.exception in message else f'{failure.exception}: {message}'}"
    return _KINDS.get(failure.kind, message)


def _traceback(frames: Sequence[Frame], read: Reader) -> str:
    """The user's frames, each once however often recursion repeats it."""
    counts: dict[tuple[Path, int, str], int] = {}
    for frame in frames:
        place = (frame.path, frame.line, frame.function)
        counts[place] = counts.pop(place, 0) + 1
    lines = [
        f"  in {function}: {clipped(source.line(line).strip(), MAX_TEXT)}" + "  (again and again)" * (count > 2)
        for (path, line, function), count in counts.items()
        if (source := read(path))
    ]
    return "\n".join(["Traceback, innermost last:", *lines[-MAX_FRAMES:]]) if lines else ""


def _test_text(place: Location | None, read: Reader) -> str:
    """The failing statement, after the test's set-up. The assertions that passed are left out."""
    source = read(place.path) if place else None
    if place is None or source is None:
        return ""
    try:
        around = [test for test in all_targets(source) if test.holds(place.path, place.line)]
    except RunError:
        around = []
    if not around or source.line(place.line).lstrip().startswith(">>>"):
        return source.line(place.line).strip()
    test = around[-1]
    *earlier, failing = [s for s in function_node(test).body if s.lineno <= place.line] or function_node(test).body
    lines = [source.line(number) for number in range(test.first_line, test.line + 1)]
    for statement in [*earlier, failing]:
        is_check = source.text.startswith(("assert", "self.assert"), extent(source, statement)[0])
        if statement.lineno > test.line and (statement is failing or not is_check):
            lines += map(source.line, range(statement.lineno, (statement.end_lineno or 0) + 1))
    return "\n".join(lines[-MAX_TEST_LINES:])
