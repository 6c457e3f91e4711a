"""Judges a whole program by a test, and by another program's answers.

Limits are in CPU time, so that a busy machine gives the same verdicts as a quiet one.
"""

import ast
import base64
import contextlib
import importlib.util
import io
import math
import os
import pickle
import random
import sys
import tempfile
import time
import types
import unittest
import zlib
from collections.abc import Iterator
from typing import Any

from assertdebug_probe import system
from assertdebug_probe.context import Context
from assertdebug_probe.watchdog import Stopped

_MODULE = "judged_program"
_TEST_FILE = "<test>"
_REFERENCE_SECONDS = 0.2
_LEAST_SECONDS = 2.0
_SLOWDOWN = 20
_PATIENCE_SECONDS = 30
_FLOAT_TOLERANCE = 1e-6
_RELATIVE_TOLERANCE = 1e-7
_MOST_SHOWN = 160

Failure = dict[str, str]


def missing_packages(context: Context, names: list[str]) -> list[str]:
    return [name for name in names if name not in sys.modules and importlib.util.find_spec(name) is None]


def run_test(context: Context, program: str, test: str, cpu_seconds: float) -> Failure | None:
    """Runs `test` in the program's module, and then the unittest classes that it defined."""
    try:
        with _quiet(), _limit(context, cpu_seconds):
            module = _load(context, program)
            exec(compile(test, _TEST_FILE, "exec"), vars(module))
            outcome = unittest.TestResult()
            outcome.failfast = True
            unittest.defaultTestLoader.loadTestsFromModule(module).run(outcome)
    except BaseException as error:
        return _failure(error, _failing_line(error, test))
    for kind, problems in (("wrong result", outcome.failures), ("exception", outcome.errors)):
        for case, text in problems:
            raised = [line for line in text.splitlines()[1:] if line and not line.startswith(" ")]
            if context.guard.refusals:
                kind, raised = "blocked", [f"the guard refused to {next(iter(context.guard.refusals))[0]}"]
            elif any(line.startswith(("ImportError", "ModuleNotFoundError")) for line in raised):
                kind = "missing package"
            return {"kind": kind, "message": _cut(f"{str(case).split()[0]}: {''.join(raised[:1])}")}
    return None


def answers_of(context: Context, program: str, function: str, inputs: list[str], agreement: str) -> dict[str, Any]:
    """An input on which the program raises, is slow or breaks `agreement` has no answer, and judges nothing."""
    answers = {}
    with _quiet():
        try:
            with _limit(context, _LEAST_SECONDS):
                called = getattr(_load(context, program), function)
        except BaseException:
            inputs = []
        for index, text in enumerate(inputs):
            with contextlib.suppress(BaseException):
                arguments, start = _read(text), time.process_time()
                with _limit(context, _REFERENCE_SECONDS):
                    answer = called(*arguments)
                seconds = time.process_time() - start
                if _agrees(answer, answer, text, 0, agreement):
                    answers[index] = (pickle.dumps(bool(answer) if _is_match(answer) else answer), seconds)
    return {"count": len(answers), "packed": base64.b64encode(zlib.compress(pickle.dumps(answers), 1)).decode()}


def compare(
    context: Context, program: str, function: str, inputs: list[str], packed: str, tolerance: float, agreement: str
) -> Failure | None:
    """Stops at the first input whose answer differs from that in `packed`, which `answers_of` made."""
    place = ""
    try:
        with _quiet():
            with _limit(context, _LEAST_SECONDS):
                called = getattr(_load(context, program), function)
            for index, (pickled, seconds) in pickle.loads(zlib.decompress(base64.b64decode(packed))).items():
                place = _cut(function + inputs[index].removesuffix(")").removesuffix(",") + ")")
                arguments, expected = _read(inputs[index]), pickle.loads(pickled)
                with _limit(context, max(_LEAST_SECONDS, _SLOWDOWN * seconds)):
                    actual = called(*arguments)
                    if not _agrees(actual, expected, inputs[index], tolerance, agreement):
                        message = f"{place} gives {_shown(actual)}, not {_shown(expected)}"
                        return {"kind": "wrong result", "message": message}
    except BaseException as error:
        return _failure(error, place)
    return None


def literal_value(context: Context, program: str, expression: str) -> str | None:
    """None where the expression raises, or its value has no literal."""
    try:
        with _quiet(), _limit(context, _LEAST_SECONDS):
            text = repr(eval(expression, vars(_load(context, program))))
            ast.literal_eval(text)
    except BaseException:
        return None
    return text


def _load(context: Context, program: str) -> types.ModuleType:
    os.chdir(tempfile.mkdtemp(dir=context.setup["scratch"]))
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = os.path.abspath(f"{_MODULE}.py")
    random.seed(0)
    exec(compile(program, "<program>", "exec"), vars(module))
    return module


def _read(text: str) -> Any:
    return eval(text, {"inf": math.inf, "nan": math.nan})


def _is_match(value: object) -> bool:
    """A regular expression's match cannot be pickled, and stands for "yes"."""
    return type(value).__name__ == "Match"


def _agrees(actual: Any, expected: Any, arguments: str, tolerance: float, agreement: str) -> bool:
    if agreement:
        return bool(eval(agreement, {"actual": actual, "expected": expected, "arguments": _read(arguments)}))
    return _close(actual, expected, tolerance or _FLOAT_TOLERANCE)


def _close(actual: Any, expected: Any, tolerance: float) -> bool:
    if actual == expected:
        return True
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(actual, expected, rel_tol=_RELATIVE_TOLERANCE, abs_tol=tolerance)
    if isinstance(expected, (list, tuple)) and type(actual) is type(expected) and len(actual) == len(expected):
        return all(_close(one, other, tolerance) for one, other in zip(actual, expected, strict=True))
    return False


@contextlib.contextmanager
def _limit(context: Context, cpu_seconds: float) -> Iterator[None]:
    """Allows far more waiting than the watchdog does: a score must not depend on how crowded the machine is."""
    with context.watchdog.limit(cpu_seconds + _PATIENCE_SECONDS if system.POSIX else cpu_seconds):
        system.interrupt_after_cpu(cpu_seconds)
        yield
    if context.watchdog.stopped:
        raise context.watchdog.stopped


class _Sink(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    with contextlib.redirect_stdout(_Sink()), contextlib.redirect_stderr(_Sink()):
        yield


def _failing_line(error: BaseException, test: str) -> str:
    line, entry = "", error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename == _TEST_FILE:
            line = test.replace("\r\n", "\n").split("\n")[entry.tb_lineno - 1].strip()
        entry = entry.tb_next
    return _cut(line)


def _failure(error: BaseException, place: str) -> Failure:
    if isinstance(error, Stopped):
        kind, cause = error.kind, f"over the {'time' if error.kind == 'timeout' else error.kind} limit"
    elif isinstance(error, SyntaxError):
        kind, cause = "syntax error", f"SyntaxError in {error.filename or _TEST_FILE}: {error.msg}"
    elif isinstance(error, AssertionError):
        kind, cause = "wrong result", _cut(str(error)) or "the assertion is false"
    else:
        kind, cause = "missing package" if isinstance(error, ModuleNotFoundError) else "exception", _shown(error)
    return {"kind": kind, "message": f"{place}: {cause}" if place else cause}


def _shown(value: object) -> str:
    try:
        return _cut(repr(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "…"
