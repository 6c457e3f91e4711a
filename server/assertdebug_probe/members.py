"""Lists the names that a class or module already has, however it came by them."""

from assertdebug_probe.context import Context


def private_names(context: Context, owner: list[str]) -> list[str]:
    """Those of the module, and of the class at the dotted path `owner` with its bases."""
    holder: object = context.module()
    names = set(vars(holder))
    for part in owner:
        holder = getattr(holder, part, None)
    if isinstance(holder, type):
        names.update(*map(vars, holder.__mro__))
    return sorted(name for name in names if isinstance(name, str) and name.startswith("_"))
