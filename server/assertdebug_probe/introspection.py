"""Looks at the loaded module and at this interpreter."""

from collections.abc import Sequence

from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.inspect_operations import InterpreterFacts


def private_names(context: Context, owner: Sequence[str]) -> list[str]:
    """However the module or the class came by them."""
    holder: object = context.module(context.setup["path"])
    names = set(vars(holder))
    for part in owner:
        holder = getattr(holder, part, None)
    if isinstance(holder, type):
        names.update(*map(vars, holder.__mro__))
    return sorted(name for name in names if isinstance(name, str) and name.startswith("_"))


def interpreter_facts(context: Context) -> InterpreterFacts:
    import importlib.metadata
    import platform

    try:
        pytest = importlib.metadata.version("pytest")
    except importlib.metadata.PackageNotFoundError:
        pytest = None
    return {"version": platform.python_version(), "pytest": pytest, "landlock": context.guard.has_landlock}
