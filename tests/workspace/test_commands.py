"""A command runs as Python would run it."""

import asyncio
import subprocess
import sys

from assertdebug.values.cases import Case, Command, Expectation
from assertdebug.values.settings import Budget
from assertdebug.workspace.job import Job
from tests.workspace.driving import examples, function, open_workspace, with_texts


def command(workspace, *arguments, stdin="", expectation=None):
    return Case.of_command(Command(arguments, workspace.project.root, stdin, expectation), workspace.home)


def results(workspace, *cases, **job):
    return asyncio.run(workspace.execute(Job(cases, **job), Budget.of(120))).results


def test_it_sees_and_prints_what_it_does_under_python(project):
    script = """
        import atexit, concurrent.futures, os, pickle, sys, threading, time
        class Thing: pass
        print(__name__, __file__, __package__, sys.argv, sys.path, os.getcwd(), len(pickle.dumps(Thing())))
        print(os.read(0, 2), sys.stdin.buffer.readline(), input("name? "), sys.stdin.read())
        atexit.register(print, "last")
        pool = concurrent.futures.ThreadPoolExecutor()
        pool.submit(int).result()
        threading.Thread(target=lambda: (time.sleep(0.05), print("late"))).start()
        sys.exit(0)
    """
    workspace = open_workspace(project, {"m.py": "", "tools/t.py": script, "tools/__main__.py": script})
    lines, stdin = [("tools/t.py", "-v", "a b"), ("-m", "tools.t", "x"), ("tools",)], "1\n2\nZoë\nrest"
    found = results(workspace, *(command(workspace, *line, stdin=stdin) for line in lines))
    assert found[0].case.id == "python tools/t.py -v 'a b'"
    for line, result in zip(lines, found, strict=True):
        real = subprocess.run(
            [sys.executable, "-B", *line], cwd=project.root, input=stdin.encode(), capture_output=True
        )
        assert (result.status, result.output) == ("passed", real.stdout.decode())


def test_a_crash_an_exit_status_and_a_lack_of_input_are_failures(project):
    script = """
        import sys, threading
        def f(): return 1 / 0
        print("x" * 9000)
        if sys.argv[1] == "thread": threading.Thread(target=f).start()
        if sys.argv[1] == "exit": sys.exit(3)
        if sys.argv[1] == "ask": input()
    """
    workspace = open_workspace(project, {"m.py": script})
    cases = [command(workspace, "m.py", word) for word in ("thread", "exit", "ask")]
    thread, status, asking = results(workspace, *cases, traced=(function(workspace),), record="all")
    assert (thread.failure.exception, thread.failure.frames[-1].function) == ("ZeroDivisionError", "f")
    assert thread.trace.steps and thread.output.startswith("…x") and len(thread.output) < 5000
    assert (status.failure.kind, asking.failure.kind) == ("exit", "input")
    assert "Pipe" in asking.failure.message


def test_an_expectation_is_about_one_call(project):
    script = """
        import asyncio
        TEN = 10
        class Other:
            def f(self): pass
        async def f(n):
            await asyncio.sleep(0)
            return n + await f(n - 1) if n else 0
        Other().f()
        try:
            asyncio.run(f(3))
        except Exception:
            pass
    """
    workspace = open_workspace(project, {"m.py": script})
    stated = [(1, "TEN - 7"), (1, "TEN"), (9, "0")]
    cases = [command(workspace, "m.py", expectation=Expectation(workspace.home, "f", *one)) for one in stated]
    right, wrong, absent = results(workspace, *cases)
    assert right.status == "passed"
    assert (wrong.failure.kind, wrong.failure.actual, wrong.failure.expected) == ("assertion", "3", "10")
    assert (absent.failure.kind, absent.failure.actual) == ("assertion", "no such call")


def test_an_edit_of_a_script_is_run_and_guarded(project):
    workspace = open_workspace(project, {"m.py": "1 / 0"})
    edited = with_texts(workspace, {"m.py": "if __name__ == '__main__': open('left', 'w')"})
    script, example = results(edited, *examples("True"), command(workspace, "m.py"))
    assert (script.failure.kind, example.status) == ("blocked", "passed")
