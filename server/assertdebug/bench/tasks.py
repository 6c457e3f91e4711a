"""A benchmark task, in two halves: what the engine is given, and what judges its answer."""

from dataclasses import dataclass
from typing import Literal

Mode = Literal["repair", "generate", "reference"]
Visibility = Literal["full", "examples", "none"]


@dataclass(frozen=True)
class Problem:
    """All that the engine may see.

    `program` is the text to debug. To generate, it is a signature and a docstring, or empty where the task has none.
    `checks` are expressions that should be true, or statements that should pass. `test_classes` is unittest code.
    """

    function: str
    program: str
    specification: str
    checks: tuple[str, ...] = ()
    test_classes: str = ""


@dataclass(frozen=True)
class AnswerKey:
    """What a program must pass: `test`, and then the reference's answer for each of `inputs`.

    An input is a tuple of arguments, as an expression. `agreement` is an expression over `actual`, `expected` and
    `arguments`, for a task with more than one right answer. Without it, results must be equal within `tolerance`.
    """

    function: str
    reference: str
    test: str
    inputs: tuple[str, ...] = ()
    tolerance: float = 0.0
    agreement: str = ""
    cpu_seconds: float = 5.0


@dataclass(frozen=True)
class Task:
    """`untouched` is the published program, which is scored as "before"; None where it has yet to be generated."""

    id: str
    problem: Problem
    key: AnswerKey
    untouched: str | None
    bug_kind: str = ""
    faulty_lines: frozenset[int] = frozenset()
