"""One agent's calls: one at a time, with what the earlier ones found."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.agents.pages import Answer, in_an_agents_words, page_of, refusal
from assertdebug.agents.plans import Plan, Planner
from assertdebug.agents.sections import conclusion_of, sections_of
from assertdebug.agents.tools import DEFAULT_SECONDS, Asked, asked
from assertdebug.llm.redaction import Redactor
from assertdebug.request import Request
from assertdebug.source.discovery import read_leniently
from assertdebug.source.project_state import stamp_of
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.settings import Settings

_PATIENCE_SECONDS = 4.0
_MOST_KEPT, _MOST_READ = 8, 300
_AGAIN = " No file has changed, so this is the earlier result; `fresh` runs it again."


@dataclass(frozen=True)
class Host:
    """What a front end does. One that `reuses` answers an unchanged question on unchanged files from memory."""

    request_for: Callable[[Plan], Awaitable[Request]]
    perform: Callable[[Plan, Request], Awaitable[Report]]
    reuses: bool


@dataclass(frozen=True)
class _Kept:
    stamp: object
    report: Report


class Session:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._redactor = planner, Redactor()
        self._turn, self._running = asyncio.Lock(), ""
        self._last: Plan | None = None
        self._kept: dict[object, _Kept] = {}

    def redacted(self, text: str) -> str:
        return self._redactor.redact(text)

    async def answer(self, name: str, arguments: object, host: Host) -> Answer:
        """Agents often send a few quick calls at once, so a call waits a moment for its turn."""
        try:
            question = asked(name, arguments)
            await asyncio.wait_for(self._turn.acquire(), _PATIENCE_SECONDS)
        except asyncio.TimeoutError:
            return refusal(
                RunError(f"{self._running} is still running.", "Wait for its answer or cancel it; then call again.")
            )
        except RunError as error:
            return refusal(error)
        try:
            self._running = name
            return await self._answer(replace(question, patch=self._redactor.restore(question.patch)), host)
        except RunError as error:
            return refusal(RunError(self._redactor.redact(error.cause), error.next_step))
        finally:
            self._turn.release()

    async def _answer(self, question: Asked, host: Host) -> Answer:
        plan = await asyncio.to_thread(self._planner.plan, question, self._last)
        request = await host.request_for(plan)
        self._redactor.learn_variables(request.settings.surroundings.variables)
        budget = DEFAULT_SECONDS if request.settings.budget == Settings.budget else request.settings.budget
        settings = replace(request.settings, budget=question.seconds or budget)
        request = replace(request, settings=settings, tests=plan.tests, examples=plan.examples)
        key = replace(question, page=1, fresh=False), plan.case, request.buffers, settings.surroundings
        kept = self._kept.get(key)
        is_wanted = kept and (question.page > 1 or (host.reuses and _is_repeatable(plan, kept.report)))
        if kept and is_wanted and not question.fresh and kept.stamp == self._stamp(kept.report):
            report, again = kept.report, _AGAIN * (question.page == 1)
        else:
            report, again = await self._performed(key, plan, request, host), ""
        self._remember(plan, report)
        return self._page(plan, report, question.page, again)

    async def _performed(self, key: object, plan: Plan, request: Request, host: Host) -> Report:
        before = stamp_of(self._planner.root, "", ())
        report = await host.perform(plan, request)
        self._kept.pop(key, None)
        if before == stamp_of(self._planner.root, "", ()):  # Otherwise it may have seen two versions of a file.
            self._kept = dict([*self._kept.items(), (key, _Kept(self._stamp(report), report))][-_MOST_KEPT:])
        return report

    def _stamp(self, report: Report) -> object:
        return stamp_of(self._planner.root, report.python, report.loaded)

    def _remember(self, plan: Plan, report: Report) -> None:
        cases = [
            *(finding.case for finding in report.findings),
            *([report.ended_well.case] if report.ended_well else []),
        ]
        if plan.tool in ("explain_failure", "find_fix") and cases:
            self._last = replace(plan, case=cases[0])

    def _page(self, plan: Plan, report: Report, number: int, again: str) -> Answer:
        if not again:
            self._redactor.learn(map(read_leniently, sorted(report.loaded)[:_MOST_READ]))
            for path in _shown_files(plan, report):
                self._redactor.add_source(read_leniently(path))
        report = replace(
            report,
            root=self._planner.root,
            error=in_an_agents_words(report.error),
            warnings=tuple(map(in_an_agents_words, report.warnings)),
        )
        sections = sections_of(plan, report)
        self._redactor.learn("\n".join(section.lines) for section in sections)
        outcome = "answered" if (plan.call or plan.place) and not report.error else report.outcome
        return page_of(conclusion_of(plan, report) + again, outcome, sections, number, self._redactor.redact)


def _is_repeatable(plan: Plan, report: Report) -> bool:
    """An all-clear is never given from memory."""
    return not (report.error or report.review) and bool(plan.call or plan.place or report.outcome == "failure")


def _shown_files(plan: Plan, report: Report) -> set[Path]:
    """A secret of theirs is put back into a patch of the agent's."""
    paths = {plan.start.source.path, *(one.path for one in report.suspects), *([plan.place.path] if plan.place else [])}
    return paths | {finding.path for finding in report.findings} | set(report.review.touched if report.review else ())
