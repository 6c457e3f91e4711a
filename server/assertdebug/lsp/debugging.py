"""A run of Assert & Debug as the user meets it: what is said at its end, and what comes of an answer."""

import ast
from dataclasses import replace
from pathlib import Path

from assertdebug.lsp.arguments import view_of
from assertdebug.lsp.launches import Launch, Result
from assertdebug.lsp.results import View
from assertdebug.lsp.revealing import Guide
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import AtAgentsCall, AtFunction, AtScript, AtTests, EditorStart
from assertdebug.present.wording import question_text, shortened, told_apart
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.conversation import FollowUp
from assertdebug.values.errors import RunError
from assertdebug.values.report import Question
from assertdebug.values.text import FileChange, Location

_LONGEST_BUTTON, _LONGEST_CHOICE = 16, 80


class Debugging:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._editor, self._results = runs, runs.editor, runs.results

    async def debug(self, start: EditorStart, example: Case | None = None, follow_up: FollowUp | None = None) -> None:
        """The example also counts in later runs from this start."""
        if isinstance(start, AtScript) and start.should_return:
            _check_expression(start.should_return[1])
        notes = self._runs.notes[start.key]
        before = notes.examples
        notes.examples = list(dict.fromkeys([*before, *filter(None, [example])]))
        guide = Guide(self._editor, self._results, await self._editor.activity())
        try:
            launch = await self._runs.debug(start, lambda launch: self._editor.later(guide.follow(launch)), follow_up)
        except RunError:
            notes.examples = before  # A mistyped example must not spoil every later run.
            raise
        if launch:
            await guide.finish(launch)
            self._conclude(launch)

    async def rerun_after_saving(self, path: Path) -> None:
        """Never a script: it runs unguarded, and may do anything."""
        starts = dict.fromkeys(view.launch.start for view in self._results.depending_on(path))
        if starts and (await self._editor.settings(path)).get("runOnSave"):
            for start in (start for start in starts if not isinstance(start, AtScript | AtAgentsCall)):
                try:
                    await self._runs.debug(start, lambda _: None)
                except RunError as error:
                    self._editor.log(str(error))  # Half-written code is often saved.

    def _conclude(self, launch: Launch) -> None:
        report, start, views = launch.report, launch.start, self._results.of(launch)
        changed = self._results.changed_since(launch)
        if changed and (launch.overtaken or not launch.is_at_a_function):
            self._editor.later(self._offer_to_rerun(start, changed[0]))
        elif not (changed or report.findings or report.ended_well):
            is_all = isinstance(start, AtTests) and start.is_whole_project
            verdict = "No test fails." if is_all else f"No failure in {start.name}."
            self._editor.tell(" ".join([verdict, *map(sentence, report.checked)]))
        # An answer starts a new run, which would overtake a second question.
        for view in [view for view in views if view.question][:1]:
            self._editor.later(self._put_question(view.result))

    async def _offer_to_rerun(self, start: EditorStart, changed: Path) -> None:
        """Its lens says as much, but may be in a file that is not open."""
        message = f"{start.name}: {changed.name} changed during the run, so the result is hidden."
        if await self._editor.ask(message, ["Run again"]) is not None:
            await self.debug(start)

    async def _put_question(self, result: Result) -> None:
        question = result.report.question
        assert question
        # A button has room for a few characters.
        if max(map(len, question.options)) <= _LONGEST_BUTTON or not self._editor.is_extension:
            await self._take_answer(
                result, question, await self._editor.ask(question_text(question), self._options(question))
            )
        elif await self._editor.ask(f"Fixes disagree on {shortened(question.call, 200)}.", ["Answer…"]) is not None:
            await self.pick_answer(result)

    async def pick_answer(self, result: Result) -> None:
        if question := result.report.question:
            choices = [(text, "") for text in told_apart(self._options(question), _LONGEST_CHOICE)]
            await self._take_answer(
                result, question, await self._editor.pick(f"What should {question.call} be?", choices)
            )

    def _options(self, question: Question) -> list[str]:
        return [*question.options, *(["Something else…"] if self._editor.is_extension else [])]

    async def _take_answer(self, result: Result, question: Question, chosen: int | None) -> None:
        if chosen is not None:
            answer = question.options[chosen] if chosen < len(question.options) else None
            await self.answer(view_of({"run": result.id}, self._results), question, answer)

    async def answer(self, view: View, question: Question, answer: str | None) -> None:
        answer = answer or await self._editor.input(f"What should {question.call} be? A Python expression")
        if answer is None:
            return
        case = question.answered(answer)
        # An example runs in the module of the start, unless it says otherwise.
        function = question.function or view.target
        is_at_home = view.launch.is_at_a_function and function.path == view.target.path
        await self.debug(view.launch.start, case if is_at_home else replace(case, location=Location(function.path, 1)))
        self._editor.later(self._offer_to_save(function, case, view.launch.start))

    async def _offer_to_save(self, target: Target, case: Case, start: EditorStart) -> None:
        if await self._editor.ask(f"Keep {case.code} as a regression test?", ["Save as a test"]) is not None:
            await self.save_test(target, case, start)

    async def save_test(self, target: Target, case: Case, start: EditorStart | None = None) -> None:
        """The new test would hide the result from `start`, so that is run again."""
        change = await self.apply_made("Save as a test", "regression_test", target, case)
        await self._editor.show(change.before.path, len(change.after.lines))
        if start and any(view.launch.start == start for view in self._results.depending_on(change.before.path)):
            await self._runs.debug(start, lambda _: None)

    async def apply_made(self, label: str, service: str, target: Target, subject: object) -> FileChange:
        """A change that the engine makes, and need not verify."""
        request = await self._runs.request_for(AtFunction.of(target))
        async with self._runs.engine() as engine:
            changes: tuple[FileChange, ...] = await engine.ask(service, request, subject)
        await self._editor.apply(label, changes)
        return changes[0]


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _check_expression(text: str) -> None:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        raise RunError(f"{text} is not a Python expression.", "Write a value as in code, such as 'yes' or 3.") from None
