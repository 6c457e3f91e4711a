"""A batch tells what was to run, what ran, and what went wrong around the cases."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from assertdebug.values.cases import Case
from assertdebug.values.settings import Budget
from assertdebug.values.text import Location
from assertdebug.workspace.job import Job
from tests.workspace.driving import by_name, examples, function, open_workspace, run_examples, run_suite, with_texts

F = "def f():\n    return 1\n"


async def test_collected_and_loaded_outlast_a_death(project):
    workspace = open_workspace(project, {"m.py": "import os\n" + F})
    batch = await run_examples(workspace, "f()", "os._exit(0)", "f() == 1")
    assert batch.collected == [result.case for result in batch.results] == [*examples("f()", "os._exit(0)", "f() == 1")]
    assert (await run_examples(workspace, "os._exit(0)")).loaded == {str(workspace.home)}


async def test_loaded_outlasts_the_budget(project):
    workspace, results = open_workspace(project, {"m.py": F}), []
    job = Job(examples("f()", "while True: pass", "f() == 1"))
    batch = await workspace.execute(job, lambda: Budget.of(0 if results else 120), results.append)
    assert (batch.finished, len(batch.collected), batch.loaded) == (False, 3, {str(workspace.home)})


@pytest.mark.parametrize(("ending", "kind"), [("1 / 0", "exception"), ("os._exit(3)", "exit")])
async def test_a_shared_fixture_fails_in_its_teardown(project, ending, kind):
    tests = f"""
        import os, pytest
        @pytest.fixture(scope="module")
        def shared():
            yield
            {ending}
        def test_first(shared): pass
        def test_last(shared): pass
        {"def test_other(): pass" * (kind == "exception")}
    """
    batch = await run_suite(open_workspace(project, {"m.py": F, "test_a.py": tests, "test_b.py": "def test_b(): pass"}))
    assert {name: failure.kind for name, failure in batch.teardown_failures.items()} == {"test_a.py::test_last": kind}
    assert [result.status for result in batch.results] == ["passed"] * len(batch.collected)
    assert not batch.problems


async def test_a_strict_xfail_that_passes_is_a_failure(project):
    tests = "import pytest, m\n@pytest.mark.xfail(strict=True, reason='known')\ndef test_f(): assert m.f() == 1\n"
    workspace = open_workspace(project, {"m.py": F, "test_m.py": tests})
    [result] = (await run_suite(workspace, traced=(function(workspace),), record="failures")).results
    assert (result.status, result.reached, result.trace.calls[0].returned) == ("failed", True, "1")
    assert result.failure.message == "It passes, but is marked as a strict xfail: known"
    assert result.failure.place.path.name == "test_m.py"


async def test_unittest_reports_as_pytest_does(project, python_without_pytest):
    files = {
        "m.py": F,
        "test_a.py": """
            import unittest
            class Marked(unittest.TestCase):
                @unittest.expectedFailure
                def test_marked(self): pass
            class Untidy(unittest.TestCase):
                @classmethod
                def tearDownClass(cls): 1 / 0
                def test_class(self): pass
        """,
        "test_b.py": "import unittest\ndef tearDownModule(): [][0]\n"
        "class B(unittest.TestCase):\n    def test_module(self): pass",
        "test_c.py": "import absent",
    }
    batch = await run_suite(open_workspace(project, files, python_without_pytest), *list(files)[1:])
    assert {name: result.failure.exception for name, result in by_name(batch).items()} == {
        "test_marked": "UnexpectedPass",
        "test_class": "ZeroDivisionError",
        "test_module": "IndexError",
    }
    assert (batch.import_failures["test_c.py"].missing_module, batch.problems) == ("absent", [])


async def test_a_case_runs_in_the_module_at_its_location(project):
    files = {
        "m.py": "NAME = 'm'",
        "src/p/__init__.py": "",
        "src/p/n.py": "from . import o\nNAME = 'n'",
        "src/p/o.py": "",
    }
    there = Location(project.root / "src/p/n.py", 1)
    cases = (
        Case.example("NAME == 'm'"),
        replace(Case.example("(NAME, __name__) == ('n', 'p.n')"), location=there),
        Case("doctest", "p.n", ">>> NAME\n'n'", location=there),
    )
    results = await open_workspace(project, files).run(cases, Budget.of(120))
    assert [result.failure for result in results] == [None] * 3


NEW_PACKAGE = {
    "m.py": "from fresh.deep.part import one\nimport helper\ndef f():\n    return one() + helper.ZERO\n",
    "helper.py": "ZERO = 0",
    "fresh/__init__.py": "",
    "fresh/deep/__init__.py": "ONE = 1",
    "fresh/deep/part.py": "from . import ONE\ndef one():\n    return ONE\n",
}


async def test_new_modules_and_tests_need_not_be_on_disk(project, platform):
    conftest = "import pytest\n@pytest.fixture\ndef {}(): return 1\n"
    workspace = open_workspace(project, {"m.py": F, "tests/conftest.py": conftest.format("old")})
    before = project.files()
    new = {
        "tests/test_new.py": "import m\ndef test_wrong(old): assert m.f() + 1 == old\n",
        "tests/more/conftest.py": conftest.format("new"),
        "tests/more/test_more.py": "import m\ndef test_right(old, new): assert m.f() == old == new\n",
    }
    workspace = with_texts(workspace, NEW_PACKAGE | new)
    batch = await run_suite(workspace)
    results = by_name(batch)
    assert (results["test_right"].status, results["test_wrong"].failure.actual) == ("passed", "2")
    assert batch.loaded == set(map(str, workspace.overlays))
    [again] = await workspace.run([results["test_right"].case], Budget.of(120))
    assert again.status == "passed"
    async with workspace.worker(function(workspace, "one", "fresh/deep/part.py"), (), Budget.of(120)):
        pass
    await run_examples(workspace, "import os; os.makedirs('fresh', exist_ok=True)")
    assert project.files() == before


async def test_a_new_unittest_file(project, python_without_pytest):
    test = "import unittest, m\nclass T(unittest.TestCase):\n    def test_f(self): self.assertEqual(m.f(), 1)\n"
    workspace = open_workspace(project, {"m.py": F}, python_without_pytest)
    batch = await run_suite(with_texts(workspace, NEW_PACKAGE | {"tests/test_new.py": test}), "tests/test_new.py")
    assert [result.status for result in batch.results] == ["passed"]


@pytest.mark.skipif(os.name != "posix", reason="it needs a limit on the size of files")
def test_a_temporary_folder_with_no_room(project):
    project.write({"m.py": F})
    script = f"""
import asyncio, pathlib, resource, tempfile
from assertdebug.values.errors import RunError
from tests.support.projects import ProjectFolder
from tests.workspace.driving import open_workspace, run_examples
workspace = open_workspace(ProjectFolder(pathlib.Path({str(project.root)!r})), {{}})
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
for tempfile.tempdir in (tempfile.tempdir, None):
    try:
        asyncio.run(run_examples(workspace, "f()"))
    except RunError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-B", "-c", script], text=True).splitlines()
    assert [line.startswith("Cannot write in the temporary folder") and "TMPDIR" in line for line in lines] == [
        True
    ] * 2
