"""No process and no file is left behind."""

import asyncio
import subprocess
import sys
import time

import psutil
import pytest

from assertdebug.api import debug

SPAWNS = """
import os, subprocess, sys, time
def f(hang):
    sleeper = [sys.executable, "-c", "import time; time.sleep(300)"]
    children = [subprocess.Popen(sleeper), subprocess.Popen(sleeper, start_new_session=sys.platform == "linux")]
    with open("pids.part", "w") as file:
        print(os.getpid(), *(child.pid for child in children), file=file)
    os.replace("pids.part", "pids")
    time.sleep(300 * hang)
    return True
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_all_gone(project):
    eventually(lambda: all(is_gone(int(pid)) for pid in project.read("pids").split()))


def test_after_a_run(project):
    assert project.write({"m.py": SPAWNS}).trace("m.py::f", "f(False)").outcome == "no_failure"
    assert_all_gone(project)


async def test_after_cancel(project, tmp_path, monkeypatch):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    run = asyncio.ensure_future(debug(project.write({"m.py": SPAWNS}).request("m.py::f", "f(True)")))
    await asyncio.to_thread(eventually, (project.root / "pids").exists)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert_all_gone(project)
    assert list(scratch.iterdir()) == []


def test_after_the_engine_is_killed(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    project.write({"m.py": SPAWNS})
    command = [sys.executable, "-m", "assertdebug", "debug", "m.py::f", "--example", "f(True)", "--budget", "600"]
    with subprocess.Popen(command, cwd=project.root) as engine:
        eventually((project.root / "pids").exists)
        engine.kill()
    assert_all_gone(project)
