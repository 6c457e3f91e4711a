"""A run that traces, searches and verifies one fix, and spends no processes on other suspects or on rivals."""

import asyncio
from dataclasses import replace
from unittest import mock

from assertdebug.api import debug
from assertdebug.bench.experiment import Strategy
from assertdebug.bench.strategies import stages_of
from assertdebug.repair.search import survivors
from assertdebug.repair.search.searching import search


async def _without_rivals(*arguments):
    with mock.patch.object(survivors, "RIVAL_MARGIN", 0):
        return replace(await search(*arguments), survivors=(), trades=())


def first_fix(project, function, hold=False, searches=True, **fields):
    stages = stages_of(Strategy(debugpy=hold, assertions=False, hierarchy=False, repair="none"))
    methods = replace(stages.repair, search=_without_rivals if searches else None)
    request = project.request(function, workers=1, **fields)
    return asyncio.run(debug(request, None, replace(stages, repair=methods, look_around=None)))
