"""What a probe tells the server."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from assertdebug_probe.protocol.set_up import Case, Location
from assertdebug_probe.protocol.warm import Lesson

Status = Literal["passed", "failed", "skipped"]
FailureKind = Literal[
    "assertion", "exception", "timeout", "recursion", "memory", "input", "exit", "crash", "output", "blocked"
]
Refusal = tuple[str, str]
"""The action, and the setting that would allow it."""


class Failure(TypedDict):
    """Each frame has a path, a line and a function's name."""

    kind: FailureKind
    message: str
    exception: str
    expected: str | None
    actual: str | None
    difference: str
    frames: Sequence[tuple[str, int, str]]
    place: Location | None
    ordered: bool
    refusal: Refusal | None
    missing_module: str


class Activity(TypedDict):
    reached: bool
    started_program: bool
    forked: bool
    refusals: Sequence[Refusal]


Value = tuple[str, Sequence[tuple[str, int]] | None]
"""Its text, and its parts with their labels; None if it has parts that were not kept. Values go by their numbers."""


class Note(TypedDict):
    """What a line did. The `terms` are the code that was read or set, the pieces of a test, or a call's arguments.

    A call has its name first, a `definition`, and no `value` unless it returned.
    """

    kind: Literal["read", "set", "test", "call"]
    line: int
    terms: Sequence[str]
    value: int | None
    definition: Location | None


class Step(TypedDict):
    """`before` and `after` number snapshots. `last` is set where the call ended in this block."""

    index: int
    call: int
    line: int
    end_line: int
    before: int
    after: int
    last: bool
    notes: Sequence[Note]


class Call(TypedDict):
    function: str
    path: str
    occurrence: int | None
    arguments: Mapping[str, int]
    returned: int | None
    raised: str | None
    parent: int | None
    caller: Location | None


class Answer(TypedDict):
    """Of the set-up's watch, at the block numbered `index`."""

    index: int
    occurrence: int | None
    value: int
    is_an_error: bool


class Trace(TypedDict):
    steps: Sequence[Step]
    values: Sequence[Value]
    snapshots: Sequence[Mapping[str, int]]
    calls: Sequence[Call]
    answers: Sequence[Answer]
    total: int
    last_entry: int
    path_digest: int


class TreeCall(TypedDict):
    """`function` and `parent` are positions in the tree's lists. `changed` has the arguments that differ afterwards."""

    function: int
    occurrence: int | None
    parent: int | None
    calling_line: int
    apart: Literal["thread", "process"] | None
    arguments: Mapping[str, str]
    changed: Mapping[str, str]
    returned: str | None
    raised: str | None
    lines: Sequence[int]


class CallTree(TypedDict):
    """Each function has its path, its name, its first line, the lines that ran, and how often it started."""

    functions: Sequence[tuple[str, str, int, Sequence[int], int]]
    calls: Sequence[TreeCall]
    total: int


class Observed(TypedDict):
    """`covered` is a hexadecimal number, with a bit for each line of the set-up's `covering`."""

    calls: CallTree | None
    covered: str | None


class Notice(TypedDict):
    """An event with nothing more to say."""

    event: Literal["no_pytest", "pytest_stopped", "holding", "done"]


class Collected(TypedDict):
    """A run starts on these cases, or a worker is ready with them. Later messages go by their numbers."""

    event: Literal["collected"]
    cases: Sequence[Case]


class Started(TypedDict):
    event: Literal["started"]
    number: int


class Result(TypedDict):
    event: Literal["result"]
    number: int
    status: Status
    seconds: float
    output: str
    activity: Activity
    failure: Failure | None
    trace: Trace | None
    observed: Observed


class Recorded(TypedDict):
    """The latest blocks of the running case, or those that ran before the first case."""

    event: Literal["journal", "ran_at_import"]
    trace: Trace


class Failed(TypedDict):
    """`name` is that of a file or module, or the id of the last test that used the shared fixture."""

    event: Literal["import_failed", "teardown_failed"]
    name: str
    failure: Failure


class OutsideCases(TypedDict):
    event: Literal["outside_cases"]
    activity: Activity


class Loaded(TypedDict):
    event: Literal["loaded"]
    path: str


class OwnFiles(TypedDict):
    """Those of the project that have been imported."""

    event: Literal["own_files"]
    paths: Sequence[str]


class Imported(TypedDict):
    event: Literal["imported"]
    lesson: Lesson


class Problem(TypedDict):
    event: Literal["problem"]
    cause: str
    next_step: str


class Trouble(TypedDict):
    """debugpy could not attach, or an operation raised."""

    event: Literal["not_held", "operation_failed"]
    reason: str


class Reply(TypedDict):
    """The operation's declaration gives the type of `value`."""

    event: Literal["reply"]
    value: object


Event = (
    Notice
    | Collected
    | Started
    | Result
    | Recorded
    | Failed
    | OutsideCases
    | Loaded
    | OwnFiles
    | Imported
    | Problem
    | Trouble
    | Reply
)
