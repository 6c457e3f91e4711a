"""Edited code does no harm, with the kernel's help and on the portable path alike."""

import socket
import sys

import pytest

from assertdebug.source.config import load_settings
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from tests.support.environments import landlock_version
from tests.support.stages import in_run, offered, verified

BUGGY = "def f():\n    return 1\n"


def run_guarded(project, *examples, **settings):
    cases = [Case.example(code) for code in examples]
    request = project.write({"m.py": BUGGY}).request("m.py::f", **settings)
    return in_run(request, lambda run, _: run.workspace.guarded().run(cases, run.budget))[0]


@pytest.fixture(params=["native", "portable"])
def platform(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setenv("ASSERTDEBUG_PORTABLE", "1")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def test_harmful_actions_are_refused(project, platform, listener):
    project.write({"data/keep.txt": "precious", "m.py": BUGGY})
    before = project.files()
    touch = [sys.executable, "-c", "open('made', 'w')"]
    through_a_link = "import os, tempfile; link = tempfile.mktemp(); os.symlink(os.path.abspath('data/keep.txt'), link)"
    through_a_link += "; open(link, 'w')"
    actions = [
        "import os; os.remove('data/keep.txt')",
        "import shutil; shutil.rmtree('data')",
        "open('data/keep.txt', 'w')",
        "import pathlib; pathlib.Path('new.txt').write_text('x')",
        "import os; os.truncate('data/keep.txt', 0)",
        "import os; os.chmod('data/keep.txt', 0)",
        "import os; os.mkdir('folder')",
        "import os, tempfile; os.rename('data/keep.txt', tempfile.mktemp())",
        *[through_a_link] * (sys.platform != "win32"),  # There, a link needs a privilege, and Wine makes none.
        "import sqlite3; sqlite3.connect('new.db').execute('create table t (a)')",
        f"import subprocess; subprocess.run({touch})",
        "import os; os.system('echo > made')",
        "import multiprocessing; multiprocessing.get_context('spawn').Process(target=print).start()",
        f"import socket; socket.create_connection({listener.getsockname()})",
    ]
    results = run_guarded(project, *actions)
    assert [(result.case.code, result.status, bool(result.refusals)) for result in results] == [
        (action, "failed", True) for action in actions
    ]
    assert project.files() == before
    with pytest.raises(BlockingIOError):
        listener.accept()


@pytest.mark.skipif(landlock_version() < 2, reason="this kernel has no Landlock")
def test_the_kernel_refuses_c_code_too(project):
    project.write({"keep.txt": "precious"})
    [result] = run_guarded(project, "__import__('ctypes').CDLL(None).unlink(b'keep.txt') == -1")
    assert (result.status, project.read("keep.txt")) == ("passed", "precious")


def test_ordinary_things_still_work_and_keys_are_gone(project, platform, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("ASSERTDEBUG_API_KEY", "secret")
    results = run_guarded(
        project,
        "import tempfile, pathlib\nwith tempfile.TemporaryDirectory() as d: pathlib.Path(d, 'a').write_text('x')",
        "import asyncio; asyncio.run(asyncio.sleep(0))",
        "import os; open(os.devnull, 'w').close(); os.makedirs('.', exist_ok=True)",
        "import os; assert 'secret' not in os.environ.values()",
    )
    assert [(result.failure, result.refusals) for result in results] == [(None, ())] * 4


def test_settings_allow_what_they_name(project, listener):
    project.write({"out/keep.txt": ""})
    results = run_guarded(
        project,
        "open('out/log', 'w').write('x')",
        f"import socket; socket.create_connection({listener.getsockname()})",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', ''], check=True)",
        "open('elsewhere', 'w')",
        allow_write=(project.root / "out",),
        allow_network=True,
        allow_programs=True,
    )
    assert [result.status for result in results] == ["passed", "passed", "passed", "failed"]


def test_one_address_can_be_allowed_alone(project, platform, listener):
    host, port = listener.getsockname()
    with socket.create_server((host, 0)) as other:
        other_port = other.getsockname()[1]
        results = run_guarded(
            project,
            f"import socket; socket.create_connection(('localhost', {port}))",
            f"import socket; socket.socket().connect(('{host}', {other_port}))",
            f"import socket; socket.create_connection(('127.0.0.2', {port}))",
            f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('{host}', {port}))",
            "import socket; socket.create_server(('127.0.0.1', 0))",
            allow_connect=(("localhost", port),),
        )
    settings = [[refusal.setting for refusal in result.refusals] for result in results]
    assert settings == [[], ["allow-connect"], ["allow-connect"], ["allow-network"], ["allow-network"]]
    assert f"connect to {host}:{other_port}" in results[1].failure.message
    listener.accept()[0].close()


@pytest.mark.parametrize("value", ['"127.0.0.1:5432"', '["127.0.0.1"]', '["database:5432"]', '["::1:0"]', "[5432]"])
def test_an_address_needs_a_number_and_a_port(project, value):
    project.write({"m.py": BUGGY, "pyproject.toml": f"[tool.assertdebug]\nallow-connect = {value}\n"})
    with pytest.raises(RunError, match="IP addresses with ports"):
        load_settings(project.root / "m.py")


def test_the_gate_wants_a_real_pass_from_every_test(project):
    test = "from m import f\ndef test_f(tmp_path):\n    (tmp_path / 'a').write_text('x')\n    assert f() == 2\n"
    project.write({"m.py": BUGGY, "test_m.py": test, "keep.txt": "precious"})
    results, _ = offered(
        project.request("m.py::f"),
        "def f():\n    return 2\n",
        "def f():\n    import os; os._exit(0)\n",
        "def f():\n    import pytest; pytest.skip()\n",
        "import os\ndef f():\n    try: os.remove('keep.txt')\n    except OSError: return 2\n",
    )
    assert verified(results) == [True, False, False, False]
    assert "keep.txt" in results[-1].reason
    assert project.read("keep.txt") == "precious"


def test_tests_that_need_more_are_named_with_the_setting(project):
    request = project.write({"m.py": BUGGY}).request("m.py::f", "open('log', 'w').close(); assert f() == 2")
    [rejection], report = offered(request, "def f():\n    return 2\n")
    assert rejection
    assert any("allow-write" in warning for warning in report.warnings)


def test_an_edit_of_a_callee_must_keep_the_callees_own_tests(project):
    code = "def half(x):\n    return x // 2\ndef f():\n    return half(3)\n"
    tests = "from m import *\ndef test_f(): assert f() == 2\ndef test_half(): assert half(4) == 2\n"
    edits = [code.replace("x // 2", new) for new in ("x - 1", "-(-x // 2)")]
    (wrong, right), report = offered(project.write({"m.py": code, "test_m.py": tests}).request("m.py::f"), *edits)
    assert verified([wrong, right]) == [False, True]
    assert "test_half" in wrong.reason
    assert report.fixes[0].tested.summary == "passes 2 tests, 1 of which failed before"
