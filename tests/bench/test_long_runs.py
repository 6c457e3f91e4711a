"""Kills, crashes, hangs and clusters."""

import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from assertdebug.bench.cache import Cache
from assertdebug.bench.datasets import dataset_from
from assertdebug.bench.experiment import Experiment, Setup
from assertdebug.bench.isolation import CallLost, Isolated
from assertdebug.bench.rows import read_rows
from assertdebug.bench.schedulers import run_locally
from tests.bench import rows

SOUND = rows.DECLARATION + rows.SOUND


def gated_rows(gate):
    """Odd tasks are sound. The third cannot be scored until `gate` exists."""
    waiting = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)\n"
    programs = [rows.DECLARATION + rows.BUGGY, SOUND, waiting + rows.DECLARATION + rows.BUGGY, SOUND]
    return [rows.ldb(number, program) for number, program in enumerate(programs)]


def start(bench, tasks, *options):
    command = [sys.executable, "-m", "assertdebug", *bench.arguments(*tasks), "--strategy=none", *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def scores(bench):
    return sorted((result["task"], result["status"], result["after"]) for result in bench.results)


EXPECTED = [(f"Fence/{number}", "scored", number % 2 == 1) for number in range(4)]


def test_a_killed_run_resumes_with_nothing_lost_or_counted_twice(bench, tmp_path):
    tasks = gated_rows(tmp_path / "gate")
    with start(bench, tasks, "--budget=120") as process:
        assert [process.stderr.readline()[:5] for _ in range(2)] == ["[1/4]", "[2/4]"]
        process.kill()
        # The pipe closes only when the task's own process has ended too.
        assert process.stderr.read() == ""
    assert len(bench.results) == 2
    (tmp_path / "gate").touch()
    assert bench.run(tasks, "--strategy=none")["tasks"] == 4
    assert scores(bench) == EXPECTED


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_scores(bench, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=str(tmp_path), **local) as cluster,
        distributed.Client(cluster) as client,
        start(bench, gated_rows(tmp_path / "gate"), f"--scheduler={cluster.scheduler_address}") as process,
    ):
        assert [process.stderr.readline()[:5] for _ in range(2)] == ["[1/4]", "[2/4]"]
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        os.kill(client.run(os.getpid)[busy[0]], 9)
        (tmp_path / "gate").touch()
        assert process.wait() == 0, process.stderr.read()
    assert scores(bench) == EXPECTED


def test_a_task_that_crashes_the_engine_keeps_its_score_and_the_run_goes_on(tmp_path):
    dataset = dataset_from(read_rows(rows.write_rows(tmp_path / "set.jsonl", rows.ldb(0, SOUND), rows.ldb(1))))
    setup = Setup(Experiment("set", ""), Cache(tmp_path), make_model=partial(os._exit, 7))
    results = list(run_locally(dataset.tasks("repair", "examples"), setup, 1))
    assert [(result.status, result.before, result.after) for result in results] == [
        ("crashed", True, True),
        ("crashed", False, False),
    ]
    assert "status 7" in results[0].note


def test_a_hang_or_an_exception_costs_only_its_own_call():
    with closing(Isolated()) as process:
        with pytest.raises(CallLost, match="stopped after"):
            process.call(partial(time.sleep, 1000), 0.2)
        with pytest.raises(CallLost, match="ValueError"):
            process.call(partial(int, "x"), 100)
        assert process.call(partial(int, "7"), 100) == 7


@pytest.mark.skipif(sys.platform == "win32", reason="named pipes")
def test_what_a_call_started_ends_with_its_process(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    code = f"import time; held = open({str(pipe)!r}, 'w'); time.sleep(30); held.write('alive'); held.flush()"
    with closing(Isolated()) as process:
        process.call(partial(os.spawnv, os.P_NOWAIT, sys.executable, [sys.executable, "-c", code]), 100)
        with pipe.open() as child:
            process.close()
            assert child.read() == ""


def test_a_task_with_a_missing_package_is_not_run_and_not_failed(bench):
    tasks = [rows.big_code_bench(0), rows.big_code_bench(1, "import no_such_package.part\n")]
    tasks.append(rows.big_code_bench(2, canonical_solution="    __import__('late_package')\n"))
    summary = bench.run(tasks, "--strategy=none")
    assert (summary["tasks"], summary["not_run"], summary["after"]["count"], summary["after"]["total"]) == (3, 2, 1, 1)
    assert bench.results[1]["note"] == "It needs no_such_package."
    assert "No module named 'late_package'" in bench.results[2]["note"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--strategy=ldb", "The strategy ldb needs a model."),
        ("--mode=generate", "Generating programs needs a model."),
        ("--python=no-such-python", "There is no Python interpreter at no-such-python."),
        ("--limit=0", "expected a whole number of 1 or more"),
    ],
)
def test_a_run_that_cannot_be_made_says_why(bench, option, message):
    finished = bench.project.cli(*bench.arguments(rows.ldb()), option)
    assert finished.returncode == 2 and message in finished.stderr and "Traceback" not in finished.stderr
