"""Sets the process up as the server asks, and runs its job."""

import atexit
import contextlib
import os
import random
import sys
import time

from assertdebug_probe import system
from assertdebug_probe.children import notice_children
from assertdebug_probe.collecting import with_cases
from assertdebug_probe.context import Context
from assertdebug_probe.guard import Guard
from assertdebug_probe.marks import Marks
from assertdebug_probe.running import run_cases
from assertdebug_probe.serving import serve
from assertdebug_probe.watchdog import Stopped
from assertdebug_probe.wire import Wire


def main() -> None:
    wire = Wire()
    setup = wire.setup
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # For the programs that tests start.
    rules = setup["guard"]
    system.prepare_process(may_have_children=not rules or rules["programs"])
    marks, guard = Marks(setup["scratch"]), Guard()
    notice_children(marks)
    if rules:
        port = setup["debugger"]["port"] if setup["debugger"] else None
        guard.install(rules, setup["scratch"], setup["memory_bytes"], port)
    wire.listen(on_close=system.end_process_tree)
    context = Context(wire, marks, guard)
    sys.path.insert(0, setup["root"])  # As `python -m pytest` does.
    for _, import_root in setup["modules"].values():
        _add_import_root(setup["root"], import_root)
    sys.argv = [setup["path"]]
    if setup["seed"] is not None:
        random.seed(setup["seed"])
    context.recorder.start(setup["windows"])
    with_cases(context, serve if setup["worker"] else run_cases)
    with contextlib.suppress(Stopped), context.watchdog.limit(2):
        atexit._run_exitfuncs()
    context.report_outside_cases()
    wire.send("done")
    while True:  # Until the server closes the line; then the user's threads and children end too.
        time.sleep(1)


def _add_import_root(root: str, import_root: str) -> None:
    """So that the project's copy wins over an installed one."""
    if os.path.basename(import_root) in ("src", "lib") and import_root != root:
        if import_root not in sys.path[:2]:
            sys.path.insert(0, import_root)
    elif import_root not in sys.path:
        sys.path.append(import_root)
