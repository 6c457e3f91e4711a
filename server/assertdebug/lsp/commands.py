"""What `workspace/executeCommand` can do. Each command takes one object; docs/reference.md lists their keys."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from assertdebug.lsp.arguments import (
    Argument,
    field,
    finding_of,
    function_of,
    optional,
    path_in,
    script_of,
    stale,
    tests_of,
    view_of,
)
from assertdebug.lsp.checking_changes import CheckingChanges
from assertdebug.lsp.debugging import Debugging
from assertdebug.lsp.opening import call_of, recorded
from assertdebug.lsp.proposing import PREVIEWED, propose
from assertdebug.lsp.questions import Questions
from assertdebug.lsp.results import View, fix_id
from assertdebug.lsp.revealing import show_failure
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import AtScript, start_in
from assertdebug.lsp.trees import choice_of
from assertdebug.present.call_trees import line_of
from assertdebug.values.cases import Case
from assertdebug.values.conversation import FollowUp
from assertdebug.values.errors import RunError


class Commands:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._editor = runs.editor
        self._documents = runs.editor.documents
        self._results = runs.results
        self.debugging = Debugging(runs)
        self.changes = CheckingChanges(runs, self.debugging)
        self._questions = Questions(runs)

    @property
    def by_name(self) -> dict[str, Callable[[Argument], Awaitable[None]]]:
        return {
            "debug": self.debug,
            "debugTests": self.debug_tests,
            "debugScript": self.debug_script,
            "checkChanges": self.changes.check,
            "acceptDifference": self.changes.accept,
            "saveDifference": self.changes.save,
            "rerun": self.rerun,
            "showSuspect": self.show_suspect,
            "openCall": self.open_call,
            "shouldReturn": self.should_return,
            **{name: partial(propose, self._runs, name) for name in PREVIEWED},
            "applyFix": self.apply_fix,
            "previewFix": partial(self.apply_fix, is_previewed=True),
            "answer": self.answer,
            "followUp": self.follow_up,
            "saveTest": self.save_test,
            "statePrecondition": self.state_precondition,
            "dismiss": self.dismiss,
            "restoreDismissed": self.restore_dismissed,
            "pickIteration": self._questions.pick_iteration,
            "pickCall": self._questions.pick_call,
            "showOrigin": self._questions.show_origin,
            "evaluateAtLine": self._questions.evaluate_at_line,
            "clear": self.clear,
        }

    async def debug(self, argument: Argument) -> None:
        start = start_in(function_of(argument, self._documents))
        example = Case.example(field(argument, "example", str)) if "example" in argument else None
        if "expect" in argument:
            self._runs.notes[start.key].expect = field(argument, "expect", str)
        await self.debugging.debug(start, example)

    async def debug_tests(self, argument: Argument) -> None:
        await self.debugging.debug(await asyncio.to_thread(tests_of, argument, self._documents))

    async def debug_script(self, argument: Argument) -> None:
        await self.debugging.debug(script_of(argument, self._documents))

    async def rerun(self, argument: Argument) -> None:
        view = self._results.by_id(field(argument, "run", int))
        if view is None:
            raise RunError("That result has been cleared or replaced.", "Run Assert & Debug again.")
        await self.debugging.debug(view.launch.start)

    async def show_suspect(self, argument: Argument) -> None:
        await show_failure(self._editor, view_of(argument, self._results))

    async def open_call(self, argument: Argument) -> None:
        """With no call, it closes the one that is open."""
        view = view_of(argument, self._results)
        opened = None
        if "call" in argument:
            opened = await recorded(self._runs, view, *call_of(argument, view), with_callees=False)
            if opened is None:
                return
        view.result.open(opened)
        self._runs.publish()

    async def should_return(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        start, (_, _, call) = view.launch.start, call_of(argument, view)
        if not isinstance(start, AtScript):
            raise RunError("A result can be stated only in the run of a script.", "Use Debug with an Example.")
        prompt = f"{line_of(call, 120)}. What should it have returned? A Python expression"
        if value := optional(argument, "value") or await self._editor.input(prompt):
            await self.debugging.debug(replace(start, should_return=(choice_of(call), value)))

    async def apply_fix(self, argument: Argument, is_previewed: bool = False) -> None:
        view = view_of(argument, self._results)
        fix = next((fix for fix in view.fixes if fix_id(fix) == argument.get("fix")), None)
        if fix is None:
            withdrawn = RunError("That fix has been withdrawn by a later check.", "Pick another.")
            raise withdrawn if view.exact else stale()
        if is_previewed and not await self._editor.preview(f"Mend {view.result.name}", [fix]):
            return
        self._runs.cancel(view.launch.start.key)
        await self._editor.apply(fix.candidate.title, fix.candidate.changes)
        if place := fix.candidate.place:  # Undo reaches only the editor that has the focus.
            await self._editor.show(place.path, place.line, takes_focus=True)
        await self.debugging.debug(view.launch.start)

    async def answer(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        if not view.question:
            raise stale()
        if argument.get("pick"):
            await self.debugging.pick_answer(view.result)
        else:
            await self.debugging.answer(view, view.question, optional(argument, "answer") or None)

    async def follow_up(self, argument: Argument) -> None:
        view = view_of(argument, self._results) if "run" in argument else self._diagnosed_in(path_in(argument))
        if not view.report.diagnoses:
            raise RunError(f"No model has given a diagnosis of {view.result.name}.", "Run Choose Model, and run again.")
        text = optional(argument, "text") or await self._editor.input("Your answer to the model, in plain words")
        if text and text.strip():
            await self.debugging.debug(view.launch.start, follow_up=FollowUp(view.report.diagnoses[0], text.strip()))

    def _diagnosed_in(self, path: Path) -> View:
        if views := [view for view in self._results.current(path) if view.report.diagnoses]:
            return views[-1]
        raise RunError(f"{path.name} has no diagnosis by a model.", "Choose a model, and run Assert & Debug.")

    async def save_test(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        await self.debugging.save_test(view.target, finding.case, view.launch.start)

    async def state_precondition(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        if not finding.precondition:
            raise RunError("No precondition would rule this failure out.", "Mend the function instead.")
        label, service = "State the precondition", "state_precondition"
        await self.debugging.apply_made(label, service, view.target, finding.precondition)
        await self.debugging.debug(view.launch.start)

    async def dismiss(self, argument: Argument) -> None:
        view, finding = finding_of(argument, self._results)
        notes = self._runs.notes[view.launch.start.key]
        if finding.assertion:
            self._runs.dismissals.add(view.result.key, finding.assertion.expression)
        elif finding.case in notes.examples:
            notes.examples.remove(finding.case)
        else:
            self._runs.dismissals.add(view.result.key, finding.case.id)
        view.result.is_dropped = True
        self._runs.publish()
        await self.debugging.debug(view.launch.start)

    async def restore_dismissed(self, argument: Argument) -> None:
        start = start_in(function_of(argument, self._documents))
        self._runs.dismissals.forget(start.key)
        await self.debugging.debug(start)

    async def clear(self, _: Argument) -> None:
        self._runs.cancel()
        self._results.clear()
        self._runs.reviews.clear()
        self._runs.notes.clear()
        self._runs.known_cases.clear()
        self._runs.publish()
