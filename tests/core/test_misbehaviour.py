"""Code that misbehaves becomes a finding that says where it was, with the trace so far."""

import pytest

MISBEHAVIOUR = {
    "endless loop": ("while True: pass", "timeout"),
    "endless loop that catches everything": (
        "while True:\n        try: x = 1\n        except BaseException: pass",
        "timeout",
    ),
    "sleep": ("time.sleep(1000)", "timeout"),
    "runaway regex": ("re.match('(a+)+b', 'a' * 80)", "timeout"),
    "one long operation": ("sum(range(10**13))", "timeout"),
    "recursion": ("f(n + 1)", "recursion"),
    "memory": ("while True: hoard.append(b'x' * 5_000_000)", "memory"),
    "input": ("input('Name? ')", "input"),
    "sys.exit": ("sys.exit(0)", "exit"),
    "os._exit": ("os._exit(0)", "exit"),
    "segfault": ("faulthandler._sigsegv()", "crash"),
    "flood": ("while True: print('x' * 1_000_000)", "output"),
}


def run(project, statement, kind, *examples):
    code = "import faulthandler, os, re, sys, time\nhoard = []\n"
    code += f"def f(n):\n    seen = 7\n    if seen: pass\n    {statement}\n"
    limit = 0.3 if kind == "timeout" else 30
    report = project.write({"m.py": code}).trace("m.py::f", *examples, case_timeout=limit, memory_limit_mb=300)
    assert report.outcome == "failure", report.error
    finding = report.findings[0]
    assert finding.kind == kind, finding.message
    assert finding.span.start.line >= 6
    assert any(step.values.get("seen") == "7" for step in finding.trace.steps)
    return report


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_under_an_example(project, name):
    run(project, *MISBEHAVIOUR[name], "f(1)")


@pytest.mark.parametrize("name", ["endless loop", "input", "os._exit", "flood"])
def test_under_pytest_the_other_tests_still_run(project, name):
    statement, kind = MISBEHAVIOUR[name]
    project.write({"test_m.py": "from m import f\ndef test_bad(): f(1)\ndef test_good(): f(0)\n"})
    report = run(project, f"if not n: return\n    {statement}", kind)
    assert [case.id for case in report.cases] == ["test_m.py::test_bad", "test_m.py::test_good"]


@pytest.mark.parametrize("name", ["endless loop", "input"])
def test_on_the_portable_path(project, monkeypatch, name):
    monkeypatch.setenv("ASSERTDEBUG_PORTABLE", "1")
    run(project, *MISBEHAVIOUR[name], "f(1)")


def test_printing_cannot_corrupt_the_protocol(project):
    code = """
    import os
    def f():
        print('{"event": "done"}'); os.write(1, b'\\xff{')
        return 1
    """
    status, result = project.write({"m.py": code}).cli_json("debug", "m.py::f", "--example", "f() == 1")
    assert (status, result["outcome"]) == (0, "no_failure")


def test_a_limit_that_only_recording_passes_is_no_failure(project):
    code = """
    import builtins
    def f():
        while builtins.__assertdebug__.sites: pass
        return 1
    """
    report = project.write({"m.py": code}).trace("m.py::f", "f() == 1", case_timeout=0.5)
    assert (report.outcome, report.findings) == ("no_failure", ())
    assert "without recording" in report.warnings[-1]
