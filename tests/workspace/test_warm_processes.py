"""Probes are forked from a process that has imported the libraries, and behave as if they had started cold."""

import asyncio
import os
import sys
from dataclasses import replace

import psutil
import pytest

from assertdebug.api import debug
from assertdebug.bench.strategies import stages_of
from assertdebug.head_start import keeping_warm
from assertdebug.values.text import SourceText
from tests.core.test_cleanup import eventually, is_gone
from tests.support.lsp_client import LspClient
from tests.support.projects import TRACE_ONLY, ProjectFolder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks")

COUNTS = "import os\nwith open(os.path.dirname(__file__) + '/imports', 'a') as log: print(os.getpid(), file=log)\n"
USES = "import os, lib\ndef f():\n    return lib.VALUE\n"


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "libraries"), prepend=os.pathsep)
    return ProjectFolder(tmp_path / "libraries").write({"lib.py": COUNTS + "VALUE = 1\n", "imports": ""})


@pytest.fixture
def value_of(project):
    """What `f` returns, in one run of a front end that keeps its warm processes."""
    with keeping_warm(outlives_runs=True) as warmth:

        def run(**fields):
            request = replace(project.request("m.py::f", "f() == 'never'", **fields), warmth=warmth)
            report = asyncio.run(debug(request, None, stages_of(TRACE_ONLY)))
            return report.findings[0].actual or report.findings[0].message if report.findings else report.error

        yield run


def imports(library):
    return len(library.read("imports").split())


def test_a_library_is_imported_for_the_first_probe_and_then_once_for_all(project, library, value_of):
    project.write({"m.py": USES})
    assert [value_of(), value_of(), value_of()] == ["1"] * 3
    assert imports(library) == 2


@pytest.mark.parametrize("way", ["setting", "platform"])
def test_with_no_fork_each_run_imports_it(project, library, monkeypatch, way):
    if way == "platform":
        monkeypatch.setenv("ASSERTDEBUG_PORTABLE", "1")
    project.write({"m.py": USES + "assert open('/proc/self/cmdline').read().count('--warm') == 0\n"})
    report = project.trace("m.py::f", "f() == 2", warm_processes=way != "setting")
    assert report.findings[0].actual == "1"


def test_the_projects_own_modules_load_afresh(project, library, value_of):
    project.write({"m.py": "import lib, own\ndef f():\n    return own.N\n", "own.py": "N = 1\n"})
    assert value_of() == "1"
    project.write({"own.py": "N = 22\n"})
    assert (value_of(), imports(library)) == ("22", 2)


def test_a_changed_library_is_loaded_anew_saved_or_not(project, library, value_of):
    project.write({"m.py": USES})
    assert [value_of(), value_of()] == ["1", "1"]
    assert value_of(buffers=(SourceText(library.root / "lib.py", "VALUE = 3\n"),)) == "3"
    library.write({"lib.py": "VALUE = 22\n"})
    assert value_of() == "22"


def test_a_new_file_of_the_project_hides_a_library(project, library, value_of):
    project.write({"m.py": USES})
    assert [value_of(), value_of()] == ["1", "1"]
    project.write({"lib.py": "VALUE = 2\n"})
    assert value_of() == "2"


def test_an_import_that_is_taken_out_is_missed(project, library, value_of):
    library.write({"pack/__init__.py": "", "pack/part.py": "VALUE = 1\n"})
    project.write({"m.py": "import pack\nimport pack.part\ndef f():\n    return pack.part.VALUE\n"})
    assert [value_of(), value_of()] == ["1", "1"]
    assert "has no attribute 'part'" in value_of(text="import pack\ndef f():\n    return pack.part.VALUE\n")


UNFIT = {
    "a variable": ("import os\nVALUE = int(os.environ.get('LEVEL', 0))\n", "os.environ['LEVEL'] = '1'", "lib.VALUE"),
    "any variable": (
        "import os\nVALUE = sum(n == 'LEVEL' for n in os.environ)\n",
        "os.environ['LEVEL'] = '1'",
        "lib.VALUE",
    ),
    "the project": ("try:\n    from own import VALUE\nexcept ImportError:\n    VALUE = 0\n", "", "lib.VALUE"),
    "a stand-in": ("from other import VALUE\n", "import own; sys.modules['other'] = own", "lib.VALUE"),
    "a thread": (
        "import threading, time\nT = threading.Thread(target=time.sleep, args=(99,), daemon=True)\nT.start()\n",
        "",
        "int(lib.T.is_alive())",
    ),
    "an open file": ("import os\nF = os.open(__file__, os.O_RDONLY)\n", "", "int(os.read(lib.F, 6) == b'import')"),
}


@pytest.mark.parametrize("what", UNFIT)
def test_a_library_is_left_to_each_probe_if_its_import_depends_on(project, library, value_of, what):
    text, before, value = UNFIT[what]
    library.write({"lib.py": text, "other.py": "VALUE = 0\n", "fit.py": COUNTS})
    code = f"import os, sys\n{before}\nimport lib, fit\ndef f():\n    return {value}\n"
    project.write({"m.py": code, "own.py": "VALUE = 1\n"})
    assert [value_of() for _ in range(3)] == ["1"] * 3
    so_far = imports(library)
    assert (value_of(), imports(library)) == ("1", so_far)


def test_what_only_edited_code_imports_never_runs_unguarded(project, library):
    project.write({"m.py": "def f():\n    return 1\n"})
    with keeping_warm(outlives_runs=True) as warmth:
        request = project.request("m.py::f", "f() == 2", text="import lib\ndef f():\n    return 1\n")
        request = replace(request, start=replace(request.start, origin="generated"), warmth=warmth)
        library.write({"lib.py": "try:\n    open(__file__ + '.ran', 'w')\nexcept OSError:\n    pass\n"})
        for _ in range(2):
            assert asyncio.run(debug(request, None, stages_of(TRACE_ONLY))).outcome == "failure"
    assert not (library.root / "lib.py.ran").exists()


def warm_processes_of(project):
    every = psutil.process_iter(["cmdline"])
    return [one for one in every if {"--warm", str(project.root)} <= set(one.info["cmdline"] or ())]


def test_none_is_left_after_a_run(project, library):
    project.write({"m.py": USES}).trace("m.py::f", "f() == 2")
    assert warm_processes_of(project) == []


async def test_the_editor_keeps_them_asleep_and_they_die_with_its_server(project, library):
    project.write({"m.py": USES, "test_m.py": "from m import f\ndef test_f(): assert f() == 1\n"})
    async with LspClient(project.root, settings=lambda _: {"python": sys.executable}) as editor:
        for _ in range(2):
            await editor.debug(project.root / "m.py", "return lib")
        assert imports(library) == 2
        warm = warm_processes_of(project)
        assert warm

        def wakings():
            return [one.num_ctx_switches() for one in warm if one.is_running()]

        await asyncio.sleep(0.5)
        before = wakings()
        await asyncio.sleep(1.5)
        assert wakings() == before
        os.kill(editor.process.pid, 9)
        await asyncio.to_thread(eventually, lambda: all(is_gone(one.pid) for one in warm))
