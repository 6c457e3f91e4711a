"""Finds the cases that reach the function, and runs them on the unchanged code."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from assertdebug.baseline.crashed_import import may_have_crashed, run_import
from assertdebug.baseline.doubts import Doubts, SecondLook, second_look
from assertdebug.baseline.obstacles import Obstacles
from assertdebug.baseline.relevance import Relevance
from assertdebug.present.wording import counted, first_word_of, tests_named
from assertdebug.run import Run
from assertdebug.source.discovery import find_doctests, find_suite_files, last_failures
from assertdebug.values.baseline import Baseline, SuiteFiles
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location
from assertdebug.workspace.job import Batch, Fingerprint, Job, Search
from assertdebug.workspace.reach_map import ReachMap, file_of, is_large
from assertdebug.workspace.workspace import Workspace

_MAX_RUN_AHEAD = 10
_SHARE_OF_A_FRUITLESS_SEARCH = 0.8
_SHARE_ONCE_A_CASE_FAILS = 0.35
_SHARE_OF_THE_CHOSEN = 0.15

TestFinder = Callable[[Workspace, Target], SuiteFiles | None]


@dataclass(frozen=True)
class Leads:
    """What is known of the cases beforehand. `known` run first."""

    examples: tuple[Case, ...] = ()
    known: tuple[Case, ...] = ()
    """They replace the search for tests while one of them fails."""


@dataclass(frozen=True)
class Survey:
    baseline: Baseline
    unreached: RunError | None = None
    """Why no case reached the function, if none did."""
    doubt: RunError | None = None
    """Something that was meant to run did not, so that no failure here is no all-clear."""
    set_aside: tuple[str, ...] = ()
    """Sentences on the failures that have nothing to do with the function."""
    fingerprints: Mapping[Case, Fingerprint] = field(default_factory=dict)


def find_tests(workspace: Workspace, function: Target) -> SuiteFiles:
    return find_suite_files(function, workspace.project_of(function.path), workspace.texts)


async def survey(
    run: Run,
    function: Target,
    files: SuiteFiles | None,
    leads: Leads,
    on_failure: Callable[[CaseResult], None] | None = None,
) -> Survey:
    """Raises where cases exist and cannot be run.

    `on_failure` is for a run that is after failures. It hears of the first while the rest still run.
    """
    _check_examples(leads.examples)
    surveyor = _Surveyor(run, function, files, leads, on_failure or (lambda _: None))
    await surveyor.run_cases()
    if on_failure:
        await surveyor.look_again()
        await surveyor.try_the_import()
    return surveyor.conclude()


async def survey_briefly(run: Run, function: Target, leads: Leads) -> Survey:
    """For a command whose work comes after it, so that a long suite does not use up the time."""
    found = await survey(run.share(0.4), function, find_tests(run.workspace, function), leads)
    for sentence in found.set_aside if found.unreached else ():
        run.remarks.warn(sentence)
    return found


def _check_examples(examples: tuple[Case, ...]) -> None:
    for case in examples:
        try:
            ast.parse(case.code.strip())
        except (SyntaxError, ValueError) as error:
            raise RunError(
                f"The example `{case.code[:200]}` is not valid Python: {getattr(error, 'msg', error)}.",
                "Write an expression that should be true, such as `f(2) == 4`.",
            ) from None


class _Surveyor:
    def __init__(
        self,
        run: Run,
        function: Target,
        files: SuiteFiles | None,
        leads: Leads,
        on_failure: Callable[[CaseResult], None],
    ) -> None:
        self._run, self._function, self._files, self._leads, self._on_failure = run, function, files, leads, on_failure
        self._relevance = Relevance(run.workspace, function)
        self._sought = files if files and not run.workspace.pytest_arguments else SuiteFiles()
        self._batches: list[Batch] = []
        self._failed = False
        self._import_failure: Failure | None = None
        self._second_look = SecondLook()
        self._fruitless = run.budget.share(_SHARE_OF_A_FRUITLESS_SEARCH)
        self._fruitful = run.budget.share(_SHARE_ONCE_A_CASE_FAILS)

    async def run_cases(self) -> None:
        workspace, leads, progress = self._run.workspace, self._leads, self._run.remarks.progress
        doctests = self._doctests() if self._files and not workspace.pytest_arguments else []
        known = [case for case in leads.known if case.is_a_test]
        if {case.id.rpartition("::")[2] for case in known} & {case.id for case in doctests}:
            doctests = []  # pytest runs them, with the project's flags and fixtures.
        cases = tuple(dict.fromkeys([*leads.examples, *doctests]))
        if known:
            progress(f"Running {counted(len(known), 'test')}")
            await self._execute((*cases, *known), None)
            if self._failed:
                return
            cases = ()
        files = self._sought
        if not (workspace.pytest_arguments or files.has_tests):
            if cases:
                progress(f"Running {counted(len(cases), 'example')}")
                await self._execute(cases, None)
            return
        progress(f"Looking for tests that reach {self._function.qualname}")
        if is_large(files):
            await self._run_last_failures()
            await self._run_large_suite(cases)
        elif not files.only:
            await self._execute(cases, Search(files, (), self._done()))
        elif files.likely:
            await self._execute(cases, Search(files, tuple(map(str, files.likely)), self._done()))

    async def _run_last_failures(self) -> None:
        """One that passes here may still fail in the suite's own order, so only failures count."""
        root = self._run.workspace.project.root
        paths = {name: root / name.partition("::")[0] for name in last_failures(root) if "::" in name}
        cases = [Case("pytest", name, location=Location(path, 1)) for name, path in paths.items()]
        if cases := [case for case in cases if file_of(case) in self._sought.every][:_MAX_RUN_AHEAD]:
            await self._execute(tuple(cases), None)
            batch = self._batches.pop()
            if self._failed:
                batch.revise(result for result in batch.results if result.failure)
                self._batches.append(batch)

    async def _run_large_suite(self, cases: tuple[Case, ...]) -> None:
        """The likeliest files have a process of their own, so that a failure there waits for no other collection."""
        workspace, files = self._run.workspace, self._sought
        known, every = ReachMap(workspace, self._function, files), frozenset(files.every)
        first = [*(files.naming or files.likely), *sorted(known.reaching)]
        apart = dict(known.apart)

        async def run(order: Iterable[Path], cases: tuple[Case, ...] = ()) -> None:
            earlier = [result.case for batch in self._batches for result in batch.results]
            likely = tuple(dict.fromkeys(path for path in order if path in every))
            search = Search(replace(files, likely=likely), (), self._done(), skipping=every.difference(likely))
            await self._execute(cases, search)
            known.learn(self._batches[-1], False, set(map(file_of, earlier)))

        await run((path for path in first if path not in apart), cases)
        # With a failure in hand, the least likely go first: what passes before the function has run is apart.
        unlikely = sorted(every.difference(files.likely))
        order = [*unlikely, *files.likely] if self._failed else [*files.likely, *unlikely]
        settled = {*apart, *first}
        if rest := [path for path in order if path not in settled]:
            await run(rest)
        if apart and not any(result.reached for batch in self._batches for result in batch.results):
            await run(apart)
        elif apart:
            left_out = counted(sum(apart.values()), "test")
            self._run.remarks.checked(
                f"Left out {left_out} that passed before without reaching {self._function.qualname}"
            )

    def _doctests(self) -> list[Case]:
        """Of the whole module, the function's own first."""
        function = self._function
        cases = find_doctests(function.source, self._run.workspace.project_of(function.path))
        return sorted(cases, key=lambda case: not (case.location and function.holds(function.path, case.location.line)))

    def _done(self) -> frozenset[str]:
        return frozenset(result.case.id for batch in self._batches for result in batch.results)

    async def _execute(self, cases: tuple[Case, ...], search: Search | None) -> None:
        job = Job(cases, traced=(self._function,), record="failures", search=search)
        batch = await self._run.workspace.execute(
            job, lambda: self._fruitful if self._failed else self._fruitless, self._heard
        )
        self._batches.append(batch)

    def _heard(self, result: CaseResult) -> None:
        if result.status == "failed" and not self._failed and not self._relevance.unrelated_reason(result, []):
            self._failed = True
            if result.failure and not result.is_slow_to_fail and (not result.trace or result.trace.omitted):
                self._run.remarks.failed(result.failure.place, first_word_of(result.case, result.failure))
            if result.trace:
                self._on_failure(result)

    async def look_again(self) -> None:
        results = [result for batch in self._batches for result in batch.results]
        failed = [result for result in results if result.failure and result.case.is_a_test and not result.reached]
        if failed and not self._failed and not self._fruitless.spent:
            self._run.remarks.progress("Running the tests that failed again")
            run = replace(self._run, budget=self._fruitless)
            self._second_look = await second_look(run, self._function, failed, self._sought)

    async def try_the_import(self) -> None:
        is_reached = any(result.reached for batch in self._batches for result in batch.results)
        is_asked = self._leads.examples or self._run.workspace.pytest_arguments
        if is_reached or is_asked:
            return
        batch = await run_import(self._run, self._function)
        for result in batch.results:
            self._import_failure = result.failure
            if may_have_crashed(self._function, result):
                self._batches.insert(0, batch)

    def conclude(self) -> Survey:
        run, name = self._run, self._function.qualname
        obstacles = Obstacles(run.workspace, self._function, self._batches, self._sought)
        every = self._results(obstacles)
        results = [result for result in every if result.status != "skipped"]
        reasons = {one.case: self._relevance.unrelated_reason(one, results) for one in results if one.failure}
        chosen = [result for result in results if result.reached and not reasons.get(result.case)]
        echoes = self._echoes_of_the_import(results)
        reasons = {case: reason for case, reason in reasons.items() if case not in echoes}
        problems = obstacles.problems(results, {result.case for result in chosen} | echoes)
        if problems and (not chosen or obstacles.examples_are_broken(results)):
            raise problems[0]
        if not any(result.failure for result in chosen) and (
            problem := obstacles.own_tests_that_did_not_run(problems, bool(self._leads.examples))
        ):
            raise problem
        cut_short = obstacles.cut_short()
        for other in [*problems[:3], *filter(None, [cut_short])]:
            run.remarks.warn(str(other))
        baseline = Baseline(
            others={result.case: result for result in every},
            files=self._files,
            unimportable=frozenset(name for batch in self._batches for name in batch.import_failures),
        ).including(self._affordable(chosen))
        if chosen:
            verdict = f"{len(baseline.failing)} failed" if baseline.failing else "all passed"
            run.remarks.checked(f"{counted(len(chosen), 'case')} reached {name}; {verdict}")
        return Survey(
            baseline,
            None if chosen else obstacles.never_reached(results, self._import_failure),
            None
            if baseline.failing
            else Doubts(run, self._function, obstacles).first(self._batches, every, self._second_look),
            _sentences(reasons),
            {case: mark for batch in self._batches for case, mark in batch.fingerprints.items()},
        )

    def _echoes_of_the_import(self, results: list[CaseResult]) -> set[Case]:
        """Test files that fail only because the function crashes its module's import."""
        crash = self._import_failure
        if not (crash and any(result.reached and result.failure is crash for result in results)):
            return set()
        return {result.case for result in results if result.failure and result.failure.message == crash.message}

    def _results(self, obstacles: Obstacles) -> list[CaseResult]:
        again = {result.case: result for result in self._second_look.results}
        results = [again.get(result.case, result) for batch in self._batches for result in batch.results]
        import_trace = next((batch.import_trace for batch in self._batches if batch.import_trace), None)
        if not import_trace or any(result.reached and result.failure for result in results):
            return results
        # It ran as a module was imported, as a decorator does. Any test may depend on that, and so may an import.
        unimportable = {name for batch in self._batches for name in batch.import_failures}
        is_called = any(result.reached for result in results)
        return [
            replace(result, reached=True, trace=import_trace)
            if not result.reached
            and (not is_called or obstacles.is_likely(result.case) or result.case.id in unimportable)
            else result
            for result in results
        ]

    def _affordable(self, chosen: list[CaseResult]) -> list[CaseResult]:
        """Every candidate runs on all the chosen cases. Slow ones wait, with the rest of the suite, for the best."""
        seconds = self._run.workspace.settings.budget * _SHARE_OF_THE_CHOSEN
        dropped: set[Case] = set()
        passing = sorted((result for result in chosen if not result.failure), key=lambda result: result.seconds)
        for result in passing:
            seconds -= result.seconds
            if seconds < 0 and len(dropped) + 1 < len(chosen):
                dropped.add(result.case)
        return [result for result in chosen if result.case not in dropped]


def _sentences(reasons: Mapping[Case, str | None]) -> tuple[str, ...]:
    groups: dict[str, list[Case]] = {}
    for case, reason in reasons.items():
        if reason:
            groups.setdefault(reason, []).append(case)
    return tuple(
        f"Set aside {counted(len(cases), 'unrelated failure')}, as {reason}: {tests_named(cases)}."
        for reason, cases in groups.items()
    )
