"""Says which libraries this probe has imported, so that a warm process can import them for the next."""

import os
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from zlib import crc32

from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.places import Places
from assertdebug_probe.protocol.warm import Lesson

# They must patch the standard library before any library has seen it.
_FIRST_OF_ALL = ("gevent.monkey", "eventlet")
_OUR_OWN = ("PYTEST_", "NUMBA_CACHE_DIR")


def digests_of(environment: Mapping[str, str]) -> dict[str, str]:
    """Values may be secrets, which a warm process must not hand on to guarded probes."""
    return {name: f"{crc32(value.encode('utf-8', 'surrogateescape')):x}" for name, value in environment.items()}


def file_of(module: object) -> str | None:
    """Without running a lazy module's code."""
    names = ModuleType.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return file if isinstance(file := names.get("__file__"), str) else None


def take_lesson(
    imports: ImportClock, places: Places, supplied: Iterable[str], started_with: Mapping[str, str]
) -> Lesson | None:
    """Of the imports since it was last taken."""
    attempted, imports.attempted = list(imports.attempted), {}
    if not attempted or not sys.modules.keys().isdisjoint(_FIRST_OF_ALL):
        return None
    files = {name: file for name in attempted if (file := file_of(sys.modules.get(name)))}
    own = {name: path for name, file in files.items() if (path := places.project_path(file))}
    return {
        "modules": [(name, files[name]) for name in attempted if name in files and name not in own],
        "attempted": [name for name in attempted if name not in own],
        "environment": digests_of(os.environ),
        "changed": [name for name, _ in os.environ.items() ^ started_with.items() if not name.startswith(_OUR_OWN)],
        "folders": [one for one in sys.path if type(one) is str and places.project_path(f"{one or '.'}{os.sep}_")],
        "files": [*own.values(), *supplied],
        "seconds": imports.seconds,
    }
