"""A real debugpy session holds the failure."""

import asyncio
import json
from dataclasses import replace

from assertdebug.values.cases import Case
from assertdebug.workspace.debugger import _listening
from tests.support.projects import TRACE_ONLY
from tests.support.stages import in_run

WITH_DEBUGPY = replace(TRACE_ONLY, debugpy=True)


def test_the_default_run_reads_the_stack_of_unsaved_text_over_dap(project):
    project.write(
        {
            "m.py": "def f(xs):\n    return 1\n",
            "test_m.py": """
            import pytest, m
            @pytest.fixture
            def lock(request):
                path = request.config.rootpath / "lock"
                path.touch()
                yield
                path.unlink()
            def test_f(lock):
                empty = []
                assert m.f(empty) == 1
            """,
        }
    )
    unsaved = "def first(xs):\n    at = 0\n    return xs[at]\n\ndef f(xs):\n    return first(xs)\n"
    report = project.debug("m.py::f", text=unsaved, strategy=WITH_DEBUGPY, allow_write=(project.root,))
    assert report.debugger == "debugpy", report.warnings
    assert [(frame.function, frame.line, frame.values) for frame in report.findings[0].stack] == [
        ("test_f", 10, {"lock": "None", "empty": "[]"}),
        ("f", 6, {"xs": "[]"}),
        ("first", 3, {"xs": "[]", "at": "0"}),
    ]
    assert not (project.root / "lock").exists()


def test_without_debugpy_the_blocks_are_still_shown(project, tmp_path, monkeypatch):
    (tmp_path / "__init__.py").write_text("raise ImportError('broken')")
    monkeypatch.setattr("assertdebug.workspace.debugger.package_folder", lambda name: tmp_path)
    report = project.write({"m.py": "def f():\n    return 1\n"}).debug("m.py::f", "f() == 2", strategy=WITH_DEBUGPY)
    assert (report.debugger, len(report.findings[0].trace.steps)) == ("none", 1)
    assert "debugpy could not hold the failure (ImportError: broken)" in report.warnings[0]


def test_a_guarded_hold_evaluates_in_the_frame_that_returned(project):
    async def work(run, function):
        async with run.workspace.guarded().hold(function, [Case.example("f(2) == 0")], run.budget) as held:
            return [await held.evaluate("y * 10"), await held.evaluate("open('made', 'w')")]

    answers, _ = in_run(project.write({"m.py": "def f(x):\n    y = x + 1\n    return y\n"}).request("m.py::f"), work)
    assert answers[0] == "30"
    assert "guard refused" in answers[1]
    assert not (project.root / "made").exists()


async def test_our_port_drops_a_connection_without_the_token():
    async with _listening("token") as (port, connected):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        await reader.readuntil(b"}}")
        reply = {"type": "response", "request_seq": 1, "success": True, "body": {"clientAccessToken": "wrong"}}
        body = json.dumps(reply).encode()
        writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        assert await reader.read() == b""
        assert not connected.done()
        writer.close()


def test_a_function_with_no_return_is_on_the_stack_too(project):
    project.write({"m.py": "def fill(items):\n    items.append(1)\n"})
    report = project.debug("m.py::fill", "items = []; fill(items); assert items == [2]", strategy=WITH_DEBUGPY)
    frame = report.findings[0].stack[-1]
    assert (frame.function, frame.line, frame.values) == ("fill", 2, {"items": "[1]"})


def test_a_later_call_that_raised_is_not_shown_as_the_caller(project):
    project.write({"m.py": "def make():\n    return 0\ndef use(x):\n    return 1 / x\ndef both():\n    use(make())\n"})
    project.write({"test_m.py": "import m\ndef test_both():\n    m.both()\n"})
    report = project.debug("m.py::make", strategy=WITH_DEBUGPY)
    assert [frame.function for frame in report.findings[0].stack] == ["test_both", "both", "make"]
