"""The guard covers Windows' own calls, and a job object stands behind it."""

import os
import socket
import sys

import pytest

from tests.core.test_guard import run_guarded

pytestmark = pytest.mark.skipif(os.name != "nt", reason="scripts/test-wine runs these")


def test_its_own_calls_are_refused(project):
    project.write({"keep.txt": "precious", "m.py": "def f():\n    return 1\n"})
    before = project.files()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = listener.getsockname()
        in_a_loop = "import asyncio\nasync def go(loop): await loop.{}\nloop = asyncio.new_event_loop()\n"
        in_a_loop += "loop.run_until_complete(go(loop))"
        actions = [
            in_a_loop.format(f"create_connection(asyncio.Protocol, *{address})"),
            in_a_loop.format(f"create_datagram_endpoint(asyncio.Protocol, remote_addr={address})"),
            "import shutil; shutil.copy2('m.py', 'keep.txt')",
            "import _winapi; _winapi.CreateFile('keep.txt', _winapi.GENERIC_WRITE, 0, 0, 2, 0, 0)",
            "import _winapi, os; _winapi.CreateJunction(os.getcwd(), 'link')",
            "import os; os.close(os.open('keep.txt', os.O_RDONLY | os.O_TEMPORARY))",
            r"import winreg; winreg.CreateKey(winreg.HKEY_CURRENT_USER, r'Software\assertdebug-test')",
        ]
        results = run_guarded(project, *actions)
        assert [(one.case.code, one.status, bool(one.refusals)) for one in results] == [
            (action, "failed", True) for action in actions
        ]
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert project.files() == before


def test_asyncio_may_connect_to_an_allowed_address(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        code = f"import asyncio; asyncio.run(asyncio.open_connection(*{address}))"
        [result] = run_guarded(project, code, allow_connect=(address,))
    assert (result.failure, result.refusals) == (None, ())


def test_ordinary_calls_are_left_alone(project):
    results = run_guarded(
        project,
        "import platform; platform.uname()",
        "import multiprocessing; one, other = multiprocessing.Pipe(); one.send(1); assert other.recv() == 1",
        "import tempfile; tempfile.TemporaryFile().close()",
        "import shutil, tempfile; shutil.copyfile(__import__('sys').executable, tempfile.mktemp())",
    )
    assert [(result.failure, result.refusals) for result in results] == [(None, ())] * 4


def test_the_probe_is_in_a_job_that_has_the_limits(project):
    code = """
import ctypes
from assertdebug_probe.host import windows_job as job
limits = job._Limits()
assert job._kernel().QueryInformationJobObject(job._job(), 9, ctypes.byref(limits), ctypes.sizeof(limits), None)
is_inside = ctypes.c_int()
job._kernel().IsProcessInJob(job._THIS_PROCESS, job._job(), ctypes.byref(is_inside))
assert is_inside.value
assert ctypes.sizeof(limits) == 144 and job.resident_bytes() > 1 << 20
"""
    [result] = run_guarded(project, code, python=sys.executable)
    assert result.failure is None
