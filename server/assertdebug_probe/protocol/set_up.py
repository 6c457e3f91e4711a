"""The first message to a probe."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

READ_VARIABLES = "__assertdebug_variables__"
"""In a hold, the built-in that takes a frame's locals, function name and line, and gives its variables as JSON."""

Location = tuple[str, int]


class Expectation(TypedDict):
    path: str
    function: str
    call: int
    value: str


class Command(TypedDict):
    arguments: Sequence[str]
    folder: str
    stdin: str
    expectation: Expectation | None


class _OfACommand(TypedDict, total=False):
    command: Command


class Case(_OfACommand):
    kind: Literal["pytest", "unittest", "doctest", "example", "command"]
    id: str
    code: str
    origin: Literal["project", "user", "generated", "model"]
    location: Location | None


class TracedFunction(TypedDict):
    """Each block has its line, its UTF-8 column and its last line."""

    path: str
    qualname: str
    line: int
    blocks: Sequence[tuple[int, int, int]]


class OuterFunction(TypedDict):
    """A module-level function or method as it is loaded. `inner_names` lead to a function nested in it.

    With no name, it is an assignment in a module or a class.
    """

    path: str
    name: str
    class_name: str
    first_line: int
    line: int
    inner_names: Sequence[str]


class Module(TypedDict):
    name: str
    import_root: str


class GuardRules(TypedDict):
    write: Sequence[str]
    connect: Sequence[tuple[str, int]]
    network: bool
    programs: bool


class PytestRun(TypedDict):
    """`also` are files to collect although pytest would pass over their names, and `skipping` the opposite.

    `usual` are the arguments of the user's own run. What `arguments` name must lie in the places that those name,
    unless it `is_asked_for`.
    """

    usual: Sequence[str]
    is_asked_for: bool
    arguments: Sequence[str]
    also: Sequence[str]
    skipping: Sequence[str]


class Search(TypedDict):
    """Every test that is not `done` runs: those with one of `hints` in their id, and then the files in `first`."""

    first: Sequence[str]
    done: Sequence[str]
    hints: Sequence[str]
    only_collects: bool


class Django(TypedDict):
    """`manage` is the path of manage.py."""

    manage: str
    prefers_pytest: bool


class Tests(TypedDict):
    """Without pytest, only the tests at or under the `selected` ids count, if there are any such."""

    pytest: PytestRun | None
    unittest_files: Sequence[str]
    selected: Sequence[str] | None
    django: Django | None
    search: Search | None


class Debugger(TypedDict):
    """`start` says when it attaches: at the failure, as the case begins, or before one block of the chosen call."""

    package: str
    port: int
    token: str
    start: Literal["failure", "case"] | int


class Watch(TypedDict):
    """An expression, to evaluate at the block numbered `index`; or else before each block that starts at `line`."""

    expression: str
    index: int | None
    is_at_the_end: bool
    line: int


class Worker(TypedDict):
    """`extension` is the folder of a package that answers further operations."""

    function: OuterFunction
    extension: str | None


class SetUp(TypedDict):
    """`path` is the target's file, and `home` where examples run by default. `modules` has both, by path.

    Tests run in `folder`. `windows` are the ranges of blocks to record. With `journal`, each is sent as it starts.
    `only_call` picks one call of the first traced function. `calls` asks for each case's tree of calls, and
    `covering` for which of these lines it runs. `as_python` keeps numba from compiling.
    """

    root: str
    folder: str
    path: str
    home: str
    modules: Mapping[str, Module]
    sources: Mapping[str, str]
    traced: Sequence[TracedFunction]
    as_python: bool
    cases: Sequence[Case]
    tests: Tests
    guard: GuardRules | None
    case_seconds: float
    import_seconds: float
    memory_bytes: int
    record: Literal["none", "failures", "all"]
    windows: Sequence[tuple[int, int]]
    seed: int | None
    stop_at_failure: bool
    journal: bool
    only_call: int | None
    watch: Watch | None
    calls: bool
    covering: Mapping[str, Sequence[int]]
    worker: Worker | None
    debugger: Debugger | None


class Start(TypedDict):
    setup: SetUp
    scratch: str
