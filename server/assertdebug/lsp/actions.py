"""The light bulb. Every action is a command: editors apply a code action's own edit even when it is stale."""

from collections.abc import Iterator

from lsprotocol import types

from assertdebug.lsp.cursor import Function, function_at
from assertdebug.lsp.hovers import is_at
from assertdebug.lsp.iterations import traced_function
from assertdebug.lsp.lenses import command
from assertdebug.lsp.publishing import finding_diagnostic
from assertdebug.lsp.questions import row_at, value_at
from assertdebug.lsp.results import View, fix_id
from assertdebug.lsp.runs import Runs
from assertdebug.present.markdown import one_line
from assertdebug.present.wording import told_apart
from assertdebug.source.discovery import may_hold_tests
from assertdebug.values.report import Fix
from assertdebug.values.review import Changed
from assertdebug.values.text import Location

Kind = types.CodeActionKind
KINDS: list[str] = [Kind.Empty, Kind.QuickFix, Kind.RefactorRewrite, Kind.RefactorExtract]
_TITLE_WIDTH = 100


def code_actions(runs: Runs, place: Location, params: types.CodeActionParams) -> list[types.CodeAction]:
    results, reviews, documents, context = runs.results, runs.reviews, runs.editor.documents, params.context
    can_ask = runs.editor.is_extension
    actions = [action for view in results.current(place.path) for action in _on_result(view, place, can_ask)]
    actions += (action for changed in reviews.in_function_at(place) for action in _on_difference(changed))
    function = function_at(documents.text(place.path), place.line)
    # Unasked, they would put a light bulb on every line of every function.
    is_asked, uri = context.trigger_kind != types.CodeActionTriggerKind.Automatic, documents.uri(place.path)
    if function and (is_asked or function.line == place.line):
        actions += _on_function(function, uri)
    column = params.range.start.character
    if is_asked and (found := row_at(results, place)) and (value := value_at(found[0], found[2], place, column)):
        title = f"Where did {value[0]} come from?"
        actions.append(_action(title, Kind.Empty, "showOrigin", uri=uri, line=place.line - 1, character=column))
    if is_asked and may_hold_tests(place.path):
        actions.append(_action("Debug the project's failing tests", Kind.Empty, "debugTests", near=uri))
    elif is_asked and not function:
        actions.append(_action("Debug this script", Kind.Empty, "debugScript", uri=uri))
    wanted = [f"{getattr(kind, 'value', kind)}." for kind in context.only or ()]
    return [a for a in actions if not wanted or f"{getattr(a.kind, 'value', '')}.".startswith(tuple(wanted))]


def _action(title: str, kind: Kind, name: str, **argument: object) -> types.CodeAction:
    title = one_line(title, _TITLE_WIDTH)
    return types.CodeAction(title, kind, command=command(title, name, **argument))


def _fix_title(fix: Fix) -> str:
    """In a long title the counts of tests stay, since they say how far the fix can be trusted."""
    tested = fix.tested
    left = "" if tested.left == 0 else f"; {tested.left or 'more'} left to run"
    whole, brief = f"{fix.candidate.title} ({tested.summary}{left})", f" ({tested.brief}{left})"
    return whole if len(whole) <= _TITLE_WIDTH else one_line(fix.candidate.title, _TITLE_WIDTH - len(brief)) + brief


def _on_function(function: Function, uri: str) -> Iterator[types.CodeAction]:
    place = {"uri": uri, "line": function.line - 1}
    if function.is_test:
        yield _action("Debug the function that fails this test", Kind.Empty, "debug", **place)
    elif function.is_stub:
        yield _action("Implement with assertions", Kind.RefactorRewrite, "implement", **place)
    else:
        yield _action("Debug with assertions", Kind.Empty, "debug", **place)
        yield _action("Add assertions", Kind.RefactorRewrite, "addAssertions", **place)
        if function.has_added_assertions:
            yield _action("Remove added assertions", Kind.RefactorRewrite, "removeAssertions", **place)
        yield _action("Decompose", Kind.RefactorExtract, "decompose", **place)


def _on_difference(changed: Changed) -> Iterator[types.CodeAction]:
    yield _action("Accept this difference", Kind.QuickFix, "acceptDifference", difference=changed.digest)
    for keep in ("new", "old"):
        if code := changed.example(keep == "new"):
            title = f"Save the {keep} behaviour as a test: {code.removeprefix('import pytest').strip()}"
            yield _action(title, Kind.QuickFix, "saveDifference", difference=changed.digest, keep=keep)


def _is_near(view: View, place: Location) -> bool:
    """In the function, or at the first suspect."""
    target, lead = view.target, view.result.lead
    other = traced_function(view, lead) if lead else None
    ranges = [
        (target.path, target.first_line, target.last_line),
        *((suspect.path, suspect.line, suspect.end_line) for suspect in view.report.suspects[:1]),
        *([(other.source.path, other.line, other.last_line)] if other else []),
    ]
    return any(view.covers(place, *lines) for lines in ranges)


def _on_result(view: View, place: Location, can_ask: bool) -> Iterator[types.CodeAction]:
    run, findings = view.result.id, view.report.findings
    here = [index for index, finding in enumerate(findings) if is_at(view, finding, place)]
    if view.report.outcome == "error":
        return  # Its finding is a model's simulation: nothing was run.
    if not here and not _is_near(view, place):
        return
    diagnostics = [finding_diagnostic(view, finding) for finding in findings if finding.path == place.path]
    for fix in view.fixes:
        action = _action(_fix_title(fix), Kind.QuickFix, "applyFix", run=run, fix=fix_id(fix))
        # Auto Fix takes a fix only if it is the one preferred, and the cause's own is the smaller change.
        is_rivalled = fix not in view.report.fixes and any(own.preferred for own in view.report.fixes)
        action.is_preferred, action.diagnostics = fix.preferred and not is_rivalled, diagnostics
        yield action
    for fix in (fix for fix in view.fixes if fix.candidate.origin == "model"):
        yield _action(f"Preview: {fix.candidate.title}", Kind.QuickFix, "previewFix", run=run, fix=fix_id(fix))
    if view.report.diagnoses and can_ask:
        yield _action("Answer the model…", Kind.QuickFix, "followUp", run=run)
    if question := view.question:
        about = f"Answer: {one_line(question.call, _TITLE_WIDTH // 2)} should be "
        for option, shown in zip(
            question.options, told_apart(question.options, _TITLE_WIDTH - len(about)), strict=True
        ):
            yield _action(about + shown, Kind.QuickFix, "answer", run=run, answer=option)
        if can_ask:
            yield _action(f"{about}something else…", Kind.QuickFix, "answer", run=run)
    for index in here or range(len(findings[:1])):
        finding = findings[index]
        if finding.precondition:
            title = f"State the precondition: {finding.precondition}"
            yield _action(title, Kind.QuickFix, "statePrecondition", run=run, finding=index)
        if finding.case.kind == "example":
            yield _action(f"Save as a test: {finding.case.code}", Kind.QuickFix, "saveTest", run=run, finding=index)
        if finding.assertion or (finding.case.origin != "project" and not finding.case.command):
            claim = finding.assertion.expression if finding.assertion else finding.case.code
            yield _action(f"Dismiss: {claim}", Kind.QuickFix, "dismiss", run=run, finding=index)
