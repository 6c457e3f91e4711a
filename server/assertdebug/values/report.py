"""What the engine tells its front ends."""

import ast
import contextlib
import re
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal

from assertdebug.values.baseline import Baseline
from assertdebug.values.calls import CallTree
from assertdebug.values.cases import Case, FailureKind
from assertdebug.values.code import Assertion, Helper, Target
from assertdebug.values.conversation import ModelsDiagnosis
from assertdebug.values.review import Review
from assertdebug.values.text import FileChange, Location, Span
from assertdebug.values.trace import Answer, Aside, Frame, Hop, Trace
from assertdebug.values.verdict import Patch

Origin = Literal["search", "model", "assertions", "decomposition"]

_IMPORTS = re.compile(r"(?:\s*(?:import|from) .*\n)+\s*")
_LOOSER_THAN_EQUALITY = (ast.Tuple, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Lambda)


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
    `calls` has all the case's calls, and `shown_call` is the number there of the one in `trace`.
    """

    path: Path
    span: Span
    severity: Literal["error", "warning", "note"]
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
    calls: CallTree | None = field(default=None, compare=False, repr=False)
    shown_call: int | None = None
    difference: str = ""
    asides: tuple[Aside, ...] = ()
    traced: Target | None = field(default=None, compare=False, repr=False)
    """The function of `trace`, if it may not be the report's target."""


@dataclass(frozen=True)
class Suspect:
    """A place where the fault may be. Outside a function, `function` is the name assigned, or "<module>"."""

    path: Path
    line: int
    end_line: int
    function: str
    reason: str


@dataclass(frozen=True)
class Candidate:
    """A proposed change that nobody has judged. Lower `cost` is more plausible; `attempt` is a model's round."""

    title: str
    origin: Origin
    changes: Patch
    cost: float = 0.0
    attempt: int = 0
    edits_a_test: bool = False
    parts: tuple[Helper | Assertion, ...] = field(default=(), compare=False)
    """What the user may drop or rename, and then ask for again."""

    @property
    def place(self) -> Location | None:
        """The first line that it changes, or adds to, in the text as it was. New imports count only if that is all."""
        for change in self.changes:
            own = tuple(edit for edit in change.edits if not _IMPORTS.fullmatch(edit.text) or edit.end > edit.start)
            change = FileChange(change.before, own) if own and own != change.edits else change
            if change.edits and change.before.text:
                lines = zip(change.before.lines, change.after.lines, strict=False)
                same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], lines))
                is_an_addition = change.after.lines[same - len(change.before.lines) :] == change.before.lines[same:]
                is_at_an_end = is_an_addition and len(change.before.indent(same + 1)) < len(
                    change.after.indent(same + 1)
                )
                line = max(1, min(same + 1 - is_at_an_end, len(change.before.lines)))
                with_code = (at for at, text in enumerate(change.before.lines[line - 1 :], line) if text.strip())
                return Location(change.before.path, line if is_an_addition else next(with_code, line))
        return None


@dataclass(frozen=True)
class Tested:
    """What the tests say of a change. `brief` is a shorter `summary`, such as "passes 12 tests".

    `left` counts those that can depend on it and have not run on it, and is None where they could not be counted.
    """

    summary: str = ""
    brief: str = ""
    left: int | None = 0
    why_left: str = ""
    needs_time: bool = False
    """Whether some of those that are left could still be run."""
    mended: frozenset[Case] = frozenset()


@dataclass(frozen=True)
class Fix:
    """A verified change on offer. `evidence` is what else was seen of it."""

    candidate: Candidate
    tested: Tested
    evidence: tuple[str, ...] = ()
    is_singled_out: bool = False

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.tested.summary, self.tested.why_left, *self.evidence)))

    @property
    def preferred(self) -> bool:
        return self.is_singled_out and self.tested.left == 0


@dataclass(frozen=True)
class Question:
    """Verified fixes disagree on the expression `call`. `options` are their answers, as expressions."""

    call: str
    options: tuple[str, ...]
    function: Target | None = field(default=None, compare=False)
    """The one that is called, in whose module an answer runs."""

    def answered(self, answer: str) -> Case:
        """An answer such as `1, 2` or `a or b` gets the brackets that keep it in one piece."""
        plain = f"{self.call} == {answer.strip()}"
        with contextlib.suppress(SyntaxError, ValueError):
            call, value = (ast.parse(text.strip(), mode="eval").body for text in (self.call, answer))
            if isinstance(value, _LOOSER_THAN_EQUALITY) or "#" in answer:
                return Case.example(ast.unparse(ast.Compare(call, [ast.Eq()], [value])))
        return Case.example(plain)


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

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class EndedWell:
    """A command that did not fail, for a user who knows that it printed the wrong thing."""

    case: Case
    calls: CallTree
    output: str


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
    diagnoses: tuple[ModelsDiagnosis, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    tree: TreeNode | None = None
    checked: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str = ""
    is_out_of_time: bool = False
    usage: Usage = Usage()
    screened: int = 0
    screening_seconds: float = 0.0
    unfinished: Baseline | None = None
    """Set where a fix has tests left for lack of time. It is what they are checked against."""
    is_tracing: bool = False
    """Whether the blocks of its findings are still to come."""
    causes: tuple["Report", ...] = ()
    """Of a start with no function: a report for each cause, which this one sums up."""
    failing: tuple[Case, ...] = ()
    """Of such a start: all that failed."""
    ended_well: EndedWell | None = None
    review: Review | None = None
    answers: tuple[Answer, ...] = ()
    origin: tuple[Hop, ...] = ()
    loaded: frozenset[Path] = frozenset()
    """The project's files that any process of the run has imported."""
