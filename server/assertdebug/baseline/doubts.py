"""Where no chosen case fails, looks again at whatever else went wrong, before that is called an all-clear."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.baseline.obstacles import Obstacles
from assertdebug.present.wording import listed
from assertdebug.run import Run
from assertdebug.source.discovery import may_import
from assertdebug.source.targets import find_target, outermost
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.workspace.job import Batch, Job, Search


@dataclass(frozen=True)
class SecondLook:
    """`results` replace those of the first run. `imports_call_it` is said of the files of the tests that still fail."""

    results: Sequence[CaseResult] = ()
    imports_call_it: bool = False


async def second_look(run: Run, function: Target, failed: Sequence[CaseResult], files: SuiteFiles) -> SecondLook:
    """`failed` are tests that failed without reaching the function.

    Alone, one cannot get the function's result from a cache. With more time, a slow one may end. And in the suite's own
    order, one has the tests that it needs before it.
    """
    workspace = run.workspace.with_ample_time()
    job = Job(tuple(result.case for result in failed), (function,), "failures")
    alone = await workspace.execute(job, run.budget)
    stopped = {result.case for result in failed if result.is_stopped}
    results = {one.case: one for one in alone.results if one.reached or not one.failure or one.case in stopped}
    if files.likely and any(result.case not in results for result in failed):
        search = Search(replace(files, likely=()), tuple(map(str, files.every)) if files.only else ())
        in_order = await workspace.execute(replace(job, cases=(), search=search), run.budget)
        results |= {one.case: one for one in in_order.results if one.case in job.cases and one.status == "passed"}
    return SecondLook(tuple(results.values()), alone.outside_cases.reached)


@dataclass(frozen=True)
class Doubts:
    run: Run
    function: Target
    obstacles: Obstacles

    def first(self, batches: Sequence[Batch], results: Sequence[CaseResult], look: SecondLook) -> RunError | None:
        """Why it cannot be said that nothing fails. None of `results` is a failure of the function for certain."""
        is_reached = any(result.reached and result.status != "skipped" for result in results)
        doubts = [
            *(doubt for batch in batches for doubt in self._of_batch(batch, is_reached)),
            *(self._of_failure(result, look) for result in results if result.failure),
            *(self._of_skip(result) for result in results if result.status == "skipped" and not is_reached),
            self.obstacles.cut_short(),
        ]
        return next(filter(None, doubts), None)

    def _of_batch(self, batch: Batch, is_reached: bool) -> list[RunError]:
        root = self.run.workspace.project.root
        teardowns = batch.teardown_failures.items() if is_reached else ()
        return [
            *batch.problems,
            *(self.obstacles.teardown_error(test, failure) for test, failure in teardowns),
            *(
                self.obstacles.import_error(file, failure)
                for file, failure in batch.import_failures.items()
                if file == "conftest.py" or may_import(root / file, self.function.path, root)
            ),
        ]

    def _of_failure(self, result: CaseResult, look: SecondLook) -> RunError | None:
        assert result.failure
        name = self.function.qualname
        if result.reached:
            how = "for a reason of its own"
        elif result.is_slow_to_fail or self._names_the_function(result.case):
            how = f"before it called {name}"
        elif result.has_children:
            how = f"with a child process, which may call {name}"
        elif look.imports_call_it and result.case.is_a_test:
            how = f"after an import that calls {name}"
        else:
            return None
        is_slow = result.failure.kind == "timeout"
        return RunError(
            f"{listed([result.case.id])} failed {how}: {result.failure.message.rstrip('.')}.",
            "Raise the setting case-timeout." if is_slow else "Look at that first, or name other tests with --test.",
        )

    def _of_skip(self, result: CaseResult) -> RunError | None:
        if not self._names_the_function(result.case):
            return None
        cause = f"{listed([result.case.id])} is skipped or expected to fail, and no other case reaches it."
        return RunError(cause, "Let that test run, or give an example (--example).")

    def _names_the_function(self, case: Case) -> bool:
        text = case.code
        if case.is_a_test and case.location:
            with contextlib.suppress(RunError):
                text = find_target(self.run.workspace.source_of(case.location.path), case.location.line).text
        return bool(re.search(rf"\b{re.escape(outermost(self.function).name)}\b", text))
