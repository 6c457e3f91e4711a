"""What a probe process is asked to do, and what comes back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.calls import CallTree
from assertdebug.values.cases import Case, CaseResult, Failure, Refusal
from assertdebug.values.code import Block, Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location
from assertdebug.values.trace import Trace
from assertdebug_probe.protocol.set_up import Watch as Watch

WHOLE_RUN = 5000
"""A run of up to this many blocks is recorded in one execution."""


@dataclass(frozen=True)
class Search:
    """Also run every test that `arguments` select, except those in `done` and the files in `skipping`.

    Tests whose ids hold one of `hints` go first. Case and underscores do not count there.
    """

    files: SuiteFiles
    arguments: tuple[str, ...] = ()
    done: frozenset[str] = frozenset()
    hints: tuple[str, ...] = ()
    skipping: frozenset[Path] = frozenset()
    only_collects: bool = False


@dataclass(frozen=True)
class Job:
    """`traced` functions are instrumented, and `record` says which cases bring a trace back."""

    cases: tuple[Case, ...]
    traced: tuple[Target, ...] = ()
    record: Literal["none", "failures", "all"] = "none"
    windows: tuple[tuple[int, int], ...] = ((0, WHOLE_RUN + 1),)
    search: Search | None = None
    stop_at_failure: bool = False
    journal: bool = False
    blocks: tuple[Block, ...] | None = None
    """Where to record, if not at the basic blocks."""
    watched: tuple[Path, ...] = ()
    """Further files for which `Batch.loaded` says whether they were imported."""
    only_call: int | None = None
    """Record just this call of the first traced function, counted from 0 in each case."""
    watch: Watch | None = None
    calls: bool = False
    """Whether each case brings back its tree of calls. In a search, only the first few do."""
    covering: tuple[Location, ...] = ()
    """Lines, in order. Each case says which of them it ran."""

    def by_process(self) -> list["Job"]:
        """A command finds nothing imported, and leaves nothing to other cases."""
        commands = [replace(self, cases=(case,), search=None) for case in self.cases if case.command]
        rest = replace(self, cases=tuple(case for case in self.cases if not case.command))
        return [*commands, rest] if rest.cases or rest.search or not commands else commands


@dataclass(frozen=True)
class Fingerprint:
    """Tells whether a replay took the same path. `last_entry` is the block at which the last outermost call began."""

    total: int
    last_entry: int
    path_digest: int


@dataclass(frozen=True)
class Activity:
    """What code did besides passing or failing. The fields are those of a case's result."""

    reached: bool = False
    started_program: bool = False
    forked: bool = False
    refusals: tuple[Refusal, ...] = ()

    def __or__(self, other: "Activity") -> "Activity":
        return Activity(
            self.reached or other.reached,
            self.started_program or other.started_program,
            self.forked or other.forked,
            tuple(dict.fromkeys(self.refusals + other.refusals)),
        )


@dataclass
class Batch:
    """A case that the budget cut off, or that no longer exists, has no result.

    `collected` are the cases that were to run, once they are known. `loaded` are the supplied paths that were
    really imported, and `own_files` all of the project's that were.
    `outside_cases` covers imports, collection and the teardown of shared fixtures. A failure in that teardown is in
    `teardown_failures`, by the id of the last test that used the fixture.
    """

    collected: list[Case] = field(default_factory=list)
    loaded: set[str] = field(default_factory=set)
    own_files: set[str] = field(default_factory=set)
    fingerprints: dict[Case, Fingerprint] = field(default_factory=dict)
    trees: dict[Case, CallTree] = field(default_factory=dict)
    covered: dict[Case, int] = field(default_factory=dict)
    """A bit for each line of the job's `covering`."""
    import_trace: Trace | None = None
    import_failures: dict[str, Failure] = field(default_factory=dict)
    teardown_failures: dict[str, Failure] = field(default_factory=dict)
    outside_cases: Activity = Activity()
    problems: list[RunError] = field(default_factory=list)
    has_pytest: bool = True
    pytest_stopped: bool = False
    finished: bool = False
    _results: list[CaseResult] = field(default_factory=list)
    _by_case: dict[Case, CaseResult] = field(default_factory=dict, repr=False, compare=False)

    @property
    def results(self) -> Sequence[CaseResult]:
        return self._results

    def add(self, result: CaseResult) -> None:
        self._results.append(result)
        self._by_case.setdefault(result.case, result)

    def revise(self, results: Iterable[CaseResult]) -> None:
        """These take the place of all its results."""
        self._results = list(results)
        self._by_case = {result.case: result for result in reversed(self._results)}

    def result_of(self, case: Case) -> CaseResult | None:
        """Its first, if it ran several times."""
        return self._by_case.get(case)
