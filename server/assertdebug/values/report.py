"""What the engine tells its front ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assertdebug.values.cases import Case, CaseResult, FailureKind
from assertdebug.values.code import Assertion, Target
from assertdebug.values.text import FileChange, Location, Span
from assertdebug.values.trace import Frame, Trace

Origin = Literal["search", "model", "assertions", "decomposition"]


@dataclass(frozen=True)
class Opinion:
    """A model's verdict on one step (`Step.index`). It is never evidence; `simulated` means that nothing was run."""

    step: int
    line: int
    end_line: int
    correct: bool
    reason: str
    simulated: bool = False


@dataclass(frozen=True)
class Finding:
    """A failure. `trace` holds the call that failed, `call` spells it, and `test` is the line that failed in the test.

    `assertion` is the generated assertion that broke; `precondition`, an expression that would rule the input out.
    """

    path: Path
    span: Span
    severity: Literal["error", "warning"]
    kind: FailureKind
    message: str
    case: Case
    call: str = ""
    expected: str | None = None
    actual: str | None = None
    test: Location | None = None
    trace: Trace | None = None
    stack: tuple[Frame, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    assertion: Assertion | None = None
    precondition: str | None = None


@dataclass(frozen=True)
class Suspect:
    """A place where the fault may be."""

    path: Path
    line: int
    end_line: int
    score: float
    reason: str


@dataclass(frozen=True)
class Candidate:
    """A proposed change that nobody has judged. Lower `cost` is more plausible; `attempt` is a model's round."""

    title: str
    origin: Origin
    changes: tuple[FileChange, ...]
    cost: float = 0.0
    attempt: int = 0


@dataclass(frozen=True)
class Verdict:
    """The gate's judgement. A rejection has a `reason`, and the cases that failed under the candidate, if it ran."""

    verified: bool
    reason: str = ""
    failures: tuple[CaseResult, ...] = ()


@dataclass(frozen=True)
class Fix:
    """A change on offer. `checks` says what was seen, such as "passes 12 tests"."""

    candidate: Candidate
    checks: tuple[str, ...]
    preferred: bool = False


@dataclass(frozen=True)
class Question:
    """Verified fixes disagree on the expression `call`. `options` are their answers, as expressions."""

    call: str
    options: tuple[str, ...]

    def answered(self, answer: str) -> Case:
        return Case.example(f"{self.call} == {answer}")


@dataclass(frozen=True)
class TreeNode:
    """A function, or an in-memory part of one, in bottom-up debugging."""

    name: str
    location: Location
    state: Literal["unchecked", "sound", "failing", "mended"]
    children: tuple["TreeNode", ...] = ()


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False


@dataclass(frozen=True)
class Report:
    """The state of a run. `fixes` and `suspects` are best first.

    `checked` says what was tried, `warnings` holds remarks about the run itself, and `error` says why there was no run.
    """

    outcome: Literal["no_failure", "failure", "error"]
    target: Target | None = None
    root: Path | None = None
    python: str = ""
    debugger: Literal["debugpy", "none"] = "none"
    cases: tuple[Case, ...] = ()
    findings: tuple[Finding, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    fixes: tuple[Fix, ...] = ()
    question: Question | None = None
    assertions: tuple[Assertion, ...] = ()
    tree: TreeNode | None = None
    checked: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str = ""
    usage: Usage = Usage()
    screened: int = 0
    screening_seconds: float = 0.0
