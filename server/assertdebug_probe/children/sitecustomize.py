"""A copy of this file is put on a child's PYTHONPATH. It steps aside for the real one, and then loads the probe."""

import contextlib
import importlib.util
import os
import sys


def _join() -> None:
    import json

    with open(os.path.join(_FOLDER, "start.json"), encoding="utf-8") as file:
        start = json.load(file)
    spec = importlib.util.spec_from_file_location("assertdebug_probe", os.path.join(start["probe"], "__init__.py"))
    assert spec
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)

    from assertdebug_probe.children.inside import join

    join(start["setup"], start["scratch"])


_FOLDER = os.path.dirname(__file__)
if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
    _this = sys.modules.pop(__name__)
    with contextlib.suppress(ImportError):
        __import__(__name__)
    sys.modules.setdefault(__name__, _this)
    if sys.version_info >= (3, 10):  # noqa: UP036 - a child may be any interpreter
        _join()
