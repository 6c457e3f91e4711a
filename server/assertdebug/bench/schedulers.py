"""Runs tasks on this machine's cores, or on a Dask cluster. Each yields results as they come."""

import queue
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial

from assertdebug.bench.experiment import Setup
from assertdebug.bench.isolation import CallLost, Isolated
from assertdebug.bench.results import Result
from assertdebug.bench.task_run import crashed_trial, described, run_trial, time_limit
from assertdebug.bench.tasks import Task
from assertdebug.values.errors import RunError

_CONNECT_SECONDS = 10


def run_locally(tasks: Sequence[Task], setup: Setup, workers: int) -> Generator[Result, None, None]:
    processes = [Isolated() for _ in range(workers)]
    idle: queue.SimpleQueue[Isolated] = queue.SimpleQueue()
    for process in processes:
        idle.put(process)

    def run(task: Task) -> Result:
        process = idle.get()
        try:
            return _supervise(process, task, setup)
        finally:
            idle.put(process)

    pool = ThreadPoolExecutor(workers)
    try:
        for future in as_completed([pool.submit(run, task) for task in tasks]):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.close()


def run_on_dask(tasks: Sequence[Task], setup: Setup, address: str) -> Generator[Result, None, None]:
    """Dask runs a lost worker's tasks again elsewhere."""
    try:
        import distributed
    except ImportError:
        raise RunError("--scheduler needs Dask.", "Install it with: pip install 'assertdebug[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"Cannot reach a Dask scheduler at {address}: {error}.", "Check that it is running.") from None
    with client:
        # A partial is opaque to Dask, which would otherwise search the task's thousands of inputs for futures.
        futures = {client.submit(partial(_run_alone, task, setup), pure=False): task for task in tasks}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield described(futures[future], Result(futures[future].id, "crashed", "Its Dask workers kept dying."))
            except distributed.CancelledError:
                raise RunError(f"Lost the Dask scheduler at {address}.", "Run again to resume from --output.") from None


def _run_alone(task: Task, setup: Setup) -> Result:
    with closing(Isolated()) as process:
        return _supervise(process, task, setup)


def _supervise(process: Isolated, task: Task, setup: Setup) -> Result:
    limit = time_limit(setup)
    try:
        return process.call(partial(run_trial, task, setup), limit)
    except CallLost as lost:
        note = str(lost)
    try:
        return process.call(partial(crashed_trial, task, setup, note), limit)
    except CallLost:
        return described(task, Result(task.id, "crashed", note))
