"""Brings the user to what a run has found: at once while they only wait, and else by an offer."""

import asyncio

from assertdebug.lsp.editor import Editor
from assertdebug.lsp.launches import Launch
from assertdebug.lsp.results import Results, View
from assertdebug.present.wording import counted, listed


def suspect_text(view: View) -> str:
    lead = view.result.lead
    assert lead
    return f"{_suspect_name(view)} ({view.spelt(lead.path, lead.span.start.line)})"


async def show_failure(editor: Editor, view: View) -> None:
    if lead := view.result.lead:
        await editor.show(lead.path, view.line(lead.path, lead.span.start.line))


def _suspect_name(view: View) -> str:
    lead, suspects = view.result.lead, view.report.suspects
    if lead is None or view.target.holds(lead.path, lead.span.start.line):
        return view.result.name
    here = (one.function for one in suspects if one.path == lead.path and one.function.replace(".", "").isidentifier())
    return next(here, lead.path.name)


class Guide:
    """For one run. `activity` is the editor's as the run began."""

    def __init__(self, editor: Editor, results: Results, activity: object) -> None:
        self._editor, self._results, self._activity = editor, results, activity
        self._told: object = None
        self._lock = asyncio.Lock()

    async def follow(self, launch: Launch) -> None:
        """The first suspect may move as the run goes on."""
        async with self._lock:
            views = self._failures(launch)
            if not views or views[0].report.is_tracing or not (lead := views[0].result.lead):
                return
            view, spot = views[0], (lead.path, _suspect_name(views[0]))
            if spot == self._told or (launch.is_at_a_function and view.target.holds(lead.path, lead.span.start.line)):
                return
            # Whoever picked a function is looking at it.
            if not launch.is_at_a_function and await self._is_waiting():
                self._told = spot
                await show_failure(self._editor, view)
                self._activity = await self._editor.activity()
            elif len(views) == 1 and (view.report.fixes or not launch.running):
                self._told = spot
                self._editor.later(self._offer(launch, f"{launch.start.name}: the suspect is {suspect_text(view)}."))

    async def finish(self, launch: Launch) -> None:
        await self.follow(launch)
        if len(views := self._failures(launch)) > 1:
            causes = f"{counted(len(launch.report.failing), 'failure')}, with {len(views)} causes"
            self._editor.later(self._offer(launch, f"{causes}: {listed([view.result.name for view in views])}."))
        for view in self._results.of(launch):
            if view.report.ended_well and view.current:
                await self._show_ending(view)

    def _failures(self, launch: Launch) -> list[View]:
        return [view for view in self._results.of(launch) if view.current and view.report.findings]

    async def _is_waiting(self) -> bool:
        return await self._editor.activity() == self._activity

    async def _offer(self, launch: Launch, message: str) -> None:
        if await self._editor.ask(message, ["Show"]) is None:
            return
        views, chosen = self._failures(launch), 0
        if len(views) > 1:
            choices = [(suspect_text(view), f"{view.report.findings[0].case.id}: {view.status}") for view in views]
            picked = await self._editor.pick("Show which cause?", choices)
            if picked is None:
                return
            chosen = picked
        if not views:
            self._editor.tell("The code has changed since that run. Run Assert & Debug again.")
            return
        await show_failure(self._editor, views[chosen])

    async def _show_ending(self, view: View) -> None:
        assert view.report.ended_well
        ended = f"{view.report.ended_well.case.id} ended well."

        async def offer() -> None:
            if await self._editor.ask(ended, ["Show its output and calls"]) is not None:
                self._editor.notify("showTrace", run=view.result.id)

        if not self._editor.is_extension:
            self._editor.tell(f"{ended} The hover on its first line has its output and its calls.")
        elif await self._is_waiting():
            self._editor.notify("showTrace", run=view.result.id)
        else:
            self._editor.later(offer())
