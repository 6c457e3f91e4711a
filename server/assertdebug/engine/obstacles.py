"""Says why cases could not run, or never reached the function, and what to do about it."""

import re
from collections.abc import Sequence

from assertdebug.engine.session import Session
from assertdebug.present.wording import counted, listed
from assertdebug.source.discovery import SuiteFiles
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.errors import RunError
from assertdebug.workspace.job import Batch


class Obstacles:
    """`batches` are the runs of one search for cases, and `files` the test files that it knew of."""

    def __init__(self, session: Session, batches: Sequence[Batch], files: SuiteFiles) -> None:
        self._session, self._batches, self._files = session, batches, files

    def was_cut_short(self) -> bool:
        return any(
            not last.finished and not 0 < len(last.collected) <= len(last.results) for last in self._batches[-1:]
        )

    def is_likely(self, case: Case) -> bool:
        return case.kind in ("example", "doctest") or bool(case.location and case.location.path in self._files.likely)

    def own_tests_that_did_not_run(self, problems: list[RunError]) -> RunError | None:
        """A report of no failure would mislead while tests that name the function cannot run."""
        session, naming = self._session, self._files.naming
        for batch in self._batches:
            for name, failure in batch.import_failures.items():
                if naming and (name == "conftest.py" or session.project.root / name in naming):
                    return _import_error(session, name, failure)
            if batch.pytest_stopped and (naming or session.request.tests):
                return batch.problems[0]
            if not batch.has_pytest and not session.request.examples and set(naming) & set(self._files.need_pytest):
                return problems[-1]
        return None

    def examples_are_broken(self, results: list[CaseResult]) -> bool:
        return any(result.case.origin == "user" and result.failure and not result.reached for result in results)

    def problems(self, results: list[CaseResult], chosen: set[Case]) -> list[RunError]:
        session = self._session
        problems = [problem for batch in self._batches for problem in batch.problems]
        problems += [problem for result in results if (problem := _problem_of(session, result))]
        for batch in self._batches:
            problems += [
                RunError(f"The teardown of a shared fixture raised {one.exception}.", "`python -m pytest` shows where.")
                for one in batch.teardown_failures.values()
            ]
            ran = {result.case.id for result in batch.results if result.case in chosen}
            failures = batch.import_failures.items()
            problems += [_import_error(session, name, failure) for name, failure in failures if name not in ran]
            if not batch.has_pytest and (self._files.need_pytest or session.request.tests):
                problems.append(
                    RunError(
                        f"The project's tests need pytest, which {session.runner.python} does not have.",
                        "Install it there with `python -m pip install pytest`, "
                        "or choose another interpreter (--python).",
                    )
                )
        return list({str(problem): problem for problem in problems}.values())

    def never_reached(self, results: list[CaseResult]) -> RunError:
        session, name = self._session, self._session.target.qualname
        next_step = f"Give an example that should be true, such as `{name}(...) == ...` (--example), or write a test."
        if self.was_cut_short():
            return RunError(
                f"The time was up before any test reached {name}.", "Raise the budget, or name a test (--test)."
            )
        if not results:
            return RunError(f"Found no test, doctest or example that runs {name}.", next_step)
        if any(result.reached for result in results):
            return RunError(
                f"Every case that reached {name} fails for an unrelated reason.", "Mend those first: see the warnings."
            )
        if not any(str(session.target.path) in batch.loaded for batch in self._batches):
            next_step = f"They never imported {session.target.path}: they may use an installed copy. {next_step}"
        cause = f"{counted(len(results), 'case')} ran, and none reached {name}."
        for result in results:
            if result.failure and self.is_likely(result.case):
                is_slow = result.failure.kind == "timeout"
                return RunError(
                    f"{cause} {listed([result.case.id])} failed without calling it: "
                    f"{result.failure.message.rstrip('.')}.",
                    "Raise the setting case-timeout." if is_slow else f"Mend that first. {next_step}",
                )
        return RunError(cause, next_step)


def _problem_of(session: Session, result: CaseResult) -> RunError | None:
    """An example or a doctest imports the module itself, so a failing import shows as its failure."""
    failure = result.failure
    if not failure or result.reached or result.case.kind not in ("example", "doctest"):
        return None
    if not any(frame.path.name.startswith("<") for frame in failure.frames) and (
        failure.frames or "Import" in failure.exception or "Module" in failure.exception
    ):
        return _import_error(session, session.project.module, failure)
    if result.case.origin != "user":
        return None
    return RunError(
        f"The example `{result.case.code[:200]}` failed before it reached {session.target.qualname}: "
        f"{failure.message}.",
        "Correct it. It is evaluated in the function's module, and must call the function.",
    )


def _import_error(session: Session, name: str, failure: Failure) -> RunError:
    place = f" at {failure.frames[-1].path.name}, line {failure.frames[-1].line}" if failure.frames else ""
    missing = re.search(r"No module named '([^'.]+)", failure.message)
    next_step = "Correct that, and run again."
    if missing:
        next_step = f"Install {missing[1]} for {session.runner.python}, or choose another interpreter (--python)."
    elif failure.kind in ("input", "exit", "timeout"):
        next_step = 'Put the code that runs the script under `if __name__ == "__main__":`.'
    return RunError(f"Importing {name} failed{place}: {failure.message.rstrip('.')}.", next_step)
