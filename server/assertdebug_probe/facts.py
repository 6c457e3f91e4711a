"""What `assertdebug doctor` reports about this interpreter."""

import importlib.metadata
import platform

from assertdebug_probe.context import Context
from assertdebug_probe.wire import Json


def gather(context: Context) -> Json:
    try:
        pytest = importlib.metadata.version("pytest")
    except importlib.metadata.PackageNotFoundError:
        pytest = None
    return {"version": platform.python_version(), "pytest": pytest, "landlock": context.guard.has_landlock}
