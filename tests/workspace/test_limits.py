"""A slow import or a busy machine changes no verdict."""

import os

import pytest

from assertdebug.values.cases import Input
from assertdebug.workspace.direct_calls import call
from tests.workspace.driving import open_workspace, run_examples, worker_for

SLOW = """
    import time
    time.sleep(0.8)
    until = time.process_time() + 0.2
    while time.process_time() < until: pass
    DONE = True
"""
LAZY = "def f():\n    import slow\n    return slow.DONE\n"


async def test_imports_do_not_count_against_a_case(project, platform):
    files = {"m.py": "import time; time.sleep(2.5)\n" + LAZY, "slow.py": SLOW, "later.py": SLOW}
    workspace = open_workspace(project, files, case_timeout=0.1)
    lazy, endless = (await run_examples(workspace, "f()", "import later\nwhile True: pass")).results
    assert lazy.status == "passed"
    assert lazy.seconds < 0.8
    assert endless.failure.message.startswith("Still running after 0.1 s")


async def test_imports_do_not_count_against_a_call(project):
    files = {"m.py": "async " + LAZY, "slow.py": SLOW}
    async with worker_for(open_workspace(project, files)) as worker:
        assert [outcome.shown for outcome in await call(worker, [Input({})] * 2)] == ["True", "True"]


@pytest.mark.parametrize("body", ["while True: pass", "import time\nwhile True: time.sleep(0.1)"])
async def test_an_endless_import_is_stopped(project, platform, body):
    workspace = open_workspace(project, {"m.py": LAZY, "slow.py": body}, case_timeout=0.2, budget=1)
    [result] = (await run_examples(workspace, "f()")).results
    assert result.failure.message == "Still importing after 0.5 s, so it was stopped"


async def test_a_fork_may_import(project):
    code = "import os\nif not os.fork():\n    import late\n    os._exit(7)\nassert os.wait()[1] >> 8 == 7"
    workspace = open_workspace(project, {"m.py": "", "late.py": ""})
    assert (await run_examples(workspace, code, watched=(project.root / "late.py",))).results[0].status == "passed"


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="only Linux tells the time spent in the queue")
async def test_waiting_for_a_processor_does_not_count(project):
    crowded = """
import os, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
if not (rival := os.fork()):
    while True: pass
os.nice(15)
until = time.thread_time() + 0.06
while time.thread_time() < until: pass
os.kill(rival, 9)
"""
    [result] = (await run_examples(open_workspace(project, {"m.py": ""}, case_timeout=0.1), crowded)).results
    assert result.failure is None
