"""Scripts: a crash as the failing case, and functions whose module needs a keyboard."""

import pytest

from assertdebug.source.edits import minimal_change
from assertdebug.values.cases import Case, Command
from assertdebug.values.report import Candidate
from assertdebug.verify.gate import Gate
from tests.support.stages import on_baseline

REPORT = """\
def report(groups):
    total = 0
    for i in range(len(groups)):
        print("group", i)
        if i >= 0:
            total += mean(groups[i])
    return total

def mean(marks):
    return sum(marks) / len(marks)

print(report([[1, 3], [4], [], [6]]))
"""


def run_of(project, *arguments, main="s.py", stdin=""):
    return (Case.of_command(Command(arguments, project.root, stdin), project.root / main),)


def test_a_crash_in_an_imported_module_is_searched_warm_and_never_singled_out(project):
    project.write(
        {
            "app/__init__.py": "",
            "app/words.py": "def last(words):\n    return words[len(words)]\n",
            "app/main.py": "from app.words import last\nprint('It ends in', last(input().split()))\n",
        }
    )
    command = run_of(project, "-m", "app.main", main="app/main.py", stdin="a b c\n")
    report = project.debug("app/words.py::last", examples=command)
    assert (report.debugger, report.warnings) == ("debugpy", ()) and report.screened > 50
    assert "words[len(words) - 1]" in report.fixes[0].candidate.changes[0].after.text
    assert "prints `It ends in c`" in report.fixes[0].checks[0]
    assert not any(fix.is_singled_out for fix in report.fixes)


def test_only_edits_that_still_do_the_work_pass_the_gate(project):
    edits = {
        ("            total += mean(groups[i])", "            pass"): "removes",
        ("mean(groups[i])", "len(groups[i])"): "no longer calls",
        ("    total = 0\n", "    total = 0\n    return total\n"): "leaves early",
        ("return sum(marks) / len(marks)", "return sum(marks)"): "drops",
        ("total += mean(groups[i])", "average = mean(groups[i] or [0])"): "unused",
        ("range(len(groups))", "range(0)"): "less often",
        ("i >= 0", "i < 0"): "less often",
        ("    return sum", "    if not marks:\n        return 0\n    return sum"): None,
    }
    request = project.write({"s.py": REPORT}).request("s.py::report", examples=run_of(project, "s.py"))

    async def work(run, function, baseline):
        gate = Gate(run, function, baseline, lambda *_: None)
        changes = (minimal_change(function.source, REPORT.replace(*edit)) for edit in edits)
        return [await gate.offer(Candidate("edit", "search", (change,))) for change in changes]

    for (edit, why), rejection in zip(edits.items(), on_baseline(request, work)[0], strict=True):
        assert (rejection is None) if why is None else why in rejection.reason, edit


def test_a_function_that_crashes_its_own_import_needs_no_case(project):
    script = """
        balance = 20
        def deposit(amount):
            balance = balance + amount
            return balance
        print(deposit(1), deposit(2))
        print(deposit(int(input())))
    """
    report = project.write({"s.py": script}).debug("s.py::deposit")
    assert report.findings[0].case.id == "import s" and not report.warnings
    assert "global balance" in report.fixes[0].candidate.title


@pytest.mark.parametrize(
    "asking",
    [
        "while True:\n    try:\n        n = int(input())\n        break\n    except:\n        pass",
        "words = sys.argv[1:]\nn = int(words[0])",
    ],
)
def test_what_needs_the_user_is_left_out_and_so_is_the_work_after_it(project, asking):
    script = (
        f"import sys\n{asking}\nRATES = dict(a=2)\ndef f(x):\n    return RATES[x]\nprint(f(n))\nopen('left', 'w')\n"
    )
    report = project.write({"s.py": script}).trace("s.py::f", "f('a') == 3")
    assert (report.findings[0].actual, report.error) == ("2", "")
    assert not (project.root / "left").exists()


def test_an_import_that_fails_for_another_reason_is_an_error(project):
    report = project.write({"s.py": "def f(x):\n    return x\nprint(f(1))\nint('x')\n"}).debug("s.py::f")
    assert report.outcome == "error" and "ValueError" in report.error
