"""What the project's cases do on the unchanged code."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.values.cases import Case, CaseResult


@dataclass(frozen=True)
class SuiteFiles:
    """`likely` are the test files that name the function or its module, best first; `naming`, only the function.

    `unusual` are those that pytest would not collect by their name. `only` is set where the rest must not run.
    """

    every: tuple[Path, ...] = ()
    likely: tuple[Path, ...] = ()
    unusual: tuple[Path, ...] = ()
    need_pytest: tuple[Path, ...] = ()
    configured: bool = False
    only: bool = False
    naming: tuple[Path, ...] = ()

    @property
    def has_tests(self) -> bool:
        return bool(self.every or self.configured)


@dataclass(frozen=True)
class Baseline:
    results: Mapping[Case, CaseResult] = field(default_factory=dict)
    """The chosen cases, in the order in which they ran. A fix must make them all pass."""
    others: Mapping[Case, CaseResult] = field(default_factory=dict)
    """Every other case that ran. None may break."""
    files: SuiteFiles | None = None
    """Where the project's tests are. None where only the given cases count."""
    unimportable: frozenset[str] = frozenset()
    """Test files that could not be imported."""
    flaky: frozenset[Case] = frozenset()
    """They neither block nor prove a fix."""
    order_dependent: frozenset[Case] = frozenset()
    """Failing cases that pass when they run alone."""
    with_effects: frozenset[Case] = frozenset()
    """They end otherwise under the guard, which refuses them something."""
    left_failing: tuple[Case, ...] = ()
    """Failing cases that reach the function, and that a fix need not mend."""

    @staticmethod
    def of(results: Iterable[CaseResult]) -> "Baseline":
        return Baseline().including(results)

    @property
    def cases(self) -> tuple[Case, ...]:
        return tuple(self.results)

    @property
    def failing(self) -> list[CaseResult]:
        return [result for result in self.results.values() if result.status == "failed"]

    @property
    def passing(self) -> list[CaseResult]:
        return [result for result in self.results.values() if result.status == "passed"]

    def result_of(self, case: Case) -> CaseResult | None:
        return self.results.get(case) or self.others.get(case)

    def up_to(self, case: Case) -> tuple[Case, ...]:
        """A failing case, after whatever must run first for it to fail."""
        return self.cases[: self.cases.index(case) + 1] if case in self.order_dependent else (case,)

    def including(self, results: Iterable[CaseResult]) -> "Baseline":
        chosen = {**self.results, **{result.case: result for result in results}}
        others = {case: result for case, result in self.others.items() if case not in chosen}
        return replace(self, results=chosen, others=others)

    def leaving(self, failing: Collection[Case]) -> "Baseline":
        """A fix need no longer mend them."""
        return replace(self.without(failing), left_failing=(*self.left_failing, *failing))

    def without(self, cases: Collection[Case]) -> "Baseline":
        """They are no longer among the chosen."""
        kept = {case: result for case, result in self.results.items() if case not in cases}
        moved = {case: result for case, result in self.results.items() if case in cases}
        return replace(self, results=kept, others={**self.others, **moved})
