"""The turns of the conversation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from assertdebug.llm.asker import Prompt
from assertdebug.llm.model import CHARACTERS_PER_TOKEN
from assertdebug.llm.replies import has_closed_block
from assertdebug.present.listings import clipped
from assertdebug.present.wording import counted, relative_name
from assertdebug.repair.conversation import tools
from assertdebug.repair.conversation.attempts import Attempts, is_the_same
from assertdebug.repair.conversation.files import Files
from assertdebug.repair.conversation.opening import Scene, opening
from assertdebug.repair.conversation.reading import Said, read_reply
from assertdebug.repair.conversation.review import Review
from assertdebug.repair.model.packages import report_packages
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.baseline import Baseline
from assertdebug.values.conversation import Message, ModelsDiagnosis, ToolCall, Transcript
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate, Opinion
from assertdebug.values.text import Location
from assertdebug.verify.gate import Gate

MOST_QUESTIONS = 6
"""Replies that only use tools."""
_TOKENS_A_REPLY, _TOKENS_A_COMPACT_REPLY = 3000, 600
_CHARACTERS_AN_ANSWER, _CHARACTERS_AN_EDIT = 8000, 900
_HOW_TO_JUDGE = 'Give each a line "EDIT n: right or wrong, and why". If one is right, write no fix of your own.'
_NO_FIX = "The reply has no fix. Write one, or say that the fault is elsewhere."
_REPEATED = "That fix has failed already. Change the logic this time."
_UNCHANGED = "Nothing has been applied, so write any new blocks against the original text."


class Conversation:
    """`on_change` is called when the model has concluded something."""

    def __init__(
        self, run: Run, scene: Scene, baseline: Baseline, gate: Gate, review: Review, on_change: Callable[[], None]
    ) -> None:
        self._run, self.scene, self._baseline, self._gate, self._review = run, scene, baseline, gate, review
        self._on_change = on_change
        failing = [result.case for result in baseline.failing]
        self._follow_up = run.follow_up if run.follow_up and run.follow_up.diagnosis.case in failing else None
        self._transcript = self._follow_up.diagnosis.transcript if self._follow_up else Transcript({})
        self._files = Files(run, self._transcript.files)
        self.home = Location(scene.function.path, 1)
        self._tools = tools.Tools(run, self._files, scene.finding.case, self.home)
        self.attempts = Attempts(run, self._files, baseline, gate)
        self._listed: dict[int, Candidate] = {}
        self._conclusion: Said | None = None
        self.opinions: tuple[Opinion, ...] = ()
        self.has_a_fix = False

    @property
    def diagnosis(self) -> ModelsDiagnosis | None:
        said, transcript = self._conclusion, replace(self._transcript, files=frozenset(self._files.seen))
        return ModelsDiagnosis(self.scene.finding.case, said.fault, said.cause, transcript) if said else None

    async def begin(self, edits: Sequence[Candidate]) -> None:
        """`edits` are those of the search that pass."""
        listing = self._listing(edits)
        if self._follow_up:
            self._tell(f"The user answers: {self._follow_up.text}", listing, f"Answer again. {_UNCHANGED}")
        else:
            variables = await opening(self._files, self.scene, self._baseline.failing)
            self._transcript = replace(self._transcript, opening={**variables, "edits": listing})
        await self._talk()

    async def go_on_about(self, edits: Sequence[Candidate]) -> None:
        if self._transcript.turns:
            self._tell(self._listing(edits))
            await self._talk()

    def _listing(self, edits: Sequence[Candidate]) -> str:
        parts = ["A search found edits that pass the tests. By the docstring and the names, is each what was meant?"]
        for number, edit in enumerate(edits, self._transcript.edits + 1):
            self._listed[number] = edit
            self._review.note_as_shown(edit)
            root, changes = self._files.root, edit.changes
            diffs = (one.diff(relative_name(self._files.note(one.before).path, root), 1) for one in changes)
            parts.append(f"Edit {number}:\n{clipped(''.join(diffs), _CHARACTERS_AN_EDIT).rstrip()}")
        self._transcript = replace(self._transcript, edits=self._transcript.edits + len(edits))
        return "\n".join([*parts, _HOW_TO_JUDGE]) if edits else ""

    def _add(self, *messages: Message) -> None:
        *earlier, last = self._transcript.turns
        self._transcript = replace(self._transcript, turns=(*earlier, (*last, *messages)))

    def _tell(self, *paragraphs: str) -> None:
        """Some servers refuse two messages of the user's in a row."""
        *earlier, last = self._transcript.turns
        before = [last[-1].content] * (last[-1].role == "user")
        self._transcript = replace(self._transcript, turns=(*earlier, last[: len(last) - len(before)]))
        self._add(Message("user", "\n\n".join(filter(None, [*before, *paragraphs]))))

    async def _talk(self) -> None:
        """Until the model has settled the matter, has had its rounds, or repeats itself."""
        run, problems, questions = self._run, list[str](), 0
        while questions <= MOST_QUESTIONS and (reply := await self._next_reply()):
            self._transcript = replace(self._transcript, turns=(*self._transcript.turns, (reply,)))
            said = read_reply(reply.content)
            written = tools.calls_in(said.rest)[: tools.MOST_AT_ONCE]
            is_asking = bool(reply.tool_calls or written)
            self._hear(said, is_asking)
            problem = await self._problem_with(said, is_asking)
            is_settled = problem == ""
            for call in reply.tool_calls:
                answer = "It was not needed." if is_settled else await self._used(call, len(reply.tool_calls))
                self._add(Message("tool", answer, answers=call.id))
            self._on_change()
            if is_settled or (reply.tool_calls and self.has_a_fix and self._conclusion):
                return
            questions += is_asking
            told = [f"> {call.id}\n{await self._used(call, len(written))}" for call in written]
            told += ["You have no more questions. Answer now."] * (is_asking and questions == MOST_QUESTIONS)
            if told := [*told, *([problem, _UNCHANGED] if problem else [])]:
                self._tell(*told)
            problems += filter(None, [problem])
            is_stuck = problem in (_NO_FIX, _REPEATED) and problems.count(problem) > 1
            if is_stuck or max(len(problems), self.attempts.count) >= run.workspace.settings.model_rounds:
                break
        if (problems or questions > MOST_QUESTIONS) and not self.has_a_fix:
            last = problems[-1].splitlines()[0] if problems else "It went on asking questions."
            run.remarks.warn(f"The model gave no fix that passes, in {counted(self.attempts.count, 'attempt')}. {last}")

    async def _next_reply(self) -> Message | None:
        run, transcript = self._run, self._transcript
        run.remarks.progress("Asking the model")
        variables = {**transcript.opening, "expect": run.expect.strip(), "tools": tools.AS_CALLS}
        prompt = Prompt("conversation", variables, transcript.turns, tools.TOOLS, {"tools": tools.AS_LINES})
        is_large = run.has_a_large_model
        # A small model often runs on once it has answered.
        return await run.say(
            prompt,
            _TOKENS_A_REPLY if is_large else _TOKENS_A_COMPACT_REPLY,
            lambda text: not is_large and not read_reply(text).is_cut and (has_closed_block(text) or "REPLACE" in text),
        )

    def _hear(self, said: Said, is_asking: bool) -> None:
        trace = self.scene.finding.trace
        steps = {step.index + 1: step for step in trace.steps} if trace else {}
        judged = [(steps[number], verdict) for number, verdict in said.blocks.items() if number in steps]
        if judged:
            self.opinions = tuple(Opinion(step.index, step.line, step.end_line, *verdict) for step, verdict in judged)
        # Words beside a question only say what it will look at.
        if said.cause and ("CAUSE" in said.rest or not (is_asking or self._conclusion)):
            self._conclusion = said
            self._review.blame(said.fault)
        self._review.checks = said.checks or self._review.checks
        for number, (is_right, reason) in said.edits.items():
            if number in self._listed:
                self._review.note_verdict(self._listed[number], is_right, reason)
        self._on_change()

    async def _problem_with(self, said: Said, is_asking: bool) -> str | None:
        """Empty if the reply settles the matter, and None if it only asks."""
        try:
            problem = await self._tried(said)
        except UnusableCode as unusable:
            return f"None of the fix was applied. {unusable}"
        if problem is None and not is_asking:
            return "" if said.fault != "code" or self.has_a_fix else _NO_FIX
        return problem

    async def _tried(self, said: Said) -> str | None:
        """Why its fix fails; empty if no other would do better; None if it has no fix. Raises UnusableCode."""
        endorsed = [
            self._listed[number] for number, (right, _) in said.edits.items() if right and number in self._listed
        ]
        try:
            patch = self.attempts.patch_in(said, self.scene.function)
        except UnusableCode:
            if not endorsed or said.replacements:
                raise
            patch = None
        if patch and self.attempts.was_rejected(patch):
            return _REPEATED
        if patch:
            endorsed = [one for one in self._gate.verified if is_the_same(one.changes, patch)]
        if endorsed:
            self._review.note_verdict(endorsed[0], True, "")
            rejection = await self._gate.offer(endorsed[0]) or await self._gate.confirm(endorsed[0])
        elif patch:
            rejection = await self.attempts.judge(patch, said.title)
        else:
            return None
        if rejection is None:
            self.has_a_fix = True
            return ""
        if rejection.is_futile:
            self._run.remarks.warn(f"The model's fix could not be tried. {rejection.reason}")
            return ""
        failure = rejection.failure.failure if rejection.failure else None
        report_packages(self._run.remarks, said.rest, failure.missing_module if failure else "")
        return self.attempts.account_of(rejection)

    async def _used(self, call: ToolCall, among: int) -> str:
        self._run.remarks.progress(f"Answering the model: {call.name.replace('_', ' ')}")
        window = self._run.asker.window if self._run.asker else 0
        try:
            if call.name == tools.VERIFY.name:
                given = tools.arguments_of(call)
                problem = await self._tried(read_reply(f"TITLE: {given['title']}\n{given['edits']}"))
                ending = "It passes." if self.has_a_fix else "No edit can be run here."
                answer = "It has no block." if problem is None else problem or f"{ending} Now give CAUSE and FAULT."
            else:
                answer = await self._tools.answer(call)
        except (RunError, UnusableCode) as error:
            answer = self._files.unrooted(str(error))
        return clipped(answer, min(_CHARACTERS_AN_ANSWER, window * CHARACTERS_PER_TOKEN // 4 // among))
