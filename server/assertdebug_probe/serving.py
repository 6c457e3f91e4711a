"""A warm worker: the tests are collected once, and the server then calls operations of the probe by name."""

import importlib
import traceback

from assertdebug_probe.context import Context
from assertdebug_probe.failures import describe


def serve(context: Context) -> None:
    """The operation "screening.screen" is `screen(context, **arguments)` in the module `screening`."""
    try:
        with context.watchdog.limit(context.setup["import_seconds"]):
            context.case_module()
            context.module()
    except BaseException as error:
        context.wire.send("import_failed", name=context.setup["module"], failure=describe(error, context.places))
        return
    context.wire.send("ready", cases=[runnable.case for runnable in context.cases])
    while True:
        request = context.wire.receive()
        module, _, name = request["operation"].rpartition(".")
        try:
            operation = getattr(importlib.import_module(f"assertdebug_probe.{module}"), name)
            context.wire.send("reply", value=operation(context, **request["arguments"]))
        except BaseException:
            context.wire.send("reply", error=traceback.format_exc())
