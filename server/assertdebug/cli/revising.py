"""`decompose --rename` and `--drop`."""

from collections.abc import Sequence
from dataclasses import replace

from assertdebug import api
from assertdebug.request import Listener, Request
from assertdebug.values.code import Helper
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report


async def decompose_revised(
    renamed: Sequence[str], dropped: Sequence[str], request: Request, listener: Listener
) -> Report:
    names = {old: new for old, _, new in (one.partition("=") for one in renamed)}
    first = await api.decompose(request)
    if not first.fixes:
        return first
    made = next((fix.candidate.parts for fix in first.fixes if fix.candidate.parts), ())
    helpers = {one.name: one for one in made if isinstance(one, Helper)}
    if unknown := next((name for name in (*names, *dropped) if name not in helpers), None):
        raise RunError(f"There is no helper {unknown}.", f"Name one of these: {', '.join(helpers)}.")
    parts = tuple(replace(one, name=names.get(name, name)) for name, one in helpers.items() if name not in dropped)
    if not parts:
        raise RunError("That drops every helper.", "Keep one, or leave the function as it is.")
    return await api.decompose(replace(request, parts=parts), listener)
