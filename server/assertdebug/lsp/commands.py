"""What `workspace/executeCommand` can do. Each command takes one object; docs/other-editors.md lists their keys."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from assertdebug.lsp.cursor import Function, function_at, function_named
from assertdebug.lsp.documents import path_of
from assertdebug.lsp.hints import shown_moment
from assertdebug.lsp.lenses import pass_name
from assertdebug.lsp.results import Result, View, fix_id
from assertdebug.lsp.runs import Runs, key_of
from assertdebug.present.markdown import one_line
from assertdebug.present.wording import question_text, step_effects
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Finding, Question
from assertdebug.values.text import FileChange

Argument = Mapping[str, Any]
T = TypeVar("T")

_PREVIEWED = {
    "addAssertions": "Add assertions to",
    "removeAssertions": "Remove assertions from",
    "decompose": "Decompose",
    "implement": "Implement",
}
_STALE = ("The code has changed since that run, so it was left alone.", "Run Assert & Debug again.")


def field(argument: Argument, name: str, kind: type[T]) -> T:
    value = argument.get(name)
    if not isinstance(value, kind):
        raise RunError(f"The command needs `{name}`, of type {kind.__name__}.", "Check the editor's key binding.")
    return value


class Commands:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._editor = runs.editor

    @property
    def by_name(self) -> dict[str, Callable[[Argument], Awaitable[None]]]:
        return {
            "debug": self.debug,
            **{name: partial(self.propose, name) for name in _PREVIEWED},
            "applyFix": self.apply_fix,
            "answer": self.answer,
            "saveTest": self.save_test,
            "statePrecondition": self.state_precondition,
            "dismiss": self.dismiss,
            "restoreDismissed": self.restore_dismissed,
            "pickIteration": self.pick_iteration,
            "clear": self.clear,
        }

    async def debug(self, argument: Argument) -> None:
        function = self._function(argument)
        notes = self._runs.notes[key_of(function)]
        before = notes.examples
        if "example" in argument:
            notes.examples = list(dict.fromkeys([*before, Case.example(field(argument, "example", str))]))
        if "expect" in argument:
            notes.expect = field(argument, "expect", str)
        try:
            await self._debug(function)
        except RunError:
            notes.examples = before  # A mistyped example must not spoil every later run.
            raise

    async def rerun_after_saving(self, path: Path) -> None:
        views = self._runs.results.every(path)
        if views and (await self._editor.settings(path)).get("runOnSave"):
            for view in views:
                try:
                    await self._rerun(view.target, quietly=True)
                except RunError as error:
                    self._editor.log(str(error))  # Half-written code is often saved.

    async def propose(self, task: str, argument: Argument) -> None:
        function = self._function(argument)
        report = await self._runs.run(task, function, await self._runs.request_for(function))
        if report is None:
            return
        if report.outcome == "error":
            raise RunError(report.error, "")
        if report.fixes:
            if fix := await self._editor.preview(f"{_PREVIEWED[task]} {function.qualname}", report.fixes):
                await self._editor.apply(fix.candidate.title, fix.candidate.changes)
        elif report.findings or not report.warnings:
            reasons = [finding.message for finding in report.findings] or report.checked
            self._editor.tell(" ".join([f"{function.qualname} was left as it is.", *map(_sentence, reasons)]))

    async def apply_fix(self, argument: Argument) -> None:
        view = self.view(argument)
        fix = next((fix for fix in view.fixes if fix_id(fix) == argument.get("fix")), None)
        if fix is None:
            withdrawn = RunError("That fix has been withdrawn by a later check.", "Pick another.")
            raise withdrawn if view.exact else RunError(*_STALE)
        self._runs.cancel(view.result.started_in)
        await self._editor.apply(fix.candidate.title, fix.candidate.changes)
        await self._rerun(view.target)

    async def answer(self, argument: Argument) -> None:
        view = self.view(argument)
        if not view.question:
            raise RunError(*_STALE)
        await self._answer(view, view.question, field(argument, "answer", str) if "answer" in argument else None)

    async def save_test(self, argument: Argument) -> None:
        view, finding = self._finding(argument)
        await self._save_test(view.target, finding.case)

    async def state_precondition(self, argument: Argument) -> None:
        view, finding = self._finding(argument)
        if not finding.precondition:
            raise RunError("No precondition would rule this failure out.", "Mend the function instead.")
        await self._apply_made("State the precondition", "state_precondition", view.target, finding.precondition)
        await self._rerun(view.target)

    async def dismiss(self, argument: Argument) -> None:
        view, finding = self._finding(argument)
        notes = self._runs.notes[view.result.key]
        if finding.assertion:
            self._runs.dismissals.add(view.result.key, finding.assertion.expression)
        elif finding.case in notes.examples:
            notes.examples.remove(finding.case)
        else:
            self._runs.dismissals.add(view.result.key, finding.case.id)
        self._runs.results.remove(view.result)
        self._runs.publish()
        await self._rerun(view.target)

    async def restore_dismissed(self, argument: Argument) -> None:
        function = self._function(argument)
        self._runs.dismissals.forget(key_of(function))
        await self._debug(function)

    async def pick_iteration(self, argument: Argument) -> None:
        view = self.view(argument)
        shown = shown_moment(view)
        if not shown or not shown[2].loops:
            raise RunError(f"The failing run of {view.target.qualname} went through no loop.", "")
        loops, line = shown[2].loops, argument.get("line", 0) + 1
        loop = next((loop for loop in reversed(loops) if view.line(view.target.path, loop.line) <= line), loops[0])
        choices = [
            (pass_name(view, loop, number), one_line(", ".join(text for step in steps for text in step_effects(step))))
            for number, steps in enumerate(loop.steps)
        ]
        chosen = await self._editor.pick("Show the values of which iteration?", choices)
        if chosen is not None:
            view.result.iterations[loop.line] = chosen
            self._runs.publish()

    async def clear(self, _: Argument) -> None:
        self._runs.cancel()
        self._runs.results.clear()
        self._runs.notes.clear()
        self._runs.known_cases.clear()
        self._runs.publish()

    def view(self, argument: Argument) -> View:
        view = self._runs.results.by_id(field(argument, "run", int))
        if view is None:
            raise RunError(*_STALE)
        return view

    def today(self, target: Target) -> Function:
        function = function_named(self._editor.documents.text(target.path), target.qualname, target.line)
        if function is None:
            raise RunError(f"{target.path.name} no longer has {target.qualname}.", "Run on another function.")
        return function

    def _function(self, argument: Argument) -> Function:
        path, line = path_of(field(argument, "uri", str)), field(argument, "line", int) + 1
        if path is None:
            raise RunError("This text is not in a file.", "Save it once, then run again.")
        function = function_at(self._editor.documents.text(path), line)
        if function is None:
            raise RunError(f"Line {line} of {path.name} is in no function.", "Put the cursor inside a function.")
        return function

    def _finding(self, argument: Argument) -> tuple[View, Finding]:
        view, index = self.view(argument), field(argument, "finding", int)
        if not 0 <= index < len(view.report.findings):
            raise RunError(*_STALE)
        return view, view.report.findings[index]

    async def _rerun(self, target: Target, quietly: bool = False) -> None:
        await self._debug(self.today(target), quietly)

    async def _debug(self, function: Function, quietly: bool = False) -> None:
        result = await self._runs.debug(function)
        if result is None or quietly:
            return
        report = result.report
        if not report.findings:
            self._editor.tell(" ".join([f"No failure in {result.target.qualname}.", *map(_sentence, report.checked)]))
        elif report.findings[0].path != function.source.path:
            await self._editor.show(report.findings[0].path)
        if report.question:
            self._editor.later(self._put_question(result, report.question))

    async def _put_question(self, result: Result, question: Question) -> None:
        options = [*question.options, *(["Something else…"] if self._editor.is_extension else [])]
        chosen = await self._editor.ask(question_text(question), options)
        if chosen is not None:
            answer = question.options[chosen] if chosen < len(question.options) else None
            await self._answer(self.view({"run": result.id}), question, answer)

    async def _answer(self, view: View, question: Question, answer: str | None) -> None:
        if answer is None and self._editor.is_extension:
            answer = await self._editor.request("input", prompt=f"What should {question.call} be? A Python expression")
        if answer is None:
            return
        case, function = question.answered(answer), self.today(view.target)
        place = {"uri": self._editor.documents.uri(view.target.path), "line": function.line - 1}
        await self.debug({**place, "example": case.code})
        self._editor.later(self._offer_to_save(view.target, case))

    async def _offer_to_save(self, target: Target, case: Case) -> None:
        if await self._editor.ask(f"Keep {case.code} as a regression test?", ["Save as a test"]) is not None:
            await self._save_test(target, case)

    async def _save_test(self, target: Target, case: Case) -> None:
        change = await self._apply_made("Save as a test", "regression_test", target, case)
        await self._editor.show(change.before.path)

    async def _apply_made(self, label: str, service: str, target: Target, subject: object) -> FileChange:
        request = await self._runs.request_for(self.today(target))
        async with self._runs.engine() as engine:
            change: FileChange = await engine.ask(service, request, subject)
        await self._editor.apply(label, [change])
        return change


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
