"""Runs single stages, for tests of what a whole run would hide."""

import asyncio
from dataclasses import replace

from assertdebug.baseline.survey import Leads, find_tests, survey
from assertdebug.repair.pipeline import pool_for
from assertdebug.repair.search.survivors import MAX_COST
from assertdebug.reporting import perform
from assertdebug.source.edits import minimal_change
from assertdebug.values.report import Candidate
from assertdebug.verify.gate import Gate
from assertdebug.verify.ranking import Ranking


def in_run(request, work):
    """What `work(run, function)` returns, and the report with its remarks."""
    outcome = []

    async def command(run, function, _):
        outcome.append(await work(run, function))

    report = asyncio.run(perform(request, None, command))
    assert not report.error, report.error
    return outcome[0], report


def on_baseline(request, work, budget=None):
    """The same for `work(run, function, baseline)`. `budget` sets only the cases' limits, and not the run's end."""

    async def surveyed(run, function):
        settings = replace(request.settings, budget=budget or request.settings.budget)
        run = replace(run, workspace=replace(run.workspace, settings=settings))
        found = await survey(run, function, find_tests(run.workspace, function), Leads(request.examples))
        return await work(run, function, found.baseline)

    return in_run(request, surveyed)


def offered(request, *edits):
    """Puts each edit, a candidate or a new text of the function's file, through the gate, and ranks those that pass.

    Returns the rejection of each or None, and the report.
    """

    async def work(run, function, baseline):
        gate, rejections = Gate(run, function, baseline, lambda *_: None), []
        for edit in edits:
            is_text = isinstance(edit, str)
            candidate = Candidate("edit", "model", (minimal_change(function.source, edit),)) if is_text else edit
            rejections.append(await gate.offer(candidate) or await gate.confirm(candidate))
        async with pool_for(run, function, baseline) as pool:
            ranking = Ranking(run, function, baseline, pool, gate, lambda _: None)
            await ranking.add((), ())
            return rejections, await ranking.rank(MAX_COST, is_last=True), baseline

    (rejections, ranked, baseline), report = on_baseline(request, work)
    return rejections, replace(report, fixes=ranked.fixes, question=ranked.question, cases=baseline.cases)


def verified(rejections):
    return [rejection is None for rejection in rejections]
