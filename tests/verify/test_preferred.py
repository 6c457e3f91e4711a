"""A fix is preferred only when it was compared, and every test that can depend on it has run on it."""

import random
import subprocess
import sys

from assertdebug.bench.experiment import Strategy
from assertdebug.values.cases import Case
from tests.support.projects import ProjectFolder
from tests.support.stages import in_run, offered

SEARCH = Strategy(debugpy=False, assertions=False, hierarchy=False)
AGES = "def fare(age):\n    return 9 if age > {limit} else 4\n"
OWN_TESTS = """
import pytest
from ages import fare
@pytest.mark.parametrize("age", [{limit} + step for step in (-9, -3, -1, 0, 1, 2, 30)])
def test_fare(age):
    assert fare(age) == (9 if age >= {limit} else 4)
"""
# Each way in which a test can come to depend on `fare`: the files, with the age asked about and its fare today.
ROUTES = {
    "a wrapper": {"wrap.py": "from ages import fare\ndef ask(): return fare({age})\n"},
    "a table built at import": {
        "wrap.py": "from ages import fare\nTABLE = [fare({age})]\ndef ask(): return TABLE[0]\n"
    },
    "a default argument": {"wrap.py": "from ages import fare\ndef ask(price=fare({age})): return price\n"},
    "a cache": {
        "wrap.py": "import functools\nfrom ages import fare\n@functools.cache\ndef ask(): return fare({age})\n",
        "test_0_warm.py": "from wrap import ask\ndef test_warm(): assert ask()\n",
    },
    "a thread": {
        "wrap.py": "from concurrent.futures import ThreadPoolExecutor\nfrom ages import fare\n"
        "def ask(): return ThreadPoolExecutor().submit(fare, {age}).result()\n"
    },
    "a child process": {
        "wrap.py": "import subprocess, sys\nCODE = 'import ages; print(ages.fare({age}))'\n"
        "def ask(): return int(subprocess.check_output([sys.executable, '-Bc', CODE]))\n"
    },
    "a file": {
        "wrap.py": "import pathlib\nfrom ages import fare\ndef ask():\n    file = pathlib.Path('fare.txt')\n"
        "    file.write_text('0')\n    file.write_text(str(fare({age})))\n    return int(file.read_text())\n"
    },
    "a shared fixture": {
        "wrap.py": "SEEN = []\ndef ask(): return SEEN[0]\n",
        "conftest.py": "import ages, pytest, wrap\n@pytest.fixture(scope='session', autouse=True)\n"
        "def seen(): wrap.SEEN.append(ages.fare({age}))\n",
    },
}
WAITS_FOR_A_FILE = {
    "test_slow.py": "import os, time\ndef test_slow():\n    while os.path.exists('slow'): time.sleep(0.05)\n",
    "slow": "",
}


def write(project, route, limit=18, offset=0, file="test_wrap.py"):
    age = limit + offset
    files = {name: text.format(age=age) for name, text in ROUTES[route].items()}
    asking = f"from wrap import ask\ndef test_ask(): assert ask() == {9 if age > limit else 4}\n"
    own = {"ages.py": AGES.format(limit=limit), "test_ages.py": OWN_TESTS.format(limit=limit)}
    return project.write({**own, **files, file: asking})


def passing_tests(project):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-rp", "--tb=no", "-p", "no:cacheprovider"]
    output = subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout
    return {line.split()[1] for line in output.splitlines() if line.startswith("PASSED")}


def test_after_apply_no_test_that_passed_now_fails(tmp_path):
    dice, applied = random.Random(13), 0
    for number, (route, offset) in enumerate(
        [*((route, 0) for route in ROUTES), *dice.sample([(one, 5) for one in ROUTES], 4)]
    ):
        project = ProjectFolder(tmp_path / str(number))
        write(project, route, dice.randint(12, 70), offset, dice.choice(["test_a.py", "test_z.py"]))
        selection = dice.choice([[], [], ["--test", "test_ages.py"]])
        before = passing_tests(project)
        status, report = project.cli_json("debug", "ages.py::fare", "--apply", "--python", sys.executable, *selection)
        assert status != 2, report["error"]
        assert before <= passing_tests(project), (route, offset, selection)
        applied += report["applied"]
    assert applied, "Refusing every fix is no way to keep the promise."


def test_a_fix_that_breaks_a_distant_test_is_dropped_and_the_test_is_named(project):
    report = write(project, "a table built at import").debug("ages.py::fare", strategy=SEARCH)
    assert not report.fixes
    assert any("age >= 18" in warning and "test_ask" in warning for warning in report.warnings)


def test_a_fix_with_tests_left_is_offered_and_says_how_many(project):
    write(project, "a child process")
    status, report = project.cli_json("debug", "ages.py::fare", "--apply", "--python", sys.executable)
    first = report["edits"][0]
    assert (status, report["applied"], first["preferred"], first["tests_left"]) == (1, False, False, 1)
    assert "1 test left to run on it: test_wrap.py::test_ask" in first["checks"][1]


def test_known_cases_do_not_stand_for_the_whole_suite(project):
    write(project, "a wrapper")
    own = project.debug("ages.py::fare", strategy=SEARCH, tests=("test_ages.py",)).cases
    assert not project.debug("ages.py::fare", strategy=SEARCH, known_cases=own).fixes


def test_an_edit_that_no_call_could_show_is_not_preferred(project):
    tests = """
        import pytest
        from m import left
        @pytest.mark.parametrize("n", range(2, 30))
        def test_left(n): assert left((one for one in [n]), n) == n - 1
    """
    code = "def left(lazy: 'Stream', n):\n    for _ in lazy:\n        return n + 1\n"
    [fix, *_] = project.write({"m.py": code, "test_m.py": tests}).debug("m.py::left", strategy=SEARCH).fixes
    assert (fix.preferred, fix.tested.left) == (False, 0)
    assert any("was not compared" in check for check in fix.checks)


def test_an_import_that_changes_another_function_is_refused(project):
    code = "def square(n):\n    return n + n\ndef cube(n: int):\n    return pow(n, 3)\n"
    request = project.write({"m.py": code}).request("m.py::square", "square(3) == 9")
    [rejection], _ = offered(request, "from math import pow\n" + code.replace("n + n", "pow(n, 2)"))
    assert rejection.reason.startswith("It also changes cube")


def test_a_choice_between_two_edits_of_a_callee_is_left_to_the_user(project):
    files = {
        "parts.py": "def portion(cake, guests):\n    return cake * guests\n",
        "extras.py": "def spare(cake):\n    return 1 if cake > 6 else 0\n",
        "party.py": "from parts import *\nfrom extras import *\ndef plan(cake, guests):\n"
        "    return portion(cake, guests), spare(cake)\n",
        "test_party.py": """
            from party import *
            def test_portion(): assert [portion(12, 4), portion(20, 2), portion(9, 3)] == [3, 10, 3]
            def test_spare(): assert [spare(n) for n in (5, 6, 7, 0, 20)] == [0, 1, 1, 0, 1]
            def test_plan():
                for guests in (2, 3, 6):
                    assert plan(6, guests) == (6 // guests, 1)
        """,
    }
    report = project.write(files).debug(
        "party.py::plan", strategy=Strategy(debugpy=False, assertions=False), budget=240
    )
    assert [fix.preferred for fix in report.fixes if len(fix.candidate.changes) == 2][:2] == [False, False]
    assert report.question.call.startswith("plan(")


def test_a_line_that_the_guard_refuses_stays_in_the_fix(project):
    code = "def gross(net):\n    due = net - 7\n    try: open('log', 'a')\n    except OSError: pass\n    return due\n"
    examples = [f"gross({net}) == {net + 7}" for net in range(10, 90, 9)]
    report = project.write({"m.py": code}).debug("m.py::gross", *examples, strategy=SEARCH)
    assert (report.fixes[0].candidate.changes[0].after.text, report.warnings) == (code.replace("- 7", "+ 7"), ())


def test_generated_text_and_generated_cases_run_guarded(project):
    write_a_file = "open('made', 'w').close()"

    async def work(run, function):
        edited = run.workspace.with_generated([function.source])
        runs = [(edited, "user"), (edited.at_home_in(function.path), "project"), (run.workspace, "model")]
        results = [await workspace.run([Case.example(write_a_file, origin)], run.budget) for workspace, origin in runs]
        return [bool(result.refusals) for [result] in results]

    refused, _ = in_run(project.write({"m.py": "def f(): pass\n"}).request("m.py::f"), work)
    assert (refused, (project.root / "made").exists()) == ([True] * 3, False)


def test_an_edit_of_one_callee_never_runs_unguarded_while_another_is_checked(project):
    files = {
        "first.py": "def up(n):\n    return n - 3\n",
        "second.py": "def down(n):\n    return n + 5\n",
        "both.py": "from first import *\nfrom second import *\ndef both(n):\n    return up(n), down(n)\n",
        "test_both.py": """
            from both import *
            def test_up(): assert [up(n) for n in (1, 5, 9)] == [4, 8, 12]
            def test_down(): assert [down(n) for n in (7, 9, 20)] == [2, 4, 15]
            def test_both(): assert both(10) == (13, 5)
        """,
        "test_log.py": "import first\ntry: print(first.up(0), file=open('log', 'a'))\nexcept OSError: pass\n",
    }
    report = project.write(files).debug("both.py::both", strategy=Strategy(debugpy=False, assertions=False), budget=240)
    assert [node.state for node in report.tree.children] == ["mended", "mended"]
    assert set(project.read("log").split()) == {"-3"}
