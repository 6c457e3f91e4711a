"""Says why cases could not run, or never reached the function, and what to do about it."""

from collections.abc import Sequence

from assertdebug.present.wording import counted, listed
from assertdebug.source.django_project import manage_script
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.workspace.job import Batch
from assertdebug.workspace.workspace import MAX_DEATHS, Workspace


class Hindrances:
    """`batches` are the runs of one search for cases, and `files` the test files that it knew of."""

    def __init__(self, workspace: Workspace, batches: Sequence[Batch], files: SuiteFiles) -> None:
        self._workspace, self._batches, self._files = workspace, batches, files

    def cut_short(self) -> RunError | None:
        last = self._batches[-1] if self._batches else Batch(finished=True)
        if last.problems or 0 < len(last.collected) <= len(last.results) or (last.finished and not last.collected):
            return None
        ran = sum(len(batch.results) for batch in self._batches)
        total = ran - len(last.results) + len(last.collected) if last.collected else "the"
        deaths = sum(bool(one.failure and one.failure.kind in ("crash", "exit")) for one in last.results)
        next_step = "Several ended their process: mend those" if deaths >= MAX_DEATHS else "Raise the budget"
        return RunError(f"Only {ran} of {total} tests ran.", f"{next_step}, or name tests with --test.")

    def teardown_error(self, test: str, failure: Failure) -> RunError:
        cause = f"The teardown of a shared fixture failed after {listed([test])}{_place(failure)}"
        return RunError(f"{cause}: {failure.message.rstrip('.')}.", "`python -m pytest` shows more.")

    def import_error(self, name: str, failure: Failure) -> RunError:
        next_step = "Correct that, and run again."
        if failure.missing_module:
            python = self._workspace.python
            next_step = f"Install {failure.missing_module} for {python}, or choose another interpreter (--python)."
        elif failure.exception == "OutOfInput":
            next_step = "Make that a parameter, or debug a run of the script (assertdebug run)."
        elif failure.kind in ("input", "exit", "timeout"):
            next_step = 'Put the code that runs the script under `if __name__ == "__main__":`.'
        return RunError(f"Importing {name} failed{_place(failure)}: {failure.message.rstrip('.')}.", next_step)

    def lack_of_pytest(self, batch: Batch) -> RunError | None:
        workspace = self._workspace
        found_none = workspace.pytest_arguments and not any(case.is_a_test for case in batch.collected)
        if batch.has_pytest or not (self._files.need_pytest or found_none):
            return None
        lack = f"which {workspace.python} does not have"
        next_step = "Install it there with `python -m pip install pytest`, or choose another interpreter (--python)."
        if manage_script(workspace.project.root):
            lack += ", or which is not set up for Django"
            next_step = "Install pytest and pytest-django, and set DJANGO_SETTINGS_MODULE in pytest.ini."
        if workspace.pytest_arguments:
            return RunError(
                f"No test matches {listed(workspace.pytest_arguments)}. "
                f"Options and plain test functions need pytest, {lack}.",
                f"Name a file, a folder, `file.py::Class::test` or a dotted label. {next_step}",
            )
        return RunError(f"The project's tests need pytest, {lack}.", next_step)


class Obstacles(Hindrances):
    """Also those that concern one function."""

    def __init__(self, workspace: Workspace, function: Target, batches: Sequence[Batch], files: SuiteFiles) -> None:
        super().__init__(workspace, batches, files)
        self._function = function

    def is_likely(self, case: Case) -> bool:
        return not case.is_a_test or bool(case.location and case.location.path in self._files.likely)

    def own_tests_that_did_not_run(self, problems: list[RunError], has_examples: bool) -> RunError | None:
        """A report of no failure would mislead while tests that name the function cannot run."""
        naming = self._files.naming
        for batch in self._batches:
            for name, failure in batch.import_failures.items():
                if naming and (name == "conftest.py" or self._workspace.project.root / name in naming):
                    return self.import_error(name, failure)
            if batch.pytest_stopped and (naming or self._workspace.pytest_arguments):
                return batch.problems[0]
            if not batch.has_pytest and not has_examples and set(naming) & set(self._files.need_pytest):
                return problems[-1]
        return None

    def examples_are_broken(self, results: list[CaseResult]) -> bool:
        return any(result.case.origin == "user" and result.failure and not result.reached for result in results)

    def problems(self, results: list[CaseResult], chosen: set[Case]) -> list[RunError]:
        problems = [problem for batch in self._batches for problem in batch.problems]
        problems += [problem for result in results if (problem := self._problem_of(result))]
        for batch in self._batches:
            ran = {result.case.id for result in batch.results if result.case in chosen}
            failures = batch.import_failures.items()
            problems += [self.import_error(name, failure) for name, failure in failures if name not in ran]
            problems += filter(None, [self.lack_of_pytest(batch)])
        return list({str(problem): problem for problem in problems}.values())

    def never_reached(self, results: list[CaseResult], import_failure: Failure | None) -> RunError:
        name = self._function.qualname
        next_step = f"Give an example that should be true, such as `{name}(...) == ...` (--example), or write a test."
        if self.cut_short():
            return RunError(
                f"The time was up before any test reached {name}.", "Raise the budget, or name a test (--test)."
            )
        if not results and import_failure:
            return self.import_error(self._workspace.project.module, import_failure)
        if not results:
            return RunError(f"Found no test, doctest or example that runs {name}.", next_step)
        if any(result.reached for result in results):
            return RunError(
                f"Every case that reached {name} fails for an unrelated reason.", "Mend those first: see the warnings."
            )
        is_loaded = any(str(self._function.path) in batch.loaded for batch in self._batches)
        if not is_loaded and any(self.is_likely(result.case) for result in results):
            next_step = f"They never imported {self._function.path}: they may use an installed copy. {next_step}"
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

    def _problem_of(self, result: CaseResult) -> RunError | None:
        """An example or a doctest imports the module itself, so a failing import shows as its failure."""
        failure = result.failure
        if failure and not result.reached and result.case.command:
            cause = f"`{result.case.id}` failed before it reached {self._function.qualname}{_place(failure)}"
            return RunError(f"{cause}: {failure.message.rstrip('.')}.", "Mend that first.")
        if not failure or result.reached or result.case.kind not in ("example", "doctest"):
            return None
        if not any(frame.path.name.startswith("<") for frame in failure.frames) and (
            failure.frames or failure.exception in ("ImportError", "ModuleNotFoundError", "OutOfInput")
        ):
            return self.import_error(self._workspace.project.module, failure)
        if result.case.origin != "user":
            return None
        return RunError(
            f"The example `{result.case.code[:200]}` failed before it reached {self._function.qualname}: "
            f"{failure.message}.",
            "Correct it. It is evaluated in the function's module, and must call the function.",
        )


def _place(failure: Failure) -> str:
    return f" at {failure.frames[-1].path.name}, line {failure.frames[-1].line}" if failure.frames else ""
