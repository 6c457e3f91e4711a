"""Sets numba up so that it runs the supplied text, and lets the function be recorded or swapped."""

import os
import sys


def set_up_numba(scratch: str, as_python: bool) -> None:
    # Its cache goes by the date of the file on disk, so it would give the old function for an edit.
    os.environ["NUMBA_CACHE_DIR"] = os.path.join(scratch, "numba")
    if as_python:
        os.environ["NUMBA_DISABLE_JIT"] = "1"
    if configuration := sys.modules.get("numba.core.config"):
        configuration.reload_config()
