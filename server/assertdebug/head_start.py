"""The front ends' door to warm processes. Unlike `api`, it is quick to import."""

import contextlib
from pathlib import Path

from assertdebug.source.config import load_settings
from assertdebug.source.roots import project_root
from assertdebug.values.errors import RunError
from assertdebug.values.warmth import Warmth
from assertdebug.workspace.interpreter import find_interpreter
from assertdebug.workspace.warm_address import WarmAddress
from assertdebug.workspace.warm_address import keeping_warm as keeping_warm


def warm_up_for_tests(warmth: Warmth, path: Path, python: str | None) -> None:
    """The project's pytest then loads while the engine does. The run reports any trouble."""
    with contextlib.suppress(RunError):
        root, settings = project_root(path), load_settings(path, python=python)
        if settings.warm_processes:
            WarmAddress(warmth, find_interpreter(root, settings), str(root)).start(for_tests=True)
