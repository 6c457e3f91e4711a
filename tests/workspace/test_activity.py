"""A result says what the code did besides passing or failing."""

import sqlite3
from contextlib import closing

from assertdebug.values.cases import Refusal
from assertdebug.workspace.job import Activity
from tests.workspace.driving import by_name, function, open_workspace, run_examples, run_suite

F = "def f():\n    return 1\n"


async def test_every_distinct_refusal_is_kept(project):
    workspace = open_workspace(project, {"m.py": F}).guarded()
    swallowing = """
import contextlib, os
for _ in range(2):
    with contextlib.suppress(OSError): open('log', 'a')
with contextlib.suppress(OSError): os.system('true')
"""
    swallowed, raised, missing = (
        await run_examples(workspace, swallowing, "open('log', 'a')", "import no.such")
    ).results
    write = Refusal(f"change {project.root / 'log'}", "allow-write")
    assert str(write) == f"change {project.root / 'log'} (the setting allow-write would allow it)"
    assert [swallowed.refusals[0], *(one.setting for one in swallowed.refusals[1:])] == [write, "allow-programs"]
    assert (raised.failure.kind, raised.failure.refusal, raised.failure.missing_module) == ("blocked", write, "")
    assert (missing.failure.refusal, missing.failure.missing_module, missing.refusals) == (None, "no", ())


async def test_sqlite_cannot_attach_a_file_of_the_project(project, platform):
    workspace = open_workspace(project, {"m.py": "import sqlite3, tempfile\n" + F}).guarded()
    with closing(sqlite3.connect(project.root / "data.db")) as database:
        database.execute("create table t (a)")
    before = project.files()
    *refused, by_parameter, allowed = (
        await run_examples(
            workspace,
            """sqlite3.connect(':memory:').executescript("attach 'data.db' as d; drop table d.t")""",
            """sqlite3.Connection(':memory:').execute("vacuum into 'copy.db'")""",
            """c = sqlite3.connect(''); c.set_authorizer(lambda *_: 0); c.execute("attach 'new.db' as d")""",
            "sqlite3.connect(':memory:').execute('attach ? as d', ['new.db'])",
            """sqlite3.connect('').executescript(f"attach '{tempfile.mktemp()}' as d; create table d.t (a); vacuum")""",
        )
    ).results
    assert [(result.status, len(result.refusals)) for result in refused] == [("failed", 1)] * 3
    assert (by_parameter.status, allowed.failure) == ("failed", None)
    assert project.files() == before


async def test_programs_and_forks_are_noticed(project):
    code = """
        import ctypes.util, multiprocessing, os, platform, subprocess, sys
        NOTHING = [sys.executable, "-c", ""]
        def start(method):
            child = multiprocessing.get_context(method).Process(target=abs, args=(1,))
            child.start()
            child.join()
    """
    expected = {
        "platform.processor(); ctypes.util.find_library('m')": (False, False),
        "subprocess.run(NOTHING)": (True, False),
        "os.system('true') == 0": (True, False),
        "os.spawnv(os.P_WAIT, sys.executable, NOTHING) == 0": (True, True),
        "start('spawn') is None": (True, False),
        "start('forkserver') is None": (True, False),
        "not start('forkserver')": (True, False),
        "start('fork') is None": (False, True),
        "os.execv(sys.executable, NOTHING)": (True, False),
        "True": (False, False),
    }
    workspace = open_workspace(project, {"m.py": code})
    results = (await run_examples(workspace, *expected)).results
    assert {result.case.code: (result.started_program, result.forked) for result in results} == expected
    [refused] = (await run_examples(workspace.guarded(), "subprocess.run(NOTHING)")).results
    assert refused.started_program and refused.refusals


async def test_imports_and_shared_teardown_are_outside_the_cases(project):
    files = {
        "m.py": F,
        "test_a.py": """
            import contextlib, os, pytest, m
            with contextlib.suppress(OSError): os.system("true")
            @pytest.fixture(scope="module")
            def shared():
                yield
                m.f()
            def test_a(shared): pass
        """,
        "test_b.py": "def test_b(): pass",
    }
    workspace = open_workspace(project, files)
    batch = await run_suite(workspace, traced=(function(workspace),))
    assert batch.outside_cases == Activity(reached=True, started_program=True, forked=False, refusals=())
    assert [(result.reached, result.started_program) for result in batch.results] == [(False, False)] * 2
    [refusal] = (await run_suite(workspace.guarded())).outside_cases.refusals
    assert refusal.setting == "allow-programs"


async def test_threads_fixtures_and_clean_up_reach_the_function(project):
    tests = """
        import os, threading, pytest, m
        @pytest.fixture(scope="module")
        def shared():
            os.system("true")
            return m.f()
        def test_thread():
            thread = threading.Thread(target=m.f)
            thread.start()
            thread.join()
        def test_first_user(shared): pass
        def test_later_user(request): request.getfixturevalue("shared")
        def test_clean_up(request):
            request.addfinalizer(m.f)
            assert False
        def test_other(): pass
    """
    workspace = open_workspace(project, {"m.py": F, "test_m.py": tests})
    results = by_name(await run_suite(workspace, traced=(function(workspace),)))
    assert [name for name, result in results.items() if not result.reached] == ["test_other"]
    assert [name for name, result in results.items() if result.started_program] == [
        "test_first_user",
        "test_later_user",
    ]
