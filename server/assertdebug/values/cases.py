"""What exercises a function, and what came of running it."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assertdebug.values.text import Location
from assertdebug.values.trace import Frame, Trace

CaseKind = Literal["pytest", "unittest", "doctest", "example", "command"]
CaseOrigin = Literal["project", "user", "generated", "model"]
Status = Literal["passed", "failed", "skipped"]
FailureKind = Literal[
    "assertion", "exception", "timeout", "recursion", "memory", "input", "exit", "crash", "output", "blocked"
]

_SLOW_TO_FAIL = ("timeout", "memory", "output", "crash", "exit", "recursion")


@dataclass(frozen=True)
class Expectation:
    """One call of `function`, a dotted name, should return the value of an expression, evaluated in its module.

    `call` counts from 0, in the order in which the calls start.
    """

    path: Path
    function: str
    call: int
    value: str


@dataclass(frozen=True)
class Command:
    """`arguments` are what follows `python`: a script, or "-m" and a module, and then its own.

    With none, the main file is only imported.
    """

    arguments: tuple[str, ...]
    folder: Path
    stdin: str = ""
    expectation: Expectation | None = None


@dataclass(frozen=True)
class Case:
    """A test by its id, a command, or an example.

    An example is `code` run in the module: an expression that is true, or statements that pass.
    """

    kind: CaseKind
    id: str
    code: str = ""
    origin: CaseOrigin = "project"
    location: Location | None = field(default=None, compare=False)
    command: Command | None = None

    @property
    def is_a_test(self) -> bool:
        return self.kind in ("pytest", "unittest")

    @property
    def is_generated(self) -> bool:
        return self.origin in ("generated", "model")

    @staticmethod
    def example(code: str, origin: CaseOrigin = "user") -> "Case":
        return Case("example", code, code, origin)

    @staticmethod
    def of_command(command: Command, main_file: Path) -> "Case":
        line = shlex.join(("python", *command.arguments))
        return Case("command", line, "", "user", Location(main_file, 1), command)

    @staticmethod
    def of_import(module: str, path: Path, folder: Path) -> "Case":
        return Case("command", f"import {module}", "", "project", Location(path, 1), Command((), folder))


@dataclass(frozen=True)
class Refusal:
    """Something that the guard did not let the code do, and the setting that would allow it."""

    action: str
    setting: str

    def __str__(self) -> str:
        return f"{self.action} (the setting {self.setting} would allow it)"


@dataclass(frozen=True)
class Failure:
    """`frames` is the traceback, outermost first. `place` is the line of the test that failed.

    `ordered` is set where that line shows which value is the expected one. `refusal` goes with the kind "blocked".
    `missing_module` is the top-level name of a module that was not found.
    """

    kind: FailureKind
    message: str
    exception: str = ""
    expected: str | None = None
    actual: str | None = None
    frames: tuple[Frame, ...] = ()
    place: Location | None = None
    ordered: bool = False
    refusal: Refusal | None = None
    missing_module: str = ""
    difference: str = ""
    """Where large values first differ."""

    @property
    def is_a_search(self) -> bool:
        """The check looks for something in the value, so no other part of the value is known to be wrong."""
        return (self.expected or "").startswith(("it to contain ", "it to match ", "it not to "))


@dataclass(frozen=True)
class CaseResult:
    """`reached` says whether the case entered a traced function. `seconds` leaves imports out.

    `started_program` and `forked` count attempts too, and like `reached` they cover the set-up of its shared fixtures.
    `output` is the end of what a command printed, after "…" if there was more.
    """

    case: Case
    status: Status
    reached: bool
    seconds: float = 0.0
    failure: Failure | None = None
    trace: Trace | None = None
    refusals: tuple[Refusal, ...] = ()
    started_program: bool = False
    forked: bool = False
    output: str = ""

    @property
    def has_children(self) -> bool:
        return self.started_program or self.forked

    @property
    def is_stopped(self) -> bool:
        """One of our limits ended it, so it is not known how it would have ended."""
        return self.failure is not None and self.failure.kind in ("timeout", "memory", "output")

    @property
    def is_slow_to_fail(self) -> bool:
        """It passed a limit or ended its process, so it is costly to repeat."""
        return self.failure is not None and self.failure.kind in _SLOW_TO_FAIL


@dataclass(frozen=True)
class Input:
    """Arguments for one call, as Python expressions by parameter name.

    `seed` names a call that the cases made. Parameters missing from `arguments` take a copy of that call's
    objects (`self`, fixtures), which no expression could spell. An empty expression leaves an argument out.
    """

    arguments: Mapping[str, str]
    seed: int | None = None


@dataclass(frozen=True)
class Seed:
    """A call that the cases made. `input` has its literal arguments; `shown` has all of them, as text.

    Equal arguments have the same `digest` in any process. `objects` is that of those with no literal.
    """

    input: Input
    shown: Mapping[str, str]
    case: Case
    passed: bool
    digest: str = ""
    objects: str = ""
    is_drawn: bool = False

    @property
    def is_vouched_for(self) -> bool:
        """Whether its result is probably right. A property test lets many results pass."""
        return self.passed and not self.is_drawn


@dataclass(frozen=True)
class Outcome:
    """What one call did.

    `shown` is the result or the exception as bounded text, and `literal` the result as an expression where it has one.
    Equal `result_digest`s mean equal results or exception types; `effect_digest` covers changes to arguments,
    what was printed, what changed in the modules, and `refusals`. The kind is "blocked" only where a refusal ended
    the call. `raised_at` counts lines from the function's first. `lines` are those that it ran, counted from the
    outermost `def`, of the function that was swapped in if one was.
    """

    kind: Literal["returned", "raised", "timeout", "blocked", "invalid"]
    shown: str = ""
    literal: str | None = None
    result_digest: str = ""
    effect_digest: str = ""
    exception: str = ""
    deliberate: bool = False
    raised_at: int | None = None
    refusals: tuple[Refusal, ...] = ()
    lines: frozenset[int] = field(default=frozenset(), compare=False)
    has_all_lines: bool = field(default=False, compare=False)
    captured: str = field(default="", compare=False)
    """Of a closure that it returned, the digest of its variables. A harmless change may alter that too."""


def affordable_of(results: Iterable[CaseResult], count: int, seconds: float) -> tuple[CaseResult, ...]:
    """The first, and those after it that fit in the time."""
    kept: list[CaseResult] = []
    for result in results:
        if len(kept) < count and (not kept or result.seconds <= seconds):
            kept.append(result)
            seconds -= result.seconds
    return tuple(kept)
