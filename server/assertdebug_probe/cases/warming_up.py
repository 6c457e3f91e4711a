"""Loads a worker's modules, also where only a run of a script defines the function, or the function crashes them."""

import contextlib
import sys

from assertdebug_probe.cases.failures import describe
from assertdebug_probe.cases.runnable import Runnable, Suite
from assertdebug_probe.process_context import Context

_SECONDS_TO_DEFINE = 0.3


def prepare_modules(context: Context, suite: Suite) -> bool:
    """Only the target's and the home module must load. Another's failure belongs to the examples that run there."""
    setup = context.setup
    kinds = {runnable.case["kind"] for runnable in suite.cases}
    if kinds == {"command"} and any(_defines_the_target(context, runnable) for runnable in suite.cases):
        return True
    scripts = {case["location"][0] for case in setup["cases"] if case["location"] and "command" in case}
    for path, module in setup["modules"].items():
        is_needed = path in (setup["home"], setup["path"])
        try:
            with context.watchdog.limit(setup["import_seconds"]):
                if is_needed or path not in scripts:
                    context.module(path)
        except BaseException as error:
            # A test file that failed to import cannot be tried again here.
            can_retry = bool(kinds) and not kinds & {"pytest", "unittest"}
            if is_needed and not (can_retry and _loads_in_part(context, path)):
                failure = describe(error, context.places)
                context.wire.send({"event": "import_failed", "name": module["name"], "failure": failure})
                return False
    return True


def _defines_the_target(context: Context, command: Runnable) -> bool:
    """It may never end, and has usually made its definitions at once."""
    path, twins = context.setup["path"], context.reruns.twins
    for seconds in (_SECONDS_TO_DEFINE, context.setup["case_seconds"]):
        with contextlib.suppress(BaseException), context.watchdog.limit(seconds):
            command.run_or_raise()
        if context.use_twin(path):
            sys.modules.update((twin.__name__, twin) for twin in twins.values() if twin.__name__ == "__main__")
            return True
    return False


def _loads_in_part(context: Context, path: str) -> bool:
    with contextlib.suppress(BaseException), context.watchdog.limit(_SECONDS_TO_DEFINE), context.reruns.afresh():
        context.load(path)
    return context.use_twin(path)
