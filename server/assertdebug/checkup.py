"""Tries each thing that a run needs, with a function of our own in the project's interpreter."""

import platform
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from assertdebug import __version__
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
from assertdebug.workspace.interpreter import find_interpreter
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
        changed = [
            name.replace("_", "-") for name, value in vars(settings).items() if value != getattr(Settings(), name)
        ]
        checks.append(Check("ok", subject, ", ".join(changed) or "the defaults"))
        subject = "interpreter"
        interpreter = find_interpreter(root, settings.python)
        source = SourceText(root / sample.name, _SAMPLE)
        function, budget = find_target(source, "sample"), Budget.of(60)
        workspace = open_workspace(
            Request(StartAtFunction(source, "sample"), replace(settings, budget=60), folder=root)
        )
        async with workspace.worker(function, [], budget) as worker:
            facts = await interpreter_facts(worker)
    except (RunError, WorkerLost) as error:
        return [*checks, Check("missing", subject, str(error))]
    checks.append(Check("ok", subject, f"{interpreter.path} (Python {facts.version}; {interpreter.reason})"))
    layers = "audit hooks and Landlock" if facts.landlock else "audit hooks only, which C code can get around"
    guard = Check("ok" if facts.landlock else "note", "guard", layers)
    return [*checks, _tests(workspace, function, facts.pytest), await _debugpy(workspace, function, budget), guard]


def _tests(workspace: Workspace, function: Target, pytest_version: str | None) -> Check:
    files = find_tests(workspace, function)
    found = counted(len(files.every), "test file")
    if pytest_version:
        return Check("ok", "tests", f"{found}, and pytest {pytest_version}")
    if files.need_pytest:
        return Check("missing", "tests", f"{found}, and no pytest. Run: {workspace.python} -m pip install pytest")
    return Check("note", "tests", f"{found}, and no pytest. unittest tests, doctests and examples still run.")


async def _debugpy(workspace: Workspace, function: Target, budget: Budget) -> Check:
    try:
        async with workspace.hold(function, [Case.example("sample()")], budget) as held:
            await held.stack()
    except NotHeld as reason:
        return Check("note", "debugpy", f"cannot hold a failure ({reason}). Traces still work, without a stack.")
    return Check("ok", "debugpy", "held a sample failure")
