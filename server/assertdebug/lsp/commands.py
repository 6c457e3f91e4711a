"""What `workspace/executeCommand` can do. Each command takes one object; docs/other-editors.md lists their keys."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from assertdebug.lsp.arguments import Argument, field, finding_of, function_now, function_of, stale, view_of
from assertdebug.lsp.cursor import Function
from assertdebug.lsp.iterations import pass_name, shown_moment
from assertdebug.lsp.results import Result, View, fix_id
from assertdebug.lsp.runs import Runs, key_of
from assertdebug.present.markdown import one_line
from assertdebug.present.wording import question_text, step_effects
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Question
from assertdebug.values.text import FileChange

_PREVIEWED = {
    "addAssertions": "Add assertions to",
    "removeAssertions": "Remove assertions from",
    "decompose": "Decompose",
    "implement": "Implement",
}


class Commands:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._editor = runs.editor
        self._documents = runs.editor.documents
        self._results = runs.results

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
        function = function_of(argument, self._documents)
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
        views = self._results.every(path)
        if views and (await self._editor.settings(path)).get("runOnSave"):
            for view in views:
                try:
                    await self._rerun(view.target, quietly=True)
                except RunError as error:
                    self._editor.log(str(error))  # Half-written code is often saved.

    async def propose(self, task: str, argument: Argument) -> None:
        function = function_of(argument, self._documents)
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
        view = view_of(argument, self._results)
        fix = next((fix for fix in view.fixes if fix_id(fix) == argument.get("fix")), None)
        if fix is None:
            withdrawn = RunError("That fix has been withdrawn by a later check.", "Pick another.")
            raise withdrawn if view.exact else stale()
        self._runs.cancel(view.result.started_in)
        await self._editor.apply(fix.candidate.title, fix.candidate.changes)
        await self._rerun(view.target)

    async def answer(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        if not view.question:
            raise stale()
        await self._answer(view, view.question, field(argument, "answer", str) if "answer" in argument else None)

    async def save_test(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        await self._save_test(view.target, finding.case)

    async def state_precondition(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        if not finding.precondition:
            raise RunError("No precondition would rule this failure out.", "Mend the function instead.")
        await self._apply_made("State the precondition", "state_precondition", view.target, finding.precondition)
        await self._rerun(view.target)

    async def dismiss(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        notes = self._runs.notes[view.result.key]
        if finding.assertion:
            self._runs.dismissals.add(view.result.key, finding.assertion.expression)
        elif finding.case in notes.examples:
            notes.examples.remove(finding.case)
        else:
            self._runs.dismissals.add(view.result.key, finding.case.id)
        self._results.remove(view.result)
        self._runs.publish()
        await self._rerun(view.target)

    async def restore_dismissed(self, argument: Argument) -> None:
        function = function_of(argument, self._documents)
        self._runs.dismissals.forget(key_of(function))
        await self._debug(function)

    async def pick_iteration(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        moment = shown_moment(view)
        if not moment or not moment.loops:
            raise RunError(f"The failing run of {view.target.qualname} went through no loop.", "")
        loops, line = moment.loops, argument.get("line", 0) + 1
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
        self._results.clear()
        self._runs.notes.clear()
        self._runs.known_cases.clear()
        self._runs.publish()

    async def _rerun(self, target: Target, quietly: bool = False) -> None:
        await self._debug(function_now(target, self._documents), quietly)

    async def _debug(self, function: Function, quietly: bool = False) -> None:
        result = await self._runs.debug(function, reveal=not quietly)
        if result is None or quietly:
            return
        report = result.report
        if not report.findings:
            self._editor.tell(" ".join([f"No failure in {result.target.qualname}.", *map(_sentence, report.checked)]))
        if report.question:
            self._editor.later(self._put_question(result, report.question))

    async def _put_question(self, result: Result, question: Question) -> None:
        options = [*question.options, *(["Something else…"] if self._editor.is_extension else [])]
        chosen = await self._editor.ask(question_text(question), options)
        if chosen is not None:
            answer = question.options[chosen] if chosen < len(question.options) else None
            await self._answer(view_of({"run": result.id}, self._results), question, answer)

    async def _answer(self, view: View, question: Question, answer: str | None) -> None:
        if answer is None and self._editor.is_extension:
            answer = await self._editor.request("input", prompt=f"What should {question.call} be? A Python expression")
        if answer is None:
            return
        case, function = question.answered(answer), function_now(view.target, self._documents)
        place = {"uri": self._documents.uri(view.target.path), "line": function.line - 1}
        await self.debug({**place, "example": case.code})
        self._editor.later(self._offer_to_save(view.target, case))

    async def _offer_to_save(self, target: Target, case: Case) -> None:
        if await self._editor.ask(f"Keep {case.code} as a regression test?", ["Save as a test"]) is not None:
            await self._save_test(target, case)

    async def _save_test(self, target: Target, case: Case) -> None:
        change = await self._apply_made("Save as a test", "regression_test", target, case)
        await self._editor.show(change.before.path, len(change.after.lines))

    async def _apply_made(self, label: str, service: str, target: Target, subject: object) -> FileChange:
        request = await self._runs.request_for(function_now(target, self._documents))
        async with self._runs.engine() as engine:
            change: FileChange = await engine.ask(service, request, subject)
        await self._editor.apply(label, [change])
        return change


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
