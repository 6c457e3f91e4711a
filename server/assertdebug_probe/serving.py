"""A warm worker: the tests are collected once, and the server then calls operations of the probe by name."""

import contextlib
import importlib
import traceback

from assertdebug_probe.context import Context
from assertdebug_probe.failures import describe
from assertdebug_probe.live_code import live_functions


def serve(context: Context) -> None:
    """The operation "screening.screen" is `screen(context, **arguments)` in the module `screening`."""
    try:
        with context.watchdog.limit(context.setup["import_seconds"]):
            context.module(context.setup["home"])
            context.module()
    except BaseException as error:
        context.wire.send(
            "import_failed",
            name=context.setup["modules"][context.setup["path"]][0],
            failure=describe(error, context.places),
        )
        return
    for path in context.setup["modules"]:
        with contextlib.suppress(BaseException), context.watchdog.limit(context.setup["import_seconds"]):
            context.module(path)  # A failure belongs to the examples that run there.
    live_functions(context)
    context.wire.send("ready", cases=[runnable.case for runnable in context.cases])
    while True:
        request = context.wire.receive()
        module, _, name = request["operation"].rpartition(".")
        try:
            operation = getattr(importlib.import_module(f"assertdebug_probe.{module}"), name)
            context.wire.send("reply", value=operation(context, **request["arguments"]))
        except BaseException:
            context.wire.send("reply", error=traceback.format_exc())
