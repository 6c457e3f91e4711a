"""Drives a Workspace with no engine."""

import sys
import textwrap

from assertdebug.source.discovery import SuiteFiles
from assertdebug.source.files import read_source
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.text import SourceText
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.workspace import Workspace


def open_workspace(project, files, python=sys.executable, **settings):
    """Its home is m.py."""
    source = read_source(project.write(files).root / "m.py")
    return Workspace(
        Interpreter(python), locate_project(source), source.path, Settings(**{"budget": 120, **settings}), {}
    )


def with_texts(workspace, files):
    root = workspace.project.root
    return workspace.with_generated(
        SourceText(root / name, textwrap.dedent(text).lstrip("\n")) for name, text in files.items()
    )


def function(workspace, name="f", file="m.py"):
    return find_target(workspace.source_of(workspace.project.root / file), name)


def examples(*codes):
    return tuple(map(Case.example, codes))


async def run_examples(workspace, *codes, **job):
    return await workspace.execute(Job(examples(*codes), **job), Budget.of(120))


async def run_suite(workspace, *unittest_files, **job):
    files = SuiteFiles(every=tuple(workspace.project.root / name for name in unittest_files))
    return await workspace.execute(Job((), search=Search(files), **job), Budget.of(120))


def worker_for(workspace, *codes, name="f"):
    return workspace.worker(function(workspace, name), examples(*codes), Budget.of(120))


def by_name(batch):
    return {result.case.id.rpartition("::")[2]: result for result in batch.results}
