"""The commands whose change is previewed, and can be revised, before it is applied."""

from dataclasses import replace

from assertdebug.lsp.arguments import Argument, function_of
from assertdebug.lsp.debugging import sentence
from assertdebug.lsp.editor import Revision
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import AtFunction
from assertdebug.values.errors import RunError

PREVIEWED = {
    "addAssertions": "Add assertions to",
    "removeAssertions": "Remove assertions from",
    "decompose": "Decompose",
    "implement": "Implement",
}


async def propose(runs: Runs, task: str, argument: Argument) -> None:
    editor = runs.editor
    function = AtFunction.of(function_of(argument, editor.documents))
    request = await runs.request_for(function)
    report = await runs.run(task, function, request)
    if report is None:
        return
    if report.outcome == "error":
        raise RunError(report.error, "")
    if not report.fixes and (report.findings or not report.warnings):
        reasons = [finding.message for finding in report.findings] or report.checked
        editor.tell(" ".join([f"{function.qualname} was left as it is.", *map(sentence, reasons)]))
    fixes, problem = report.fixes, ""
    while fixes and (chosen := await editor.preview(f"{PREVIEWED[task]} {function.qualname}", fixes, problem)):
        if not isinstance(chosen, Revision):
            await editor.apply(chosen.candidate.title, chosen.candidate.changes)
            return
        # What is applied must be the very text that was checked.
        revised = await runs.run(task, function, replace(request, parts=chosen.parts)) if chosen.parts else None
        if revised is None:
            return
        fixes, problem = revised.fixes or fixes, "" if revised.fixes else revised.error or " ".join(revised.warnings)
