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
from collections.abc import Iterator, Sequence
from typing import Any

from assertdebug_probe.protocol.extension import Host

from .judge_operations import Answers, Failure

_MODULE = "judged_program"
_TEST_FILE = "<test>"
_REFERENCE_SECONDS = 0.2
_LEAST_SECONDS = 2.0
_SLOWDOWN = 20
_PATIENCE_SECONDS = 30
_FLOAT_TOLERANCE = 1e-6
_RELATIVE_TOLERANCE = 1e-7
_MOST_SHOWN = 160


def missing_packages(names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in sys.modules and importlib.util.find_spec(name) is None]


class ProgramJudge:
    def __init__(self, host: Host) -> None:
        self._host = host

    def run_test(self, program: str, test: str, cpu_seconds: float) -> Failure | None:
        try:
            with _quiet(), self._limit(cpu_seconds):
                module = self._load(program)
                exec(compile(test, _TEST_FILE, "exec"), vars(module))
                outcome = unittest.TestResult()
                outcome.failfast = True
                unittest.defaultTestLoader.loadTestsFromModule(module).run(outcome)
        except BaseException as error:
            return self._failure(error, _failing_line(error, test))
        for kind, problems in (("wrong result", outcome.failures), ("exception", outcome.errors)):
            for case, text in problems:
                raised = [line for line in text.splitlines()[1:] if line and not line.startswith(" ")]
                if refusals := self._host.refusals():
                    kind, raised = "blocked", [f"the guard refused to {refusals[0][0]}"]
                elif any(line.startswith(("ImportError", "ModuleNotFoundError")) for line in raised):
                    kind = "missing package"
                return {"kind": kind, "message": _cut(f"{str(case).split()[0]}: {''.join(raised[:1])}")}
        return None

    def answers_of(self, program: str, function: str, inputs: Sequence[str], agreement: str) -> Answers:
        answers = {}
        with _quiet():
            try:
                with self._limit(_LEAST_SECONDS):
                    called = getattr(self._load(program), function)
            except BaseException:
                inputs = []
            for index, text in enumerate(inputs):
                with contextlib.suppress(BaseException):
                    arguments, start = _read(text), time.process_time()
                    with self._limit(_REFERENCE_SECONDS):
                        answer = called(*arguments)
                    seconds = time.process_time() - start
                    if _agrees(answer, answer, text, 0, agreement):
                        answers[index] = (pickle.dumps(bool(answer) if _is_match(answer) else answer), seconds)
        return {"count": len(answers), "packed": base64.b64encode(zlib.compress(pickle.dumps(answers), 1)).decode()}

    def compare(
        self, program: str, function: str, inputs: Sequence[str], packed: str, tolerance: float, agreement: str
    ) -> Failure | None:
        place = ""
        try:
            with _quiet():
                with self._limit(_LEAST_SECONDS):
                    called = getattr(self._load(program), function)
                for index, (pickled, seconds) in pickle.loads(zlib.decompress(base64.b64decode(packed))).items():
                    place = _cut(function + inputs[index].removesuffix(")").removesuffix(",") + ")")
                    arguments, expected = _read(inputs[index]), pickle.loads(pickled)
                    with self._limit(max(_LEAST_SECONDS, _SLOWDOWN * seconds)):
                        actual = called(*arguments)
                        if not _agrees(actual, expected, inputs[index], tolerance, agreement):
                            message = f"{place} gives {_shown(actual)}, not {_shown(expected)}"
                            return {"kind": "wrong result", "message": message}
        except BaseException as error:
            return self._failure(error, place)
        return None

    def literal_value(self, program: str, expression: str) -> str | None:
        try:
            with _quiet(), self._limit(_LEAST_SECONDS):
                text = repr(eval(expression, vars(self._load(program))))
                ast.literal_eval(text)
        except BaseException:
            return None
        return text

    def _load(self, program: str) -> types.ModuleType:
        os.chdir(tempfile.mkdtemp(dir=self._host.scratch))
        module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
        module.__file__ = os.path.abspath(f"{_MODULE}.py")
        random.seed(0)
        exec(compile(program, "<program>", "exec"), vars(module))
        return module

    def _limit(self, cpu_seconds: float) -> contextlib.AbstractContextManager[None]:
        """Allows far more waiting than a case gets: a score must not depend on how crowded the machine is."""
        return self._host.limit(cpu_seconds, _PATIENCE_SECONDS)

    def _failure(self, error: BaseException, place: str) -> Failure:
        kind: str
        if limit := self._host.limit_passed(error):
            kind, cause = limit, f"over the {'time' if limit == 'timeout' else limit} limit"
        elif isinstance(error, SyntaxError):
            kind, cause = "syntax error", f"SyntaxError in {error.filename or _TEST_FILE}: {error.msg}"
        elif isinstance(error, AssertionError):
            kind, cause = "wrong result", _cut(str(error)) or "the assertion is false"
        else:
            kind, cause = "missing package" if isinstance(error, ModuleNotFoundError) else "exception", _shown(error)
        return {"kind": kind, "message": f"{place}: {cause}" if place else cause}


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


def _shown(value: object) -> str:
    try:
        return _cut(repr(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_SHOWN else text[:_MOST_SHOWN] + "…"
