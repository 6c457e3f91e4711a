"""Finds the cases that reach the function, and runs them on the unchanged code."""

import ast
import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from assertdebug.engine.obstacles import Obstacles
from assertdebug.engine.relevance import unrelated_reason
from assertdebug.engine.session import Session
from assertdebug.present.wording import counted, listed, tests_named
from assertdebug.source.discovery import SuiteFiles, find_doctests, find_suite_files
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.errors import RunError
from assertdebug.workspace.job import Batch, Job, Search

_LARGE_SUITE_FILES = 150
_SHARE_OF_A_FRUITLESS_SEARCH = 0.8
_SHARE_ONCE_A_CASE_FAILS = 0.35
_SHARE_OF_ONE_VERIFICATION = 0.15
_SHARE_OF_A_BRIEF_SURVEY = 0.4


async def survey(
    session: Session, on_failure: Callable[[CaseResult], Awaitable[None]] | None = None, hints: tuple[str, ...] = ()
) -> RunError | None:
    """Fills `session.results`. `on_failure` hears of the first failure while the rest still run.

    With `hints`, it is after passing tests: those so named go first, and a failure does not shorten the search.
    Where no case reached the function, returns why. Raises where cases exist and could not be run.
    """
    _check_examples(session.request.examples)
    run = _Survey(session, on_failure, hints)
    try:
        await run.run()
        await asyncio.gather(*run.announcements)
    finally:
        for task in run.announcements:
            task.cancel()
        await asyncio.gather(*run.announcements, return_exceptions=True)
    return run.conclude()


async def survey_briefly(session: Session) -> RunError | None:
    """For a command whose work comes after it, so that a long suite does not use up the time."""
    whole, session.budget = session.budget, session.budget.share(_SHARE_OF_A_BRIEF_SURVEY)
    try:
        return await survey(session)
    finally:
        session.budget = whole


def _check_examples(examples: tuple[Case, ...]) -> None:
    for case in examples:
        try:
            ast.parse(case.code.strip())
        except (SyntaxError, ValueError) as error:
            raise RunError(
                f"The example `{case.code[:200]}` is not valid Python: {getattr(error, 'msg', error)}.",
                "Write an expression that should be true, such as `f(2) == 4`.",
            ) from None


class _Survey:
    def __init__(
        self, session: Session, on_failure: Callable[[CaseResult], Awaitable[None]] | None, hints: tuple[str, ...]
    ) -> None:
        self.announcements: list[asyncio.Future[None]] = []
        self._session, self._on_failure = session, on_failure
        self._hints = hints or tuple(case.id for case in session.request.focus)
        self._batches: list[Batch] = []
        self._files = SuiteFiles()
        self._failed = False
        self._fruitless = session.budget.share(_SHARE_OF_A_FRUITLESS_SEARCH)
        self._fruitful = self._fruitless if hints else session.budget.share(_SHARE_ONCE_A_CASE_FAILS)

    async def run(self) -> None:
        session, request = self._session, self._session.request
        doctests = find_doctests(session.target, session.project) if request.discover and not request.tests else []
        known = [case for case in request.known_cases if case.kind in ("pytest", "unittest")]
        if {case.id.rpartition("::")[2] for case in known} & {case.id for case in doctests}:
            doctests = []  # pytest runs them, with the project's flags and fixtures.
        cases = tuple(dict.fromkeys([*request.examples, *doctests]))
        if known:
            session.progress(f"Running {counted(len(known), 'test')}")
            await self._execute((*cases, *known), None)
            if self._failed:
                return
            cases = ()
        if request.discover and not request.tests:
            self._files = find_suite_files(session.target, session.project, request.buffers)
        started_in = (case.location.path for case in request.focus if case.location)
        files = replace(self._files, likely=tuple(dict.fromkeys([*started_in, *self._files.likely])))
        if not (request.tests or files.every or files.configured):
            if cases:
                session.progress(f"Running {counted(len(cases), 'example')}")
                await self._execute(cases, None)
            return
        session.progress(f"Looking for tests that reach {session.target.qualname}")
        if files.likely and (files.only or len(files.every) > _LARGE_SUITE_FILES):
            await self._execute(cases, Search(files, tuple(map(str, files.likely)), self._done(), self._hints))
            cases = ()
        if not files.only:
            await self._execute(cases, Search(files, (), self._done(), self._hints))

    def _done(self) -> frozenset[str]:
        return frozenset(result.case.id for batch in self._batches for result in batch.results)

    async def _execute(self, cases: tuple[Case, ...], search: Search | None) -> None:
        session = self._session
        job = Job(cases, traced=(session.target,), record="failures", search=search)
        batch = await session.runner.execute(
            job, lambda: self._fruitful if self._failed else self._fruitless, self._heard
        )
        session.fingerprints.update(batch.fingerprints)
        self._batches.append(batch)

    def _heard(self, result: CaseResult) -> None:
        focus = self._session.request.focus
        if focus and result.case.kind == "doctest":
            return  # They run before any test, and the user has picked one.
        if result.status == "failed" and not self._failed and not unrelated_reason(self._session, result, []):
            self._failed = True
            if self._on_failure and result.trace:
                self.announcements.append(asyncio.ensure_future(self._on_failure(result)))

    def conclude(self) -> RunError | None:
        session, obstacles = self._session, Obstacles(self._session, self._batches, self._files)
        results = [result for result in self._results(obstacles) if result.status != "skipped"]
        reasons = {result.case: unrelated_reason(session, result, results) for result in results if result.failure}
        chosen = [result for result in results if result.reached and not reasons.get(result.case)]
        chosen.sort(key=lambda result: result.case not in session.request.focus)
        problems = obstacles.problems(results, {result.case for result in chosen})
        if problems and (not chosen or obstacles.examples_are_broken(results)):
            raise problems[0]
        if not any(result.failure for result in chosen) and (problem := obstacles.own_tests_that_did_not_run(problems)):
            raise problem
        for other in problems[:3]:
            session.warn(str(other))
        # They matter to a run that is after failures, and to any run that they leave with no case.
        for reason in dict.fromkeys(filter(None, reasons.values())) if self._on_failure or not chosen else ():
            cases = [case for case, its_reason in reasons.items() if its_reason == reason]
            session.warn(f"Set aside {counted(len(cases), 'unrelated failure')}, as {reason}: {tests_named(cases)}.")
        if obstacles.was_cut_short() and not (last := self._batches[-1]).problems:
            ran = sum(len(batch.results) for batch in self._batches)
            total = ran - len(last.results) + len(last.collected) if last.collected else "the"
            session.warn(f"Only {ran} of {total} tests ran. Raise the budget, or name tests with --test.")
        affordable = self._affordable(chosen)
        session.add_results(affordable)
        session.has_every_case = len(affordable) == len(chosen) and not obstacles.was_cut_short()
        if not chosen:
            return obstacles.never_reached(results)
        verdict = f"{len(session.failing)} failed" if session.failing else "all passed"
        session.note_checked(f"{counted(len(session.results), 'case')} reached {session.target.qualname}; {verdict}")
        return None

    def _results(self, obstacles: Obstacles) -> list[CaseResult]:
        results = [result for batch in self._batches for result in batch.results]
        import_trace = next((batch.import_trace for batch in self._batches if batch.import_trace), None)
        if import_trace and not any(result.reached and result.failure for result in results):
            # It ran as its module was imported, as a decorator does. Any test of that module may depend on that.
            direct = any(result.reached for result in results)
            return [
                result
                if result.reached or (direct and not obstacles.is_likely(result.case))
                else replace(result, reached=True, trace=import_trace)
                for result in results
            ]
        return results

    def _affordable(self, chosen: list[CaseResult]) -> list[CaseResult]:
        """Every fix is verified against all the chosen cases, so they must fit in a part of the budget."""
        seconds = self._session.request.settings.budget * _SHARE_OF_ONE_VERIFICATION
        dropped = set()
        for result in sorted((result for result in chosen if not result.failure), key=lambda result: result.seconds):
            seconds -= result.seconds
            if seconds < 0:
                dropped.add(result.case)
        if dropped:
            names = listed([result.case.id for result in chosen if result.case in dropped])
            self._session.warn(
                f"Fixes are not checked against {counted(len(dropped), 'slow test')}: {names}. "
                "Raise the budget to include them."
            )
        return [result for result in chosen if result.case not in dropped]
