"""Sets the process up as the server asks, and runs its job."""

import atexit
import contextlib
import os
import random
import sys
import time
from collections.abc import Callable

from assertdebug_probe.cases.case_loop import run_cases
from assertdebug_probe.cases.collecting import import_runners, with_cases
from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.children.inviting import invite_children, lay_out_site
from assertdebug_probe.guard.audit_hook import Guard
from assertdebug_probe.guard.children import notice_children
from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.marks import Marks
from assertdebug_probe.host.wire import Wire
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import SetUp
from assertdebug_probe.watchdog import Stopped


def main() -> None:
    wire = Wire()
    setup, scratch = wire.start["setup"], wire.start["scratch"]
    job = _import_job(setup)
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # For the programs that tests start.
    rules = setup["guard"]
    may_have_children = not rules or rules["programs"]
    platform_calls.prepare_process(may_have_children)
    if may_have_children and not setup["worker"]:
        lay_out_site(setup, scratch)
        invite_children(scratch)
    marks, guard = Marks(scratch), Guard()
    on_child = notice_children(marks)
    if rules:
        guard.install(rules, scratch, setup["memory_bytes"], setup["debugger"]["port"] if setup["debugger"] else None)
    wire.listen(on_close=platform_calls.end_process_tree)
    context = Context(wire, marks, guard, on_child)
    os.chdir(setup["folder"])
    _extend_import_path(setup)
    sys.argv = [setup["path"]]
    if setup["seed"] is not None:
        random.seed(setup["seed"])
    context.recorder.start(setup["windows"])
    with_cases(context, lambda suite: job(context, suite))
    with contextlib.suppress(Stopped), context.watchdog.limit(2):
        atexit._run_exitfuncs()
    context.report_outside_cases()
    context.report_imports()
    wire.send({"event": "done"})
    while True:  # Until the server closes the line; then the user's threads and children end too.
        time.sleep(1)


def _import_job(setup: SetUp) -> Callable[[Context, Suite], None]:
    """Only what it needs, and while bytecode may still be written."""
    import_runners(setup)
    if not setup["worker"]:
        return run_cases
    from assertdebug_probe.serving import OperationLoop

    return OperationLoop(setup["worker"]).serve


def _extend_import_path(setup: SetUp) -> None:
    """As `python -m pytest` does, and so that the project's copy wins over an installed one."""
    root = setup["root"]
    sys.path[:0] = dict.fromkeys([setup["folder"], root])
    sources = filter(os.path.isdir, [os.path.join(root, "src")])
    for import_root in dict.fromkeys([*sources, *(module["import_root"] for module in setup["modules"].values())]):
        if os.path.basename(import_root) in ("src", "lib") and import_root != root:
            sys.path.insert(0, import_root)
        elif import_root not in sys.path:
            sys.path.append(import_root)
