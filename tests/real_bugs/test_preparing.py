"""Prepares a bug of a made-up library, whose releases and test environment are put in the cache beforehand."""

import json
import subprocess
import sys
import sysconfig
import venv
from dataclasses import replace

import pytest

from benchmarks import ochiai, real_bug_checkouts
from benchmarks.libraries import PreparationError, observe, site_packages
from benchmarks.real_bug_places import Extent, Place
from benchmarks.real_bug_projects import Bug, prepare, read_manifest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The bugs are reproduced on Linux.")

CODE = """\
SIDES = {sides}

def perimeter(side):
    return _times(side)

def _times(side):
    return side {operator} SIDES
"""
TESTS = """\
from importlib.metadata import version
import sys
import shapes

def test_red():
    assert shapes.perimeter(2) == 8

def test_installed():
    assert version("shapes") == "1" and shapes.perimeter(1)

def test_later_feature():
    assert shapes.area(2) == 4

def test_outside_host():
    # Only the event is raised, so nothing is looked up.
    try:
        sys.audit("socket.getaddrinfo", "host.invalid")
    except OSError:
        pass
"""
FILE = "src/shapes/__init__.py"
BUG = Bug(
    library="shapes",
    older="1",
    newer="2",
    code="src/shapes",
    requirements=[],
    half="score",
    places=[Place(FILE, "SIDES"), Place(FILE, "_times")],
    test="tests/test_shapes.py::test_red",
    kind="small edit",
    direct=False,
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    write(cache / "releases/shapes-1" / FILE, CODE.format(sides=3, operator="+"))
    write(cache / "releases/shapes-2" / FILE, CODE.format(sides=4, operator="*"))
    write(cache / "releases/shapes-2/tests/test_shapes.py", TESTS)
    write(cache / "metadata/shapes-1/shapes-1.dist-info/METADATA", "Name: shapes\nVersion: 1\n")
    venv.create(cache / "shared", symlinks=True)
    python = cache / "shared/bin/python"
    site = site_packages(python)
    write(site / "ours.pth", sysconfig.get_path("purelib"))
    # A released copy, such as a test requirement may bring in.
    write(site / "shapes.py", "raise SystemExit('shadowed')")
    write(site / "shapes-9.dist-info/METADATA", "Name: shapes\nVersion: 9\n")
    write(site / "shapes-9.dist-info/RECORD", "shapes.py,,\nshapes-9.dist-info/METADATA,,\n")
    write(cache / "releases/shapes-2/pytest.ini", "[pytest]\naddopts = --disable-plugin-autoload\n")
    with pytest.MonkeyPatch.context() as patch:
        for module in (real_bug_checkouts, ochiai):
            patch.setattr(module, "environment", lambda *_: python)
        patch.setattr(ochiai, "site_packages", lambda _: sysconfig.get_path("purelib"))
        yield cache


def test_a_project_is_a_checkout_that_gives_nothing_away(cache):
    project = prepare(BUG, cache)
    assert (project.failing, project.passing) == ([BUG.test], ["tests/test_shapes.py::test_installed"])
    assert project.places == [Extent(FILE, "SIDES", 1, 1), Extent(FILE, "_times", 6, 7)]
    assert project.fixed == {FILE: CODE.format(sides=4, operator="*")}
    assert len({path.stat().st_mtime for path in project.root.rglob("*")}) == 1
    assert "SIDES" not in f"{project.root} {BUG.name}"
    plain = subprocess.run([project.python, "-m", "pytest"], cwd=project.root, env={}, capture_output=True, text=True)
    assert "1 failed, 1 passed" in plain.stdout
    assert project.failing_with(project.fixed) == []


def test_half_a_fix_is_refused(cache):
    with pytest.raises(PreparationError, match="does not cure"):
        prepare(replace(BUG, places=BUG.places[:1]), cache)


def test_direct_calls_are_told_from_indirect_ones(cache):
    project = prepare(BUG, cache)
    calls = observe(project.root, project.python, tests=[BUG.test], calls_in=BUG.code)["calls"]
    assert calls == {BUG.test: {f"{FILE}::perimeter": True, f"{FILE}::_times": False}}


def test_coverage_cannot_choose_between_functions_that_always_run_together(cache):
    project = prepare(BUG, cache)
    project.root.with_name("ochiai.json").unlink(missing_ok=True)
    assert ochiai.top_1_and_5(BUG, project, cache) == (0.5, 1.0)
    assert json.loads(project.root.with_name("ochiai.json").read_text())["lines"] == {FILE: {"4": 1, "7": 1}}


def test_no_library_is_in_both_halves():
    bugs = read_manifest()
    assert len({(bug.library, bug.half) for bug in bugs}) == len({bug.library for bug in bugs})
    assert len({bug.name for bug in bugs}) == len(bugs)
