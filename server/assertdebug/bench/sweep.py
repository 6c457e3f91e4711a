"""Runs an experiment over its tasks, and takes up a run that was cut short."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from assertdebug.bench.experiment import Setup
from assertdebug.bench.results import Journal, Run
from assertdebug.bench.schedulers import run_locally, run_on_dask
from assertdebug.bench.tasks import Task
from assertdebug.bench.terminal import progress_bar
from assertdebug.workspace.system import cores


def sweep(tasks: Sequence[Task], setup: Setup, workers: int | None, scheduler: str | None, output: Path | None) -> Run:
    journal = Journal(output, setup.experiment) if output else None
    done = {result.task: result for result in journal.resume()} if journal else {}
    workers = workers or cores()
    if pending := [task for task in tasks if task.id not in done]:
        results = run_on_dask(pending, setup, scheduler) if scheduler else run_locally(pending, setup, workers)
        with closing(results), progress_bar(len(tasks), len(tasks) - len(pending)) as advance:
            for result in results:
                if journal:
                    journal.add(result)
                done[result.task] = result
                advance(result)
    return Run(setup.experiment, [done[task.id] for task in tasks])
