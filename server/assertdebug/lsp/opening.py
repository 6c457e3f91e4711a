"""Records one of the calls in a result's tree block by block, by running its case again."""

from collections.abc import Callable
from dataclasses import replace

from assertdebug.lsp.arguments import Argument, field, stale
from assertdebug.lsp.documents import saved_text
from assertdebug.lsp.launches import paths_of
from assertdebug.lsp.results import View
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.trees import can_open, choice_of, trees_of
from assertdebug.present.call_trees import label_of
from assertdebug.present.wording import call_outcome
from assertdebug.request import Request
from assertdebug.values.calls import CallTree, TreeCall
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding, Report


def call_of(argument: Argument, view: View) -> tuple[Case, CallTree, TreeCall]:
    """The case is named too, since the run may have moved on to another."""
    name, number = field(argument, "case", str), field(argument, "call", int)
    for case, tree, _ in trees_of(view):
        if case.id == name and 0 <= number < len(tree.calls):
            if not can_open(call := tree.calls[number]):
                raise RunError(f"The blocks of {label_of(call)} cannot be recorded.", "Pick another call.")
            return case, tree, call
    raise stale()


async def recorded(
    runs: Runs, view: View, case: Case, tree: CallTree, call: TreeCall, with_callees: bool
) -> Finding | None:
    """None if the user cancels, or opens another."""
    request = as_it_was_run(view)

    async def work(progress: Callable[[str], None]) -> Report:
        async with runs.engine(progress=progress, report=lambda _: None) as engine:
            report: Report = await engine.ask("open_call", request, choice_of(call), case, with_callees)
            return report

    report = await runs.cancellable(view.launch.start, "callees" if with_callees else "call", work)
    if report is None:
        return None
    if report.error:
        raise RunError(report.error, "")
    [finding] = report.findings
    assert finding.trace
    message = call_outcome(finding.trace.calls[0])
    # The numbers that the editor holds are those of the first run's tree.
    finding = replace(finding, severity="note", message=message, calls=tree, shown_call=call.number)
    keep_texts(view, request, finding)
    return finding


def keep_texts(view: View, request: Request, finding: Finding) -> None:
    """Those of a finding that joins the result."""
    sent = {source.path: source for source in (*request.buffers, request.start.source)}
    for path in set(paths_of(finding)) - set(view.result.texts):
        view.result.texts[path] = sent.get(path) or saved_text(path)


def as_it_was_run(view: View) -> Request:
    """The result's lines are those of its own texts. Any other file is taken as it is now."""
    request, texts = view.launch.request, view.launch.loaded | view.result.texts
    home = request.start.source.path
    sources = {source.path: source for source in view.documents.unsaved()} | texts
    buffers = (source for path, source in sources.items() if path != home and source.text != saved_text(path).text)
    start = replace(request.start, source=texts.get(home) or view.documents.text(home))
    return replace(request, start=start, buffers=tuple(buffers), tests=())
