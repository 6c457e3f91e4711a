"""The tools of VS Code's agent. What one finds is shown in the editor as the user's own result would be."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from assertdebug.agents.plans import Plan, Planner
from assertdebug.agents.session import Host, Session
from assertdebug.lsp.arguments import Argument, field
from assertdebug.lsp.checking_changes import CheckingChanges
from assertdebug.lsp.opening import keep_texts
from assertdebug.lsp.revealing import show_failure
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import AtAgentsCall
from assertdebug.present.answers import labelled
from assertdebug.present.wording import call_outcome, shortened
from assertdebug.request import Request
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report


class AgentTools:
    def __init__(self, runs: Runs, changes: CheckingChanges) -> None:
        self._runs, self._editor, self._changes = runs, runs.editor, changes
        self._sessions: dict[Path, Session] = {}

    async def call(self, argument: Argument) -> object:
        """Of several folders, it is the one that an absolute path names, or else the first."""
        documents, given = self._editor.documents, argument.get("input", {})
        texts = (value for value in given.values() if isinstance(value, str)) if isinstance(given, dict) else ()
        folders = (documents.folder(Path(text.split("::")[0])) for text in texts)
        root = next(filter(None, folders), None) or documents.first_folder()
        session = self._sessions.setdefault(root, Session(Planner(root, documents.text)))
        host = Host(lambda plan: self._runs.request_for(AtAgentsCall(plan)), self._perform, reuses=False)
        return (await session.answer(field(argument, "name", str), given, host)).markdown

    async def _perform(self, plan: Plan, request: Request) -> Report:
        start = AtAgentsCall(plan)
        if plan.tool == "verify_patch":
            report = await self._runs.run("verify", start, request)
            if report and report.review:
                self._changes.show(report)
        elif plan.call or plan.place:
            report = await self._looked(plan, request)
        else:
            task = "explain" if plan.tool == "explain_failure" else "search"
            launch = await self._runs.launch(task, start, request, lambda _: None)
            report = launch.report if launch else None
            for view in self._runs.results.of(launch)[:1] if launch else ():
                await show_failure(self._editor, view)
        if report is None:
            raise RunError("The user cancelled the run.", "Ask before you start it again.")
        return report

    async def _looked(self, plan: Plan, request: Request) -> Report | None:
        async def work(progress: Callable[[str], None]) -> Report:
            async with self._runs.engine(progress=progress, report=lambda _: None) as engine:
                report: Report = await engine.ask("for_an_agent", plan, request)
                return report

        report = await self._runs.cancellable(AtAgentsCall(plan), plan.tool, work)
        if report and plan.place and report.answers:
            values = "; ".join(value for _, value in labelled(report.answers))
            await self._editor.show(plan.place.path, plan.place.line)
            self._editor.tell(
                shortened(f"The agent evaluated {plan.expression} at line {plan.place.line}: {values}", 400)
            )
        elif report and report.target and report.findings and (trace := report.findings[0].trace):
            finding = replace(report.findings[0], severity="note", message=call_outcome(trace.calls[0]))
            views = (view for view in self._runs.results.every() if view.exact)
            if view := next((one for one in views if finding.case in (own.case for own in one.report.findings)), None):
                keep_texts(view, request, finding)
                view.result.open(finding)
                self._runs.publish()
            else:
                self._editor.tell(shortened(f"The agent traced {finding.message}", 400))
            await self._editor.show(report.target.path, report.target.line)
        return report
