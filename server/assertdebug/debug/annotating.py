"""Keeps the asides of the findings in step with the run: they come late, and the first fix may change."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from assertdebug.concurrency import stop
from assertdebug.run import Run
from assertdebug.trace.asides import parting_from_a_pass, parting_from_the_mended
from assertdebug.values.baseline import Baseline
from assertdebug.values.report import Finding, Fix
from assertdebug.values.trace import Aside

_SHARE_OF_THE_TIME, _MOST_SECONDS = 0.3, 10.0


class Annotator:
    """`on_change` is called when an aside has been found."""

    def __init__(self, run: Run, on_change: Callable[[], None]) -> None:
        self._run, self._on_change = run, on_change
        self._asides: dict[object, Aside | None] = {}
        self._tasks: list[asyncio.Future[None]] = []

    def annotated(self, finding: Finding, baseline: Baseline, fixes: Sequence[Fix]) -> Finding:
        """With the asides that are known. The others are now sought."""
        asides = []
        for key, find in self._wanted(finding, baseline, fixes):
            if key not in self._asides:
                self._asides[key] = None
                self._tasks.append(asyncio.ensure_future(self._seek(key, find)))
            asides.append(self._asides[key])
        return replace(finding, asides=tuple(filter(None, asides)))

    def _wanted(
        self, finding: Finding, baseline: Baseline, fixes: Sequence[Fix]
    ) -> Iterator[tuple[object, Callable[[Run], Awaitable[Aside | None]]]]:
        function, trace, case = finding.traced, finding.trace, finding.case
        if not (function and trace and trace.steps):
            return
        subject = function, case, trace.calls[0].occurrence, len(trace.steps)
        for fix in (fix for fix in fixes[:1] if case in fix.tested.mended and case in baseline.results):
            patch = fix.candidate.changes
            find = partial(
                parting_from_the_mended, function=function, trace=trace, baseline=baseline, case=case, patch=patch
            )
            yield (subject, patch), find
        passing = [result.case for result in baseline.passing if not result.case.command]
        yield subject, partial(parting_from_a_pass, function=function, trace=trace, passing=passing)

    async def _seek(self, key: object, find: Callable[[Run], Awaitable[Aside | None]]) -> None:
        run = replace(self._run, budget=self._run.budget.share(_SHARE_OF_THE_TIME, _MOST_SECONDS))
        if not run.budget.spent and (aside := await find(run)):
            self._asides[key] = aside
            self._on_change()

    async def finish(self) -> None:
        while self._tasks:
            await self._tasks.pop()

    async def stop(self) -> None:
        await stop(self._tasks)
