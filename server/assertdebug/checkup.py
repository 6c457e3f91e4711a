"""Tries each thing that a run needs, with a function of our own in the project's interpreter."""

import platform
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from assertdebug import __version__
from assertdebug.baseline.obstacles import Hindrances
from assertdebug.baseline.survey import find_tests
from assertdebug.present.wording import counted
from assertdebug.reporting import open_workspace
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.config import load_settings
from assertdebug.source.roots import project_root
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget, Settings
from assertdebug.values.text import SourceText
from assertdebug.workspace.debugger import NotHeld
from assertdebug.workspace.inspection import interpreter_facts
from assertdebug.workspace.interpreter import Interpreter
from assertdebug.workspace.job import Job, Search
from assertdebug.workspace.worker import WorkerLost
from assertdebug.workspace.workspace import Workspace

_SAMPLE = "def sample():\n    return False\n"


@dataclass(frozen=True)
class Check:
    """Only what is `missing` keeps a run from being made."""

    state: Literal["ok", "note", "missing"]
    subject: str
    text: str


async def check_up(path: Path, python: str | None) -> list[Check]:
    checks = [Check("ok", "assertdebug", f"{__version__} on Python {platform.python_version()}")]
    if not path.exists():
        return [*checks, Check("missing", "project", f"{path} does not exist. Check the path.")]
    # The sample is never written: the probe compiles the text that it is given.
    sample = (
        path.resolve().parent / "assertdebug_sample.py" if path.is_file() else path.resolve() / "assertdebug_sample.py"
    )
    root = project_root(sample)
    checks.append(Check("ok", "project", str(root)))
    subject = "settings"
    try:
        settings = load_settings(sample, python=python)
        checks += _of_the_settings(settings, root)
        subject = "interpreter"
        source = SourceText(root / sample.name, _SAMPLE)
        function, budget = find_target(source, "sample"), Budget.of(60)
        workspace = open_workspace(
            Request(StartAtFunction(source, "sample"), replace(settings, budget=60), folder=root)
        )
        async with workspace.worker(function, [], budget) as worker:
            facts = await interpreter_facts(worker)
    except (RunError, WorkerLost) as error:
        return [*checks, Check("missing", subject, str(error))]
    checks += _of_the_interpreter(workspace.interpreter, facts.version)
    layers = "audit hooks and Landlock" if facts.landlock else "audit hooks only, which C code can get around"
    guard = Check("ok" if facts.landlock else "note", "guard", layers)
    tests = await _tests(workspace, function, facts.pytest, budget)
    return [*checks, *tests, await _debugpy(workspace, function, Budget.of(60)), guard]


def _of_the_settings(settings: Settings, root: Path) -> list[Check]:
    own, defaults = settings.surroundings, vars(Settings(surroundings=settings.surroundings))
    changed = [name.replace("_", "-") for name, value in vars(settings).items() if value != defaults[name]]
    names = ", ".join(name for name, _ in own.variables) or "nothing new"
    choices = {
        "pytest-args": ("pytest's arguments", shlex.join(own.pytest_args) or "none"),
        "working-folder": ("working folder", str(own.working_folder or root)),
        "env-file": ("variables", f"{names}, from {own.env_file}" if own.env_file else "no .env file"),
    }
    origins = {key: f" ({origin})" for key, origin in own.origins}
    return [
        Check("ok", "settings", ", ".join(changed) or "the defaults"),
        *(Check("ok", subject, text + origins.get(key, "")) for key, (subject, text) in choices.items()),
    ]


def _of_the_interpreter(interpreter: Interpreter, version: str) -> list[Check]:
    activated = " and activated" * any(name == "CONDA_PREFIX" for name, _ in interpreter.variables)
    return [
        *(Check("note", "interpreter", remark) for remark in interpreter.passed_over),
        Check("ok", "interpreter", f"{interpreter.path} (Python {version}; {interpreter.reason}{activated})"),
    ]


async def _tests(workspace: Workspace, function: Target, pytest_version: str | None, budget: Budget) -> list[Check]:
    files = find_tests(workspace, function)
    found = counted(len(files.every), "test file")
    if files.need_pytest and not pytest_version:
        return [Check("missing", "tests", f"{found}, and no pytest. Run: {workspace.python} -m pip install pytest")]
    batch = await workspace.execute(Job((), search=Search(files, only_collects=True)), budget)
    hindrances = Hindrances(workspace, [batch], files)
    problems = [*batch.problems, *(hindrances.import_error(*one) for one in batch.import_failures.items())]
    state: Literal["note", "missing"] = "note" if batch.collected else "missing"
    troubles = [Check(state, "tests", str(problem)) for problem in problems]
    if not (batch.finished or problems):
        return [Check("note", "tests", f"{found}. A minute was too short to collect them: raise the budget for a run.")]
    collected = f"collected {counted(len(batch.collected), 'test')}"
    if pytest_version:
        return [
            Check("ok" if batch.collected else "note", "tests", f"{collected}, with pytest {pytest_version}"),
            *troubles,
        ]
    return [
        Check("note", "tests", f"{collected}, with no pytest. unittest, doctests and examples still run."),
        *troubles,
    ]


async def _debugpy(workspace: Workspace, function: Target, budget: Budget) -> Check:
    try:
        async with workspace.hold(function, [Case.example("sample()")], budget) as held:
            await held.stack()
    except NotHeld as reason:
        return Check("note", "debugpy", f"cannot hold a failure ({reason}). Traces still work, without a stack.")
    return Check("ok", "debugpy", "held a sample failure")
